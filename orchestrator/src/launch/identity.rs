//! Checks that the wrapper which answers at an address is the one that was meant.

use anyhow::{Result, bail};
use serde_json::Value;

use super::targets::{Origin, Target};
use crate::support::text::printable;

/// What the known wrappers call themselves. Any other name says nothing about which SDK is meant.
const SDKS: &str = "angular cpp dart dotnet elixir flutter go java javascript kotlin liquid php python react ruby rust \
                    scala swift typescript vue2 vue3";

/// `health` is the reply to `GET /health`.
pub fn check(target: &Target, health: &Value) -> Result<()> {
    let Some(answer) = health["sdk"].as_str().filter(|answer| are_different(&target.sdk, answer)) else {
        return Ok(());
    };
    let (name, answer) = (printable(&target.name, 100), printable(answer, 100));
    match &target.origin {
        Origin::Compose { .. } | Origin::Service { .. } => {
            bail!("the wrapper of `{answer}` answers at the address of the service `{name}-sdk`")
        }
        // The user chose both the address and the name.
        Origin::Running { url } => note!("{url} is the wrapper of `{answer}`; its results are filed under `{name}`."),
        Origin::Launched { .. } => {}
    }
    Ok(())
}

fn are_different(target: &str, answer: &str) -> bool {
    let (mut meant, found) = (sdks_in(target), sdks_in(answer));
    // The TypeScript SDK is a release of the JavaScript package, so that wrapper loads it too.
    if meant.contains(&"typescript") {
        meant.push("javascript");
    }
    !meant.is_empty() && !found.is_empty() && !found.iter().any(|sdk| meant.contains(sdk))
}

/// `python-next` names `python`.
fn sdks_in(name: &str) -> Vec<&'static str> {
    let is_named = |sdk: &&str| name.split(|c: char| !c.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case(sdk));
    SDKS.split(' ').filter(is_named).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_two_names_of_known_sdks_can_differ() {
        for (target, answer) in
            [("java", "javascript"), ("vue3", "vue2"), ("javascript", "typescript"), ("go-2", "PHP")]
        {
            assert!(are_different(target, answer), "{target} {answer}");
        }
        let same = [("python-next", "python"), ("mine", "ruby"), ("ruby", "mine"), ("typescript", "javascript")];
        for (target, answer) in same {
            assert!(!are_different(target, answer), "{target} {answer}");
        }
    }
}
