//! In an output folder, only what the tool wrote and nobody has changed is replaced or removed.

use std::fs;

use nix::sys::signal::Signal;

use crate::support::processes::{Background, wait_until};
use crate::support::scenarios::{plain, texts};
use crate::support::{Ran, Workspace, fake, files_below};

const DIFF: &str = "diff --units 12 --cases 0 --reference a";
const MINE: &str = "Mine, and nowhere else.";

/// `b` gives another variant than `a`.
fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", ""), ("b", "variant=7")]).suite([plain("one")]);
    let own_tests = format!("[sdk.c]\nwrapper = {:?}\nsource = './sdk'\nunit = 'true'\n", fake::FOLDER);
    workspace.append("conformance.toml", &own_tests).write("sdk/file", "");
    workspace
}

fn holding(workspace: &Workspace, text: &str) -> Vec<String> {
    let files = files_below(&workspace.path("test-results")).into_iter();
    files.filter(|(_, content)| String::from_utf8_lossy(content).contains(text)).map(|(name, _)| name).collect()
}

fn kept(workspace: &Workspace) -> Vec<String> {
    let mut names: Vec<_> = files_below(&workspace.path("test-results/runs")).into_keys().collect();
    names.iter_mut().for_each(|name| *name = format!("test-results/runs/{}", name.split_once('/').unwrap().0));
    names.dedup();
    names
}

fn first_finding(workspace: &Workspace) -> String {
    format!("test-results/{}", texts(&workspace.json("test-results/diff.json")["findings"], "file")[0])
}

#[test]
fn a_file_of_the_users_is_refused_before_any_work() {
    let run =
        ["summary.md", "junit.xml", "report.json", "report.html", "failed-tests.json", "logs/a.log", "logs", "runs"];
    for (command, files) in [
        ("run", &run[..]),
        (DIFF, &["diff.json", "report.html", "logs/b.log", "findings"]),
        ("e2e", &["e2e.json", "logs/e2e-a.log"]),
        ("unit", &["unit.json", "logs/unit-c.log"]),
        ("schema", &["config.json"]),
    ] {
        for file in files {
            let workspace = workspace();
            let before = files_below(&workspace.write(file, MINE).path(""));
            workspace.run(&format!("{command} --out .")).exits(2).says(&format!("./{file} "));
            assert_eq!(files_below(&workspace.path("")), before, "{command}, {file}");
        }
    }
}

#[test]
fn a_changed_output_is_refused_and_its_kept_copy_is_not_changed_with_it() {
    let workspace = workspace();
    workspace.write("test-results/logs/other.log", MINE).run("run --sdk a").exits(0);
    for file in ["summary.md", "report.json", "logs/a.log"].map(|name| format!("test-results/{name}")) {
        let written = workspace.read(&file);
        workspace.append(&file, "\t\t").run("run --sdk a").exits(2).says(&format!("{file} was changed"));
        assert_eq!(holding(&workspace, "\t\t").len(), 1);
        workspace.write(&file, written);
    }
    workspace.append("test-results/junit.xml", MINE).run("report merge test-results").exits(2).says("junit.xml");
    fs::remove_file(workspace.path("test-results/junit.xml")).unwrap();
    workspace.append("test-results/logs/a.log", MINE).run("run --sdk b").exits(1);
    assert_eq!(holding(&workspace, MINE), ["logs/a.log", "logs/other.log"]);
}

#[test]
fn a_file_that_appears_during_a_run_is_set_aside() {
    let workspace = workspace();
    let path = workspace.before_each_fake(&format!("echo '{MINE}' > test-results/summary.md"));
    Ran::of(workspace.command("run --sdk a").env("PATH", path)).exits(0).says("Kept 1 earlier file");
    assert!(matches!(&holding(&workspace, MINE)[..], [file] if file.ends_with("-set-aside/summary.md")));
}

#[test]
fn a_restored_folder_goes_on_working() {
    let (first, second) = (workspace(), workspace());
    let commands = [("run --sdk a", 0), (DIFF, 1), ("unit", 0), ("report merge test-results", 1)];
    commands.iter().for_each(|(command, code)| drop(first.run(command).exits(*code)));
    first.run("report history").exits(0);
    first.run("report render --out test-results/report.html").exits(0);
    for (name, content) in files_below(&first.path("test-results")) {
        second.write(&format!("test-results/{name}"), content);
    }
    commands.iter().for_each(|(command, code)| drop(second.run(command).exits(*code)));
    assert!(kept(&second).iter().all(|folder| !folder.ends_with("-set-aside")));
}

#[test]
fn outputs_that_the_list_does_not_know_are_set_aside_once() {
    let workspace = workspace();
    workspace.run("run --sdk a").exits(0);
    fs::remove_file(workspace.path("test-results/conformance-files.json")).unwrap();
    workspace.append("test-results/summary.md", MINE).run("run --sdk a").exits(0).says("Kept 6 earlier files");
    assert_eq!(holding(&workspace, MINE).len(), 1);
    assert!(!workspace.run("run --sdk a").exits(0).stderr.contains("Kept"));

    workspace.run("run --sdk a,b --out other").exits(1);
    for (name, content) in files_below(&workspace.path("other")).iter().filter(|(name, _)| !name.contains("-files")) {
        workspace.write(&format!("test-results/{name}"), content);
    }
    workspace.run("run --failed").exits(1).says("earlier files");
}

#[test]
fn a_search_that_is_interrupted_or_fails_leaves_the_last_ones_files() {
    let workspace = workspace();
    workspace.run(DIFF).exits(1);
    let before = files_below(&workspace.append(&first_finding(&workspace), "\n").path("test-results"));
    let asked = workspace.journal("b").len();
    let search = Background::start(&mut workspace.command("diff --units 100000000 --cases 0"));
    wait_until("the search began", || workspace.journal("b").len() > asked + 3);
    assert_eq!(search.signal(Signal::SIGINT), Some(3));
    workspace.run("diff --sdk a,b@./missing").exits(3).says("still holds the findings of the search before");

    let mut after = files_below(&workspace.path("test-results"));
    after.retain(|name, _| !name.contains("-incomplete-diff/"));
    assert_eq!((after, kept(&workspace).len()), (before, 3));
}

#[test]
fn an_edited_finding_stays_and_is_not_passed_off_as_a_new_one() {
    let workspace = workspace();
    workspace.run(DIFF).exits(1);
    let edited = first_finding(&workspace);
    let text = workspace.read(&edited).replace("Expects what", MINE);
    workspace.write(&edited, &text).run("report merge test-results").exits(1);
    for _ in 0..2 {
        workspace.run(DIFF).exits(1);
        assert_eq!(first_finding(&workspace), edited.replace(".json", "-2.json"));
        assert!(workspace.read(&first_finding(&workspace)).contains("Expects what"));
    }
    workspace.run("run --sdk a --scenarios test-results/findings --out replay").exits(0);

    let newest = workspace.read(&first_finding(&workspace));
    workspace.fakes(&[("a", ""), ("b", "")]).run(DIFF).exits(0);
    assert_eq!(
        files_below(&workspace.path("test-results/findings")).into_values().collect::<Vec<_>>(),
        [text.as_bytes()]
    );
    assert!(
        matches!(&holding(&workspace, &newest)[..], [one, two] if [one, two].iter().all(|file| file.contains("-diff/")))
    );
}

#[test]
fn kept_runs_that_were_changed_or_added_to_are_spared_and_so_are_searches() {
    let workspace = workspace();
    workspace.run(DIFF).exits(1);
    let merge = |times| (0..times).for_each(|_| drop(workspace.run("report merge test-results/diff.json").exits(1)));
    merge(3);
    let first = kept(&workspace);
    workspace.append(&format!("{}/summary.md", first[1]), MINE).write(&format!("{}/notes/.todo", first[2]), MINE);
    merge(11);
    let last = kept(&workspace);
    assert_eq!((&last[..3], last.len(), last.contains(&first[3])), (&first[..3], 13, false));
}

#[test]
fn a_schema_is_replaced_unless_it_was_changed() {
    let workspace = Workspace::new();
    workspace.run("schema --out .").exits(0);
    workspace.run("schema --out .").exits(0);
    let edited = workspace.read("diff.json").replacen("DiffReport", "Mine", 1);
    workspace.write("diff.json", &edited).run("schema --out .").exits(2).says("diff.json is not a schema as");
    assert_eq!(workspace.read("diff.json"), edited);
}
