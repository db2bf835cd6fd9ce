//! Reading what users saved, and writing without ever leaving half a file.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs::Encoding;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The largest scenario, config or known-failure file.
pub const INPUT_LIMIT: u64 = 128 << 20;

/// Reads UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    read_marked_text(path, limit).map(|(text, _)| text)
}

/// Also gives the encoding that the file's byte-order mark names.
pub fn read_marked_text(path: &Path, limit: u64) -> Result<(String, Option<&'static Encoding>)> {
    let read = || {
        let file = File::open(path)?;
        let too_large = || format!("it is larger than the limit of {} MB", limit >> 20);
        ensure!(file.metadata()?.len() <= limit, too_large());
        let mut bytes = Vec::new();
        file.take(limit + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= limit, too_large());
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(
            !malformed && !text.contains('\0'),
            "it is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8"
        );
        Ok((text.into_owned(), Encoding::for_bom(&bytes).map(|(encoding, _)| encoding)))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Errors name the file, the line and the key.
pub fn parse_toml<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| anyhow!("{file}: {}", error.to_string().trim_end()))
}

pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let replace = || {
        // Follow a link, so that the user's file changes and the link stays.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        ensure!(path.is_file() || !path.exists(), "it is a folder, a pipe or a device, not a file");
        let folder = path.parent().context("it is not a file name")?;
        fs::create_dir_all(folder)?;
        let file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        if let Ok(old) = fs::metadata(&path) {
            // Only root may give a file away, and some file systems have no modes.
            let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
            let _ = file.as_file().set_permissions(old.permissions());
        }
        let mut file = BufWriter::new(file);
        write(&mut file)?;
        file.into_inner().map_err(|error| error.into_error())?.persist(&path)?;
        anyhow::Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_text(path: &Path, text: &str) -> Result<()> {
    write_atomically(path, |file| Ok(file.write_all(text.as_bytes())?))
}

/// It has only to notice an edit, and must be quick on a report of 100 MB.
pub fn checksum(path: &Path) -> Result<String> {
    let read = || {
        let mut file = BufReader::with_capacity(128 << 10, File::open(path)?);
        let (mut hasher, mut length) = (crc32fast::Hasher::new(), 0);
        while let count @ 1.. = file.fill_buf()?.len() {
            hasher.update(file.buffer());
            file.consume(count);
            length += count;
        }
        std::io::Result::Ok(format!("{length}-{:08x}", hasher.finalize()))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// A folder for what must outlast the cache, which may be deleted at any time.
pub fn state_folder(name: &str) -> Result<PathBuf> {
    let state = dirs::state_dir().or_else(dirs::data_local_dir).context("there is no home folder; set HOME")?;
    Ok(state.join("conformance").join(name))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomically(path, |file| print_json(file, value))
}

pub fn print_json(file: &mut dyn Write, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer_pretty(&mut *file, value)?;
    Ok(file.write_all(b"\n")?)
}

/// Fails early, before work is done whose results could not be kept.
pub fn ensure_writable(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)
        .and_then(|()| tempfile::tempfile_in(folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(())
}

/// Locks the folder against other processes until the result is dropped, or answers `None` if one has it.
pub fn try_lock(folder: &Path) -> Result<Option<File>> {
    let handle = fs::create_dir_all(folder)
        .and_then(|()| File::open(folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    match handle.try_lock() {
        Ok(()) => Ok(Some(handle)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", folder.display())),
    }
}

/// Waits for the lock by polling, so that an interrupt can cancel the wait.
pub async fn lock(folder: &Path) -> Result<File> {
    loop {
        if let Some(guard) = try_lock(folder)? {
            return Ok(guard);
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Removes a file, a link or a whole folder, also one that a tool has made read-only.
pub fn remove(path: &Path) -> Result<()> {
    let remove = || {
        if !path.symlink_metadata()?.is_dir() {
            return fs::remove_file(path);
        }
        fs::remove_dir_all(path).or_else(|_| {
            fs::set_permissions(path, Permissions::from_mode(0o700))?;
            fs::read_dir(path)?.try_for_each(|entry| self::remove(&entry?.path()).map_err(std::io::Error::other))?;
            fs::remove_dir(path)
        })
    };
    remove().with_context(|| format!("cannot remove {}", path.display()))
}
