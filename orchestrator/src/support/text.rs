//! Making other people's text safe to show, and helping with their typing.

use sha2::{Digest, Sha256};

/// One line of at most `limit` characters that cannot steer a terminal or a CI log.
pub fn printable(text: &str, limit: usize) -> String {
    let mut shown = String::new();
    for character in text.chars().take(limit) {
        let reorders_text = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders_text {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    if text.chars().nth(limit).is_some() {
        shown.push_str(&format!("… ({} bytes)", text.len()));
    }
    // CI runners obey `::command::` at the start of a line, and `##[command]` anywhere in it.
    let shown = shown.replace("##[", "##\\[");
    if shown.trim_start().starts_with("::") { shown.replacen("::", "\\::", 1) } else { shown }
}

/// As `printable`, for a message of several lines.
pub fn printable_lines(text: &str, indent: &str) -> String {
    text.lines().take(40).map(|line| printable(line, 600)).collect::<Vec<_>>().join(&format!("\n{indent}"))
}

/// "; did you mean `x`?" when a candidate is close, or else nothing.
pub fn suggestion<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> String {
    let likeness = |candidate: &S| strsim::jaro_winkler(&typed.to_lowercase(), &candidate.as_ref().to_lowercase());
    candidates
        .into_iter()
        .filter(|candidate| likeness(candidate) > 0.8)
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .map_or_else(String::new, |best| format!("; did you mean `{}`?", best.as_ref()))
}

/// Sixteen hexadecimal digits that stand for the content.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(content)[..8])
}

/// A file name for any name. Different names never share one.
pub fn file_name(name: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '@' | '.');
    let kept: String = name.chars().take(60).map(|c| if plain(c) { c } else { '_' }).collect();
    if kept == name && !name.starts_with('.') { kept } else { format!("{}-{}", kept.trim_matches('.'), digest(name)) }
}

pub fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_@./:,=+".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.to_owned();
    }
    shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A share from 0 to 1. One above zero never reads as none.
pub fn percent(share: f64) -> String {
    match share {
        0.0 => "0".to_owned(),
        ..0.001 => "<0.1%".to_owned(),
        _ => format!("{:.1}%", share * 100.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_and_workflow_commands_stay_text() {
        assert_eq!(printable("\u{1b}[2KPASS\r\n", 50), "\\u{1b}[2KPASS\\r\\n");
        assert_eq!(printable_lines("a\n ::error::b ##[error]c", ""), "a\n \\::error::b ##\\[error]c");
        assert_eq!(printable("äbcdef", 2), "äb… (7 bytes)");
    }

    #[test]
    fn file_names_stay_in_their_folder_and_apart() {
        assert_eq!(file_name("javascript@1.11.5"), "javascript@1.11.5");
        assert!(!file_name("js@../../x").contains('/'));
        assert_ne!(file_name("js@./a/b"), file_name("js@./a_b"));
    }
}
