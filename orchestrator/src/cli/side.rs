//! How `unit` and `e2e` end: the file, the table and the exit code.

use std::path::Path;
use std::time::Instant;

use console::style;
use indexmap::IndexMap;

use crate::launch::Log;
use crate::model::cell::Outcome;
use crate::model::report::SCHEMA_VERSION;
use crate::model::side::{SideKind, SideReport, SideResult};
use crate::model::target::RunInfo;
use crate::render::terminal::{print_incompleteness, print_table};
use crate::report::sdk_results::SdkResults;
use crate::report::store::{save_side, side_file};
use crate::report::view::side_exit;
use crate::support::exit::{Ending, Stop};
use crate::support::json::word;
use crate::support::text::{printable, printable_lines};

pub struct SideRun {
    kind: SideKind,
    started: Instant,
    pub run: RunInfo,
}

impl SideRun {
    pub fn starting_now(kind: SideKind) -> Self {
        Self { kind, started: Instant::now(), run: RunInfo::starting_now(None) }
    }

    pub async fn finish(self, sdk_results: SdkResults, logs: IndexMap<String, Log>, out: &Path) -> Ending {
        let (sdks, mut gaps) = sdk_results.into_parts();
        gaps.extend(self.run.too_few(sdks.len()));
        let any = |outcome| sdks.values().any(|result| result.outcome == outcome);
        let complete = gaps.is_empty() && !any(Outcome::Error) && !any(Outcome::NotRun);
        let took = self.started.elapsed();
        let run = RunInfo { duration_ms: took.as_millis() as u64, ..self.run };
        let report = SideReport { schema_version: SCHEMA_VERSION, kind: self.kind, complete, run, sdks };
        let (exit, file) = (side_exit(&report), out.join(side_file(self.kind)));
        let saved = save_side(out, &report, logs).await;

        print_results(&report.sdks);
        print_incompleteness(&gaps);
        let passed = report.sdks.values().filter(|result| result.outcome == Outcome::Pass).count();
        say!(
            "\n{} {passed} of {} passed in {:.2} s.{}",
            crate::render::terminal::label(exit),
            report.sdks.len(),
            took.as_secs_f64(),
            crate::render::terminal::left_out(&report.run.left_out)
        );
        saved.map_err(Stop::incomplete)?;
        say!("Report: {}", printable(&file.display().to_string(), 500));
        Ok(exit)
    }
}

fn print_results(sdks: &IndexMap<String, SideResult>) {
    for (name, result) in sdks {
        if let Some(text) = ["error", "example", "output"].iter().find_map(|key| result.details[key].as_str()) {
            say!("\n{}: {}", style(printable(name, 200)).bold(), printable_lines(text, "  "));
        }
    }
    let rows = sdks.iter().map(|(name, result)| {
        let outcome = match result.outcome {
            Outcome::Pass => style(word(result.outcome)).green(),
            Outcome::Unsupported => style(word(result.outcome)).yellow(),
            _ => style(word(result.outcome)).red(),
        };
        vec![printable(name, 60), outcome.to_string(), printable(&result.summary, 300)]
    });
    print_table(&["SDK", "Outcome", "Summary"], rows.collect());
}
