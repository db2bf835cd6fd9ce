//! The SDKs that run when none is named.

use anyhow::{Context, Result};

use super::install::{InstallSetup, NotBuilt, ReleaseLacking, install};
use super::{Log, Wrapper, cache};
use crate::config::Settings;
use crate::config::source::Source;
use crate::model::left_out::LeftOut;
use crate::support::files::write_text;
use crate::support::interrupt::unless_interrupted;

const DEFAULT_SDKS: [&str; 5] = ["javascript", "python", "go", "rust", "java"];

/// Nobody asked for these by name, so one that this machine cannot have is left out, and named.
pub async fn sdks(
    settings: &Settings,
    excluded: &[String],
    may_build: bool,
    left_out: &mut Vec<LeftOut>,
) -> Result<Vec<String>> {
    let wanted = || DEFAULT_SDKS.into_iter().map(str::to_owned).filter(|sdk| !excluded.contains(sdk));
    let obstacles = wanted().map(async |sdk| obstacle(&sdk, settings, may_build).await);
    let mut present = Vec::new();
    for (sdk, obstacle) in wanted().zip(futures::future::try_join_all(obstacles).await?) {
        match obstacle {
            Some(reason) => {
                note!("Leaving out {sdk}: {reason}.");
                left_out.push(LeftOut { sdk, reason });
            }
            None => present.push(sdk),
        }
    }
    Ok(present)
}

/// An SDK whose install fails for any other reason stays in, and makes the run incomplete.
async fn obstacle(sdk: &str, settings: &Settings, may_build: bool) -> Result<Option<String>> {
    let configured = settings.of_sdk(sdk);
    if configured.source.is_some() || configured.url.is_some() {
        return Ok(None);
    }
    let wrapper = Wrapper::find(sdk, settings)?.context("the wrapper is not bundled")?;
    if let Some(tool) = wrapper.missing_tool() {
        return Ok(Some(format!("`{tool}` is not on PATH")));
    }
    if wrapper.manifest.locked != Some(false) {
        return Ok(None);
    }
    let setup = InstallSetup { settings, log: &Log::default(), may_build, announce: &|doing| note!("{sdk}: {doing}") };
    let Some(Err(error)) = unless_interrupted(install(&wrapper, &Source::Pinned, &setup)).await else {
        return Ok(None);
    };
    // `--skip-build` asks no registry, and goes by what `--build-only` was told.
    let last_answer = cache::root()?.join("lacking").join(wrapper.digest(settings)?);
    if error.is::<NotBuilt>() {
        return Ok(std::fs::read_to_string(last_answer).ok().filter(|reason| !reason.is_empty()));
    }
    let reason = error.downcast_ref::<ReleaseLacking>().map(|release| format!("the registry lacks {}", release.name));
    // A cache that cannot be written is reported by the install that follows.
    let _ = write_text(&last_answer, reason.as_deref().unwrap_or(""));
    Ok(reason)
}
