//! The JSON of a shields.io endpoint badge.

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::{Value, json};

use super::scores::{self, Standing};
use crate::report::view::View;
use crate::support::exit::Exit;
use crate::support::json::word;

/// For one SDK, or for all of them together.
pub fn badge(view: View, sdk: Option<&str>) -> Result<Value> {
    let mut rows = scores::rows(view);
    let overall = match (view.exit(), sdk) {
        (Exit::Incomplete, None) => Standing::Incomplete,
        (_, Some(_)) if view.report.is_some_and(|report| !report.gaps.is_empty()) => Standing::Incomplete,
        (Exit::Failed, None) => Standing::Failed,
        _ => Standing::Passed,
    };
    if let Some(sdk) = sdk {
        let missing = || format!("`{sdk}` is not among the targets: {}", rows.iter().map(|row| row.name).format(", "));
        let index = rows.iter().position(|row| row.name.eq_ignore_ascii_case(sdk)).with_context(missing)?;
        rows = vec![rows.swap_remove(index)];
    }
    let standing = rows.iter().map(|row| row.standing).fold(overall, Standing::max);
    let scores = || rows.iter().filter_map(|row| row.stats).map(|stats| stats.must);
    let (passed, total) = scores().fold((0, 0), |(passed, total), must| (passed + must.passed, total + must.total));
    let message = match standing {
        _ if total == 0 => word(standing),
        Standing::Incomplete => word(standing),
        Standing::Failed | Standing::Disagrees => format!("{passed}/{total} must, failed"),
        _ => format!("{passed}/{total} must"),
    };
    let color = match standing {
        Standing::Passed | Standing::Conformant => "brightgreen",
        Standing::KnownFailures => "yellow",
        Standing::Failed | Standing::Disagrees => "red",
        Standing::Incomplete => "lightgrey",
    };
    let label = sdk.map_or_else(|| "conformance".to_owned(), |sdk| format!("{sdk} conformance"));
    Ok(json!({"schemaVersion": 1, "label": label, "message": message, "color": color}))
}
