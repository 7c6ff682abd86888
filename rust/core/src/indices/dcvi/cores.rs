//! The density cores, in terms of the caller's rows.

use super::neighbourhoods::Neighbourhoods;
use crate::Result;
use crate::input::NOISE;
use crate::memory::filled;

pub struct Cores {
    pub n_neighbors: usize,
    /// For each row, the first row of its core, or [`NOISE`].
    pub representatives: Vec<u32>,
    /// For each row, whether it is a core or a copy of one.
    pub is_core: Vec<bool>,
}

impl Cores {
    pub fn of(neighbourhoods: &Neighbourhoods) -> Result<Self> {
        let Neighbourhoods { distinct, tree, natural, representatives: reached, .. } =
            neighbourhoods;
        let first_rows = tree.arrange(&distinct.first_rows());
        let first_row = |core: &u32| first_rows.get(*core as usize).copied().unwrap_or(NOISE);
        let representatives =
            neighbourhoods.by_row(&reached.iter().map(first_row).collect::<Vec<_>>())?;
        let is_core: Vec<bool> =
            reached.iter().zip(0..).map(|(&core, point)| core == point).collect();
        Ok(Self {
            n_neighbors: natural.rounds,
            representatives,
            is_core: neighbourhoods.by_row(&is_core)?,
        })
    }
}

impl Neighbourhoods {
    /// Values given by position, repeated for each of the caller's rows.
    pub fn by_row<T: Copy + Default>(&self, by_position: &[T]) -> Result<Vec<T>> {
        // Separate passes, since the processor overlaps cache misses only if they are independent.
        let mut by_id = filled(by_position.len(), T::default())?;
        self.tree
            .ids()
            .iter()
            .zip(by_position)
            .for_each(|(&id, &value)| by_id[id as usize] = value);
        let mut by_row = filled(self.distinct.rows.len(), T::default())?;
        for (id, value) in by_id.into_iter().enumerate() {
            self.distinct.copies(id).iter().for_each(|&row| by_row[row as usize] = value);
        }
        Ok(by_row)
    }
}
