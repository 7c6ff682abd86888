//! A counting sort.

use crate::Result;
use crate::memory::{filled, zeroed};

/// Items sorted by group, and otherwise in their order.
pub struct Groups<T> {
    pub starts: Vec<usize>,
    pub items: Vec<T>,
}

impl<T: Copy + Default> Groups<T> {
    /// `pairs` gives each item's group and the item.
    pub fn new<I: Iterator<Item = (u32, T)>>(count: usize, pairs: impl Fn() -> I) -> Result<Self> {
        // Each count sits two places on, so that filling moves it to where its group ends.
        let mut starts: Vec<usize> = zeroed(count + 2)?;
        pairs().for_each(|(group, _)| starts[group as usize + 2] += 1);
        (1..count + 2).for_each(|group| starts[group] += starts[group - 1]);
        let mut items = filled(starts[count + 1], T::default())?;
        pairs().for_each(|(group, item)| {
            items[starts[group as usize + 1]] = item;
            starts[group as usize + 1] += 1;
        });
        starts.pop();
        Ok(Self { starts, items })
    }

    #[inline(always)]
    pub fn of(&self, group: usize) -> &[T] {
        &self.items[self.starts[group]..self.starts[group + 1]]
    }
}
