//! JSON values that sit where languages convert, compare and print differently, and names for their classes.

use serde_json::{Value, json};

use super::Dice;

pub fn number(dice: &mut Dice) -> Value {
    match dice.below(10) {
        0..5 => dice.among(json!([0, 1, 2, 3, 10, 18, 100, -1, 1_234_567])),
        5 | 6 => dice.among(json!([0.0, 1.0, 4.0, -0.0, 0.5, 1.5, -2.25, 19.99])),
        _ => dice.among(json!([
            0.1 + 0.2,
            1.0 / 3.0,
            98_765.432_1,
            1e-7,
            1e-17,
            1e16,
            1e22,
            1e300,
            1_u64 << 31,
            1_u64 << 53,
            (1_u64 << 53) + 1,
            (1_u64 << 60) + 1,
            u64::MAX
        ])),
    }
}

/// Text that some parser takes for a number.
pub fn numeral(dice: &mut Dice) -> String {
    let digits = dice.pick(&["0", "1", "2", "10", "18"]);
    let spellings = [
        "#", "#", "#", "#.0", "#.5", "-#", "+#", "0#", " #", "# ", "#e0", "#e1", "#px", "#.2.3", "#,5", "#_0", "0x#",
        "#.", ".#", "#f",
    ];
    match dice.below(10) {
        0 => dice.pick(&["NaN", "Infinity", "-Infinity", "inf", "1e999", "٢", "１", "9007199254740993"]).to_owned(),
        _ => dice.pick(&spellings).replace('#', digits),
    }
}

pub fn text(dice: &mut Dice) -> String {
    match dice.below(10) {
        0..3 => dice.pick(&["a", "b", "ab", "gold", "Gold", "GOLD", "gold plus", " gold", "en-GB"]).to_owned(),
        3..5 => dice.pick(&["", "", " ", "true", "false", "false", "True", "False", "FALSE", "null", "yes"]).to_owned(),
        5..9 => numeral(dice),
        _ => dice.pick(&["é", "e\u{301}", "ß", "日本", "\u{ff5e}", "🌲"]).to_owned(),
    }
}

pub fn scalar(dice: &mut Dice) -> Value {
    match dice.below(20) {
        0..7 => number(dice),
        7..16 => text(dice).into(),
        16..19 => dice.chance(50).into(),
        _ => Value::Null,
    }
}

pub fn any(dice: &mut Dice) -> Value {
    let part = |dice: &mut Dice| match dice.below(10) {
        0..5 => dice.among(json!([1, 2, "a", "b"])),
        5..9 => scalar(dice),
        _ => dice.among(json!([[], [1], {"a": 1}])),
    };
    match dice.below(20) {
        0..3 => dice.several(0..=2, part).into(),
        3 | 4 => dice.several(0..=2, |dice| (dice.pick(&["a", "b", "1"]), part(dice))).into_iter().collect(),
        _ => scalar(dice),
    }
}

/// A value that is equal, nearly equal, or equal after a conversion. Independent values rarely are.
pub fn relative(dice: &mut Dice, value: &Value) -> Value {
    if dice.chance(20) {
        return value.clone();
    }
    match value {
        Value::Null => dice.among(json!([null, 0, false, "", "null"])),
        Value::Bool(true) => dice.among(json!([1, 1.0, 2, "true", "True", "1", false, "a"])),
        Value::Bool(false) => dice.among(json!([0, 0.0, "false", "False", "0", "", true, []])),
        Value::Number(number) => {
            let float = number.as_f64().unwrap_or(0.0);
            let fixed = format!("{float:.15}").trim_end_matches('0').trim_end_matches('.').to_owned();
            let neighbour = number.as_i64().map_or(json!(float.next_up()), |whole| json!(whole - 1));
            let rounded = if float.abs() < 1e15 { json!(float as i64) } else { json!(float) };
            dice.among(json!([
                number.to_string(),
                float.to_string(),
                fixed,
                fixed,
                float,
                rounded,
                neighbour,
                float + 1.0,
                float != 0.0
            ]))
        }
        Value::String(text) => {
            let starts = text.char_indices().rev().map(|(at, last)| &text[..at + last.len_utf8()]);
            let leading = starts
                .filter_map(|start| start.trim().parse::<f64>().ok())
                .find(|number| number.is_finite())
                .unwrap_or(1.0);
            let whole =
                if leading.fract() == 0.0 && leading.abs() < 1e15 { json!(leading as i64) } else { json!(leading) };
            let other = if text.is_ascii() {
                text.to_uppercase()
            } else {
                dice.pick(&["é", "\u{ff5e}", "🌲", "z"]).to_owned()
            };
            dice.among(json!([
                whole,
                whole,
                whole,
                leading,
                0,
                20,
                true,
                false,
                other,
                other,
                text.trim(),
                format!("{text}a")
            ]))
        }
        Value::Array(items) => {
            let mut items = items.clone();
            match (dice.below(4), items.first_mut()) {
                (0 | 1, Some(first)) => *first = relative(dice, first),
                (2, _) => items.reverse(),
                _ => items.push(1.into()),
            }
            items.into()
        }
        Value::Object(map) => {
            let mut map = map.clone();
            match (dice.chance(60), map.values_mut().next()) {
                (true, Some(first)) => *first = relative(dice, first),
                _ => drop(map.insert("c".to_owned(), 1.into())),
            }
            map.into()
        }
    }
}

pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// What is unusual about a value and its parts. A plain one has nothing.
pub fn peculiarities(value: &Value) -> Vec<&'static str> {
    let inside = |part: &Value| match part {
        Value::Null => vec!["null inside"],
        Value::Array(_) | Value::Object(_) => [vec!["nesting"], peculiarities(part)].concat(),
        _ => peculiarities(part),
    };
    match value {
        Value::Null | Value::Bool(_) => Vec::new(),
        // A class comes with the wider one that holds it, so that a fault in all fractions is one finding.
        Value::Number(number) => match number_class(number) {
            Some(class @ ("tiny number" | "long fraction")) => vec!["fraction", class],
            Some(class @ "huge number") => vec!["number beyond 2^53", class],
            class => class.into_iter().collect(),
        },
        Value::String(text) => {
            text_class(text).into_iter().chain((!text.is_ascii()).then_some("non-ASCII text")).collect()
        }
        Value::Array(items) => items.iter().flat_map(inside).collect(),
        Value::Object(map) => map.values().flat_map(inside).chain((map.len() > 1).then_some("several keys")).collect(),
    }
}

fn number_class(number: &serde_json::Number) -> Option<&'static str> {
    let size = number.as_f64()?.abs();
    Some(match size {
        1e21.. => "huge number",
        9e15.. => "number beyond 2^53",
        _ if !number.is_f64() => return (size > 2e9).then_some("number beyond 32 bits"),
        0.0 if number.as_f64()?.is_sign_negative() => "negative zero",
        _ if size.fract() == 0.0 => "whole float",
        ..1e-4 => "tiny number",
        _ if number.to_string().len() > 16 => "long fraction",
        _ => "fraction",
    })
}

pub fn text_class(text: &str) -> Option<&'static str> {
    let parsed = text.trim().parse::<f64>().ok();
    let starts_as_number = text.starts_with(|c: char| c.is_ascii_digit());
    Some(match text {
        _ if text.trim().is_empty() => "empty string",
        "true" | "false" => "boolean as text",
        _ if ["true", "false"].contains(&&*text.to_lowercase()) => "capitalised boolean",
        _ if text.chars().any(|c| c.len_utf16() > 1) => "astral text",
        _ if !text.is_ascii() && text.chars().all(char::is_numeric) => "non-ASCII digits",
        _ if !text.is_ascii() => "non-ASCII text",
        _ if text.contains('\n') => "line break",
        _ if parsed.is_some_and(f64::is_nan) => "NaN as text",
        _ if parsed.is_some_and(f64::is_infinite) => "infinity as text",
        _ if parsed.is_some() && text.trim() != text => "padded numeral",
        _ if parsed.is_some() && text.contains('e') => "numeral with exponent",
        _ if parsed.is_some() && text.contains('.') => "decimal numeral",
        _ if parsed.is_some_and(|number| number > 9e15) => "numeral beyond 2^53",
        _ if parsed.is_some() => return text.starts_with('+').then_some("numeral with plus"),
        _ if text.starts_with("0x") => "hexadecimal numeral",
        _ if starts_as_number && text.contains('_') => "numeral with underscore",
        _ if starts_as_number => "number with a suffix",
        _ if text.trim() != text => "padded text",
        _ => return text.contains(char::is_uppercase).then_some("capitals"),
    })
}
