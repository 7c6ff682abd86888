//! The system allocator, which falls back on the reserve of [`fastcvi_core::memory`].
//!
//! It asks Linux for huge pages on large blocks, as NumPy does. Most buffers here are
//! written once and dropped, so faulting them in 4 kB at a time would cost
//! as much as the work done on them.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};

use fastcvi_core::memory::spend_reserve;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

struct Allocator;

fn with_retry(size: usize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if block.is_null() && spend_reserve(size) { allocate() } else { block }
}

#[cfg(not(target_os = "linux"))]
fn advise(block: *mut u8, _: usize) -> *mut u8 {
    block
}

#[cfg(target_os = "linux")]
fn advise(block: *mut u8, size: usize) -> *mut u8 {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = block.align_offset(HUGE_PAGE);
    if size >= skipped.saturating_add(HUGE_PAGE) && !block.is_null() {
        let length = (size - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies inside the block, and this advice leaves its contents alone.
        unsafe { libc::madvise(block.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
    block
}

// SAFETY: every call goes to `System` with its arguments and its result unchanged. A failed
// call changes nothing, so it may be repeated.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advise(with_retry(layout.size(), || unsafe { System.alloc(layout) }), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advise(with_retry(layout.size(), || unsafe { System.alloc_zeroed(layout) }), layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        with_retry(size, || unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}
