//! Which findings of `diff` the listed ones excuse.

use itertools::Itertools;

use crate::compare::error_kind;
use crate::model::known::{ExactFinding, KnownFinding};
use crate::support::json::word;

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
