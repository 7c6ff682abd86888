//! canard: each cell is a beta draw, cut into equal bins. A cluster has its own two shapes in each
//! of its informative columns; its other columns are uniform.
//!
//! Rejection sampling makes the place of every draw depend on the value of the one before, so
//! there is nothing for threads or vectors to share but the twister.

use super::draws::{Gamma, RandomState};
use crate::memory::filled;
use crate::{Result, Runtime};

/// A millisecond or two of work.
const CELLS_BETWEEN_CHECKS: usize = 1 << 15;

pub struct Canard<'a> {
    pub columns: u32,
    pub informative: usize,
    pub categories: u32,
    /// Shapes are uniform from 1 to `1 + spread`.
    pub spread: f64,
    pub sizes: &'a [usize],
}

impl Canard<'_> {
    /// Writes all rows to `out`, whose type must hold every category.
    pub fn fill<T: TryFrom<u32> + Default>(
        &self,
        random: &mut RandomState,
        mut out: &mut [T],
        rt: &Runtime,
    ) -> Result<()> {
        let columns = self.columns as usize;
        for &size in self.sizes {
            let mut shapes = filled(columns, [Gamma::new(1.0); 2])?;
            for column in random.choice(self.columns, self.informative, rt)? {
                shapes[column as usize] =
                    [(); 2].map(|()| Gamma::new(1.0 + self.spread * random.uniform()));
            }
            let cells;
            (cells, out) = out.split_at_mut(size * columns);
            let mut shapes = shapes.iter().cycle();
            for block in cells.chunks_mut(CELLS_BETWEEN_CHECKS) {
                rt.check()?;
                for (cell, &shapes) in block.iter_mut().zip(&mut shapes) {
                    *cell = T::try_from(self.bin(random.beta(shapes))).unwrap_or_default();
                }
            }
        }
        Ok(())
    }

    /// Bin `i` is `(i / categories, (i + 1) / categories]`, with those quotients as they round.
    #[inline(always)]
    fn bin(&self, value: f64) -> u32 {
        let categories = f64::from(self.categories);
        let nearest_edge = (value * categories + 0.5) as u32;
        nearest_edge.saturating_sub(u32::from(value <= f64::from(nearest_edge) / categories))
    }
}
