//! Filling planes: for each row, one word that says which of 64 items it has.

use fearless_simd::dispatch;
use ndarray::{ArrayView1, Zip};

use super::Item;
use crate::input::features::{Block, Coding};
use crate::input::{Cell, Csr};
use crate::kernels::flags::{Mark, Panel, Tile, scan_sparse};
use crate::memory::{filled, zeroed};
use crate::{Result, Runtime, with_view};

pub(super) struct Rows<'a> {
    pub clusters: &'a [u32],
    /// Each row's word in a plane. That of a noise row is out of range.
    pub positions: Vec<usize>,
    pub plane_words: usize,
}

impl Rows<'_> {
    pub fn fill_from_panels(
        &self,
        panels: &[Panel],
        planes: &mut [u64],
        rt: &Runtime,
    ) -> Result<()> {
        rt.for_each(panels.iter().zip(planes.chunks_mut(self.plane_words)), |(panel, plane)| {
            let visit = &mut |tile: Tile| {
                let positions = &self.positions[tile.rows.clone()];
                dispatch!(rt.level(), _ => pack_rows(&tile, positions, plane));
            };
            panel.scan(0..self.clusters.len(), Mark::Ones, self.clusters, rt, visit).map(drop)
        })
    }

    /// Items of the same column should be neighbours, so that it is read once.
    pub fn fill_from_codes(
        &self,
        blocks: &[Block],
        items: &[Item],
        planes: &mut [u64],
        rt: &Runtime,
    ) -> Result<()> {
        let column_of = |&[feature, _]: &Item| {
            let block = blocks.partition_point(|block| block.first_feature <= feature as usize);
            let block = blocks[..block].last()?;
            block.column_with(feature as usize).zip(block.coding)
        };
        let first_of = |item: &Item| column_of(item).map(|(column, _)| column.first_feature);
        rt.for_each(items.chunks(64).zip(planes.chunks_mut(self.plane_words)), |(items, plane)| {
            let mut bits = 0..;
            for run in items.chunk_by(|left, right| first_of(left) == first_of(right)) {
                rt.check()?;
                let run: Vec<_> = run.iter().zip(&mut bits).collect();
                let Some((column, coding)) = column_of(run[0].0) else { continue };
                let mut words = zeroed::<u64>(coding.width + 1)?;
                for (&[first, last], bit) in run {
                    let places = words[..coding.width].iter_mut().skip(first as usize - column.first_feature);
                    places.take(last.saturating_sub(first) as usize + 1).for_each(|word| *word |= 1 << bit);
                }
                with_view!(column.cells, view => self.add_column(view.column(0), coding, &words, plane));
            }
            Ok(())
        })
    }

    fn add_column<T: Cell>(
        &self,
        cells: ArrayView1<T>,
        coding: Coding,
        words: &[u64],
        plane: &mut [u64],
    ) {
        Zip::from(cells).and(&self.positions[..]).for_each(|&cell, &position| {
            if let Some(word) = plane.get_mut(position) {
                *word |= words[coding.place(cell)];
            }
        });
    }

    pub fn fill_from_sparse(
        &self,
        (cells, transposed): (&Csr, bool),
        items: &[Item],
        planes: &mut [u64],
        rt: &Runtime,
    ) -> Result<()> {
        let mut slots = filled(if transposed { cells.rows() } else { cells.columns }, None)?;
        for (&[feature, _], slot) in items.iter().zip(0u32..) {
            if let Some(unset) = slots.get_mut(feature as usize) {
                *unset = Some(slot);
            }
        }
        let visit = |line: usize, places: &[u32], flags: &[u8]| {
            for (&place, &flag) in places.iter().zip(flags) {
                let (row, column) =
                    if transposed { (place as usize, line) } else { (line, place as usize) };
                if let Some(slot) = slots[column]
                    && self.positions[row] < self.plane_words
                {
                    let word = slot as usize / 64 * self.plane_words + self.positions[row];
                    planes[word] |= u64::from(flag) << (slot % 64);
                }
            }
        };
        scan_sparse((cells, transposed), 0..cells.rows(), Mark::Ones, self.clusters, rt, visit)
            .map(drop)
    }
}

/// Bits past the panel's width come from the next row. They are no item's, so nothing reads them.
#[inline(always)]
fn pack_rows(tile: &Tile, positions: &[usize], plane: &mut [u64]) {
    /// Multiplying by this moves the low bit of each byte into the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    for (row, &position) in positions.iter().enumerate() {
        let eights = tile.bytes[row * tile.stride..][..64].as_chunks::<8>().0;
        let packed = std::array::from_fn(|place| {
            (u64::from_le_bytes(eights[place]).wrapping_mul(GATHER) >> 56) as u8
        });
        if let Some(word) = plane.get_mut(position) {
            *word = u64::from_le_bytes(packed);
        }
    }
}
