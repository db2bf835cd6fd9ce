//! `e2e`, `unit` and `agent`.

mod account;
mod agent;
mod destination;
mod embedded;
mod live;
mod stand_in;
mod unit;

use std::io::{BufRead, BufReader};
use std::process::Command;

use crate::support::Workspace;
use crate::support::processes::Background;

/// Runs `conformance serve`, and returns its URL.
fn serve(command: &mut Command) -> (Background, String) {
    let mut served = Background::start(command);
    let url = BufReader::new(served.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (served, url)
}

/// Configures the real JavaScript SDK with each batch edited on its way out, and returns the target's name.
fn edited_sdk(workspace: &Workspace, name: &str, edit: &str) -> String {
    let source = format!(
        "const sdk = require('@absmartly/javascript-sdk');
        const {{ publish }} = sdk.ContextPublisher.prototype;
        sdk.ContextPublisher.prototype.publish = function (batch, ...rest) {{
            {edit};
            return publish.call(this, batch, ...rest);
        }};
        module.exports = sdk;"
    );
    workspace.write(&format!("{name}/lib/index.js"), source);
    workspace.write(&format!("{name}/package.json"), r#"{"main": "lib/index.js", "version": "1.13.4"}"#);
    format!("javascript@./{name}")
}
