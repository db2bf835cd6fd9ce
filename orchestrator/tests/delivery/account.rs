//! A user's machine with the real `abs`, whose profile names a stand-in.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::stand_in::{MANAGEMENT_KEY, StandIn};
use crate::support::processes::{Background, wait_until};
use crate::support::{Ran, Workspace};

/// Without install scripts its keychain module is not built, so it cannot reach one.
static ABS: LazyLock<PathBuf> = LazyLock::new(|| {
    let (folder, lock) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join("abs"), include_str!("abs/package-lock.json"));
    fs::create_dir_all(&folder).unwrap();
    let guard = File::open(&folder).unwrap();
    guard.lock().unwrap();
    if fs::read_to_string(folder.join("installed")).ok().as_deref() != Some(lock) {
        fs::write(folder.join("package.json"), include_str!("abs/package.json")).unwrap();
        fs::write(folder.join("package-lock.json"), lock).unwrap();
        Ran::of(Command::new("npm").args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(&folder))
            .exits(0);
        fs::write(folder.join("installed"), lock).unwrap();
    }
    folder.join("node_modules/@absmartly/cli/dist/index.js")
});

pub struct Live {
    pub workspace: Workspace,
    pub stand_in: StandIn,
    /// Finds our `abs` first.
    path: String,
}

impl Live {
    /// An environment that no run has used, with an experiment of someone else's in it.
    pub fn new() -> Self {
        let (workspace, stand_in) = (Workspace::new(), StandIn::start());
        let keys = json!({"api-key-e2e": MANAGEMENT_KEY, "api-key-other": MANAGEMENT_KEY, "api-key": MANAGEMENT_KEY});
        workspace.write("home/.config/absmartly/credentials.json", keys.to_string());
        let abs = shlex::try_quote(ABS.to_str().unwrap()).unwrap();
        let isolated = r#"HOME="$PWD/home" no_proxy=127.0.0.1"#;
        let path = workspace.stand_in("abs", &format!("echo \"$@\" >> abs-calls\n{isolated} exec node {abs} \"$@\""));
        workspace.write("e2e-config.env", format!("{}ABSMARTLY_E2E_UNITS=10\n", stand_in.config()));
        stand_in.state().add("experiments", json!({"name": "e2e-checkout", "state": "running"}));
        let live = Self { workspace, stand_in, path };
        live.point_profiles_at(&live.stand_in);
        live
    }

    pub fn point_profiles_at(&self, service: &StandIn) {
        let profile = json!({"api": {"endpoint": format!("{}/v1", service.url)}});
        let profiles = json!({"default": profile, "e2e": profile, "other": profile, "keyless": profile});
        self.workspace.write("home/.config/absmartly/config.yaml", json!({"profiles": profiles}).to_string());
    }

    /// As an earlier run left it.
    pub fn provisioned() -> Self {
        let live = Self::new();
        let mut state = live.stand_in.state();
        state.add("applications", json!({"name": "e2e-tests"}));
        state.add("goals", json!({"name": "purchase"}));
        state.add("metrics", json!({"name": "e2e_purchase_events", "active": true}));
        state.add("metrics", json!({"name": "e2e_purchase_amount", "active": true, "value_source_property": "amount"}));
        drop(state);
        live
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.workspace.command(arguments);
        command.env("PATH", &self.path).env("XDG_STATE_HOME", self.workspace.path("state"));
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// A run that is waiting for metrics which never come.
    pub fn stuck_run(&self) -> Background {
        self.stand_in.state().withholds_metrics = true;
        let run = Background::start(&mut self.command("e2e --live --sdk javascript"));
        wait_until("the experiment was created", || self.stand_in.state().all("experiments").len() == 2);
        wait_until("the events arrived", || self.stand_in.state().batches.len() == 10);
        run
    }

    /// What was done to experiments, in order, such as `2/start`.
    pub fn changes(&self) -> Vec<String> {
        let requests = &self.stand_in.state().requests;
        requests.iter().filter_map(|line| line.strip_prefix("PUT /v1/experiments/")).map(Into::into).collect()
    }

    pub fn result(&self, sdk: &str) -> Value {
        self.workspace.json("test-results/e2e.json")["sdks"][sdk].clone()
    }
}
