//! The summary on a GitHub job's page.

use std::borrow::Cow;
use std::fs::OpenOptions;
use std::io::Write;

/// GitHub drops a step's whole summary when it is larger.
pub const LIMIT: usize = 1 << 20;
const CUT: &str = "\nThe rest is in `report.html`.\n";

/// A summary that cannot be written is worth a note, and no more: the results are in the output folder.
pub fn append(markdown: &str) {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else { return };
    let appended = OpenOptions::new().append(true).create(true).open(path).and_then(|mut file| {
        let room = LIMIT.saturating_sub(file.metadata()?.len() as usize);
        file.write_all(fitted(&format!("{markdown}\n"), room).as_bytes())
    });
    if let Err(error) = appended {
        note!("Cannot append to GITHUB_STEP_SUMMARY: {error}");
    }
}

/// Cuts between lines, so that no escaped text is left open.
pub fn fitted(markdown: &str, room: usize) -> Cow<'_, str> {
    if markdown.len() <= room {
        return markdown.into();
    }
    let fitting = &markdown.as_bytes()[..room.saturating_sub(CUT.len())];
    let end = fitting.iter().rposition(|&byte| byte == b'\n');
    end.map_or_else(String::new, |end| format!("{}{CUT}", &markdown[..=end])).into()
}
