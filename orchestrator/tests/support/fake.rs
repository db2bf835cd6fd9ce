//! Sets up the fake wrapper in `tests/fake`, launched or already running, and reads its journal.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::Workspace;

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/orchestrator/tests/fake");

impl Workspace {
    /// Makes these fakes, each a name and its switches, the default targets, and `suite.json` the suite.
    pub fn fakes(&self, fakes: &[(&str, &str)]) -> &Self {
        let names: Vec<_> = fakes.iter().map(|(name, _)| name).collect();
        let mut config = format!("sdks = {names:?}\nscenarios = [\"suite.json\"]\n");
        for (name, switches) in fakes {
            let journal = json!(self.path(&format!("{name}.journal")));
            config += &format!("[sdk.{name}]\nenv = {{ FAKE = {switches:?}, FAKE_JOURNAL = {journal} }}\n");
            config += &format!("wrapper = {FOLDER:?}\n");
        }
        self.write("conformance.toml", config)
    }

    /// One fake for each switch, named after it.
    pub fn fakes_with(&self, switches: &[&str]) -> &Self {
        self.fakes(&switches.iter().map(|switch| (*switch, *switch)).collect::<Vec<_>>())
    }

    /// A `PATH` on which each fake runs this line in the workspace as it starts.
    pub fn before_each_fake(&self, line: &str) -> String {
        let (folder, python) = (self.path(""), which::which("python3").unwrap());
        let script = format!("case \"$*\" in *server.py) (cd {folder:?} && {line});; esac\nexec {python:?} \"$@\"");
        self.stand_in("python3", &script)
    }

    pub fn append(&self, name: &str, text: &str) -> &Self {
        self.write(name, self.read(name) + text)
    }

    /// A line that is still being written is left out.
    pub fn journal(&self, fake: &str) -> Vec<Value> {
        let text = std::fs::read_to_string(self.path(&format!("{fake}.journal"))).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// The process ids of the fake's starts, and of its children.
    pub fn started(&self, fake: &str) -> Vec<i32> {
        self.journal(fake).iter().filter_map(|entry| Some(entry["started"].as_i64()? as i32)).collect()
    }

    /// The bodies of the requests whose path ends in this way, as they were sent.
    pub fn sent(&self, fake: &str, ending: &str) -> Vec<String> {
        let journal = self.journal(fake);
        let requests = journal.iter().filter(|entry| entry["path"].as_str().is_some_and(|path| path.ends_with(ending)));
        requests.map(|entry| entry["body"].as_str().unwrap().to_owned()).collect()
    }

    pub fn start_fake(&self, name: &str, switches: &str) -> RunningFake {
        let mut command = Command::new("python3");
        command.args(["-B", "-S", "server.py"]).current_dir(FOLDER).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.env("FAKE", switches).env("FAKE_JOURNAL", self.path(&format!("{name}.journal"))).env("PORT", "0");
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        RunningFake { url, child }
    }
}

pub struct RunningFake {
    pub url: String,
    child: Child,
}

impl Drop for RunningFake {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
