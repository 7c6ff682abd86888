use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::testing::with_threads;
use super::*;

#[test]
fn each_level_dispatches_to_the_instruction_set_that_it_names() {
    fn token<S: Simd>(_: S) -> String {
        std::any::type_name::<S>().rsplit("::").next().unwrap().to_lowercase().replace('_', ".")
    }
    let levels = simd_levels();
    if cfg!(target_arch = "aarch64") {
        assert_eq!(levels[0].0, "neon");
    }
    for &(name, level) in levels.iter().filter(|level| level.0 != "portable") {
        assert_eq!(dispatch!(level, simd => token(simd)), name);
    }
    let [best, usual] = [levels[0].1, with_threads(1, |rt| rt.level())];
    assert_eq!(dispatch!(usual, simd => token(simd)), dispatch!(best, simd => token(simd)));
}

#[test]
fn blocks_cover_the_range_once() {
    assert_eq!(blocks(7, 3).collect::<Vec<_>>(), [0..3, 3..6, 6..7]);
    assert_eq!(blocks(0, 3).len(), 0);
}

#[test]
fn results_keep_the_order_of_nested_items() {
    let expected: Vec<Vec<_>> = (0..20).map(|outer| (outer..2 * outer).collect()).collect();
    for threads in [1, 2, 5] {
        let found = with_threads(threads, |rt| {
            rt.map(0..20, |outer| rt.map(0..outer, |inner| Ok(outer + inner)))
        });
        assert_eq!(found.unwrap(), expected);
    }
}

#[test]
fn every_thread_runs_at_once_with_a_state_of_its_own() {
    let all_started = Barrier::new(3);
    let states = with_threads(3, |rt| {
        rt.fold(0..3, Vec::new, |items, item| {
            all_started.wait();
            items.push(item);
            Ok(())
        })
    });
    let mut states = states.unwrap();
    states.sort();
    assert_eq!(states, [[0], [1], [2]]);
}

#[test]
fn the_earliest_failure_is_reported_and_later_items_are_dropped() {
    let (all_started, started) = (Barrier::new(3), AtomicUsize::new(0));
    let result = with_threads(3, |rt| {
        rt.for_each(0..100, |item| {
            started.fetch_add(1, Relaxed);
            all_started.wait();
            Err(Error::Invalid(format!("item {item}")))
        })
    });
    assert_eq!(result.unwrap_err().to_string(), "item 0");
    assert_eq!(started.into_inner(), 3);
}

#[test]
fn a_panic_in_a_worker_reaches_the_caller_and_spares_later_calls() {
    let (caller, all_started) = (thread::current().id(), Barrier::new(2));
    with_threads(2, |rt| {
        let task = |_| {
            all_started.wait();
            assert_eq!(thread::current().id(), caller);
            Ok(())
        };
        assert!(catch_unwind(AssertUnwindSafe(|| rt.for_each(0..2, task))).is_err());
        assert_eq!(rt.map(0..3, Ok).unwrap(), [0, 1, 2]);
    });
}

#[test]
fn an_interrupt_is_polled_by_the_idle_caller_and_stops_the_workers() {
    let (caller, all_started) = (thread::current().id(), Barrier::new(2));
    let is_started = OnceLock::new();
    let should_stop = || is_started.get().is_some() && thread::current().id() == caller;
    let interrupt = Interrupt::new(&should_stop);
    let rt = Runtime::new(2, Overrides::default(), &interrupt);
    let result = rt.for_each(0..2, |_| {
        all_started.wait();
        is_started.get_or_init(|| ());
        while thread::current().id() != caller {
            rt.check()?;
            thread::yield_now();
        }
        Ok(())
    });
    assert!(matches!(result, Err(Error::Interrupted)));
}

#[test]
fn threads_follow_the_amount_of_work() {
    let interrupt = Interrupt::new(&|| false);
    let rt = Runtime::new(8, Overrides::default(), &interrupt);
    let work = [0, 3 * MIN_NANOSECONDS_PER_THREAD, usize::MAX];
    assert_eq!(work.map(|nanoseconds| rt.for_work(nanoseconds).threads()), [1, 3, 8]);
    assert_eq!([0, 26, 100].map(|part| rt.share(part, 100).threads()), [1, 3, 8]);
}
