//! Under a misspelt `[sdk.NAME]` a source is ignored, and the release would pass for the user's build.

use anyhow::{Result, bail};

use super::targets::{Origin, Target, available};
use crate::config::Settings;
use crate::config::source::Source;
use crate::support::text::suggestion;

pub fn refuse_unused_sources(targets: &[Target], settings: &Settings) -> Result<()> {
    let is_release = |target: &&Target| matches!(target.origin, Origin::Launched { source: Source::Pinned, .. });
    let (releases, known) = (targets.iter().filter(is_release), available(settings));
    for (name, sdk) in settings.sdk.iter().filter(|(_, sdk)| sdk.source.is_some()) {
        let has_wrapper = known.contains(name) || targets.iter().any(|target| target.sdk == *name);
        // `unit` needs no wrapper, so there only a slip of one letter counts. `vue3` is none for `vue2`.
        let has_tests = sdk.unit.is_some() || sdk.agent.is_some();
        let is_slip = |target: &Target| {
            strsim::damerau_levenshtein(name, &target.sdk) == 1 && !name.ends_with(|c: char| c.is_ascii_digit())
        };
        if !has_wrapper && releases.clone().any(|target| !has_tests || is_slip(target)) {
            bail!(
                "the source under [sdk.{name}] would not be used, as that SDK has no wrapper{}\nThese are here: {}.",
                suggestion(name, &known),
                known.join(", ")
            );
        }
    }
    Ok(())
}
