//! What a wrapper and its installer printed. Only the end is kept, so a chatty one cannot fill the memory.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::support::secrets;
use crate::support::text::printable;

const LIMIT: usize = 1 << 20;
/// Kept beyond the limit and never shown, since it may begin with the rest of a secret that can no longer be told.
const MARGIN: usize = 64 << 10;

#[derive(Clone, Default)]
pub struct Log {
    kept: Arc<Mutex<Kept>>,
    echoes: bool,
}

#[derive(Default)]
struct Kept {
    lines: VecDeque<u8>,
    is_cut: bool,
    /// A stream ended in the middle of the last line.
    owes_break: bool,
    /// The unfinished line of each stream. Held apart, so that no read and no other stream splits a secret.
    unfinished: Vec<Vec<u8>>,
}

impl Log {
    /// A log that also shows each line on stderr.
    pub fn echoing() -> Self {
        Self { echoes: true, ..Self::default() }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().expect("holders do not panic")
    }

    /// Takes whole lines.
    pub fn append(&self, bytes: &[u8]) {
        if self.echoes {
            let text = secrets::redact(String::from_utf8_lossy(bytes).into_owned());
            text.lines().for_each(|line| note!("{}", printable(line, 1000)));
        }
        let mut kept = self.kept();
        if !bytes.is_empty() && std::mem::take(&mut kept.owes_break) {
            kept.lines.push_back(b'\n');
        }
        kept.lines.extend(bytes);
        let excess = kept.lines.len().saturating_sub(LIMIT + MARGIN);
        kept.lines.drain(..excess);
        kept.is_cut |= excess > 0;
    }

    pub fn line(&self, text: &str) {
        self.append(format!("{text}\n").as_bytes());
    }

    pub async fn follow(self, mut stream: impl AsyncRead + Unpin) {
        let (mut buffer, slot) = (vec![0; 16 << 10], self.kept().unfinished.len());
        self.kept().unfinished.push(Vec::new());
        while let Ok(length @ 1..) = stream.read(&mut buffer).await {
            let mut line = std::mem::take(&mut self.kept().unfinished[slot]);
            let last_break = buffer[..length].iter().rposition(|byte| *byte == b'\n').map(|at| line.len() + at + 1);
            line.extend(&buffer[..length]);
            let whole = last_break.unwrap_or(if line.len() > LIMIT { line.len() } else { 0 });
            self.append(line.drain(..whole).as_slice());
            self.kept().unfinished[slot] = line;
        }
        let rest = std::mem::take(&mut self.kept().unfinished[slot]);
        self.append(&rest);
        self.kept().owes_break |= !rest.is_empty();
    }

    pub fn text(&self) -> String {
        let Kept { lines, is_cut, unfinished, .. } = &mut *self.kept();
        let rest = unfinished.iter().filter(|line| !line.is_empty()).map(Vec::as_slice).collect::<Vec<_>>();
        let bytes = [lines.make_contiguous(), &rest.join(&b'\n')[..]].concat();
        let mut text = secrets::redact(String::from_utf8_lossy(&bytes).into_owned());
        let hidden = text.len().saturating_sub(LIMIT).max(if *is_cut { MARGIN } else { 0 });
        text.split_off((hidden..text.len()).find(|at| text.is_char_boundary(*at)).unwrap_or(text.len()))
    }

    /// The last few lines, each after a line break, to end an error message with.
    pub fn tail(&self) -> String {
        let text = self.text();
        let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(12)..].iter().map(|line| format!("\n| {line}")).collect()
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncWriteExt, duplex};
    use tokio::task::yield_now;

    use super::*;

    #[tokio::test]
    async fn another_stream_cannot_split_a_secret() {
        let (log, (mut writer, reader)) = (Log::default(), duplex(64));
        tokio::spawn(log.clone().follow(reader));
        for half in ["https://me:pass", "word@host.invalid"] {
            writer.write_all(half.as_bytes()).await.unwrap();
            yield_now().await;
            log.line("other");
        }
        assert_eq!(log.text(), "other\nother\nhttps://<redacted>@host.invalid");
    }

    #[test]
    fn the_limit_cannot_cut_a_secret_from_its_label() {
        for kept in [LIMIT, LIMIT + MARGIN] {
            let (log, rest) = (Log::default(), "password@host.invalid ");
            log.append(format!("https://me:{rest}{}", ".".repeat(kept - rest.len())).as_bytes());
            let text = log.text();
            assert!(text.len() == LIMIT && !text.contains("word"));
        }
    }
}
