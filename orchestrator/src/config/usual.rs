//! The SDKs that run when none is named.

use anyhow::{Context, Result};

use super::Settings;
use super::source::Source;
use crate::launch::install::{ReleaseUnavailable, Site, install};
use crate::launch::{Log, Wrapper};
use crate::support::interrupt::unless_interrupted;

const USUAL_SDKS: [&str; 5] = ["javascript", "python", "go", "rust", "java"];

/// Nobody asked for these by name, so one that this machine cannot have is left out, and named.
pub async fn sdks(settings: &Settings, may_build: bool) -> Result<Vec<String>> {
    let obstacles = USUAL_SDKS.map(async |sdk| {
        let wrapper = Wrapper::find(sdk, settings)?.context("the wrapper is not bundled")?;
        if let Some(tool) = wrapper.missing_tool() {
            return Ok(Some(format!("`{tool}` is not on PATH")));
        }
        let configured = settings.of_sdk(sdk);
        if wrapper.manifest.locked != Some(false) || configured.source.is_some() || configured.url.is_some() {
            return anyhow::Ok(None);
        }
        let site = Site { settings, log: &Log::default(), may_build, announce: &|doing| note!("{sdk}: {doing}") };
        let failure = unless_interrupted(install(&wrapper, &Source::Pinned, &site)).await.and_then(Result::err);
        let unavailable = failure.as_ref().and_then(|error| error.downcast_ref::<ReleaseUnavailable>());
        Ok(unavailable.map(|release| format!("{} cannot be installed here; `--sdk {sdk}` shows why", release.name)))
    });
    let mut present = Vec::new();
    for (sdk, obstacle) in USUAL_SDKS.into_iter().zip(futures::future::try_join_all(obstacles).await?) {
        match obstacle {
            Some(obstacle) => note!("Leaving out {sdk}: {obstacle}."),
            None => present.push(sdk.to_owned()),
        }
    }
    Ok(present)
}
