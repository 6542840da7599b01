//! Hints to the processor, the kernel and the allocator about memory. They change no result, and
//! they are the crate's only `unsafe`.

#![allow(unsafe_code)]

pub(crate) const CACHE_LINE: usize = 64;

/// Asks for an item to be cached ahead of time. `index` may lie past `items`.
///
/// It takes about 15% off a large descent of `f32`.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it faults on no address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, index);
}

/// Asks Linux to back a large vector, which is about to be filled, with huge pages.
///
/// Fewer page faults take a quarter off a booster's path through 40 million cells.
pub(crate) fn prefer_huge_pages<T>(items: &mut Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let spare = items.spare_capacity_mut();
    let start = spare.as_mut_ptr().cast::<u8>();
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let len = size_of_val(spare).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the range lies within the vector's allocation, and the advice changes no byte.
        unsafe {
            libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE);
        }
    }
}

/// Asks glibc's allocator to keep at most `count` heaps, unless the environment has a say.
///
/// It would give each thread its own, up to eight a core, and each keeps what its last job freed.
/// Jobs that are set aside have a thread each, so the limit nearly halves the soak's peak.
#[cfg(feature = "cli")]
pub(crate) fn limit_heaps(count: usize) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if std::env::var_os("MALLOC_ARENA_MAX").is_none() {
        // SAFETY: the call takes no pointer, holds the allocator's lock, and accepts any count.
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, count.try_into().unwrap_or(libc::c_int::MAX));
        }
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    let _ = count;
}
