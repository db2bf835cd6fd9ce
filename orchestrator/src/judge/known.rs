//! Known-failure files, and which of their entries apply to a target.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobMatcher};
use schemars::JsonSchema;
use semver::VersionReq;
use serde::Deserialize;
use serde_json::Value;

use crate::absmartly::actions::gives_variant;
use crate::compare::error_kind;
use crate::model::known::{Case, Entry, Impact};
use crate::support::bundled;
use crate::support::files::{INPUT_LIMIT, parse_toml, read_text};
use crate::support::text::file_name;

pub const VERSION: i64 = 1;
pub const BUNDLED_FILE: &str = "known-failures.toml";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KnownFile {
    version: i64,
    #[serde(default)]
    pub known: Vec<Entry>,
    /// Bundled entries that do not hold for your build.
    #[serde(default)]
    pub fixed: Vec<Fixed>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fixed {
    #[schemars(with = "Option<String>")]
    pub versions: Option<VersionReq>,
    pub target: Option<String>,
    /// Where the build comes from: `registry`, `url`, `compose`, `git+URL#COMMIT`, or a path relative to this file.
    pub source: Option<String>,
    #[serde(default)]
    pub cases: Vec<Case>,
    #[serde(default)]
    pub capabilities: Vec<String>,
}

impl Impact {
    /// The likely impact of a wrong value at this path.
    pub fn of(action: &str, path: &str) -> Self {
        if gives_variant(action) && !path.starts_with("events") {
            Self::Variant
        } else if path.starts_with("events") || matches!(action, "requests" | "pending") {
            Self::Events
        } else {
            Self::Other
        }
    }
}

impl Case {
    pub fn glob(&self) -> Option<GlobMatcher> {
        self.scenario.contains('*').then(|| Glob::new(&self.scenario).ok()).flatten().map(|glob| glob.compile_matcher())
    }

    pub fn seen_value(&self) -> Value {
        serde_json::from_str(&self.seen).unwrap_or_default()
    }

    pub fn allows_error(&self, message: &str) -> bool {
        self.error.as_ref().is_none_or(|pattern| error_kind::matches(pattern, message))
    }

    pub fn names(&self, scenario: &str) -> bool {
        self.scenario == scenario || self.glob().is_some_and(|glob| glob.is_match(scenario))
    }

    pub fn place(&self) -> (&str, Option<usize>, &str) {
        (&self.scenario, self.step, &self.path)
    }
}

impl KnownFile {
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        // An emptied file lists nothing.
        if text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
            return Ok(Self::default());
        }
        let file: Self = parse_toml(text, name)?;
        ensure!(file.version == VERSION, "{name}: this release reads version {VERSION}, not {}", file.version);
        ensure!(file.known.iter().all(|entry| !entry.reason.trim().is_empty()), "{name}: every entry needs a reason");
        for case in file.known.iter().flat_map(|entry| &entry.cases) {
            serde_json::from_str::<Value>(&case.seen).with_context(|| {
                format!("{name}: `seen` of `{}` must be JSON text, such as '1' or '\"raised\"'", case.scenario)
            })?;
            ensure!(!case.scenario.contains('*') || case.glob().is_some(), "{name}: `{}` is not a glob", case.scenario);
        }
        Ok(file)
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path, INPUT_LIMIT)?, &path.display().to_string())
    }

    pub fn bundled(sdk: &str) -> Result<Self> {
        Self::parse(&bundled::wrapper_text(sdk, BUNDLED_FILE).unwrap_or_default(), &format!("{sdk}/{BUNDLED_FILE}"))
    }
}

pub fn local_path(folder: &Path, sdk: &str) -> PathBuf {
    folder.join(format!("{}.toml", file_name(sdk)))
}
