//! What a wrapper and its installer printed. Only the end is kept, so a chatty one cannot fill the memory.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::support::secrets;
use crate::support::text::printable;

const LIMIT: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Log {
    kept: Arc<Mutex<VecDeque<u8>>>,
    echoes: bool,
}

impl Log {
    /// A log that also shows each line on stderr.
    pub fn echoing() -> Self {
        Self { echoes: true, ..Self::default() }
    }

    pub fn append(&self, bytes: &[u8]) {
        if self.echoes {
            let text = secrets::redact(String::from_utf8_lossy(bytes).into_owned());
            text.lines().for_each(|line| note!("{}", printable(line, 1000)));
        }
        let mut kept = self.kept.lock().expect("holders do not panic");
        kept.extend(bytes);
        let excess = kept.len().saturating_sub(LIMIT);
        kept.drain(..excess);
    }

    pub fn line(&self, text: &str) {
        self.append(format!("{text}\n").as_bytes());
    }

    pub async fn follow(self, mut stream: impl AsyncRead + Unpin) {
        let mut buffer = vec![0; 16 << 10];
        while let Ok(length @ 1..) = stream.read(&mut buffer).await {
            self.append(&buffer[..length]);
        }
    }

    pub fn text(&self) -> String {
        secrets::redact(
            String::from_utf8_lossy(self.kept.lock().expect("holders do not panic").make_contiguous()).into_owned(),
        )
    }

    /// The last few lines, each after a line break, to end an error message with.
    pub fn tail(&self) -> String {
        let text = self.text();
        let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(12)..].iter().map(|line| format!("\n| {line}")).collect()
    }
}
