//! A clock that stands still while this process is suspended, as by Ctrl-Z, so that a time-out blames nobody for that.

use std::ffi::c_int;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use tokio::time::error::Elapsed;

/// SIGSTOP cannot be caught, so a suspension is taken to have begun at the last reading, at most this long before.
const BEAT: Duration = Duration::from_millis(100);
/// A paused container gets no SIGCONT, and only misses its beats.
const FREEZE: Duration = Duration::from_secs(2);
/// A tool that limits CPU use suspends a process many times a second, and its work must still come to an end.
pub const MOST_REPEATS: usize = 50;

static CONTINUED: AtomicBool = AtomicBool::new(false);

static LAST_READING: LazyLock<Mutex<(Instant, Stopwatch)>> = LazyLock::new(|| {
    extern "C" fn note_continuation(_: c_int) {
        CONTINUED.store(true, Ordering::SeqCst);
    }
    // Tokio would tell us of the signal only after it has fired the timers that ran out meanwhile.
    let action = SigAction::new(SigHandler::Handler(note_continuation), SaFlags::SA_RESTART, SigSet::empty());
    // SAFETY: the handler only stores to an atomic.
    unsafe { sigaction(Signal::SIGCONT, &action) }.expect("SIGCONT can be handled");
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(BEAT);
            Stopwatch::start();
        }
    });
    Mutex::new((Instant::now(), Stopwatch { awake: Duration::ZERO, suspensions: 0 }))
});

#[derive(Clone, Copy)]
pub struct Stopwatch {
    awake: Duration,
    suspensions: usize,
}

impl Stopwatch {
    pub fn start() -> Self {
        let (read_at, reading) = &mut *LAST_READING.lock().expect("holders do not panic");
        let now = Instant::now();
        let gap = now - std::mem::replace(read_at, now);
        match CONTINUED.swap(false, Ordering::SeqCst) || gap > FREEZE {
            true => reading.suspensions += 1,
            false => reading.awake += gap,
        }
        *reading
    }

    /// Leaves out the time in which this process was suspended.
    pub fn elapsed(self) -> Duration {
        Self::start().awake - self.awake
    }

    pub fn was_suspended(self) -> bool {
        Self::start().suspensions > self.suspensions
    }
}

/// As tokio's, by this clock.
pub async fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> Result<T, Elapsed> {
    let (started, mut work, mut left) = (Stopwatch::start(), pin!(work), limit);
    loop {
        match tokio::time::timeout(left, &mut work).await {
            Err(_) if started.elapsed() < limit => left = limit.saturating_sub(started.elapsed()),
            ending => return ending,
        }
    }
}

/// Repeats work that overlapped a suspension, since the clocks of other processes ran on.
pub async fn without_suspension<T>(mut work: impl AsyncFnMut() -> T) -> T {
    for _ in 0..MOST_REPEATS {
        let started = Stopwatch::start();
        let result = work().await;
        if !started.was_suspended() {
            return result;
        }
    }
    work().await
}
