//! A private thread pool, kept between calls. Rayon's global pool would hang in a forked child.

use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// The idle pool and the process that owns its threads. Nobody waits for this lock, because a
/// fork can leave it held for ever.
static IDLE: Mutex<Option<(u32, ThreadPool)>> = Mutex::new(None);

/// A pool that nobody else uses, or `None` if the system gives no more threads.
pub(super) fn borrow(workers: usize) -> Option<ThreadPool> {
    match IDLE.try_lock().ok().and_then(|mut idle| idle.take()) {
        // Inherited through a fork: there are no threads left to shut down.
        Some((owner, pool)) if owner != std::process::id() => std::mem::forget(pool),
        Some((_, pool)) if pool.current_num_threads() >= workers => return Some(pool),
        _ => {}
    }
    ThreadPoolBuilder::new().num_threads(workers).build().ok()
}

pub(super) fn give_back(pool: ThreadPool) {
    if let Ok(mut idle) = IDLE.try_lock() {
        idle.get_or_insert((std::process::id(), pool));
    }
}
