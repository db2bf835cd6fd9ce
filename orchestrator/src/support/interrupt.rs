//! Ctrl-C, SIGTERM and SIGHUP. Work is cancelled by dropping it, which ends the processes that it owns.

use std::sync::LazyLock;

use anyhow::anyhow;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::exit::Stop;

/// Until its first use, signals keep their default effect.
static INTERRUPTED: LazyLock<CancellationToken> = LazyLock::new(|| {
    let token = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signal, token) = (signal(kind).expect("these signals can be handled"), token.clone());
        tokio::spawn(async move {
            signal.recv().await;
            token.cancel();
        });
    }
    token
});

/// The work's result, or `None` if a signal came first.
pub async fn unless_interrupted<T>(work: impl Future<Output = T>) -> Option<T> {
    INTERRUPTED.run_until_cancelled(work).await
}

/// For work that has nothing to save after a signal or a failure.
pub async fn or_stop<T>(work: impl Future<Output = anyhow::Result<T>>) -> Result<T, Stop> {
    unless_interrupted(work).await.unwrap_or_else(|| Err(anyhow!("interrupted"))).map_err(Stop::incomplete)
}
