//! Unit ids of every class, and the names of those classes.

use rand::RngExt;

use super::Dice;

const PADDING: [char; 12] =
    [' ', ' ', '\t', '\n', '\r', '\u{1}', '\u{1f}', '\u{85}', '\u{a0}', '\u{2003}', '\u{3000}', '\u{feff}'];
/// Blocks of Unicode with one, two, three and four bytes to a character, and those that normalisation rewrites.
const SCRIPTS: [(char, char); 14] = [
    ('!', '~'),
    ('À', 'ÿ'),
    ('à', 'ÿ'),
    ('Ā', 'ſ'),
    ('\u{300}', '\u{30c}'),
    ('Α', 'Ρ'),
    ('а', 'я'),
    ('ا', 'غ'),
    ('一', '龥'),
    ('가', '힣'),
    ('\u{200b}', '\u{200d}'),
    ('Ａ', 'Ｚ'),
    ('🌀', '🙏'),
    ('𠀀', '𠿿'),
];

pub(super) fn plain(dice: &mut Dice, length: usize) -> String {
    (0..length).map(|_| char::from(dice.pick(b"abcdefghijklmnopqrstuvwxyz"))).collect()
}

pub(super) fn generate(dice: &mut Dice) -> String {
    let word = |dice: &mut Dice| {
        let length = 1 + dice.below(9);
        plain(dice, length)
    };
    match dice.below(100) {
        0..25 => {
            let hex = format!("{:032x}", dice.0.random::<u128>());
            let uuid = [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-");
            if dice.chance(15) { uuid.to_uppercase() } else { uuid }
        }
        25..40 => format!("{}{}{}@{}.test", word(dice), dice.pick(&[".", "+", "_", ".K"]), word(dice), word(dice)),
        40..55 => format!("{}{}", dice.pick(&["", "", "", "00", "-"]), dice.0.random::<u64>() >> dice.below(60)),
        55..65 => {
            let padding = dice.pick(&PADDING);
            let (start, end) = (word(dice), word(dice));
            dice.pick(&[format!("{padding}{start}"), format!("{start}{padding}"), format!("{start}{padding}{end}")])
        }
        // Every length near the ends of MD5's blocks, and some far beyond.
        65..72 => {
            let length = if dice.chance(90) { 40 + dice.below(100) } else { 140 + dice.below(2000) };
            plain(dice, length)
        }
        72..95 => {
            let (first, last) = dice.pick(&SCRIPTS);
            let most = if dice.chance(3) { 300 } else { 6 };
            let foreign: String =
                dice.several(1..=most, |dice| dice.0.random_range(first..=last)).into_iter().collect();
            format!("{}{foreign}{}", word(dice), dice.pick(&["", "1"]))
        }
        _ => word(dice),
    }
}

fn is_padding(character: char) -> bool {
    character.is_whitespace() || character.is_control() || character == '\u{feff}'
}

/// The one class under which an id is counted.
pub fn class(id: &str) -> &'static str {
    match id {
        _ if id.starts_with(is_padding) || id.ends_with(is_padding) => "padded",
        _ if !id.is_ascii() && id.chars().any(|c| c.len_utf16() > 1) => "emoji and other astral",
        _ if !id.is_ascii() => "non-ASCII",
        _ if id.len() > 39 => "long",
        _ if id.contains('@') => "e-mail",
        _ if id.len() == 36 && id.matches('-').count() == 4 => "UUID",
        _ if id.parse::<i128>().is_ok() => "number",
        _ => "other ASCII",
    }
}

/// Everything that is unusual about an id.
pub fn peculiarities(id: &str) -> Vec<&'static str> {
    if id.trim().is_empty() {
        return vec![if id.is_empty() { "empty id" } else { "blank id" }];
    }
    let mut found = Vec::new();
    let core = id.trim_matches(is_padding);
    let padding = id.chars().take_while(|c| is_padding(*c)).chain(id.chars().rev().take_while(|c| is_padding(*c)));
    found.extend(padding.map(|character| match character {
        ' ' | '\t'..='\r' => "id padded with white space",
        '\u{feff}' => "id padded with a byte-order mark",
        '\u{85}' => "id padded with U+0085",
        '\0'..'\u{20}' => "id padded with a control character",
        _ => "id padded with a Unicode space",
    }));
    found.extend(core.chars().filter_map(|character| match character {
        '\u{300}'..='\u{36f}' => Some("combining mark in id"),
        '\u{10000}'.. => Some("astral character in id"),
        _ if is_padding(character) => Some("space inside id"),
        '\u{800}'.. => Some("three-byte character in id"),
        _ if character.is_uppercase() => Some("capital in id"),
        _ => character.is_ascii_punctuation().then_some("symbol in id"),
    }));
    found.extend((!id.is_ascii()).then_some("non-ASCII id"));
    found.extend((core.len() > 12).then_some("long id"));
    found.extend(core.parse::<f64>().is_ok().then_some("id of digits"));
    found
}
