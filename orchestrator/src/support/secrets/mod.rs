//! Keeps tokens, passwords and keys out of logs, reports and child processes.

mod shapes;
#[cfg(test)]
mod tests;
mod vault;

use std::sync::{LazyLock, RwLock, RwLockWriteGuard};

use vault::Vault;

const TOKEN_PREFIX: &str = "CONFORMANCE_TOKEN_";
pub const AGENT_TOKEN: &str = "CONFORMANCE_AGENT_TOKEN";
const API_KEYS: [&str; 2] = ["ABSMARTLY_E2E_API_KEY", "ABSMARTLY_API_KEY"];

static VAULT: LazyLock<RwLock<Vault>> = LazyLock::new(|| {
    let mut vault = Vault::default();
    let ours = token_variables().chain(API_KEYS.map(Into::into));
    ours.filter_map(|name| from_environment(&name)).for_each(|secret| vault.add_own(&secret));
    for (name, value) in std::env::vars_os() {
        vault.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
    }
    RwLock::new(vault)
});

fn vault() -> RwLockWriteGuard<'static, Vault> {
    VAULT.write().expect("writers do not panic")
}

pub fn from_environment(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|secret| !secret.is_empty())
}

/// Adds a secret of our own that did not come from the environment.
pub fn remember(secret: &str) {
    vault().add_own(secret);
}

/// Adds what is secret among the variables that a child process gets.
pub fn remember_variables<'a>(variables: impl IntoIterator<Item = (&'a String, &'a String)>) {
    variables.into_iter().for_each(|(name, value)| vault().add_variable(name, value));
}

/// Adds the credentials in a command, which it may print without what marks them as such.
pub fn remember_command(arguments: &[String]) {
    vault().add_credentials_in(&arguments.join(" "));
}

/// What a scenario holds is in the report anyway, and masking it in an answer would change the verdict.
pub fn declare_public(scenarios: &str) {
    vault().declare_public(scenarios);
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

/// For text that people read.
pub fn redact(message: String) -> String {
    VAULT.read().expect("writers do not panic").mask_message(message)
}

/// For replies, which are compared afterwards: it masks only what cannot occur by chance, and keeps JSON valid.
pub fn redact_data(data: String) -> String {
    VAULT.read().expect("writers do not panic").mask_data(data)
}
