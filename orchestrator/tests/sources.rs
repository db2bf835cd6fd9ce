//! Installing a wrapper over a release or a folder.

use std::collections::BTreeMap;
use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::processes::{Background, wait_until, wait_until_gone};
use crate::support::scenarios::plain;
use crate::support::{Ran, Workspace, fake};

/// The wrapper `a` counts its installs in `installs`, waits while `gate` exists, and fails while `broken` does.
fn installable() -> Workspace {
    let workspace = Workspace::new();
    let manifest = r#"
        version = "1.0.0"
        install = [["sh", "install.sh"]]
        release = [["sh", "-c", "echo version={version},variant=7 > switches"]]
        start = ["python3", "-B", "-S", "FOLDER/server.py"]
        env = { FAKE_FILE = "{dir}/switches", HOME_FOLDER = WORKSPACE }"#;
    let manifest = manifest.replace("FOLDER/", &format!("{}/", fake::FOLDER));
    workspace.write("a/wrapper.toml", manifest.replace("WORKSPACE", &json!(workspace.path("")).to_string()));
    let script = r#"echo variant=9 > switches
        echo $$ >> "$HOME_FOLDER/installs"
        while [ -e "$HOME_FOLDER/gate" ]; do sleep 0.02; done
        [ ! -e "$HOME_FOLDER/broken" ] || { echo "no such package"; exit 1; }
        echo version=1.0.0 > switches"#;
    workspace.write("a/install.sh", script).write("installs", "").suite([plain("one")]);
    workspace.write("conformance.toml", "sdks = ['a']\nscenarios = ['suite.json']\n[sdk.a]\nwrapper = 'a'\n");
    workspace
}

fn installs(workspace: &Workspace) -> Vec<i32> {
    workspace.read("installs").lines().map(|id| id.parse().unwrap()).collect()
}

/// With an empty cache of the test's own.
pub fn command(workspace: &Workspace, arguments: &str) -> Command {
    let mut command = workspace.command(arguments);
    command.env("CONFORMANCE_CACHE_DIR", workspace.path("cache"));
    command
}

pub fn run(workspace: &Workspace, arguments: &str) -> Ran {
    Ran::of(&mut command(workspace, arguments))
}

fn snapshot(workspace: &Workspace, folder: &str) -> BTreeMap<std::path::PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(workspace.path(folder)).into_iter().flatten();
    entries.map(|entry| (entry.path().to_owned(), std::fs::read(entry.path()).ok())).collect()
}

#[test]
fn each_release_is_installed_once_and_an_edit_of_the_wrapper_installs_again() {
    let workspace = installable();
    let before = snapshot(&workspace, "a");
    for _ in 0..2 {
        run(&workspace, "run --sdk a,a@0.9.0").exits(1);
        assert_eq!([workspace.outcomes("a"), workspace.outcomes("a@0.9.0")], [["pass"], ["fail"]]);
        assert_eq!(workspace.report()["targets"]["a@0.9.0"]["version"], "0.9.0");
        assert_eq!(installs(&workspace).len(), 2);
    }
    assert_eq!(snapshot(&workspace, "a"), before);
    run(workspace.append("a/install.sh", "\n"), "run").exits(0);
    assert_eq!(installs(&workspace).len(), 3);
}

#[test]
fn build_only_installs_and_skip_build_never_does() {
    let workspace = installable();
    run(&workspace, "run --skip-build").exits(3).says("run with --build-only first");
    std::fs::remove_dir_all(workspace.path("test-results")).unwrap();
    run(&workspace, "run --build-only").exits(0).says("1 of 1 targets are ready");
    assert!(!workspace.path("test-results").exists());
    run(&workspace, "run --skip-build").exits(0);
    assert_eq!(installs(&workspace).len(), 1);
}

#[test]
fn an_install_that_fails_or_is_killed_is_never_reused() {
    let workspace = installable();
    run(workspace.write("broken", ""), "run --build-only").exits(3).says("no such package");
    std::fs::rename(workspace.path("broken"), workspace.path("gate")).unwrap();
    for (signal, code) in [(Signal::SIGINT, Some(3)), (Signal::SIGKILL, None)] {
        let (earlier, running) = (installs(&workspace).len(), Background::start(&mut command(&workspace, "run")));
        wait_until("the install began", || installs(&workspace).len() > earlier);
        assert_eq!(running.signal(signal), code);
        wait_until_gone(&installs(&workspace));
    }
    std::fs::remove_file(workspace.path("gate")).unwrap();
    run(&workspace, "run").exits(0);
    assert_eq!(installs(&workspace).len(), 4);
}

#[test]
fn two_runs_share_one_install_and_one_output_folder() {
    let workspace = installable();
    workspace.write("gate", "");
    let runs = [(); 2].map(|()| Background::start(&mut command(&workspace, "run")));
    wait_until("the install began", || !installs(&workspace).is_empty());
    std::fs::remove_file(workspace.path("gate")).unwrap();
    assert_eq!(runs.map(Background::wait), [Some(0); 2]);
    assert_eq!((installs(&workspace).len(), workspace.outcomes("a")), (1, vec!["pass".to_owned()]));
}

#[test]
fn a_path_is_loaded_as_it_stands() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([plain("one")]).write("my sdk/src/switches", "");
    run(&workspace, "run --sdk a@./nowhere").exits(3).says("cannot read ./nowhere");
    run(&workspace, "run --sdk 'a@./my sdk'").exits(3).says("is not built").says("set `build` under [sdk.a]");
    run(workspace.write("my sdk/lib/switches", "version=3.1.0"), "run --sdk 'a@./my sdk'").exits(0);
    assert_eq!(workspace.report()["targets"]["a@./my sdk"]["version"], "3.1.0");
    run(workspace.write("my sdk/lib/switches", "variant=7"), "run --sdk 'a@./my sdk'").exits(1);
}

#[test]
fn a_build_runs_in_a_copy_once_for_each_edit() {
    let workspace = Workspace::new();
    let build = "source = './sdk'\nbuild = 'sh build.sh'";
    workspace.fakes(&[("a", "")]).append("conformance.toml", build).suite([plain("one")]);
    workspace.write("sdk/build.sh", "echo '{\"built\": true}' >> \"$FAKE_JOURNAL\"; cp -R src lib; touch inner/made");
    workspace.write("sdk/src/switches", "");
    std::os::unix::fs::symlink(workspace.path("sdk/src"), workspace.path("sdk/inner")).unwrap();
    let builds = || workspace.journal("a").iter().filter(|entry| entry["built"] == true).count();
    let before = snapshot(&workspace, "sdk");
    run(&workspace, "run").exits(0);
    run(&workspace, "run").exits(0);
    assert_eq!((builds(), snapshot(&workspace, "sdk")), (1, before));

    run(workspace.write("sdk/src/switches", "variant=7"), "run").exits(1);
    assert_eq!(builds(), 2);
    run(workspace.write("sdk/build.sh", "echo syntax error; false"), "run").exits(3).says("| syntax error");
}
