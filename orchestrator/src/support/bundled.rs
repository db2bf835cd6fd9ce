//! The scenarios and wrappers inside the binary. Debug builds read them from the checkout.

use rust_embed::Embed;

#[derive(Embed)]
#[folder = "scenarios"]
#[include = "*.json"]
pub struct Scenarios;

#[derive(Embed)]
#[folder = "wrappers"]
#[exclude = "**/node_modules/*"]
#[exclude = "**/target/*"]
#[exclude = "**/__pycache__/*"]
#[exclude = "**/.*_cache/*"]
#[exclude = "*/Dockerfile"]
pub struct Wrappers;

pub fn wrapper_names() -> Vec<String> {
    let mut names: Vec<_> =
        Wrappers::iter().filter_map(|path| Some(path.strip_suffix("/wrapper.toml")?.to_owned())).collect();
    names.sort();
    names
}

pub fn wrapper_text(sdk: &str, file: &str) -> Option<String> {
    Wrappers::get(&format!("{sdk}/{file}")).map(|file| String::from_utf8_lossy(&file.data).into_owned())
}
