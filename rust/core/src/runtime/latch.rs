//! Waiting for the workers, a little at a time.
//!
//! A channel would park the thread. On macOS that uses a semaphore which does not survive a fork.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

pub(super) struct Latch {
    count: Mutex<usize>,
    reached_zero: Condvar,
}

struct CountDown<'a>(&'a Latch);

impl Latch {
    pub fn new(count: usize) -> Self {
        Self { count: Mutex::new(count), reached_zero: Condvar::new() }
    }

    /// Also if `work` panics.
    pub fn count_down_after(&self, work: impl FnOnce()) {
        let _on_leaving = CountDown(self);
        work();
    }

    /// Whether the count reached zero in time.
    pub fn wait(&self, timeout: Duration) -> bool {
        let count = self.count.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.reached_zero.wait_timeout_while(count, timeout, |count| *count > 0);
        *waited.unwrap_or_else(PoisonError::into_inner).0 == 0
    }
}

impl Drop for CountDown<'_> {
    fn drop(&mut self) {
        let mut count = self.0.count.lock().unwrap_or_else(PoisonError::into_inner);
        *count -= 1;
        if *count == 0 {
            self.0.reached_zero.notify_one();
        }
    }
}
