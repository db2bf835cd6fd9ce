//! A user's text file, read so that it can be written back the way it was saved.

use std::fs;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::files::{INPUT_LIMIT, read_marked_text, write_atomically};

/// A span of a text, and what takes its place.
pub type Edit = (Range<usize>, String);

#[derive(Default, PartialEq)]
pub struct TextFile {
    pub text: String,
    /// The encoding that its byte-order mark names.
    mark: Option<&'static Encoding>,
}

impl TextFile {
    /// A file that is not there yet is empty.
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        read_marked_text(path, INPUT_LIMIT).map(|(text, mark)| Self { text, mark })
    }

    /// Refuses if someone has saved the file since it was read.
    pub fn write_back(&self, path: &Path, text: &str) -> Result<()> {
        let marked = format!("{}{text}", if self.mark.is_some() { "\u{feff}" } else { "" });
        let bytes = match self.mark {
            Some(mark) if mark == UTF_16LE => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(mark) if mark == UTF_16BE => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => marked.into_bytes(),
        };
        ensure!(
            Self::read(path)? == *self,
            "{} has just been changed, and is left as it is; try again",
            path.display()
        );
        // Replacing a file would part it from its hard links.
        if path.metadata().is_ok_and(|file| file.nlink() > 1) {
            return fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()));
        }
        write_atomically(path, |file| Ok(file.write_all(&bytes)?))
    }
}

/// Makes edits that do not overlap. Their new lines end as the line above them does.
pub fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    let (mut result, mut copied) = (String::new(), 0);
    for (span, replacement) in edits {
        result += &text[copied..span.start];
        result += &replacement.replace('\n', line_ending(text, span.start));
        copied = span.end;
    }
    result + &text[copied..]
}

fn line_ending(text: &str, offset: usize) -> &'static str {
    match text[..offset].rfind('\n').or_else(|| text.find('\n')) {
        Some(end) if text[..end].ends_with('\r') => "\r\n",
        None if text.contains('\r') => "\r",
        _ => "\n",
    }
}
