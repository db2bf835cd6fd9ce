//! Runs the scripts in the CI files as GitHub would, on the small suite.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::workspace;
use crate::support::{Ran, Workspace};

const MATRIX: &str = ".github/workflows/conformance.yml";
const NIGHTLY: &str = ".github/workflows/nightly.yml";
const ACTION: &str = "action.yml";

fn text_of(file: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap()
}

/// The script of the first `run:` in this text.
fn first_script(text: &str) -> String {
    let (before, script) = text.split_once(" run: ").unwrap();
    let deeper = " ".repeat(before.rsplit('\n').next().unwrap().len() + 2);
    let (first, rest) = script.split_once('\n').unwrap_or((script, ""));
    if first != "|" {
        return first.to_owned();
    }
    rest.lines().take_while(|line| line.starts_with(&deeper)).collect::<Vec<_>>().join("\n")
}

fn runner() -> Workspace {
    let workspace = workspace();
    workspace.write("conformance.toml", "scenarios = ['suite.json']");
    for folder in ["bin", "temp/conformance/bin"] {
        fs::create_dir_all(workspace.path(folder)).unwrap();
        symlink(env!("CARGO_BIN_EXE_conformance"), workspace.path(folder).join("conformance")).unwrap();
    }
    workspace
}

fn step(runner: &Workspace, file: &str, name: &str, variables: &[(&str, &str)]) -> Ran {
    let text = text_of(file);
    let script = first_script(text.split_once(&format!("- name: {name}\n")).unwrap().1);
    let mut shell = Command::new("bash");
    shell.args(["-euo", "pipefail", "-c", &script]).current_dir(runner.path(""));
    for (name, value) in runner.command("").get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    for (variable, value) in variables {
        assert!(text.contains(&format!(" {variable}: ${{{{")), "{file} does not set {variable}");
        shell.env(variable, value);
    }
    shell.env("PATH", format!("{}:{}", runner.path("bin").display(), std::env::var("PATH").unwrap()));
    shell.env("GITHUB_OUTPUT", runner.path("outputs")).env("GITHUB_STEP_SUMMARY", runner.path("step.md"));
    Ran::of(shell.env("RUNNER_TEMP", runner.path("temp")).env("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR")))
}

#[test]
fn no_expression_is_pasted_into_a_script() {
    for file in [MATRIX, NIGHTLY, ACTION, ".github/workflows/ci.yml"] {
        let text = text_of(file);
        let scripts: Vec<_> = text.match_indices(" run: ").map(|(at, _)| text[..at].rfind('\n').unwrap()).collect();
        assert!(!scripts.is_empty());
        scripts.into_iter().for_each(|start| assert!(!first_script(&text[start..]).contains("${{"), "{file}"));
    }
}

#[test]
fn the_matrix_jobs_alone_yield_the_consistency_diff() {
    let runner = runner();
    step(&runner, MATRIX, "List the SDKs", &[]).exits(0);
    let sdks: Vec<String> = serde_json::from_str(runner.read("outputs").strip_prefix("sdks=").unwrap()).unwrap();
    for sdk in ["javascript", "python"] {
        assert!(sdks.iter().any(|listed| listed == sdk));
        step(&runner, MATRIX, "Run the scenarios", &[("SDK", sdk)]).exits(1);
    }
    step(&runner, MATRIX, "Merge the reports", &[("SDKS", &sdks.join(","))]).exits(3).says("no results for rust");
    step(&runner, MATRIX, "Merge the reports", &[("SDKS", "javascript,python")]).exits(1);
    assert_eq!(
        runner.report()["sdk_stats"]["python"]["consistency_failed"],
        json!(["split/expected", "split/unasserted"])
    );
    assert!(runner.read("step.md").contains("New disagreements between SDKs (2)"));
    step(&runner, MATRIX, "Write the badge", &[]).exits(0);
    assert_eq!(runner.json("test-results/badge.json")["color"], "red");
}

#[test]
fn the_nightly_job_keeps_a_history_of_scores_and_findings() {
    let (runner, sdks) = (runner(), ("SDKS", "javascript,python"));
    step(&runner, NIGHTLY, "Run the scenarios", &[sdks]).exits(1);
    let search =
        step(&runner, NIGHTLY, "Search for disagreements", &[sdks, ("SEED", "5"), ("CASES", "10"), ("UNITS", "20")]);
    let diff = runner.json("test-results/diff.json");
    search.exits(i32::from(diff["findings"] != json!([])));
    assert_eq!((&diff["seed"], &diff["cases"]), (&json!(5), &json!(10)));
    assert!(
        runner.read("step.md").contains("from seed 5")
            && runner.read("test-results/report.html").contains("from seed 5")
    );

    step(&runner, NIGHTLY, "Add to the history", &[]).exits(0);
    let runs = runner.json("history.json")["runs"].clone();
    assert_eq!((&runs[0]["sdks"]["python"]["must"]["passed"], &runs[1]["diff"]["seed"]), (&json!(4), &json!(5)));
    assert_eq!(runs[2], Value::Null);
    assert!(runner.read("test-results/report.html").contains(r#""trend":[{"#));
}

#[test]
fn an_evicted_history_is_recovered_from_the_latest_artifact_that_has_one() {
    let runner = runner();
    let gh = r#"case "$2 $3" in
      "list "*) printf '9\n8\n7\n' ;;
      "download 9") exit 1 ;;
      *) mkdir "$7" && echo "of run $3" > "$7/history.json" ;;
    esac"#;
    runner.stand_in("gh", gh);
    step(&runner, NIGHTLY, "Recover the history", &[("BRANCH", "main")]).exits(0);
    assert_eq!(runner.read("history.json"), "of run 8\n");
}

#[test]
fn the_action_tests_a_checkout() {
    let runner = runner();
    step(&runner, ACTION, "Identify the tool", &[]).exits(0);
    let outputs = runner.read("outputs");
    let (digest, system) = outputs.trim().split_once("\nsystem=").unwrap();
    assert_eq!(digest.strip_prefix("digest=").unwrap().len(), 40);
    assert!(system.split_once('-').is_some_and(|(name, version)| !name.is_empty() && !version.is_empty()));
    assert!(text_of(ACTION).contains("key: conformance-${{ steps.tool.outputs.system }}-"));

    // The installed release stands in for a checkout.
    runner.run("run --sdk python --build-only").exits(0);
    let installed = walkdir::WalkDir::new(crate::support::shared_cache()).into_iter().flatten();
    let package = installed.map(|entry| entry.into_path()).find(|path| path.ends_with("site-packages/sdk")).unwrap();
    fs::create_dir(runner.path("my sdk")).unwrap();
    Ran::of(Command::new("cp").arg("-R").arg(package).arg(runner.path("my sdk"))).exits(0);

    let inputs = |against, filter| {
        [("SDK", "python"), ("SOURCE", "my sdk"), ("AGAINST", against), ("FILTER", filter), ("OUT", "out")]
    };
    step(&runner, ACTION, "Run the scenarios", &inputs("", "same")).exits(0);
    assert_eq!(runner.json("out/report.json")["sdk_stats"]["python@./my sdk"]["passed"], 4);
    step(&runner, ACTION, "Run the scenarios", &inputs("javascript", "")).exits(1).says("wrong: python@./my sdk");
    step(&runner, ACTION, "Run the scenarios", &inputs("", "$(touch made)")).exits(2);
    assert!(!runner.path("made").exists());
}
