//! Which findings of `diff` the listed ones excuse.

use itertools::Itertools;

use crate::compare::error_kind;
use crate::model::known::{ExactFinding, KnownFinding};
use crate::support::json::word;

/// Why a finding is not known.
pub enum Objection {
    Unlisted,
    OtherKind(String),
    OtherAnswers { listed: u64, seen: u64 },
    MoreOften(u64),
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
}

impl ExactFinding {
    /// Chance may double the listed rate, and add a few to a count that is small.
    fn has_rate_of(&self, seen: &Self) -> bool {
        let differences = seen.differences.unwrap_or(0);
        let inputs = differences * seen.one_in.unwrap_or(0);
        self.one_in.is_none_or(|one_in| differences <= 2 * inputs / one_in.max(1) + 5)
    }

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
    if seen.one_in.is_some() {
        let listed = alike.iter().filter_map(|listed| listed.one_in).min();
        return listed.filter(|_| !alike.iter().any(|listed| listed.has_rate_of(seen))).map(Objection::MoreOften);
    }
    let counted =
        alike.into_iter().filter(|listed| listed.answers.is_some() && listed.search == seen.search).collect_vec();
    let listed = counted.last()?.differences.unwrap_or(0);
    let is_changed = counted.iter().all(|listed| listed.answers != seen.answers);
    is_changed.then(|| Objection::OtherAnswers { listed, seen: seen.differences.unwrap_or(0) })
}

impl Objection {
    /// How the finding departs from its entry, after the target's name.
    pub fn change(&self) -> Option<String> {
        match self {
            Self::Unlisted => None,
            Self::OtherKind(kind) => Some(format!("is listed with another answer; now the call {kind}")),
            Self::MoreOften(one_in) => Some(format!("is listed as differing on one input in {one_in}")),
            Self::OtherAnswers { listed, seen } => Some(format!(
                "is listed with other wrong answers in this search: on {listed} inputs, and now on {seen}"
            )),
        }
    }
}
