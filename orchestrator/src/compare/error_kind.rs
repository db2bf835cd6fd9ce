//! Patterns that tell one kind of error from another. In a pattern, `*` stands for any text.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::support::secrets::redact;

const PATTERN_LENGTH: usize = 120;

/// What changes from run to run or with the input: addresses, paths, quoted values, ids and numbers.
static PARTICULARS: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"\w+://\S+",
        r"\B/[^\s/]+/\S*",
        r#"\B'[^']*'\B|"[^"]*""#,
        r"\b[0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){0,6}\b",
        r"\b(?:\d|\w*\d{3}|[0-9a-f]{2,}\d)\w*",
        r"<collector>|<redacted>",
    ];
    Regex::new(&format!(r"(?:{0})(?:[-.:/]?(?:{0}))*", parts.join("|"))).expect("the pattern is valid")
});

/// The error's class, where the wrapper puts one first, as in `TypeError: …`.
static CLASS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[\w.$]+(::\w+)*: ").expect("the pattern is valid"));

/// The message without its particulars, for an error on one fixed input.
pub fn wording(message: &str) -> String {
    let (message, line) = (message.trim(), message.trim().lines().next().unwrap_or(""));
    let pattern = PARTICULARS.replace_all(line.trim_end(), "*");
    let kept: String = pattern.chars().take(PATTERN_LENGTH).collect();
    if kept == pattern && line == message { kept } else { format!("{}*", kept.trim_end_matches('*')) }
}

/// Only the class or else the first two words, for errors on many inputs, whose messages may quote them.
pub fn opening(message: &str) -> String {
    let wording = wording(message);
    let opening = match CLASS.find(&wording) {
        Some(class) => class.as_str().to_owned(),
        None => wording.split(' ').take(2).join(" "),
    };
    format!("{}*", opening.trim_end_matches('*'))
}

pub fn matches(pattern: &str, message: &str) -> bool {
    // The message was masked, perhaps in a word of the pattern that some variable happens to hold.
    let (pattern, message) = (redact(pattern.to_owned()), message.trim());
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == message };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = message.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn what_changes_between_runs_is_left_out() {
        for (message, pattern) in [
            ("Get http://127.0.0.1:4021/9f3a/context failed after 3012ms", "Get * failed after *"),
            (
                "ValueError: invalid literal for int() with base 10: '1.5'",
                "ValueError: invalid literal for int() with base *: *",
            ),
            (
                "can't load <sdk.Context object at 0x7f3a> in /tmp/build/sdk.py",
                "can't load <sdk.Context object at *> in *",
            ),
            ("context ctx-1799-0.52 (fdaccbea-e89b-abcd-a456-426614174000) is gone", "context ctx-* (*) is gone"),
            ("Utf8Error: not an int32\n  at line 3", "Utf8Error: not an int32*"),
        ] {
            assert_eq!(wording(message), pattern);
        }
    }

    #[test]
    fn another_class_or_wording_is_another_error() {
        let pattern = wording("RuntimeError: Unit 'a' already set.");
        assert!(matches(&pattern, "RuntimeError: Unit 'b' already set."));
        assert!(!matches(&pattern, "ValueError: Unit 'a' already set."));
        assert!(!matches(&pattern, "RuntimeError: Unit 'a' is blank."));
        assert!(!matches("ab*ba", "aba"));
        assert_eq!([opening("NameError: no x"), opening("invalid id abc")], ["NameError: *", "invalid id*"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_message_matches_its_own_patterns(message in "[ab1é*/:'\" \r\n.-]{0,200}") {
            prop_assert!(matches(&wording(&message), &message));
            prop_assert!(matches(&opening(&message), &message));
        }
    }
}
