//! Whether an SDK's message is the error that a scenario expects.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

const CLAUSE_END: &str = ",";
const FILLER: [&str; 8] = ["must", "be", "not", "the", "a", "an", "is", "of"];

/// The message has the text in it, in any case, and not just after a negation.
pub fn contains(message: &str, text: &str) -> bool {
    // "Must not be blank" is the error that a scenario means by "blank".
    contains_affirmed(&fold(message), &fold(text), &["yet", "been"])
}

fn fold(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}

fn contains_affirmed(message: &str, text: &str, transparent: &[&str]) -> bool {
    text.is_empty()
        || message.match_indices(text).any(|(start, _)| {
            let last_word =
                message[..start].split([' ', '-']).rev().find(|word| !word.is_empty() && !transparent.contains(word));
            !last_word.is_some_and(|word| negates(word) || matches!(word, "un" | "non"))
        })
}

/// The message has the text or its key words, and does not say the opposite.
pub fn resembles(message: &str, text: &str, loose: bool) -> bool {
    let tidy = |text: &str| fold(text).split_whitespace().join(" ").trim_end_matches('.').to_owned();
    let (message, text) = (tidy(message), tidy(text));
    if message.contains(&text) {
        return contains_affirmed(&message, &text, &["yet", "been", "be"]);
    }

    let (said, wanted) = (words(&message), words(&text));
    let is_keyword = |word: &&str| !FILLER.contains(word) && *word != CLAUSE_END;
    let keywords: HashSet<_> = wanted.iter().copied().filter(is_keyword).collect();
    let found: HashSet<_> = said.iter().copied().filter(|word| keywords.contains(word)).collect();
    // One bare word would match unrelated errors.
    let specific = keywords.len() > 1 || keywords.iter().any(|word| word.starts_with('\''));
    let enough = specific && found == keywords || loose && found.len() * 10 >= keywords.len() * 9;
    // Only the last clause says what went wrong.
    let is_negative = |words: &[&str]| {
        words.iter().rev().take_while(|word| **word != CLAUSE_END).filter(|word| negates(word)).count() % 2 == 1
    };
    enough && is_negative(passage(&said, &found)) == is_negative(&wanted)
}

fn negates(word: &str) -> bool {
    matches!(word, "not" | "no" | "never" | "cannot") || word.ends_with("n't")
}

/// Words, where a quoted name such as `'user id'` is one.
fn words(text: &str) -> Vec<&str> {
    let (mut found, mut rest) = (Vec::new(), text);
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(start) = rest.find(|c| in_word(c) || c == '\'' || c == ',') {
        rest = &rest[start..];
        let length = match rest.strip_prefix('\'') {
            Some(quoted) => quoted.find('\'').map_or(1, |end| end + 2),
            None if rest.starts_with(CLAUSE_END) => 1,
            None => {
                let end = rest.find(|c| !in_word(c)).unwrap_or(rest.len());
                if rest[..end].ends_with('n') && rest[end..].starts_with("'t") { end + 2 } else { end }
            }
        };
        found.push(&rest[..length]);
        rest = &rest[length..];
    }
    found
}

/// The shortest run of words that holds every keyword, with the word before it.
fn passage<'a>(said: &'a [&'a str], keywords: &HashSet<&str>) -> &'a [&'a str] {
    let mut latest = HashMap::new();
    let mut shortest = said;
    for (index, word) in said.iter().enumerate().filter(|(_, word)| keywords.contains(*word)) {
        latest.insert(word, index);
        let start = latest.values().min().map_or(0, |first| first.saturating_sub(1));
        if latest.len() == keywords.len() && index - start < shortest.len() {
            shortest = &said[start..=index];
        }
    }
    shortest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_wordings_of_the_error_match() {
        for (message, text) in [
            ("The Context is finalized.", "context finalized"),
            ("Could not track: the context was finalized", "Context finalized"),
            ("Unit 'a b' UID can't be blank", "UID must not be blank"),
            ("Context can not be used, it is finalized", "Context finalized"),
            ("already set: 'visitor'", "'visitor' is"),
        ] {
            assert!(resembles(message, text, false), "{message}");
        }
        assert!(contains("UID must not be BLANK", "blank"));
    }

    #[test]
    fn the_opposite_never_matches() {
        for (message, text) in [
            ("Context is NOT finalized", "Context finalized"),
            ("Context isn't finalized", "Context finalized"),
            ("no context finalized", "Context finalized"),
            ("UID must be blank", "UID must not be blank"),
            ("unfinalized", "finalized"),
            ("Context has not been finalized", "finalized"),
            ("Context isn’t finalized", "Context finalized"),
        ] {
            assert!(!resembles(message, text, false) && !resembles(message, text, true), "{message}");
        }
        assert!(!contains("Context is not yet finalized", "finalized"));
    }

    #[test]
    fn loose_matching_needs_nine_keywords_in_ten() {
        let text = "one two three four five six seven eight nine ten";
        let nine = "nine eight seven six five four three two one";
        assert!(resembles(nine, text, true) && !resembles(nine, text, false));
        assert!(!resembles("eight seven six five four three two one", text, true));
    }
}
