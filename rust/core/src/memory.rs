//! Allocation that fails with an error. A plain `Vec` would abort the process instead.
//!
//! A large buffer is followed by plain vectors of a like size, so it succeeds only with room to spare.

use bytemuck::Zeroable;

use crate::{Error, Result};

/// Buffers below this many bytes need no room to spare.
const LARGE: usize = 1 << 18;
/// The room to spare is this many times the buffer, up to [`MOST_SPARE`] bytes.
const SPARE_FACTOR: usize = 16;
const MOST_SPARE: usize = 1 << 27;

/// An empty vector with room for `capacity` items.
pub fn reserved<T>(capacity: usize) -> Result<Vec<T>> {
    with_room_to_spare(exactly(capacity)?)
}

/// Fails unless `count` more items of `T` fit. Call it ahead of a stage that allocates piecemeal.
pub fn ensure_room<T>(count: usize) -> Result<()> {
    // Without `black_box` the optimiser removes the unused allocation, and the check with it.
    exactly::<T>(count).map(|room| drop(std::hint::black_box(room)))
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
    with_room_to_spare(zeros)
}

fn exactly<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).map_err(|_| no_room_for::<T>(capacity))?;
    Ok(items)
}

fn with_room_to_spare<T>(items: Vec<T>) -> Result<Vec<T>> {
    let bytes = items.capacity().saturating_mul(size_of::<T>());
    if bytes >= LARGE {
        ensure_room::<u8>(bytes.saturating_mul(SPARE_FACTOR).min(MOST_SPARE))?;
    }
    Ok(items)
}

fn no_room_for<T>(count: usize) -> Error {
    Error::OutOfMemory { bytes: count.saturating_mul(size_of::<T>()) }
}

/// Asks for the memory at these addresses to be brought into cache, where the processor can.
#[inline(always)]
pub fn prefetch(addresses: std::ops::Range<usize>) {
    #[cfg(target_arch = "x86_64")]
    #[expect(unsafe_code, reason = "Rust has no safe prefetch yet")]
    for address in addresses.step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has the instruction, and it is a hint that never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = addresses;
}
