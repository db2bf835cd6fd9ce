//! Keeps an SDK call that panics or never returns from taking the wrapper with it.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use tokio::{task, time};

use crate::reply::{Failure, Outcome};

/// Reports a panic as the SDK's error.
pub fn catching<T>(call: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    panic::catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let text = formatted.or_else(|| panic.downcast_ref().copied());
        Err(Failure::Sdk(text.unwrap_or("panic").to_owned()))
    })
}

/// Runs `work` on another thread and gives up once it has sent nothing for `limit`.
/// Returns what it sent, and how it ended.
pub async fn watch<Item: Send + 'static, End: Send + 'static>(
    limit: Duration,
    work: impl FnOnce(Sender<Item>) -> Outcome<End> + Send + 'static,
) -> (Vec<Item>, Outcome<End>) {
    let (sender, receiver) = mpsc::channel();
    let mut worker = task::spawn_blocking(move || work(sender));
    let mut items = Vec::new();
    let mut last_progress = Instant::now();
    loop {
        // Looking in now and then is far cheaper than waking for each item.
        let ended = time::timeout(limit / 20, &mut worker).await;
        let before = items.len();
        items.extend(receiver.try_iter());
        match ended {
            Ok(Ok(end)) => return (items, end),
            Ok(Err(crash)) => return (items, Err(Failure::Fault(crash.to_string()))),
            Err(_) if items.len() > before => last_progress = Instant::now(),
            Err(_) if last_progress.elapsed() >= limit => return (items, Err(Failure::Hung)),
            Err(_) => {}
        }
    }
}

/// Runs one call on another thread, for at most `limit`.
pub async fn within<T: Send + 'static>(
    limit: Duration,
    call: impl FnOnce() -> Outcome<T> + Send + 'static,
) -> Outcome<T> {
    watch(limit, |_: Sender<()>| call()).await.1
}
