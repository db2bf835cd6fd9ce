//! What changed between two reports, for a terminal or a CI log.

use console::style;

use super::terminal::{most_shown, print_incompleteness, print_some};
use crate::report::changes::{Change, Changes};
use crate::support::text::{counted, printable};

pub fn print(changes: &Changes, verbose: bool) {
    let most = most_shown(verbose);
    let cells = |title, list| {
        print_list(title, list, most, |Change { sdk, scenario, details }| {
            say!("  {}  {}", printable(sdk, 160), printable(scenario, 160));
            details.iter().take(most.min(4)).for_each(|line| say!("      {}", printable(line, 400)));
        })
    };
    let names = |title, list| print_list(title, list, most, |name: &String| say!("  {}", printable(name, 160)));
    cells("New failures", &changes.new_failures);
    cells("Newly listed as known", &changes.newly_known);
    cells("Fixes", &changes.fixes);
    cells("Changed values", &changes.changed_values);
    cells("No longer run", &changes.no_longer_run);
    names("Dropped scenarios", &changes.dropped_scenarios);
    names("Dropped SDKs", &changes.dropped_sdks);
    names("Added scenarios", &changes.added_scenarios);
    names("Edited scenarios", &changes.edited_scenarios);
    print_incompleteness(&changes.incomplete);

    let coverage = if changes.coverage_shrank() { "coverage shrank" } else { "coverage held" };
    say!(
        "\n{} {}, and {coverage}.",
        super::terminal::label(changes.exit()),
        counted(changes.new_failures.len(), "new failure")
    );
}

fn print_list<T>(title: &str, list: &[T], most: usize, print: impl FnMut(&T)) {
    if !list.is_empty() {
        say!("\n{} ({})", style(title).bold(), list.len());
        print_some(list.iter().collect(), most, "more", print);
    }
}
