//! `accept` changes only the lines that it must.

use crate::support::Workspace;
use crate::support::scenarios::{plain, scenario};

const FILE: &str = "known-failures/a.toml";

/// `one` and `two` fail, and `fine` passes.
fn workspace(known: impl AsRef<[u8]>) -> Workspace {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "variant=7")]).suite([plain("one"), plain("two"), scenario("fine", [])]).write(FILE, known);
    workspace
}

/// Spells out each case that is written as `<name>`.
fn spelt(text: &str) -> String {
    let case = |name| format!("{{ scenario = '{name}', step = 1, path = 'result', seen = '7' }}");
    ["one", "two", "fine"].iter().fold(text.to_owned(), |text, name| text.replace(&format!("<{name}>"), &case(name)))
}

fn accepted(known: &str) -> String {
    let workspace = workspace(known);
    workspace.run("run").exits(1);
    workspace.run("accept --reason r --impact other").exits(0);
    workspace.run("run").exits(0);
    workspace.read(FILE)
}

#[test]
fn only_the_pruned_cases_own_line_goes() {
    let before = spelt(
        "\u{feff}# Top.\nversion = 1\n\n[[known]] # Header.\nkind = 'sdk-bug'\nreason = 'r'\ncases = [\n  <one>, # One.\n  \
         # <two>,\n  <fine>, # Fine.\n\n  # Above two.\n  <two> # Two.\n]\n# End.",
    );
    let before = before.replace('\n', "\r\n");
    assert_eq!(accepted(&before), before.replace(&spelt("  <fine>, # Fine.\r\n"), ""));
}

#[test]
fn a_stale_case_is_pruned_from_any_layout() {
    let entry = "version = 1\n[[known]]\nkind = 'sdk-bug'\nreason = 'r'\n";
    let table = |name| format!("[[known.cases]]\nscenario = '{name}'\nstep = 1\npath = 'result'\nseen = '7'\n");
    let inline =
        |cases| format!("version = 1\nknown = [{{ kind = 'sdk-bug', reason = 'r', cases = [{cases}] }}] # All.\n");
    let both = format!("{entry}cases = [<one>, <two>]\n");
    for (before, after) in [
        (
            [entry, &table("one"), "# Why.\n", &table("fine"), &table("two")].concat(),
            [entry, &table("one"), "# Why.\n", &table("two")].concat(),
        ),
        (inline("<one>, <fine>, <two>"), inline("<one>, <two>")),
        (inline("<one>, <two>, <fine>"), inline("<one>, <two>")),
        (
            format!(
                "{both}\n# Above.\n[[known]]\nkind = 'sdk-bug' # Kind.\nreason = 's'\ncases = [\n  # Inside.\n  <fine>, # Fine.\n]\n"
            ),
            format!("{both}\n# Above.\n# Kind.\n  # Inside.\n"),
        ),
    ] {
        assert_eq!(accepted(&spelt(&before)), spelt(&after));
    }
}

#[test]
fn a_new_case_adds_a_line_and_a_comma() {
    let start = "version = 1\r\n[[known]]\r\nkind = 'sdk-bug'\r\nreason = 'r'\r\ncases = [\r\n    <one>";
    let added = r#"    { scenario = "two", step = 1, path = "result", seen = "7", file = "../suite.json" },"#;
    let after = accepted(&spelt(&format!("{start} # One.\r\n    # Last.\r\n]")));
    assert_eq!(after, spelt(&format!("{start}, # One.\r\n    # Last.\r\n{added}\r\n]")));
}

#[test]
fn a_file_of_comments_alone_gets_its_first_entry() {
    let workspace = workspace("");
    workspace.run("run").exits(1);
    workspace.write(FILE, "# Nothing yet.\n").run("accept").exits(0);
    assert!(workspace.read(FILE).starts_with("# Nothing yet.\nversion = 1\n\n[[known]]\n"));
    workspace.run("run").exits(0);
}

#[test]
fn accepting_again_with_a_reason_lists_the_cases_once() {
    let workspace = workspace("");
    workspace.run("run").exits(1);
    for flags in ["", "--kind version-drift", "--reason 'It says seven.'", ""] {
        workspace.run(&format!("accept {flags}")).exits(0);
        assert_eq!(workspace.read(FILE).matches("scenario =").count(), 2);
    }
    let text = workspace.read(FILE);
    assert!(text.matches("[[known]]").count() == 1 && text.contains("It says seven."), "{text}");
    workspace.run("run").exits(0);
}
