//! `--compose`, against a stand-in for `docker` whose services are fakes that are already running.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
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
  *" port ruby-sdk 3000") cat published ;;
  *" logs "*) echo "the container's output" ;;
esac"#;

/// As the engine names a port that it published on every IPv4 address.
fn published(url: &str) -> String {
    url.replace("http://127.0.0.1", "0.0.0.0")
}

struct Engine {
    workspace: Workspace,
    path: String,
    _service: RunningFake,
}

impl Engine {
    fn new(switches: &str) -> Self {
        let workspace = Workspace::new();
        let service = workspace.start_fake("ruby", &format!("legacy,{switches}"));
        workspace.write("published", published(&service.url)).write("compose.yml", "").write("calls", "");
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

#[test]
fn a_killed_run_is_torn_down_and_keeps_its_project_until_then() {
    let engine = Engine::new("hang");
    let slow_down = r#"case "$*" in *" down "*) while [ -e held ]; do sleep 0.05; done ;; esac"#;
    engine.workspace.write("held", "").stand_in("docker", &format!("{DOCKER}\n{slow_down}"));
    let run = Background::start(&mut engine.command("--sdk ruby --timeout 5m"));
    wait_until("the run reached its service", || !engine.workspace.sent("ruby", "/peek").is_empty());
    run.signal(Signal::SIGKILL);
    wait_until("it was torn down", || engine.workspace.read("calls").contains(" down "));

    let killed = engine.calls()[0].0.clone();
    Ran::of(&mut engine.command("--sdk ruby --build-only")).exits(0);
    assert_ne!(engine.calls()[0].0, killed);
    std::fs::remove_file(engine.workspace.path("held")).unwrap();
}

#[test]
fn whatever_has_the_same_port_over_ipv6_is_not_contacted() {
    let engine = Engine::new("");
    let other = TcpListener::bind(engine.workspace.read("published").replace("0.0.0.0", "[::1]"));
    Ran::of(&mut engine.command("--sdk ruby")).exits(0);
    // A machine without IPv6 has no such mix-up.
    if let Ok(other) = other {
        other.set_nonblocking(true).unwrap();
        assert!(other.accept().is_err());
    }

    // Nor is the usual address, when the engine names another.
    engine.workspace.write("published", engine.workspace.read("published").replace("0.0.0.0", "::"));
    Ran::of(&mut engine.command("--sdk ruby --timeout 100ms")).exits(3).says("http://[::1]:");
}

#[test]
fn a_service_must_not_be_another_sdk_but_a_url_may_have_any_name() {
    let engine = Engine::new("");
    let mut served = Background::start(&mut engine.workspace.command("serve --sdk javascript"));
    let url = BufReader::new(served.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    engine.workspace.write("published", published(&url));
    Ran::of(&mut engine.command("--sdk ruby")).exits(3).says("the wrapper of `javascript` answers");
    assert_eq!(engine.workspace.outcomes("ruby"), ["not_run"]);

    engine.workspace.array_suite([array_scenario("one", [peek(json!({"result": 0}))])]);
    let ran = engine.workspace.run(&format!("run --scenarios suite.json --url mine={url} --url ruby={url}")).exits(0);
    assert!(!ran.says("filed under `ruby`").stderr.contains("under `mine`"));
}

#[test]
fn builds_keep_to_the_parallel_limit_of_the_environment_or_of_dot_env() {
    let engine = Engine::new("");
    let one_at_a_time = r#"case "$*" in
      *" config --services") printf 'a-sdk\nb-sdk\nc-sdk\n' ;;
      *" build "*) mkdir building && sleep 0.2 && rmdir building ;;
    esac"#;
    engine.workspace.stand_in("docker", one_at_a_time);
    Ran::of(engine.command("--build-only").env("COMPOSE_PARALLEL_LIMIT", "1")).exits(0);
    engine.workspace.write(".env", "COMPOSE_PARALLEL_LIMIT=1\n");
    Ran::of(engine.command("--build-only").env_remove("COMPOSE_PARALLEL_LIMIT")).exits(0);
}

#[test]
fn docker_without_its_plugin_does_not_hide_docker_compose() {
    let engine = Engine::new("");
    engine.workspace.stand_in("docker", "echo \"docker: 'compose' is not a docker command.\" >&2; exit 1");
    Ran::of(engine.command("--sdk ruby").env("PATH", engine.workspace.path("bin"))).exits(2).says("Compose plugin");
    engine.workspace.stand_in("docker-compose", DOCKER);
    Ran::of(&mut engine.command("--sdk ruby")).exits(0);
    assert!(engine.workspace.read("calls").ends_with("down --timeout 2\n"));
}
