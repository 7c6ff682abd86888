//! Running out of memory as an error. A plain `Vec` would abort the process instead.
//!
//! Buffers that grow with the input come from the functions here. Small ones and scratch space are
//! plain vectors, backed by a reserve: when the system refuses one, the allocator gives the reserve
//! up and tries again, and the call fails at its next check.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::Zeroable;

use crate::{Error, Result};

pub const CACHE_LINE: usize = 64;

/// Address space only, since its pages are never touched.
const RESERVE_BYTES: usize = 1 << 26;

/// Nobody waits for this lock, because a fork can leave it held for ever.
static RESERVE: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static IS_SPENT: AtomicBool = AtomicBool::new(false);

/// Sets the reserve aside, unless it is there already. Every call starts with this.
pub fn keep_reserve() -> Result<()> {
    if let Ok(mut reserve) = RESERVE.try_lock() {
        reserve.try_reserve_exact(RESERVE_BYTES).map_err(|_| no_room_for::<u8>(RESERVE_BYTES))?;
        IS_SPENT.store(false, Relaxed);
    }
    Ok(())
}

/// For the allocator, once the system has refused `bytes`. True if it is worth trying again.
pub fn spend_reserve(bytes: usize) -> bool {
    if bytes >= RESERVE_BYTES {
        return false;
    }
    IS_SPENT.store(true, Relaxed);
    match RESERVE.try_lock() {
        Ok(mut reserve) => *reserve = Vec::new(),
        // Another thread is giving it up at this moment.
        Err(_) => std::thread::sleep(std::time::Duration::from_millis(10)),
    }
    true
}

/// Fails once memory has run out.
pub fn check_reserve() -> Result<()> {
    if IS_SPENT.load(Relaxed) { Err(no_room_for::<u8>(RESERVE_BYTES)) } else { Ok(()) }
}

/// An empty vector with room for `capacity` items.
pub fn reserved<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).map_err(|_| no_room_for::<T>(capacity))?;
    check_reserve().map(|()| items)
}

/// Makes room for `more` items in a vector whose final length is unknown.
pub fn grow<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| no_room_for::<T>(items.len().saturating_add(more)))?;
    check_reserve()
}

pub fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut items = reserved(len)?;
    items.resize(len, value);
    Ok(items)
}

/// `items.collect()`
pub fn collected<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = reserved(items.len())?;
    all.extend(items);
    Ok(all)
}

/// Zeros, whose pages stay untouched until the thread that fills them gets there.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let zeros = bytemuck::allocation::try_zeroed_vec(len).map_err(|()| no_room_for::<T>(len))?;
    check_reserve().map(|()| zeros)
}

pub fn no_room_for<T>(count: usize) -> Error {
    Error::OutOfMemory { bytes: count.saturating_mul(size_of::<T>()) }
}

/// Asks for the memory at these addresses to be brought into cache, where the processor can.
#[inline(always)]
pub fn prefetch(addresses: std::ops::Range<usize>) {
    addresses.step_by(CACHE_LINE).for_each(prefetch_line);
}

#[inline(always)]
pub fn prefetch_line(address: usize) {
    #[cfg(target_arch = "x86_64")]
    #[expect(unsafe_code, reason = "Rust has no safe prefetch yet")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has the instruction, and it is a hint that never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
