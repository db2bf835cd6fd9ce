//! Downloads one commit into the cache, and keeps the copy true to it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::cache;
use super::install::InstallSetup;
use super::process::Invocation;
use crate::support::clock;
use crate::support::files::{lock, write_json};

const INVENTORY: &str = "inventory.json";

/// The hash of each file, or the destination of each link.
type Inventory = BTreeMap<String, String>;

/// The folder with the commit's files.
pub async fn checkout(url: &str, commit: &str, setup: &InstallSetup<'_>) -> Result<PathBuf> {
    let home = cache::root()?.join("git").join(commit);
    let _lock = lock(&home).await?;
    let entry = home.join("whole");
    if !entry.exists() {
        setup.begin("downloading")?;
        for unfinished in fs::read_dir(&home)?.flatten() {
            let _ = fs::remove_dir_all(unfinished.path());
        }
        let (attempt, budget) = (tempfile::tempdir_in(&home)?, setup.settings.fetch_timeout());
        let downloaded = clock::timeout(budget, download(url, commit, attempt.path())).await;
        downloaded.ok().with_context(|| {
            format!("the download took more than {}; raise `fetch_timeout`", humantime::format_duration(budget))
        })??;
        fs::rename(attempt.path(), &entry)?;
    }
    verify(&entry, commit).await?;
    Ok(entry.join("tree"))
}

/// The commit that a user's folder has checked out, with `-dirty` after it if tracked files differ.
pub async fn head(folder: &Path) -> Option<String> {
    if !folder.join(".git").exists() {
        return None;
    }
    let arguments = [
        "git",
        "--no-optional-locks",
        "--git-dir=.git",
        "-c",
        "core.fsmonitor=false",
        "status",
        "--porcelain=v2",
        "--branch",
        "-uno",
    ];
    let status = Invocation { folder: Some(folder.to_owned()), ..Invocation::new(arguments) }.output().await.ok()?;
    let commit =
        status.lines().find_map(|line| line.strip_prefix("# branch.oid ")).filter(|id| !id.starts_with('('))?;
    Some(format!("{commit}{}", if status.lines().all(|line| line.starts_with('#')) { "" } else { "-dirty" }))
}

async fn git(entry: &Path, arguments: &[&str]) -> Result<String> {
    let mut command =
        Invocation::new(["git", "-c", "core.hooksPath=/dev/null", "-c", "core.autocrlf=false"].iter().chain(arguments));
    let places = [("GIT_DIR", "repository"), ("GIT_WORK_TREE", "tree"), ("GIT_INDEX_FILE", "index")];
    command.env.extend(places.map(|(name, path)| (name.to_owned(), entry.join(path).to_string_lossy().into_owned())));
    command.env.insert("GIT_TERMINAL_PROMPT".to_owned(), "0".to_owned());
    command.output().await
}

async fn download(url: &str, commit: &str, entry: &Path) -> Result<()> {
    let tree = entry.join("tree");
    fs::create_dir(&tree)?;
    git(entry, &["init", "--quiet"]).await?;
    if git(entry, &["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, commit]).await.is_err() {
        // Some servers hand out only what their refs name.
        git(entry, &["fetch", "--quiet", "--no-tags", "--", url, "+refs/*:refs/fetched/*"]).await?;
    }
    let kind = git(entry, &["cat-file", "-t", commit]).await.unwrap_or_default();
    ensure!(kind.trim() == "commit", "{url} has no commit {commit}");

    let listing = git(entry, &["ls-tree", "-r", "-z", commit]).await?;
    if let Some((_, path)) =
        listing.split('\0').filter(|line| line.starts_with("160000")).find_map(|line| line.split_once('\t'))
    {
        bail!("`{path}` is a submodule, which a git source cannot have; check it out yourself and name the path");
    }
    git(entry, &["read-tree", commit]).await?;
    git(entry, &["checkout-index", "--all"]).await?;
    for link in WalkDir::new(&tree).into_iter().flatten().filter(|entry| entry.path_is_symlink()) {
        ensure!(
            stays_inside(link.path(), link.depth(), &tree)?,
            "the link `{}` leaves the tree, which a git source cannot allow",
            link.path().strip_prefix(&tree)?.display()
        );
    }
    write_json(&entry.join(INVENTORY), &take_inventory(&tree)?)
}

/// The spelling must stay inside, as the link may dangle; so must the place that a chain of links ends at.
fn stays_inside(link: &Path, depth: usize, tree: &Path) -> Result<bool> {
    let spelt = fs::read_link(link)?.components().try_fold(depth - 1, |depth, part| match part {
        Component::ParentDir => depth.checked_sub(1),
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::RootDir | Component::Prefix(_) => None,
    });
    let tree = tree.canonicalize()?;
    Ok(spelt.is_some() && link.canonicalize().ok().is_none_or(|end| end.starts_with(tree)))
}

fn take_inventory(tree: &Path) -> Result<Inventory> {
    let mut inventory = Inventory::new();
    for entry in WalkDir::new(tree) {
        let entry = entry?;
        let content = match entry.file_type() {
            kind if kind.is_dir() => continue,
            kind if kind.is_symlink() => format!("link to {:?}", fs::read_link(entry.path())?),
            _ => hex::encode(Sha256::digest(fs::read(entry.path())?)),
        };
        inventory.insert(entry.path().strip_prefix(tree)?.to_string_lossy().into_owned(), content);
    }
    Ok(inventory)
}

/// Restores missing files. An edit may be someone's work, so it stops the run instead.
async fn verify(entry: &Path, commit: &str) -> Result<()> {
    let tree = entry.join("tree");
    let advice = || format!("move it away, or delete {} to download the commit again", entry.display());
    let recorded = fs::read(entry.join(INVENTORY)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let recorded: Inventory = recorded.with_context(|| format!("the cached commit has no inventory; {}", advice()))?;
    fs::create_dir_all(&tree)?;
    let found = take_inventory(&tree)?;
    if let Some((path, _)) = found.iter().find(|(path, content)| recorded.get(*path) != Some(content)) {
        bail!("{} was edited and no longer matches commit {commit}; {}", tree.join(path).display(), advice());
    }
    if found.len() < recorded.len() {
        git(entry, &["read-tree", commit]).await?;
        git(entry, &["checkout-index", "--all", "--force"]).await?;
        ensure!(take_inventory(&tree)? == recorded, "the cached commit cannot be repaired; {}", advice());
    }
    Ok(())
}
