//! Tells credentials by their names and by the text around them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

const SECRET_WORDS: [&str; 11] = [
    "privatekey",
    "secretkey",
    "accesskey",
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "apikey",
    "authorization",
];
/// Too common to count inside a longer word.
const SHORT_SECRET_WORDS: [&str; 6] = ["key", "auth", "pass", "pat", "pw", "pwd"];
/// `TOKEN_FILE` says something about a secret, and holds none.
const HARMLESS_ENDINGS: [&str; 12] =
    ["file", "path", "dir", "sock", "url", "endpoint", "name", "user", "username", "type", "provider", "helper"];
const SWITCHES: [&str; 12] = [
    "true",
    "false",
    "none",
    "null",
    "undefined",
    "enabled",
    "disabled",
    "default",
    "required",
    "always",
    "never",
    "unset",
];

/// Each match begins and ends beside ASCII, so its range is one of the text's characters.
fn pattern(text: &str) -> Regex {
    RegexBuilder::new(text).unicode(false).case_insensitive(true).build().expect("the pattern is valid")
}

/// The second form is for a password with a bare `/` or `#`.
static LOGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r#"://([^\s/?#"<\\]+|[^\s/?#"<\\:@\[]+:[^\s"<\\@]+)@[\w\[]"#));
static SCHEME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(authorization\W{1,8})?\b(?:bearer|basic|token|negotiate) +([\w.~+/=:-]+)"#));
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let name = "token|secret|passw(?:or)?d|passphrase|authorization|(?:api|access|secret|private)[_-]?key|_auth";
    pattern(&format!(
        r#"(--[\w-]*)?(?:{name})(\\?["']?[ \t]*(?:=>|[:=])[ \t]*|[ \t]+)(?:\\?"([^"\\\n]+)|'([^'\n]+)|([^\s"'\\&;,)]+))"#
    ))
});

/// Maven's settings, curl's login, and a URL's login in JSON that escapes slashes.
static TOOL_SETTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"<(?:password|passphrase)>([^<$\n]+)</|\bcurl [^\n]*?(?:-u|--user) ["']?[^\s:]+:([^\s"'<$]+)|:\\/\\/([^\s/"<\\@]+)@"#,
    )
});

fn is_scheme(word: &str) -> bool {
    ["bearer", "basic"].iter().any(|scheme| scheme.eq_ignore_ascii_case(word))
}

pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_secret = |word: &&str| {
        SHORT_SECRET_WORDS.contains(word) && name != "pwd"
            || SECRET_WORDS.iter().any(|secret| word.strip_suffix('s').unwrap_or(word).ends_with(secret))
    };
    words.iter().any(is_secret) && !words.last().is_some_and(|last| HARMLESS_ENDINGS.contains(last))
}

/// Such as `1` or `true`.
pub fn is_switch(value: &str) -> bool {
    let is_small_number = value.len() < 6 && value.bytes().all(|byte| byte.is_ascii_digit());
    value.len() < 4 || is_small_number || SWITCHES.iter().any(|word| word.eq_ignore_ascii_case(value))
}

/// Whether it is unlike any word, name or number in ordinary text.
pub fn is_distinctive(value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| value.as_bytes().iter().any(kind);
    value.len() >= 20 || value.len() >= 8 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
}

/// The logins of URLs.
pub fn logins(text: &str) -> Vec<Range<usize>> {
    if !text.contains("://") {
        return Vec::new();
    }
    let is_login = |range: &Range<usize>| match text[range.clone()].split_once(':') {
        // As in `http://host:4873/@scope`.
        Some((_, rest)) => rest.split_once(['/', '?', '#']).is_none_or(|(port, _)| port.parse::<u16>().is_err()),
        None => !text[..range.start].ends_with("ssh://"),
    };
    LOGIN.captures_iter(text.as_bytes()).filter_map(|found| Some(found.get(1)?.range())).filter(is_login).collect()
}

/// The values of Authorization headers, of settings such as `_authToken=`, and of flags such as `--password`.
pub fn labelled(text: &str) -> Vec<Range<usize>> {
    // Most text has no label, and building the patterns takes longer than looking.
    let lower = text.to_ascii_lowercase();
    if !["auth", "bearer", "token", "secret", "pass", "key", "curl ", r":\/\/"].iter().any(|word| lower.contains(word))
    {
        return Vec::new();
    }
    let of_tools = TOOL_SETTING
        .captures_iter(text.as_bytes())
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()));
    let of_schemes = SCHEME.captures_iter(text.as_bytes()).filter_map(|found| {
        let value = found.get(2)?.range();
        let is_bearer = found[0].starts_with(b"Bearer") && is_distinctive(&text[value.clone()]);
        (found.get(1).is_some() && found[1].iter().any(|byte| b":=,".contains(byte)) || is_bearer).then_some(value)
    });
    let of_settings = SETTING.captures_iter(text.as_bytes()).filter_map(|found| {
        let range = found.iter().skip(3).flatten().next()?.range();
        let (value, link) = (&text[range.clone()], text[found.get(2)?.range()].trim());
        let first_word = value.split(' ').next()?;
        let is_secret = match link {
            // A quoted name and a quoted value are data, not prose. A scheme's name stays readable.
            _ if link.starts_with(['"', '\'', '\\']) && found.get(5).is_none() => !is_scheme(first_word),
            "" => found.get(1).is_some() && is_distinctive(value),
            "=" => !is_scheme(value),
            // Prose has colons too, as in `unexpected token: else`.
            _ => is_distinctive(value),
        };
        (is_secret && !is_switch(value) && !value.starts_with(['$', '<', '=', '{', '-'])).then_some(range)
    });
    of_tools.chain(of_schemes).chain(of_settings).collect()
}
