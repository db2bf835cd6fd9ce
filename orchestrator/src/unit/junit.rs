//! Counts the test cases in JUnit files.

use std::fmt;

use anyhow::Result;
use roxmltree::{Document, ParsingOptions};
use serde::Serialize;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct TestCounts {
    pub passed: usize,
    /// Errors included.
    pub failed: usize,
    pub skipped: usize,
}

impl TestCounts {
    /// Counts the cases themselves, since writers disagree on what the totals of nested suites include.
    pub fn add(&mut self, file: &[u8]) -> Result<()> {
        let (text, ..) = encoding_rs::UTF_8.decode(file);
        // Test output leaves escape codes in these files, which XML forbids.
        let text = text.replace(|c: char| c.is_control() && !c.is_whitespace(), "");
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text.trim_start(), options)?;
        for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
            let has = |name: &str| case.children().any(|child| child.has_tag_name(name));
            match (has("failure") || has("error"), has("skipped")) {
                (true, _) => self.failed += 1,
                (_, true) => self.skipped += 1,
                _ => self.passed += 1,
            }
        }
        Ok(())
    }
}

impl fmt::Display for TestCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} passed, {} failed", self.passed, self.failed)?;
        if self.skipped > 0 {
            write!(formatter, ", {} skipped", self.skipped)?;
        }
        Ok(())
    }
}
