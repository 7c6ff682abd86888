//! Values as small whole numbers, which can index a table.

use std::hash::Hash;

use fearless_simd::dispatch;
use foldhash::HashMap;
use ndarray::{ArrayView2, Axis};

use super::{Cell, Matrix};
use crate::memory::{grow, no_room_for, reserved, zeroed};
use crate::{Result, Runtime, with_view};

const BLOCK_CELLS: usize = 1 << 18;

/// Numbers the distinct keys by first appearance. Returns each key's number, and where each
/// number first appears.
pub fn factorize<K: Hash + Eq>(
    keys: impl ExactSizeIterator<Item = K>,
    rt: &Runtime,
) -> Result<(Vec<u32>, Vec<usize>)> {
    let mut codes = reserved(keys.len())?;
    let mut firsts = Vec::new();
    let mut known = HashMap::default();
    for (place, key) in keys.enumerate() {
        if place % BLOCK_CELLS == BLOCK_CELLS - 1 {
            rt.check()?;
        }
        if firsts.len() >= BLOCK_CELLS && place % BLOCK_CELLS == 0 {
            grow(&mut firsts, BLOCK_CELLS)?;
            known.try_reserve(BLOCK_CELLS).map_err(|_| no_room_for::<K>(2 * known.len()))?;
        }
        codes.push(*known.entry(key).or_insert_with(|| {
            firsts.push(place);
            firsts.len() as u32 - 1
        }));
    }
    Ok((codes, firsts))
}

/// [`factorize`] for each column of `x`, with the numbers in column-major order. All NaN are equal.
pub fn number_values(x: Matrix, rt: &Runtime) -> Result<(Vec<u32>, Vec<Vec<usize>>)> {
    fn key<T: Cell>(cell: &T) -> u64 {
        match cell.to_f64() {
            _ if !T::IS_FLOAT => cell.to_i64().cast_unsigned(),
            number if number.is_nan() => u64::MAX,
            number => (number + 0.0).to_bits(),
        }
    }
    let mut codes = zeroed(x.rows() * x.columns())?;
    let tasks = codes.chunks_mut(x.rows()).enumerate();
    let firsts = rt.for_work(x.rows() * x.columns() * 4).map(tasks, |(column, out)| {
        let mut keys = reserved(out.len())?;
        with_view!(x, view => keys.extend(view.column(column).iter().map(key)));
        let (codes, firsts) = factorize(keys.into_iter(), rt)?;
        out.copy_from_slice(&codes);
        Ok(firsts)
    })?;
    Ok((codes, firsts))
}

/// Which of the numbers below `count` occur among the cells.
pub fn used_codes(codes: Matrix, count: usize) -> Vec<bool> {
    let mut used = vec![false; count + 1];
    with_view!(codes, view => view.for_each(|code| used[(code.to_i64() as usize).min(count)] = true));
    used.truncate(count);
    used
}

/// The least and the greatest cell, if all are whole numbers that an `i64` holds exactly.
/// With `skip_nan` there may be NaN too.
pub fn whole_range(x: Matrix, skip_nan: bool, rt: &Runtime) -> Result<Option<(i64, i64)>> {
    let rt = rt.for_work(x.rows() * x.columns() / 8);
    let ranges = with_view!(x, view => block_ranges(view, skip_nan, &rt))?;
    let merge = |(low, high): (f64, f64), (least, most)| (low.min(least), high.max(most));
    let (low, high) = ranges.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), merge);
    Ok((low <= high && low.abs().max(high) < EXACT).then_some((low as i64, high as i64)))
}

/// From here on an `f64` skips whole numbers.
const EXACT: f64 = (1u64 << 53) as f64;

/// The range of each block, infinite if it has a cell that is not whole.
fn block_ranges<T: Cell>(
    view: ArrayView2<T>,
    skip_nan: bool,
    rt: &Runtime,
) -> Result<Vec<(f64, f64)>> {
    let view = if view.t().is_standard_layout() { view.reversed_axes() } else { view };
    let blocks: Vec<ArrayView2<T>> = match view.to_slice() {
        Some(cells) => {
            cells.chunks(BLOCK_CELLS).map(|run| ndarray::aview1(run).insert_axis(Axis(0))).collect()
        }
        None => view.axis_chunks_iter(Axis(0), BLOCK_CELLS.div_ceil(view.ncols())).collect(),
    };
    rt.map(blocks.into_iter(), |block| {
        let block = block.as_standard_layout();
        let cells = block.as_slice().unwrap_or_default();
        Ok(dispatch!(rt.level(), _ => range_of(cells, skip_nan)))
    })
}

#[inline(always)]
fn range_of<T: Cell>(cells: &[T], skip_nan: bool) -> (f64, f64) {
    const LANES: usize = 64;
    let Some(&first) = cells.iter().find(|cell| !(skip_nan && cell.to_f64().is_nan())) else {
        return (f64::INFINITY, f64::NEG_INFINITY);
    };
    let (mut low, mut high, mut whole) = ([first; LANES], [first; LANES], true);
    for run in cells.chunks(LANES) {
        for ((low, high), &cell) in low.iter_mut().zip(&mut high).zip(run) {
            *low = if cell < *low { cell } else { *low };
            *high = if cell > *high { cell } else { *high };
            let number = cell.to_f64();
            whole &= !T::IS_FLOAT | (number.floor() == number) | (skip_nan & number.is_nan());
        }
    }
    if !whole {
        return (f64::NEG_INFINITY, f64::INFINITY);
    }
    let least = low.iter().fold(f64::INFINITY, |least, cell| least.min(cell.to_f64()));
    (least, high.iter().fold(least, |most, cell| most.max(cell.to_f64())))
}
