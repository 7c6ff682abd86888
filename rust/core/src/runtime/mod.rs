//! How one call runs: its threads, its instruction set and its way of being interrupted.

mod interrupt;
mod latch;
mod pool;
mod simd;

use std::num::NonZero;
use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use fearless_simd::Level;
pub use interrupt::Interrupt;
use latch::Latch;
pub use simd::simd_levels;

use crate::{Error, Result};

/// Waking a thread takes some tens of microseconds, so each must get at least this much to do.
const MIN_NANOSECONDS_PER_THREAD: usize = 100_000;

/// The code paths that can be forced. A kernel with a choice asks [`Runtime::forces`].
pub const PATHS: &[&str] = &["few", "narrow", "wide", "products", "prim"];

/// Choices that are normally automatic, pinned so that tests and benchmarks reach every path.
#[derive(Clone, Copy, Default)]
pub struct Overrides {
    pub level: Option<Level>,
    /// Use threads however small the input is.
    pub eager_threads: bool,
    /// One of [`PATHS`].
    pub path: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub struct Runtime<'a> {
    threads: usize,
    overrides: Overrides,
    interrupt: &'a Interrupt<'a>,
}

/// The cores that this process may use.
pub fn available_cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZero::get))
}

/// `0..len` in consecutive ranges of at most `size`.
pub fn blocks(len: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}

impl<'a> Runtime<'a> {
    pub fn new(threads: usize, overrides: Overrides, interrupt: &'a Interrupt<'a>) -> Self {
        Self { threads: threads.max(1), overrides, interrupt }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The instruction set to hand to `dispatch!`, inside each task.
    pub fn level(&self) -> Level {
        self.overrides.level.unwrap_or_else(Level::new)
    }

    /// Whether the code path `name` is forced.
    pub fn forces(&self, name: &str) -> bool {
        self.overrides.path == Some(name)
    }

    /// This runtime with no more threads than a job of about `nanoseconds` on one core repays.
    pub fn for_work(&self, nanoseconds: usize) -> Self {
        if self.overrides.eager_threads {
            return *self;
        }
        let threads = (nanoseconds / MIN_NANOSECONDS_PER_THREAD).clamp(1, self.threads);
        Self { threads, ..*self }
    }

    /// This runtime with the threads due to `part` of a `whole`, for use inside a task.
    pub fn share(&self, part: usize, whole: usize) -> Self {
        Self { threads: (self.threads * part).div_ceil(whole.max(1)).max(1), ..*self }
    }

    /// Fails once the call is interrupted or out of memory. Tasks longer than a tenth of a second
    /// must call it.
    pub fn check(&self) -> Result<()> {
        crate::memory::check_reserve()?;
        self.interrupt.check()
    }

    /// Runs `task` on every item and returns the results in the items' order.
    pub fn map<I: Iterator + Send, T: Send>(
        &self,
        items: I,
        task: impl Fn(I::Item) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let per_thread = self.fold(items.enumerate(), Vec::new, |done, (place, item)| {
            done.push((place, task(item)?));
            Ok(())
        })?;
        let mut results: Vec<_> = per_thread.into_iter().flatten().collect();
        results.sort_by_key(|&(place, _)| place);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// Runs `task` on every item, for what it writes through the item.
    pub fn for_each<I: Iterator + Send>(
        &self,
        items: I,
        task: impl Fn(I::Item) -> Result<()> + Sync,
    ) -> Result<()> {
        self.fold(items, || (), |(), item| task(item)).map(drop)
    }

    /// Runs `task` on every item with one state for each thread, and returns the states.
    ///
    /// Which state meets which item is arbitrary, so a state may hold scratch space, counts or
    /// minima but no float sum. Of several failures, that of the earliest item is reported.
    pub fn fold<I: Iterator + Send, State: Send>(
        &self,
        items: I,
        init: impl Fn() -> State + Sync,
        task: impl Fn(&mut State, I::Item) -> Result<()> + Sync,
    ) -> Result<Vec<State>> {
        let threads = self.threads.min(items.size_hint().1.unwrap_or(usize::MAX));
        let queue = Mutex::new(Some(items.enumerate()));
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let next = || lock().as_mut()?.next();
        let states = Mutex::new(Vec::new());
        let failures = self.on_threads(threads, &|| {
            let mut state = init();
            while let Some((place, item)) = next() {
                if let Err(error) = self.check().and_then(|()| task(&mut state, item)) {
                    *lock() = None;
                    return Some((place, error));
                }
            }
            states.lock().unwrap_or_else(PoisonError::into_inner).push(state);
            None
        });
        match failures.into_iter().min_by_key(|&(place, _)| place) {
            Some((_, error)) => Err(error),
            None => Ok(states.into_inner().unwrap_or_else(PoisonError::into_inner)),
        }
    }

    /// Runs `work` on up to `threads` threads, this one included, and gathers their failures.
    fn on_threads(
        &self,
        threads: usize,
        work: &(dyn Fn() -> Option<Failure> + Sync),
    ) -> Vec<Failure> {
        let Some(pool) = (threads > 1).then(|| pool::borrow(threads - 1)).flatten() else {
            return work().into_iter().collect();
        };
        let (failures, running) = (Mutex::new(Vec::new()), Latch::new(threads - 1));
        let work = || {
            let failure = work();
            failures.lock().unwrap_or_else(PoisonError::into_inner).extend(failure);
        };
        pool.in_place_scope(|scope| {
            for _ in 1..threads {
                scope.spawn(|_| running.count_down_after(work));
            }
            work();
            // Only this thread can see Ctrl-C; the workers learn of it through the flag.
            while !running.wait(interrupt::POLL_INTERVAL) {
                drop(self.check());
            }
        });
        pool::give_back(pool);
        failures.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An error and the place of the item that caused it.
type Failure = (usize, Error);

#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
