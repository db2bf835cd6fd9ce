//! Calls to `abs`, the command line of npm's `@absmartly/cli`. It finds its own key, so none is passed.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::execute::excerpt;
use crate::launch::process::Invocation;

const PROGRAM: &str = "abs";
const TIME_LIMIT: Duration = Duration::from_secs(120);
const PAGE_SIZE: usize = 100;
const PAGES_LIMIT: usize = 50;

/// What all of the API's entities have in common.
#[derive(Deserialize)]
pub struct Entity {
    pub id: u64,
    pub name: Option<String>,
    pub archived: Option<bool>,
    pub state: Option<String>,
}

impl Entity {
    pub fn is_named(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }

    pub fn is_archived(&self) -> bool {
        self.archived == Some(true) || self.state.as_deref() == Some("archived")
    }
}

pub struct Abs {
    pub profile: String,
}

impl Abs {
    pub fn new(profile: &str) -> Result<Self> {
        ensure!(which::which(PROGRAM).is_ok(), "`{PROGRAM}` is not on PATH; run `npm install --global @absmartly/cli`");
        Ok(Self { profile: profile.to_owned() })
    }

    pub async fn run(&self, arguments: &[&str]) -> Result<String> {
        let common = ["--profile", &self.profile, "--output", "json", "--raw", "--no-color"];
        let invocation = Invocation::new([PROGRAM].iter().chain(arguments).chain(&common));
        let output = tokio::time::timeout(TIME_LIMIT, invocation.output()).await;
        output.with_context(|| format!("`{}` did not finish in time", invocation.describe()))?
    }

    pub async fn json<T: DeserializeOwned>(&self, arguments: &[&str]) -> Result<T> {
        let output = self.run(arguments).await?;
        let unexpected = || format!("`{PROGRAM} {}` printed {}", arguments.join(" "), excerpt(&output));
        serde_json::from_str(&output).ok().with_context(unexpected)
    }

    /// The first entity of this kind that is wanted and not archived.
    pub async fn find(&self, kind: &str, search: &[&str], wanted: impl Fn(&Entity) -> bool) -> Result<Option<Entity>> {
        for page in 1..=PAGES_LIMIT {
            let paging = [kind, "list", "--items", &PAGE_SIZE.to_string(), "--page", &page.to_string()];
            let entities: Vec<Entity> = self.json(&[&paging, search].concat()).await?;
            let is_last = entities.len() < PAGE_SIZE;
            let found = entities.into_iter().find(|entity| !entity.is_archived() && wanted(entity));
            if found.is_some() || is_last {
                return Ok(found);
            }
        }
        anyhow::bail!("`{PROGRAM} {kind} list` has more than {PAGES_LIMIT} pages")
    }

    /// A search also finds similar names, and so does `abs` itself when given a name for an id.
    pub async fn find_named(&self, kind: &str, name: &str) -> Result<Option<Entity>> {
        self.find(kind, &["--search", name], |entity| entity.is_named(name)).await
    }
}
