//! How a known failure lists a finding of `diff`, and what it then excuses.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::compare::{Status, error_kind};
use crate::support::json::word;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a finding's id, or a table of `id`, `seen`, `error`, `search` and `differences`"
)]
pub enum KnownFinding {
    /// Any finding with this id.
    Id(String),
    Exact(ExactFinding),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExactFinding {
    pub id: String,
    /// How the SDK's call ended.
    pub seen: Status,
    /// Its error, where `*` stands for any text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Stands for the inputs of the search that was accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    /// The most cases and units of that search that the finding excuses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differences: Option<u64>,
}

/// Why a finding is not known.
pub enum Objection {
    Unlisted,
    OtherKind(String),
    Wider { listed: u64, seen: u64 },
}

impl KnownFinding {
    pub fn id(&self) -> &str {
        match self {
            Self::Id(id) | Self::Exact(ExactFinding { id, .. }) => id,
        }
    }

    fn exact(&self) -> Option<&ExactFinding> {
        match self {
            Self::Id(_) => None,
            Self::Exact(exact) => Some(exact),
        }
    }

    /// Whether `newer` lists the same in the same search, and so takes this one's place.
    pub fn is_outdated_by(&self, newer: &Self) -> bool {
        self.exact().zip(newer.exact()).is_some_and(|(old, new)| {
            old.differences < new.differences && *new == ExactFinding { differences: new.differences, ..old.clone() }
        })
    }
}

impl ExactFinding {
    fn has_kind_of(&self, seen: &Self) -> bool {
        let error = seen.error.as_deref().unwrap_or("");
        self.seen == seen.seen && self.error.as_ref().is_none_or(|pattern| error_kind::matches(pattern, error))
    }
}

/// Nothing if the listed findings excuse the one that was seen.
pub fn objection(listed: &[&KnownFinding], seen: &KnownFinding) -> Option<Objection> {
    let named = listed.iter().filter(|listed| listed.id() == seen.id()).collect_vec();
    if named.is_empty() {
        return Some(Objection::Unlisted);
    }
    let (seen, named): (_, Vec<_>) = (seen.exact()?, named.iter().map(|listed| listed.exact()).collect::<Option<_>>()?);
    let alike = named.into_iter().filter(|listed| listed.has_kind_of(seen)).collect_vec();
    if alike.is_empty() {
        return Some(Objection::OtherKind([word(seen.seen)].into_iter().chain(seen.error.clone()).join(" ")));
    }
    let listed =
        alike.iter().filter(|listed| listed.search == seen.search).filter_map(|listed| listed.differences).max()?;
    seen.differences.filter(|seen| *seen > listed).map(|seen| Objection::Wider { listed, seen })
}

impl Objection {
    /// How the finding departs from its entry, after the target's name.
    pub fn change(&self) -> Option<String> {
        match self {
            Self::Unlisted => None,
            Self::OtherKind(kind) => Some(format!("is listed with another answer; now the call {kind}")),
            Self::Wider { listed, seen } => {
                Some(format!("is listed with {listed} differences in this search, and has {seen}"))
            }
        }
    }
}
