//! catbird: a cluster's dependent columns are `a W / sqrt(m) < threshold`, for its own normal
//! `m` by `m` matrix `W` and each row's normal vector `a`. Its other columns are coin flips.
//!
//! One thread at a time takes a block's draws from the stream. It then turns them into cells,
//! which is most of the work, while another thread draws.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::draws::{PolarPoint, RandomState};
use crate::kernels::distance::{Products, pack, tile};
use crate::memory::filled;
use crate::{Result, Runtime};

/// A block's draws should stay in the second-level cache.
const BLOCK_CELLS: usize = 1 << 14;
/// With fewer rows in a block, packing `W` would cost more than multiplying by it.
const MIN_BLOCK_ROWS: usize = 64;
const NANOSECONDS_PER_CELL: usize = 3;
/// Twelve sums, which fit the registers of every instruction set.
const TILE_WIDTH: usize = 3;
const TILE_ROWS: usize = 4;

pub struct Catbird<'a> {
    pub columns: u32,
    /// Each cluster's number of dependent columns: from 1 to `columns`.
    pub dependent: &'a [usize],
    pub sizes: &'a [usize],
    pub threshold: f64,
    /// The chance of a 1 in the other columns.
    pub noise: f64,
}

struct Cluster {
    /// `W`, transposed.
    mixing: Vec<f64>,
    chosen: Vec<u32>,
    /// The threshold times `sqrt(m)`.
    bound: f64,
}

/// What some consecutive rows took from the stream.
struct Block {
    first_normal: Option<f64>,
    other_normals: Vec<PolarPoint>,
    cells: Vec<u8>,
}

impl Catbird<'_> {
    pub fn fill<T: From<u8> + Send>(
        &self,
        random: &mut RandomState,
        mut out: &mut [T],
        rt: &Runtime,
    ) -> Result<()> {
        let columns = self.columns as usize;
        let most_rows = (BLOCK_CELLS / columns).max(MIN_BLOCK_ROWS);
        for (&dependent, &size) in self.dependent.iter().zip(self.sizes) {
            let cluster = self.draw_cluster(dependent, random, rt)?;
            let cells;
            (cells, out) = out.split_at_mut(size * columns);
            let rt = rt.for_work(cells.len() * NANOSECONDS_PER_CELL);
            let blocks = cells.chunks_mut(most_rows * columns).map(|out| {
                let rows = out.len() / columns;
                (dispatch!(rt.level(), _simd => self.draw_block(rows, dependent, random)), out)
            });
            rt.for_each(
                blocks,
                |(block, out)| dispatch!(rt.level(), simd => cluster.write(simd, block?, columns, out, &rt)),
            )?;
        }
        Ok(())
    }

    fn draw_cluster(&self, m: usize, random: &mut RandomState, rt: &Runtime) -> Result<Cluster> {
        let mut mixing = filled(m.saturating_mul(m), 0.0)?;
        for row in 0..m {
            rt.check()?;
            mixing[row..].iter_mut().step_by(m).for_each(|weight| *weight = random.normal());
        }
        let chosen = random.choice(self.columns, m, rt)?;
        Ok(Cluster { mixing, chosen, bound: self.threshold * (m as f64).sqrt() })
    }

    #[inline(always)]
    fn draw_block(&self, rows: usize, m: usize, random: &mut RandomState) -> Result<Block> {
        let first_normal = random.spare_normal.take();
        let normals_for = |rows: usize| rows * m - usize::from(first_normal.is_some());
        let mut points = filled(normals_for(rows).div_ceil(2), PolarPoint::default())?;
        let mut cells = filled(rows * self.columns as usize, 0)?;
        let mut drawn = 0;
        for (row, cells) in cells.chunks_exact_mut(self.columns as usize).enumerate() {
            let needed = normals_for(row + 1).div_ceil(2);
            random.fill_disc_points(&mut points[drawn..needed]);
            random.fill_flips(self.noise, cells);
            drawn = needed;
        }
        if normals_for(rows) % 2 == 1 {
            random.spare_normal = points.last().map(|point| point.normals()[1]);
        }
        Ok(Block { first_normal, other_normals: points, cells })
    }
}

impl Cluster {
    #[inline(always)]
    fn write<S: Simd, T: From<u8>>(
        &self,
        simd: S,
        Block { first_normal, other_normals, mut cells }: Block,
        columns: usize,
        out: &mut [T],
        rt: &Runtime,
    ) -> Result<()> {
        let m = self.chosen.len();
        let last_row = cells.len() / columns - 1;
        let mut normals = filled(2 * other_normals.len() + 1, first_normal.unwrap_or_default())?;
        PolarPoint::write_normals(&other_normals, normals[1..].as_chunks_mut().0);
        let normals = &normals[usize::from(first_normal.is_none())..];

        let lanes = S::f64s::LEN;
        let mut panel = filled(m, [S::f64s::splat(simd, 0.0); TILE_WIDTH])?;
        let width = TILE_WIDTH * lanes;
        for (weights, chosen) in self.mixing.chunks(width * m).zip(self.chosen.chunks(width)) {
            rt.check()?;
            pack(weights, &mut panel);
            for (group, cells) in cells.chunks_mut(TILE_ROWS * columns).enumerate() {
                let mut rows = [normals; TILE_ROWS];
                for (place, row) in rows.iter_mut().enumerate() {
                    *row = &normals[(group * TILE_ROWS + place).min(last_row) * m..];
                }
                let sums = tile::<S, _, Products, TILE_WIDTH, TILE_ROWS>(simd, &panel, rows);
                for (cells, sums) in cells.chunks_exact_mut(columns).zip(sums) {
                    let mut ones = 0;
                    for (place, sums) in sums.into_iter().enumerate() {
                        ones |= sums.simd_lt(self.bound).to_bitmask() << (place * lanes);
                    }
                    for &column in chosen {
                        cells[column as usize] = (ones & 1) as u8;
                        ones >>= 1;
                    }
                }
            }
        }
        out.iter_mut().zip(cells).for_each(|(out, cell)| *out = cell.into());
        Ok(())
    }
}
