//! Calls to `abs`, the command line of npm's `@absmartly/cli`. The profile alone decides where they go.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::execute::excerpt;
use crate::launch::process::Invocation;
use crate::support::text::printable;
use crate::support::{clock, secrets};

const PROGRAM: &str = "abs";
const ENDPOINT_VARIABLE: &str = "ABSMARTLY_API_ENDPOINT";
const TIME_LIMIT: Duration = Duration::from_secs(120);
const PAGE_SIZE: usize = 100;
const PAGES_LIMIT: usize = 50;

/// What all of the API's entities have in common.
#[derive(Default, Deserialize)]
pub struct Entity {
    pub id: u64,
    pub name: Option<String>,
    pub archived: Option<bool>,
    pub state: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub goal_id: Option<u64>,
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
    /// The management API, as the profile named it when the command began.
    pub endpoint: String,
}

impl Abs {
    pub fn is_installed() -> bool {
        which::which(PROGRAM).is_ok()
    }

    /// Reads the profile, without contacting the service, and says where it points.
    pub async fn open(profile: &str) -> Result<Self> {
        ensure!(Self::is_installed(), "`{PROGRAM}` is not on PATH; run `npm install --global @absmartly/cli`");
        let mut abs = Self { profile: profile.to_owned(), endpoint: String::new() };
        let advice = format!("run `{PROGRAM} auth login --profile {profile} --endpoint URL --api-key KEY`");
        // `config list --profile NAME` would show the default profile instead.
        let status = abs.run(&["auth", "status"]).await;
        let status = status.with_context(|| format!("cannot read the profile `{profile}`; to make it, {advice}"))?;
        let field = |name: &str| status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        let endpoint = field("Endpoint").filter(|url| url.starts_with("http") && field("Profile") == Some(profile));
        abs.endpoint = endpoint.with_context(|| format!("the profile `{profile}` has no endpoint; {advice}"))?.into();
        say!("{}", printable(&secrets::redact(format!("The profile `{profile}` manages {}.", abs.endpoint)), 500));
        ensure!(
            field("API Key") != Some("not set"),
            "the profile `{profile}` has no key, and ABSMARTLY_API_KEY is not used; {advice}"
        );
        Ok(abs)
    }

    pub async fn run(&self, arguments: &[&str]) -> Result<String> {
        let common = ["--profile", &self.profile, "--output", "json", "--raw", "--no-color"];
        let mut invocation = Invocation::new([PROGRAM].iter().chain(arguments).chain(&common));
        // Its variables beat the profile unless they are empty.
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        invocation.env.extend(names.filter(|name| name.starts_with("ABSMARTLY_")).map(|name| (name, String::new())));
        // Ids mean something at one endpoint only, so a profile that is edited meanwhile must not move the run.
        invocation.env.insert(ENDPOINT_VARIABLE.to_owned(), self.endpoint.clone());
        let output = clock::timeout(TIME_LIMIT, invocation.output()).await;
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
        bail!("`{PROGRAM} {kind} list` has more than {PAGES_LIMIT} pages")
    }

    /// A search also finds similar names, and so does `abs` itself when given a name for an id.
    pub async fn find_named(&self, kind: &str, name: &str) -> Result<Option<Entity>> {
        self.find(kind, &["--search", name], |entity| entity.is_named(name)).await
    }
}
