//! `NAME@git+URL#COMMIT`, on repositories that the tests create.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use nix::sys::signal::Signal;

use crate::sources::{command, run};
use crate::support::processes::{Background, wait_until, wait_until_gone};
use crate::support::scenarios::plain;
use crate::support::{Ran, Workspace};

fn git(workspace: &Workspace, arguments: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(arguments.split(' '));
    git.current_dir(workspace.path("origin")).env("GIT_CONFIG_GLOBAL", "/dev/null");
    Ran::of(git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE")).exits(0).stdout.trim().to_owned()
}

fn commit(workspace: &Workspace) -> String {
    git(workspace, "add .");
    git(workspace, "commit -qm change");
    git(workspace, "rev-parse HEAD")
}

/// A workspace with a repository, and its first commit, which passes.
fn repository() -> (Workspace, String) {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([plain("one")]).write("origin/lib/switches", "version=1.0.0");
    git(&workspace, "init -q");
    let first = commit(&workspace);
    (workspace, first)
}

fn at(commit: &str) -> String {
    format!("run --sdk a@git+./origin#{commit}")
}

#[test]
fn the_named_commit_runs_and_is_reused_offline() {
    let (workspace, first) = repository();
    let second = commit(workspace.write("origin/lib/switches", "variant=7"));
    run(&workspace, &at(&second)).exits(1);
    run(&workspace, &at(&first)).exits(0);
    assert_eq!(workspace.report()["targets"][format!("a@git+./origin#{first}")]["commit"], first);
    fs::remove_dir_all(workspace.path("origin")).unwrap();
    run(&workspace, &at(&first)).exits(0);
}

#[test]
fn an_id_that_is_no_commit_never_falls_back_to_a_branch() {
    let (workspace, first) = repository();
    let absent = "1234567890".repeat(4);
    git(&workspace, &format!("update-ref refs/heads/{absent} {first}"));
    for id in [absent, git(&workspace, "rev-parse HEAD^{tree}")] {
        run(&workspace, &at(&id)).exits(3).says(&format!("has no commit {id}"));
    }
    run(&workspace, &at(&first[..12])).exits(2).says("not a full commit id");
    assert!(workspace.started("a").is_empty());
}

#[test]
fn a_missing_file_is_restored_and_an_edited_one_is_kept() {
    let (workspace, first) = repository();
    let cached = format!("cache/git/{first}/whole/tree/lib/switches");
    run(&workspace, &at(&first)).exits(0);
    fs::remove_dir_all(workspace.path("origin")).unwrap();
    fs::remove_file(workspace.path(&cached)).unwrap();
    run(&workspace, &at(&first)).exits(0);
    run(workspace.write(&cached, "my work"), &at(&first)).exits(3).says("lib/switches was edited");
    assert_eq!(workspace.read(&cached), "my work");
}

#[test]
fn submodules_and_links_that_leave_the_tree_are_refused() {
    let (workspace, first) = repository();
    symlink("lib/switches", workspace.path("origin/inside")).unwrap();
    run(&workspace, &at(&commit(&workspace))).exits(0);
    symlink("../../elsewhere", workspace.path("origin/lib/outside")).unwrap();
    run(&workspace, &at(&commit(&workspace))).exits(3).says("the link `lib/outside` leaves the tree");
    git(&workspace, &format!("update-index --add --cacheinfo 160000,{first},vendor"));
    git(&workspace, "commit -qm submodule");
    run(&workspace, &at(&git(&workspace, "rev-parse HEAD"))).exits(3).says("`vendor` is a submodule");
}

#[test]
fn a_download_that_is_slow_or_interrupted_leaves_nothing_to_reuse() {
    let (workspace, first) = repository();
    let real = which::which("git").unwrap();
    let stalling = format!("case \"$*\" in *fetch*) echo $$ >> fetches; exec sleep 600;; esac\nexec {real:?} \"$@\"");
    let path = workspace.write("fetches", "").stand_in("git", &stalling);
    let fetches = || workspace.read("fetches").lines().map(|id| id.parse().unwrap()).collect::<Vec<i32>>();
    for (signal, code) in [(Signal::SIGTERM, Some(3)), (Signal::SIGKILL, None)] {
        let (earlier, running) =
            (fetches().len(), Background::start(command(&workspace, &at(&first)).env("PATH", &path)));
        wait_until("the download began", || fetches().len() > earlier);
        assert_eq!(running.signal(signal), code);
    }
    workspace.write(".config/conformance/config.toml", "fetch_timeout = '300ms'");
    Ran::of(command(&workspace, &at(&first)).env("PATH", &path)).exits(3).says("raise `fetch_timeout`");
    wait_until_gone(&fetches());

    run(&workspace, &format!("{} --skip-build", at(&first))).exits(3).says("not built yet");
    run(workspace.write(".config/conformance/config.toml", ""), &at(&first)).exits(0);
}

#[test]
fn a_checkout_reports_its_commit_and_whether_it_is_edited() {
    let (workspace, first) = repository();
    for (switches, suffix) in [("version=1.0.0", ""), ("version=1.0.1", "-dirty")] {
        run(workspace.write("origin/lib/switches", switches), "run --sdk a@./origin").exits(0);
        assert_eq!(workspace.report()["targets"]["a@./origin"]["commit"], format!("{first}{suffix}"));
    }
}
