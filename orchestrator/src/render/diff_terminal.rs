//! The result of `diff`, for a terminal or a CI log.

use std::path::Path;

use console::style;
use itertools::Itertools;

use super::terminal::{print_groups, print_incompleteness, print_some, print_table};
use crate::model::findings::{DiffReport, Finding, TOTALS_HEADING};
use crate::model::known::Impact;
use crate::report::issues;
use crate::support::text::{counted, percent, printable, shell_word};

/// Beyond this many, new findings are shown as one line each.
const IN_DETAIL: usize = 15;
const AS_LINES: usize = 200;

pub fn print(report: &DiffReport, out: &Path, verbose: bool) {
    let (known, new): (Vec<_>, Vec<_>) = report.findings.iter().partition(|finding| finding.known);
    let shown = report.findings.iter().filter(|finding| verbose || !finding.known).enumerate().collect_vec();
    let mut last_heading = "";
    print_some(shown, if verbose { usize::MAX } else { AS_LINES }, "more findings", |(rank, finding)| {
        if std::mem::replace(&mut last_heading, heading(finding)) != last_heading {
            say!("\n{}", style(last_heading).bold().underlined());
        }
        print_finding(rank + 1, finding, out, verbose || rank < IN_DETAIL);
    });
    print_rebucketing(report);

    print_totals(report);
    let rows = report.targets.iter().map(|(name, info)| {
        let differs = report.findings.iter().filter(|finding| finding.differing.contains(name)).count();
        let version = printable(info.version.as_deref().unwrap_or("-"), 40);
        vec![printable(name, 160), version, report.assignments[name].to_string(), differs.to_string()]
    });
    print_table(&["SDK", "version", "assignments compared", "differs in findings"], rows.collect());
    for note in &report.notes {
        say!("\nNote: {}.", printable(note, 600));
    }
    for (target, ids) in &report.unmet {
        say!(
            "\nNote: {} of {} did not show; `conformance accept --prune` removes them.",
            counted(ids.len(), "known finding"),
            printable(target, 160)
        );
    }
    print_incompleteness(&issues::incompleteness(&report.gaps, &report.targets, ""));

    let verdict = super::terminal::label(report.exit());
    let (seconds, cases) = (report.run.duration_ms as f64 / 1000.0, counted(report.cases, "case"));
    say!(
        "\n{} {}, {} known; seed {}, {cases}, {seconds:.1} s.{}",
        verdict,
        counted(new.len(), "new finding"),
        known.len(),
        report.seed,
        super::terminal::left_out(&report.run.left_out)
    );
    if !new.is_empty() {
        say!(
            "Replay one with `conformance run --scenarios FILE`, or list them all as known with `conformance accept`."
        );
    }
}

fn heading(finding: &Finding) -> &'static str {
    match finding.impact {
        _ if finding.malformed => "On malformed input",
        Impact::Variant => "Another variant, or none",
        Impact::Events => "Lost or wrong events",
        Impact::Other => "Other answers",
    }
}

fn print_finding(rank: usize, finding: &Finding, out: &Path, in_detail: bool) {
    let remarks = [
        (finding.reference_alone, "the reference stands alone"),
        (!finding.varying.is_empty(), "flaky"),
        (finding.known, "known"),
    ];
    let remarks = remarks.iter().filter(|(holds, _)| *holds).map(|(_, remark)| format!(" [{remark}]")).join("");
    say!("{rank:>4}. {}{}", printable(&finding.summary, 300), style(remarks).yellow());
    if in_detail {
        print_groups(&finding.groups);
        finding.remarks().iter().for_each(|remark| say!("      {}", printable(remark, 300)));
        say!("      {}", style(printable(&shell_word(&out.join(&finding.file).to_string_lossy()), 600)).dim());
    }
}

fn print_totals(report: &DiffReport) {
    let rows = report.total_rows().map(|(name, inputs, counts)| {
        [printable(name, 160), inputs.to_owned()]
            .into_iter()
            .chain(counts.parts().map(|count| count.to_string()))
            .collect()
    });
    if !report.totals.is_empty() {
        print_table(&TOTALS_HEADING, rows.collect());
    }
}

fn print_rebucketing(report: &DiffReport) {
    let differing = report.rebucketing.iter().filter(|share| share.differing > 0);
    let classes = differing.clone().map(|share| share.class.as_str()).unique().sorted().collect_vec();
    if classes.is_empty() {
        return;
    }
    say!("\n{}", style("Units that get another variant in some experiment, or an error, by class of id").bold());
    let rows = differing.map(|share| &share.sdks).unique().map(|pair| {
        let cells = classes.iter().map(|class| {
            match report.rebucketing.iter().find(|share| share.sdks == *pair && share.class == *class) {
                Some(share) => percent(share.share),
                None => "-".to_owned(),
            }
        });
        [printable(&pair.join(" / "), 200)].into_iter().chain(cells).collect()
    });
    print_table(&[&["pair"], &classes[..]].concat(), rows.collect());
}
