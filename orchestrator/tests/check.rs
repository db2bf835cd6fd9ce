//! `conformance check`, on files and on wrappers.

use crate::support::scenarios::{plain, suite_text};
use crate::support::{Ran, Workspace, fake};

#[test]
fn without_arguments_it_checks_the_config_the_known_failures_and_the_suite() {
    let workspace = Workspace::new();
    workspace.run("check").exits(0).says("OK");
    workspace.fakes(&[("a", "")]).suite([plain("one"), plain("two")]).write("known-failures/a.toml", "version = 1");
    workspace.run("check").exits(0).says("4 files, with 2 scenarios");
    assert!(workspace.started("a").is_empty());

    workspace.write("known-failures/a.toml", "version = 2").write("suite.json", "[");
    workspace.run("check").exits(2).says("a.toml: this release reads version 1").says("suite.json:1:");
}

#[test]
fn every_bad_file_is_reported_whatever_its_kind() {
    let workspace = Workspace::new();
    workspace.write("all/good.json", suite_text([plain("one")])).write("all/again.json", suite_text([plain("one")]));
    workspace.write("all/deep/empty.json", "").write("all/conformance.toml", "timout = 1");
    workspace.write("all/ruby.toml", "version = 1\n[[known]]\nkind = 'typo'\nreason = 'r'");
    workspace.write("mine/wrapper.toml", "start = []").write("mine/package.json", "{}");
    workspace.write("other.toml", "[sdk.gone]\nwrapper = 'nowhere'");
    let ran = workspace.run("check all mine other.toml --scenarios missing.json").exits(2);
    let ran = ran.says("empty.json: the file is empty").says("`one` is repeated").says("unknown field `timout`");
    let ran = ran.says("unknown variant `typo`").says("`start` is empty").says("the wrapper of [sdk.gone]");
    ran.says("cannot read missing.json").says("Found 7 errors");
    workspace.run(&format!("check all/good.json '{}'", fake::FOLDER)).exits(0).says("2 files, with 1 scenario.");
}

#[test]
fn wrappers_with_quirks_that_the_protocol_allows_pass() {
    let workspace = Workspace::new();
    workspace.fakes(&[("new", ""), ("old", "legacy,omit-null,plain-errors,never-fetches,closes-connections")]);
    workspace.suite([plain("one")]).run("check --sdk new,old").exits(0).says("OK new").says("OK old");
    assert_eq!((workspace.sent("new", "/batch").len(), workspace.sent("new", "/assign").len()), (1, 1));
}

#[test]
fn a_broken_wrapper_gets_one_diagnosis() {
    let diagnoses = [
        ("capabilities-list", "gave no usable capabilities"),
        ("text-capability", "`getUnits` must be true or false"),
        ("create-fails", "cannot create a context"),
        ("no-id", "has no `contextId`"),
        ("events-text", "`events` is not an array"),
        ("error-200", "an HTTP 200 reply carries an error"),
        ("null-data", "`events[0].data` should be"),
        ("false-capability", "answered 501, though the wrapper announces getAttributes"),
        ("no-404", "must answer 404, but answered 400"),
        ("batch-differs", "POST /batch must answer as the single routes do"),
        ("assign-differs", "POST /assign must give what `peek` does"),
    ];
    let (workspace, switches) = (Workspace::new(), diagnoses.map(|(switch, _)| switch));
    workspace.fakes_with(&switches).suite([plain("one")]);
    let ran = workspace.run(&format!("check --sdk {}", switches.join(","))).exits(1);
    assert_eq!(ran.stdout.lines().count(), 1 + diagnoses.len(), "{}", ran.stdout);
    for (line, (switch, diagnosis)) in ran.stdout.lines().skip(1).zip(diagnoses) {
        assert!(line.starts_with(&format!("BROKEN {switch}: ")) && line.contains(diagnosis), "{line}");
    }
}

#[test]
fn a_client_that_never_reaches_the_collector_is_named() {
    let workspace = Workspace::new();
    let fake = workspace.start_fake("a", "mute-client");
    workspace.write("conformance.toml", "scenarios = ['suite.json']").suite([plain("one")]);
    let ran = Ran::of(workspace.command("check").env("SDK_URLS_OVERRIDE", format!("a={}", fake.url)));
    ran.exits(1).says("BROKEN a: The SDK's own client reaches the collector");
}

#[test]
fn a_wrapper_that_is_down_exits_3() {
    let workspace = Workspace::new();
    workspace.fakes_with(&["crash-at-start", "no-id"]).suite([plain("one")]);
    workspace.run("check --sdk crash-at-start,no-id").exits(3).says("the SDK cannot be loaded").says("BROKEN no-id");
}
