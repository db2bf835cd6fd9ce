//! The values that are known to be secret, and their masking.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::shapes::{is_distinctive, is_secret_name, is_switch, labelled, logins};

const MASK: &str = "<redacted>";
/// A shorter value of letters alone, such as `test`, cannot be told from the word.
const SHORTEST_WORD: usize = 8;
const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Default)]
pub struct Vault {
    /// Masked wherever they occur.
    distinctive: BTreeSet<String>,
    /// Masked only in messages, and only as whole words.
    plain: BTreeSet<String>,
    /// What looks like a credential, and is scenario data.
    public: BTreeSet<String>,
    /// A value that comes after the scenarios may be among their data, so replies keep it.
    has_read_scenarios: bool,
}

impl Vault {
    /// One that we send ourselves, so there is no doubt about it.
    pub fn add_own(&mut self, secret: &str) {
        if !is_switch(secret) {
            self.insert(secret, secret.len() >= SHORTEST_WORD);
        }
    }

    pub fn add_variable(&mut self, name: &str, value: &str) {
        self.add_logins_in(value);
        let names_a_file = || value.starts_with('/') && Path::new(value).exists();
        if is_secret_name(name) && !names_a_file() {
            self.add(value.trim());
            // A key of many lines, or `Bearer TOKEN`, is also printed in parts.
            value.split_whitespace().filter(|part| is_distinctive(part)).for_each(|part| self.add(part));
        } else if value.contains(['=', ':']) {
            labelled(value).into_iter().for_each(|range| self.add(&value[range]));
        }
    }

    pub fn add_credentials_in(&mut self, text: &str) {
        self.add_logins_in(text);
        labelled(text).into_iter().for_each(|range| self.add(&text[range]));
    }

    fn add_logins_in(&mut self, text: &str) {
        for login in logins(text).into_iter().map(|range| &text[range]) {
            let decoded = |part| percent_decode_str(part).decode_utf8_lossy();
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            // A token may stand as the user, beside no password or a fixed one.
            let token = Some(user).filter(|user| password.is_empty() || user.len() >= 20);
            for secret in token.into_iter().chain([password]) {
                self.add(secret);
                self.add(&decoded(secret));
            }
            self.add(&BASE64_STANDARD.encode(format!("{}:{}", decoded(user), decoded(password))));
        }
    }

    fn add(&mut self, secret: &str) {
        let is_word = secret.len() < SHORTEST_WORD && secret.bytes().all(|byte| byte.is_ascii_alphabetic());
        if !is_switch(secret) && !is_word {
            self.insert(secret, is_distinctive(secret) && !self.has_read_scenarios);
        }
    }

    /// Also as JSON and URLs spell it.
    fn insert(&mut self, secret: &str, is_distinctive: bool) {
        let quoted = serde_json::Value::from(secret).to_string();
        let in_url = utf8_percent_encode(secret, ESCAPED_IN_URLS).to_string();
        let spellings = [secret, &quoted[1..quoted.len() - 1], &in_url].map(str::to_owned);
        if is_distinctive { &mut self.distinctive } else { &mut self.plain }.extend(spellings);
    }

    pub fn declare_public(&mut self, text: &str) {
        self.has_read_scenarios = true;
        let known = self.occurrences(text, true).into_iter().chain(logins(text));
        self.public.extend(known.map(|range| text[range].to_owned()).collect_vec());
    }

    pub fn mask_message(&self, text: String) -> String {
        let found = [self.occurrences(&text, true), logins(&text), labelled(&text)].concat();
        self.mask(text, found)
    }

    pub fn mask_data(&self, text: String) -> String {
        let found = [self.occurrences(&text, false), logins(&text)].concat();
        self.mask(text, found)
    }

    fn occurrences(&self, text: &str, of_plain_too: bool) -> Vec<Range<usize>> {
        let places = |secrets: &BTreeSet<String>| {
            // `contains` is several times faster than `match_indices`, and nearly always says no.
            let present = secrets.iter().filter(|secret| text.contains(*secret));
            present.flat_map(|secret| text.match_indices(secret).map(|(at, found)| at..at + found.len())).collect_vec()
        };
        let stands_alone = |range: &Range<usize>| {
            !text[..range.start].ends_with(char::is_alphanumeric)
                && !text[range.end..].starts_with(char::is_alphanumeric)
        };
        let plain = of_plain_too.then(|| places(&self.plain)).into_iter().flatten().filter(stands_alone);
        places(&self.distinctive).into_iter().chain(plain).collect()
    }

    fn mask(&self, text: String, mut found: Vec<Range<usize>>) -> String {
        found.retain(|range| !self.public.contains(&text[range.clone()]));
        if found.is_empty() {
            return text;
        }
        let (mut masked, mut done) = (String::new(), 0);
        for range in found.into_iter().sorted_by_key(|range| range.start) {
            if range.start >= done {
                masked.extend([&text[done..range.start], MASK]);
            }
            done = done.max(range.end);
        }
        masked + &text[done..]
    }
}
