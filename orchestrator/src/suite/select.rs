//! Narrows a suite by filter.

use anyhow::{Context, Result, bail};
use globset::{Glob, GlobSet, GlobSetBuilder};

use crate::model::scenario::Scenario;
use crate::support::text::suggestion;

/// Matches a name as a glob or as typed, the id of a table or topic, or a tag. No patterns match everything.
pub struct Filter {
    patterns: Vec<String>,
    globs: GlobSet,
}

impl Filter {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let mut globs = GlobSetBuilder::new();
        for pattern in patterns {
            // A name may hold brackets that are no glob; it still matches as typed.
            match Glob::new(pattern) {
                Ok(glob) => drop(globs.add(glob)),
                Err(error) if pattern.contains('*') => return Err(error).context("bad --filter"),
                Err(_) => {}
            }
        }
        Ok(Self { patterns: patterns.to_vec(), globs: globs.build()? })
    }

    /// Refuses a pattern that matches none of the scenarios.
    pub fn checked(patterns: &[String], scenarios: &[Scenario]) -> Result<Self> {
        Self::checked_among(patterns, scenarios.iter().map(|scenario| (scenario.name.as_str(), &scenario.tags[..])))
    }

    /// As `checked`, for the name and the tags of each scenario.
    pub fn checked_among<'a>(
        patterns: &[String],
        scenarios: impl Iterator<Item = (&'a str, &'a [String])> + Clone,
    ) -> Result<Self> {
        for pattern in patterns {
            let alone = Self::new(std::slice::from_ref(pattern))?;
            if !scenarios.clone().any(|(name, tags)| alone.matches(name, tags)) {
                let spellings = scenarios.flat_map(|(name, tags)| {
                    let groups = name.match_indices('/').map(|(end, _)| &name[..end]);
                    groups.chain([name]).chain(tags.iter().map(String::as_str))
                });
                bail!("--filter {pattern} matches no scenario{}", suggestion(pattern, spellings));
            }
        }
        Self::new(patterns)
    }

    pub fn matches(&self, name: &str, tags: &[String]) -> bool {
        let names_it = |pattern: &String| {
            name.strip_prefix(pattern).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                || tags.contains(pattern)
        };
        self.patterns.is_empty() || self.patterns.iter().any(names_it) || self.globs.is_match(name)
    }
}
