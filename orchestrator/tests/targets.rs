//! How targets are named, and how settings layer. `list` starts and contacts nothing.

use std::process::Command;

use serde_json::Value;

use crate::support::scenarios::{plain, texts};
use crate::support::{Ran, Workspace};

fn listed(command: &mut Command, key: &str) -> Vec<String> {
    let ran = Ran::of(command.args(["targets", "--json"])).exits(0);
    texts(&serde_json::from_str::<Value>(&ran.stdout).unwrap()["targets"], key)
}

#[test]
fn names_are_tidied_and_all_and_exclude_combine() {
    let workspace = Workspace::new();
    let names = |flags: &str| listed(&mut workspace.fakes(&[("mine", "")]).command(&format!("list {flags}")), "name");
    assert_eq!(names("--sdk 'React, vue2,' --sdk react"), ["react", "vue2"]);
    assert_eq!(
        names("--sdk JavaScript@1.11.5,javascript,python@./Sdk"),
        ["javascript@1.11.5", "javascript", "python@./Sdk"]
    );
    assert_eq!(names("--sdk javascript@1.11.5,rust --exclude javascript"), ["rust"]);
    let rest = names("--sdk all --exclude Go,java");
    assert!(["mine", "javascript"].iter().all(|name| rest.contains(&name.to_string())) && !rest.contains(&"go".into()));
}

#[test]
fn a_bad_target_is_refused_with_a_way_forward() {
    let workspace = Workspace::new();
    for (flags, advice) in [
        ("--sdk pyhton", "did you mean `python`?"),
        ("--sdk elixir", "--url elixir=URL"),
        ("--sdk rust --exclude rsut", "did you mean `rust`?"),
        ("--sdk rust --exclude rust", "there is no SDK to run"),
        ("--sdk ,", "--sdk names no SDK"),
        ("--sdk rust@latest", "is not a release"),
        ("--sdk rust@git+./repository#main", "not a full commit id"),
        ("--url nameless", "expected NAME=URL"),
        ("--url a=no-scheme", "must start with http://"),
    ] {
        workspace.run(&format!("list {flags}")).exits(2).says(advice);
    }
}

#[test]
fn the_environment_names_services_and_flags_outrank_it() {
    let workspace = Workspace::new();
    let fake = workspace.start_fake("b", "");
    let sources = |flags: &str| {
        let mut command = workspace.command(&format!("list {flags}"));
        listed(command.env("SDK_SERVICES", "a, b").env("SDK_URLS_OVERRIDE", format!("b={}/", fake.url)), "source")
    };
    assert_eq!(sources(""), ["http://a-sdk:3000", &fake.url]);
    assert_eq!(sources("--sdk b,rust"), [&fake.url, "registry"]);
    assert_eq!(sources(&format!("--url a={}", fake.url)), [&*fake.url]);
}

#[test]
fn flags_outrank_the_environment_then_the_project_then_the_user() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([plain("one")]);
    workspace
        .write(".config/conformance/config.toml", "out = 'user'\nsdks = ['rust']\n[sdk.a.env]\nFAKE = 'variant=7'");
    let run_writes = |command: &mut Command, folder: &str| {
        Ran::of(command).exits(0);
        assert_eq!(workspace.json(&format!("{folder}/report.json"))["sdk_stats"]["a"]["passed"], 1);
    };
    run_writes(&mut workspace.command("run"), ".config/conformance/user");
    workspace.write("conformance.toml", format!("out = 'project'\n{}", workspace.read("conformance.toml")));
    run_writes(&mut workspace.command("run"), "project");
    run_writes(workspace.command("run").env("CONFORMANCE_OUT", "variable"), "variable");
    run_writes(workspace.command("run --out flag").env("CONFORMANCE_OUT", "variable"), "flag");
}

#[test]
fn a_bad_setting_is_refused_with_file_line_and_cause() {
    let workspace = Workspace::new();
    for (text, cause) in [
        ("timeout = 'soon'", "not a duration"),
        ("jobs = 0", "nonzero"),
        ("sdk.rust.sorce = '.'", "unknown field `sorce`"),
        ("sdk.rust.source = 'main'", "is not a release"),
    ] {
        let ran = workspace.write("conformance.toml", format!("\n{text}")).run("list").exits(2);
        ran.says("conformance.toml").says("line 2").says(cause);
    }
}

#[test]
fn a_source_under_a_misspelt_name_is_refused() {
    let workspace = Workspace::new();
    let list = |name: &str, more: &str| {
        workspace.write("conformance.toml", format!("[sdk.{name}]\nsource = './sdk'\n{more}"));
        workspace.run("list targets --sdk python,rust,vue2")
    };
    for more in ["", "unit = 'true'"] {
        list("pyhton", more).exits(2).says("[sdk.pyhton]").says("did you mean `python`?");
    }
    list("js", "").exits(2).says("[sdk.js]");
    for only_unit_tested in ["ruby", "vue3"] {
        list(only_unit_tested, "unit = 'true'").exits(0);
    }
}

#[test]
fn list_honours_each_flag_or_refuses_it() {
    let workspace = Workspace::new();
    let page = workspace.run("list bugs --sdk python").exits(0).stdout;
    let rows: Vec<_> = page.lines().filter(|line| line.starts_with("| ") && !line.starts_with("| SDKs")).collect();
    assert!(!rows.is_empty() && rows.iter().all(|row| row.starts_with("| python |")), "{page}");
    let json = workspace.run("list bugs --json --sdk python,go --exclude go").exits(0).stdout;
    assert_eq!(texts(&serde_json::from_str::<Value>(&json).unwrap()["bugs"], "reason").len(), rows.len());

    workspace.run("list bugs --sdk pyhton").exits(2).says("did you mean `python`?");
    for flags in ["bugs --filter units", "targets --scenarios a.json", "scenarios --sdk go", "bugs --compose a.yml"] {
        workspace.run(&format!("list {flags}")).exits(2).says("does not apply to `list");
    }
}

#[test]
fn a_missing_toolchain_is_listed_and_makes_a_run_incomplete() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([plain("one")]).append("conformance.toml", "[sdk.b]\nwrapper = 'b'");
    workspace.write("b/wrapper.toml", "toolchain = ['no-such-tool']\nstart = ['no-such-tool']");
    workspace.run("list targets").exits(0).says("no: `no-such-tool` is not on PATH");
    workspace.run("run --sdk a,b").exits(3).says("`no-such-tool` is not on PATH");
    assert_eq!(workspace.outcomes("a"), ["pass"]);
}
