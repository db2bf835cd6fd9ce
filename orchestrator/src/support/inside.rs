//! Names that must stay inside a folder.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail, ensure};
use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

/// The name as a path below some folder, without looking at the disk.
pub fn relative(name: &str) -> Result<PathBuf> {
    let mut path = PathBuf::new();
    for component in Path::new(name).components() {
        match component {
            Component::Normal(part) => path.push(part),
            Component::CurDir => {}
            _ => bail!("`{name}` leaves the folder"),
        }
    }
    ensure!(path.file_name().is_some() && !name.contains('\0') && !name.ends_with('/'), "`{name}` is not a file name");
    Ok(path)
}

/// Whether any part of the path below the root is a link, which could lead anywhere.
pub fn crosses_link(root: &Path, relative: &Path) -> bool {
    relative.ancestors().filter(|part| part.file_name().is_some()).any(|part| root.join(part).is_symlink())
}

/// The name of a file that a command writes, or a glob for several.
pub struct Pattern {
    pub text: String,
    path: PathBuf,
    glob: Option<GlobMatcher>,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        let path = relative(text)?;
        let glob =
            text.contains('*').then(|| GlobBuilder::new(&path.to_string_lossy()).literal_separator(true).build());
        Ok(Self { text: text.to_owned(), glob: glob.transpose()?.map(|glob| glob.compile_matcher()), path })
    }

    pub fn is_glob(&self) -> bool {
        self.glob.is_some()
    }

    pub fn matches(&self, relative: &Path) -> bool {
        self.glob.as_ref().map_or(relative == self.path, |glob| glob.is_match(relative))
    }

    /// The regular files that it names, as paths below the root. Links are never followed.
    pub fn files_in(&self, root: &Path) -> Vec<PathBuf> {
        if !self.is_glob() {
            let is_there = !crosses_link(root, &self.path) && root.join(&self.path).is_file();
            return is_there.then(|| self.path.clone()).into_iter().collect();
        }
        let files =
            WalkDir::new(root).sort_by_file_name().into_iter().flatten().filter(|entry| entry.file_type().is_file());
        let paths = files.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned()));
        paths.filter(|path| self.matches(path)).collect()
    }
}
