//! Keeps tokens and keys out of logs, reports and child processes.

use std::sync::{LazyLock, RwLock};

const TOKEN_PREFIX: &str = "CONFORMANCE_TOKEN_";
pub const AGENT_TOKEN: &str = "CONFORMANCE_AGENT_TOKEN";
/// Shorter secrets also occur by chance, so they are removed from messages but not from data.
const DISTINCTIVE_LENGTH: usize = 8;

static SECRETS: LazyLock<RwLock<Vec<String>>> = LazyLock::new(|| {
    let names = token_variables().chain(["ABSMARTLY_E2E_API_KEY", "ABSMARTLY_API_KEY"].map(Into::into));
    RwLock::new(names.filter_map(|name| from_environment(&name)).collect())
});

pub fn from_environment(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|secret| !secret.is_empty())
}

/// Adds a secret that did not come from the environment.
pub fn remember(secret: &str) {
    SECRETS.write().expect("writers do not panic").push(secret.to_owned());
}

/// The variable that holds a target's bearer token.
pub fn token_variable(target: &str) -> String {
    format!("{TOKEN_PREFIX}{}", target.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

/// The variables that no child process may inherit.
pub fn token_variables() -> impl Iterator<Item = String> {
    std::env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(|name| name.starts_with(TOKEN_PREFIX) || name == AGENT_TOKEN)
}

pub fn redact(message: String) -> String {
    redact_from_length(message, 1)
}

pub fn redact_data(data: String) -> String {
    redact_from_length(data, DISTINCTIVE_LENGTH)
}

fn redact_from_length(mut text: String, shortest: usize) -> String {
    for secret in SECRETS.read().expect("writers do not panic").iter() {
        if secret.len() >= shortest && text.contains(secret) {
            text = text.replace(secret, "<redacted>");
        }
    }
    text
}
