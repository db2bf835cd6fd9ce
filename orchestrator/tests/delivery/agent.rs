//! The agent, as a process that is spoken to over HTTP.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::symlink;
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use nix::sys::signal::Signal;
use serde_json::{Map, Value, json};

use crate::support::processes::{Background, wait_until, wait_until_gone};
use crate::support::{Ran, Workspace};

pub const TOKEN: &str = "agent-token-51c7e0aa";

pub struct Agent {
    process: Background,
    pub url: String,
}

fn command(workspace: &Workspace, arguments: &str) -> Command {
    let mut command = workspace.command(&format!("agent {arguments}"));
    command.env("CONFORMANCE_AGENT_TOKEN", TOKEN).env("CONFORMANCE_CACHE_DIR", workspace.path("cache"));
    command.env("TMPDIR", workspace.path("")).env("HOME", workspace.path("home")).env_remove("XDG_STATE_HOME");
    command
}

fn job(files: &[(&str, &str)]) -> String {
    let files: Map<_, _> =
        files.iter().map(|(name, text)| (name.to_string(), json!(BASE64_STANDARD.encode(text)))).collect();
    json!({"files": files}).to_string()
}

fn read_reply(mut stream: TcpStream) -> (u16, Value) {
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    (reply[9..12].parse().unwrap(), serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap())
}

impl Agent {
    pub fn start(workspace: &Workspace, arguments: &str) -> Self {
        Self::spawn(&mut command(workspace, &format!("--port 0 {arguments}")))
    }

    fn spawn(command: &mut Command) -> Self {
        let mut process = Background::start(command);
        let url = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url }
    }

    fn send(&self, authorization: &str, length: usize, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.url.strip_prefix("http://").unwrap()).unwrap();
        let headers = format!("Host: agent\r\nConnection: close\r\nContent-Length: {length}\r\n{authorization}");
        write!(stream, "POST /process HTTP/1.1\r\n{headers}\r\n{body}").unwrap();
        stream
    }

    fn begin(&self, body: &str) -> TcpStream {
        self.send(&format!("Authorization: Bearer {TOKEN}\r\n"), body.len(), body)
    }

    fn process(&self, files: &[(&str, &str)]) -> Value {
        let (status, reply) = read_reply(self.begin(&job(files)));
        assert_eq!(status, 200, "{reply}");
        reply
    }
}

#[test]
fn it_saves_the_files_runs_its_command_and_answers() {
    let workspace = Workspace::new();
    let shell = "'cat src/in; echo token=$CONFORMANCE_AGENT_TOKEN >&2; tr a-z A-Z < src/in > out; exit 4'";
    let agent = Agent::start(&workspace, &format!("--shell {shell} --command false --artifacts out,missing"));
    assert!(agent.url.starts_with("http://127.0.0.1:"));
    let expected =
        json!({"status": 4, "stdout": "hi", "stderr": "token=\n", "artifacts": {"missing": null, "out": "SEk="}});
    assert_eq!(agent.process(&[("src/in", "hi")]), expected);

    let (_, reply) = read_reply(agent.begin(r#"{"files": {"src/in": "aGk="}, "shell": "echo mine", "command": "id"}"#));
    assert_eq!(reply, expected);
}

#[test]
fn nothing_runs_without_the_token() {
    let workspace = Workspace::new();
    workspace.run("agent --port 0 --command true").exits(2).says("CONFORMANCE_AGENT_TOKEN");
    let agent = Agent::start(&workspace, "--workingDirectory work --shell 'touch ../ran'");
    let longer = format!("Authorization: Bearer {TOKEN}x\r\n");
    for authorization in ["", "Authorization: Bearer \r\n", &longer, &format!("Authorization: Basic {TOKEN}\r\n")] {
        assert_eq!(read_reply(agent.send(authorization, job(&[]).len(), &job(&[]))).0, 401);
    }
    assert!(!workspace.path("ran").exists());
}

#[test]
fn flags_override_the_named_file_which_overrides_the_folders_and_the_users() {
    let workspace = Workspace::new();
    workspace.write(".config/conformance/agent.json", r#"{"port": 0, "command": "echo", "arguments": ["user"]}"#);
    let said = |command: &mut Command| Agent::spawn(command).process(&[])["stdout"].clone();
    assert_eq!(said(&mut command(&workspace, "")), "user\n");
    workspace.write("conformance-agent.json", "\u{feff}{\"arguments\": [\"folder\"]}");
    assert_eq!(said(&mut command(&workspace, "")), "folder\n");
    workspace.write("named.json", r#"{"arguments": ["named"]}"#);
    assert_eq!(said(command(&workspace, "").env("CONFORMANCE_AGENT_CONFIG", "named.json")), "named\n");
    assert_eq!(said(command(&workspace, "--arguments -n,a,b").env("CONFORMANCE_AGENT_CONFIG", "named.json")), "a b");

    Ran::of(command(&workspace, "").env("CONFORMANCE_AGENT_CONFIG", "absent.json")).exits(2).says("absent.json");
    Ran::of(&mut command(&workspace, "--artifacts ../secret")).exits(2).says("leaves the folder");
    workspace.write("conformance-agent.json", r#"{"prot": 1}"#);
    Ran::of(&mut command(&workspace, "")).exits(2).says("unknown field `prot`");
}

#[test]
fn jobs_share_only_the_operators_files_which_stay() {
    let workspace = Workspace::new();
    workspace.write("work/tools/check", "find . -type f | sort; if [ -e a ]; then cp a report; touch tools/new; fi");
    workspace.write("work/report", "the operator's");
    let agent =
        Agent::start(&workspace, "--workingDirectory work --command sh --arguments tools/check --artifacts report");

    let (first, second) = (agent.begin(&job(&[("a", "first")])), agent.begin(&job(&[("tools/b", "")])));
    let (first, second) = (read_reply(first).1, read_reply(second).1);
    assert_eq!((&first["stdout"], &first["artifacts"]["report"]), (&json!("./a\n./tools/check\n"), &json!("Zmlyc3Q=")));
    assert_eq!(
        (&second["stdout"], &second["artifacts"]["report"]),
        (&json!("./tools/b\n./tools/check\n"), &json!(null))
    );

    assert_eq!(read_reply(agent.begin(&job(&[("tools/check", "echo replaced")]))).0, 400);
    assert_eq!(agent.process(&[])["stdout"], "./tools/check\n");
    assert_eq!(workspace.read("work/report"), "the operator's");
    Ran::of(&mut command(&workspace, "--port 0 --workingDirectory work --command true")).exits(2).says("another agent");
}

#[test]
fn names_that_leave_the_folder_are_refused() {
    let workspace = Workspace::new();
    workspace.write("outside/secret", "secret").write("work/keep", "");
    symlink("../outside", workspace.path("work/link")).unwrap();
    symlink("../outside/new", workspace.path("work/dangling")).unwrap();
    let arguments = "--workingDirectory work --shell 'ln -s ../outside/secret out' --artifacts out,link/secret,link/*";
    let agent = Agent::start(&workspace, arguments);

    let absolute = workspace.path("outside/new");
    for name in ["../outside/new", "a/../../outside/new", absolute.to_str().unwrap(), "link/new", "dangling", "", "."] {
        assert_eq!(read_reply(agent.begin(&job(&[("+fine", ""), (name, "x")]))).0, 400, "{name}");
    }
    assert!(!absolute.exists() && !workspace.path("work/+fine").exists());
    assert_eq!(agent.process(&[])["artifacts"], json!({"out": null, "link/secret": null, "link/*": null}));
    assert_eq!(workspace.read("outside/secret"), "secret");
}

#[test]
fn bodies_output_and_run_time_have_limits() {
    let workspace = Workspace::new();
    let agent = Agent::start(&workspace, "--shell 'head -c 3000000 /dev/zero | tr \\\\0 x; printf end'");
    assert_eq!(read_reply(agent.send(&format!("Authorization: Bearer {TOKEN}\r\n"), 300 << 20, "")).0, 413);
    for body in ["", "{}", r#"{"files": {"a": "not base64!"}}"#] {
        assert_eq!(read_reply(agent.begin(body)).0, 400);
    }
    let stdout = agent.process(&[])["stdout"].as_str().unwrap().to_owned();
    assert!(stdout.len() == 1 << 20 && stdout.ends_with("xend"));

    let reply = Agent::start(&workspace, "--shell 'sleep 600' --timeout 100ms").process(&[]);
    assert_eq!((&reply["status"], &reply["timedOut"]), (&json!(124), &json!(true)));
}

/// With the file `slow`, a job starts a child that would last ten minutes, and says which.
const SLOW: &str =
    "--workingDirectory work --shell 'ls; if [ -e slow ]; then sleep 600 & echo $! > ../id; mv ../id ../pid; wait; fi'";

fn begin_slow_job(workspace: &Workspace, agent: &Agent) -> TcpStream {
    let connection = agent.begin(&job(&[("slow", "")]));
    wait_until("the job began", || workspace.path("pid").exists());
    connection
}

fn wait_for_its_end(workspace: &Workspace) {
    wait_until_gone(&[workspace.read("pid").trim().parse().unwrap()]);
}

#[test]
fn a_client_that_disconnects_ends_its_job() {
    let workspace = Workspace::new();
    let agent = Agent::start(&workspace, SLOW);
    drop(begin_slow_job(&workspace, &agent));
    wait_for_its_end(&workspace);
    assert_eq!(agent.process(&[])["stdout"], "");
}

#[test]
fn an_interrupt_ends_the_job_and_removes_its_files() {
    let workspace = Workspace::new();
    let agent = Agent::start(&workspace, SLOW);
    let _connection = begin_slow_job(&workspace, &agent);
    assert_eq!(agent.process.signal(Signal::SIGINT), Some(0));
    wait_for_its_end(&workspace);
    assert!(!workspace.path("work/slow").exists());
}

#[test]
fn the_files_of_a_killed_agents_job_do_not_reach_the_next() {
    let workspace = Workspace::new();
    workspace.write("work/tool", "").write("work/report", "the operator's");
    let arguments =
        "--workingDirectory work --artifacts report --shell 'ls; if [ -e fatal ]; then touch ../begun; sleep 600; fi'";
    let agent = Agent::start(&workspace, arguments);
    let _connection = agent.begin(&job(&[("fatal", "")]));
    wait_until("the job began", || workspace.path("begun").exists());
    assert_eq!(agent.process.signal(Signal::SIGKILL), None);
    // The cache is safe to delete at any time.
    let _ = std::fs::remove_dir_all(workspace.path("cache"));

    assert_eq!(Agent::start(&workspace, arguments).process(&[])["stdout"], "tool\n");
    assert_eq!(workspace.read("work/report"), "the operator's");
}
