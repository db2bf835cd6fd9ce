//! The URLs of running wrappers, and which of them may be trusted with a secret.

use std::net::IpAddr;

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexMap;
use reqwest::Url;

use crate::support::secrets;

pub fn is_loopback(url: &str) -> bool {
    let host = Url::parse(url).ok().and_then(|url| Some(url.host_str()?.trim_matches(['[', ']']).to_owned()));
    host.is_some_and(|host| host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback()))
}

pub fn named_urls<'a>(entries: impl Iterator<Item = &'a str>) -> Result<IndexMap<String, String>> {
    let mut urls = IndexMap::new();
    for entry in entries.map(str::trim).filter(|entry| !entry.is_empty()) {
        let (name, url) = entry.split_once('=').context("expected NAME=URL, such as ruby=http://localhost:3000")?;
        let name = name.trim();
        ensure!(
            name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "-_.@+".contains(c)),
            "a target's name has only letters, digits and - _ . @ +"
        );
        ensure!(urls.insert(name.to_owned(), url.trim().to_owned()).is_none(), "`{name}` is named twice");
    }
    Ok(urls)
}

pub fn checked_url(name: &str, text: &str) -> Result<String> {
    let token = secrets::token_variable(name);
    let url =
        plain_url(text).map_err(|error| anyhow!("bad URL for `{name}`: {error}; put a bearer token in {token}"))?;
    ensure!(
        keeps_secrets(&url) || secrets::from_environment(&token).is_none(),
        "{token} would cross the network unencrypted; use an https:// URL for `{name}`"
    );
    Ok(url)
}

/// An HTTP URL that is safe to show, without its last slash.
pub fn plain_url(text: &str) -> Result<String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("it must start with http:// or https://")?;
    ensure!(
        url.username().is_empty() && url.password().is_none() && url.query().is_none() && url.fragment().is_none(),
        "it must not hold credentials or a query"
    );
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

/// Whether a secret may be sent there.
pub fn keeps_secrets(url: &str) -> bool {
    is_loopback(url) || Url::parse(url).is_ok_and(|url| url.scheme() == "https")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_travels_only_over_https_or_loopback() {
        assert!(["HTTPS://wrapper.invalid", "http://localhost:1", "http://[::1]:1"].into_iter().all(keeps_secrets));
        assert!(!["http://wrapper.invalid", "http://localhost.invalid"].into_iter().any(keeps_secrets));
    }
}
