//! Regular expressions, built from the pieces in which dialects differ.

use super::Dice;

/// Each piece's syntax, the name of its feature, and texts on either side of what it matches. Longer ones come first.
const PIECES: &[(&str, &str, &[&str])] = &[
    ("(?P<n>a)", "Python-style named group", &["a"]),
    ("(?<n>a)", "named group", &["a"]),
    ("[[:alpha:]]", "POSIX class", &["b", "1"]),
    ("(?<=a)b", "look-around", &["ab", "b"]),
    ("(?=a)a", "look-around", &["a"]),
    ("(?!b)a", "look-around", &["a"]),
    ("(a)\\1", "back-reference", &["aa", "ab"]),
    ("(?i)a", "inline flag", &["A", "a"]),
    ("(?:a|b)", "alternation", &["b", "c"]),
    ("\\u0061", "\\u escape", &["a"]),
    ("\\p{L}", "Unicode property", &["a", "é", "p{L}"]),
    ("\\Qa\\E", "quoting", &["a"]),
    ("a{,2}", "open repetition", &["a", "a{,2}"]),
    ("a{2}", "counted repetition", &["aa", "a"]),
    ("[a-c]", "character class", &["b", "B"]),
    ("[^]", "empty negated class", &["a"]),
    ("a++", "possessive quantifier", &["aa"]),
    ("\\Aa", "\\A or \\z anchor", &["a"]),
    ("a\\z", "\\A or \\z anchor", &["a"]),
    ("a\\b", "word boundary", &["a", "aé", "ab"]),
    ("\\d", "\\d", &["1", "٢", "a"]),
    ("\\w", "\\w", &["a", "é", "-"]),
    ("\\s", "\\s", &[" ", "\u{a0}", "a"]),
    ("\\.", "escaped symbol", &[".", "a"]),
    ("\\@", "escaped symbol", &["@"]),
    ("\\y", "unknown escape", &["y"]),
    ("^.$", "dot", &["a", "🌲", "\r", "é"]),
    ("a{", "stray brace", &["a{"]),
    ("a*", "star", &["a", "b"]),
    ("^a", "start anchor", &["a", "ba"]),
    ("a$", "end anchor", &["a", "ab", "a\n"]),
    ("(", "unclosed group", &["("]),
    ("a", "", &["a", "A", "b"]),
    ("b", "", &["b", "ab"]),
];

/// A text and a pattern.
pub fn generate(dice: &mut Dice) -> (String, String) {
    let (syntax, _, texts) = if dice.chance(15) { PIECES[PIECES.len() - 2] } else { dice.pick(PIECES) };
    let (before, after) = (dice.pick(&["", "", "", "", "c"]), dice.pick(&["", "", "", "", "c"]));
    (format!("{before}{}{after}", dice.pick(texts)), syntax.to_owned())
}

pub fn features(pattern: &str) -> Vec<&'static str> {
    let (mut rest, mut found) = (pattern.to_owned(), Vec::new());
    for (syntax, feature, _) in PIECES.iter().filter(|(_, feature, _)| !feature.is_empty()) {
        if rest.contains(syntax) {
            rest = rest.replace(syntax, "");
            found.push(*feature);
        }
    }
    found.extend(rest.contains(|c| "\\^$.|?*+()[]{}".contains(c)).then_some("other pattern syntax"));
    found
}
