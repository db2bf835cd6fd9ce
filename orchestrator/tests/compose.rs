//! `--compose`, against a stand-in for `docker` whose services are fakes that are already running.

use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::fake::RunningFake;
use crate::support::processes::{Background, wait_until};
use crate::support::scenarios::{array_scenario, peek, step};
use crate::support::{Ran, Workspace};

const DOCKER: &str = r#"
echo "$*" >> calls
case "$*" in
  *" config --services") printf 'ruby-sdk\nrunner\nbroken-sdk\n' ;;
  *" build broken-sdk") echo "no such base image" >&2; exit 1 ;;
  *" port ruby-sdk 3000") echo "0.0.0.0:$(cat port)" ;;
  *" logs "*) echo "the container's output" ;;
esac"#;

struct Engine {
    workspace: Workspace,
    path: String,
    _service: RunningFake,
}

impl Engine {
    fn new(switches: &str) -> Self {
        let workspace = Workspace::new();
        let service = workspace.start_fake("ruby", &format!("legacy,{switches}"));
        workspace.write("port", service.url.rsplit(':').next().unwrap()).write("compose.yml", "").write("calls", "");
        let trap = step("peek", json!({"experimentName": "trap"}), json!({}));
        workspace.array_suite([array_scenario("one", [peek(json!({"result": 1})), trap])]);
        Self { path: workspace.stand_in("docker", DOCKER), workspace, _service: service }
    }

    fn command(&self, flags: &str) -> Command {
        let mut command = self.workspace.command(&format!("run --scenarios suite.json --compose compose.yml {flags}"));
        command.env("PATH", &self.path).env("CONFORMANCE_CACHE_DIR", self.workspace.path("cache"));
        command
    }

    /// The project and the arguments of each call that named a project, since the last look.
    fn calls(&self) -> Vec<(String, String)> {
        let calls = self.workspace.read("calls");
        self.workspace.write("calls", "");
        let calls = calls.lines().filter_map(|line| line.strip_prefix("compose -f compose.yml -p ")?.split_once(' '));
        calls.map(|(project, arguments)| (project.to_owned(), arguments.to_owned())).collect()
    }

    fn verbs(&self) -> Vec<String> {
        self.calls().iter().map(|(_, arguments)| arguments.split(' ').next().unwrap().to_owned()).collect()
    }
}

#[test]
fn services_are_built_started_reached_as_localhost_and_torn_down() {
    let engine = Engine::new("");
    Ran::of(&mut engine.command("--sdk ruby")).exits(0);
    let (projects, arguments): (Vec<_>, Vec<_>) = engine.calls().into_iter().unzip();
    let wanted =
        "build ruby-sdk;up -d --no-build ruby-sdk;port ruby-sdk 3000;logs --no-color ruby-sdk;down --timeout 2";
    assert_eq!(arguments.join(";"), wanted);
    assert!(projects.iter().all(|project| *project == projects[0] && project.starts_with("conformance-")));
    assert!(engine.workspace.sent("ruby", "/context")[0].contains(r#""endpoint":"http://localhost:"#));
    assert!(engine.workspace.read("test-results/logs/ruby.log").contains("the container's output"));
}

#[test]
fn a_service_that_cannot_be_built_leaves_the_others_running() {
    let engine = Engine::new("");
    Ran::of(&mut engine.command("")).exits(3).says("no such base image");
    assert_eq!([engine.workspace.outcomes("broken"), engine.workspace.outcomes("ruby")], [["not_run"], ["pass"]]);
    Ran::of(&mut engine.command("--sdk rubi")).exits(2).says("no service `rubi-sdk`; did you mean `ruby`?");
}

#[test]
fn build_only_starts_nothing_and_skip_build_builds_nothing() {
    let engine = Engine::new("");
    Ran::of(&mut engine.command("--sdk ruby --build-only")).exits(0);
    assert_eq!(engine.verbs(), ["build"]);
    Ran::of(&mut engine.command("--sdk ruby --skip-build")).exits(0);
    assert_eq!(engine.verbs(), ["up", "port", "logs", "down"]);
}

#[test]
fn two_runs_have_two_projects_and_an_interrupt_tears_down_only_its_own() {
    let engine = Engine::new("hang");
    let trapped = || engine.workspace.journal("ruby").iter().filter(|entry| entry["trapped"] == true).count();
    let runs = [1, 2].map(|count| {
        let run = Background::start(&mut engine.command("--sdk ruby --timeout 5m"));
        wait_until("the run reached its service", || trapped() == count);
        (run, engine.calls()[0].0.clone())
    });
    assert_ne!(runs[0].1, runs[1].1);
    for (run, project) in runs {
        assert_eq!(run.signal(Signal::SIGINT), Some(3));
        let calls = engine.calls();
        assert!(calls.iter().all(|(named, _)| *named == project) && calls.last().unwrap().1.starts_with("down"));
    }
}
