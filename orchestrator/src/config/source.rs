//! Which build of an SDK a target loads.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use reqwest::Url;
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Source {
    /// The release that the wrapper pins.
    #[default]
    Pinned,
    Release(String),
    Path(PathBuf),
    Git {
        url: String,
        commit: String,
    },
}

impl FromStr for Source {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.starts_with(['.', '/']) {
            return Ok(Self::Path(text.into()));
        }
        if let Some(rest) = text.strip_prefix("git+") {
            let (url, commit) =
                rest.rsplit_once('#').context("a git source is git+URL#COMMIT, with a full commit id")?;
            let has_login =
                |url: Url| url.password().is_some() || url.scheme().starts_with("http") && !url.username().is_empty();
            ensure!(
                !Url::parse(url).is_ok_and(has_login),
                "a git URL must not hold credentials, which would reach the report; use a git credential helper"
            );
            ensure!(!url.is_empty() && !url.starts_with('-'), "`{url}` is not a git URL");
            ensure!(
                commit.len() == 40 && commit.bytes().all(|digit| digit.is_ascii_hexdigit()),
                "`{commit}` is not a full commit id of 40 hexadecimal digits; a branch or tag could move"
            );
            return Ok(Self::Git { url: url.to_owned(), commit: commit.to_lowercase() });
        }
        let version = text.strip_prefix('v').unwrap_or(text);
        ensure!(
            version.starts_with(|c: char| c.is_ascii_digit())
                && version.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c)),
            "`{text}` is not a release (1.2.3), a path (starting with . or /) or git+URL#COMMIT"
        );
        Ok(Self::Release(version.to_owned()))
    }
}

impl TryFrom<String> for Source {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pinned | Self::Release(_) => formatter.write_str("registry"),
            Self::Path(path) => path.display().fmt(formatter),
            Self::Git { url, commit } => write!(formatter, "git+{url}#{commit}"),
        }
    }
}
