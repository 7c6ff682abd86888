//! Stopping a call from outside.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::{Error, Result};

pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Asks the host now and then, on the calling thread only, whether to stop, and tells the workers.
pub struct Interrupt<'a> {
    should_stop: &'a (dyn Fn() -> bool + Sync),
    caller: ThreadId,
    started: Instant,
    intervals_polled: AtomicU64,
    raised: AtomicBool,
}

impl<'a> Interrupt<'a> {
    pub fn new(should_stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self {
            should_stop,
            caller: thread::current().id(),
            started: Instant::now(),
            intervals_polled: AtomicU64::new(0),
            raised: AtomicBool::new(false),
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        if !self.raised.load(Relaxed) && thread::current().id() == self.caller {
            let intervals = self.started.elapsed().div_duration_f64(POLL_INTERVAL) as u64;
            if intervals > self.intervals_polled.load(Relaxed) {
                self.intervals_polled.store(intervals, Relaxed);
                self.raised.store((self.should_stop)(), Relaxed);
            }
        }
        if self.raised.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }
}
