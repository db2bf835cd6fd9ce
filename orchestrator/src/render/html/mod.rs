//! `report.html`: the files in `page/` and the data, in one file that needs nothing else.

mod data;

use std::io::{self, BufWriter, Write};

use anyhow::{Result, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::report::explainer::Explainer;
use crate::report::view::View;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
/// Each comes after those that it imports.
const MODULES: [&str; 10] = [
    include_str!("page/dom.js"),
    include_str!("page/data.js"),
    include_str!("page/scores.js"),
    include_str!("page/detail.js"),
    include_str!("page/matrix.js"),
    include_str!("page/filters.js"),
    include_str!("page/agreement.js"),
    include_str!("page/findings.js"),
    include_str!("page/trend.js"),
    include_str!("page/main.js"),
];

pub fn write(view: View, file: &mut dyn Write) -> Result<()> {
    // Joined, the modules share one scope and need no imports.
    let script =
        MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import ")).join("\n");
    // A browser hashes the text after it has evened out line endings.
    let style = STYLE.lines().join("\n");
    for (text, slot) in TEMPLATE.split("@@").chain([""]).tuples() {
        file.write_all(text.as_bytes())?;
        match slot {
            "" => {}
            "style" => file.write_all(style.as_bytes())?,
            "script" => file.write_all(script.as_bytes())?,
            "style-hash" => write_hash(&style, file)?,
            "script-hash" => write_hash(&script, file)?,
            "overview" => write_lines([data::overview(view)], file)?,
            "details" => {
                if let Some(report) = view.report {
                    let explainer = Explainer::new(report);
                    write_lines(report.results.iter().map(|result| data::detail(result, &explainer)), file)?;
                }
            }
            _ => bail!("the page has no slot `{slot}`"),
        }
    }
    Ok(())
}

fn write_hash(text: &str, file: &mut dyn Write) -> io::Result<()> {
    write!(file, "'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)))
}

/// Writes a line of JSON for each value.
fn write_lines(values: impl IntoIterator<Item = impl Serialize>, file: &mut dyn Write) -> Result<()> {
    let mut line = BufWriter::new(InScript(file));
    for value in values {
        serde_json::to_writer(&mut line, &value)?;
        line.flush()?;
        line.get_mut().0.write_all(b"\n")?;
    }
    Ok(())
}

/// Keeps JSON from ending its script element or its line. `<` occurs only in strings, and a line break only outside.
struct InScript<'a>(&'a mut dyn Write);

impl Write for InScript<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'<' | b'\n' | b'\r')) {
            match piece {
                [text @ .., b'<'] => self.0.write_all(text).and_then(|()| self.0.write_all(b"\\u003c"))?,
                [text @ .., b'\n' | b'\r'] | text => self.0.write_all(text)?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
