//! Reading 0/1 cells of any type and layout as bytes, checking them on the way.
//!
//! Only `narrow` knows the cell type. Counting and bit packing work on its tiles, in cache.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, dispatch, u8x64};
use ndarray::ArrayView2;

use crate::input::features::Block;
use crate::input::{Csr, Matrix, NOISE};
use crate::runtime::blocks;
use crate::{Error, Result, Runtime, with_view};

/// Bytes that may be read past the last row of a tile, so that rows are taken in whole vectors.
pub const SLACK: usize = 64;
const TILE_CELLS: usize = 4096;
/// Columns are read in runs this long, for the prefetcher's sake.
const RUN_ROWS: usize = 1 << 15;
const MAX_SEPARATE_COLUMNS: usize = 128;
const MAX_PREFETCHED: usize = 8192;
const SPARSE_BATCH: usize = 4096;

/// Which cells become 1.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Ones,
    Missing,
}

/// What was met besides 0 and 1.
#[derive(Clone, Copy, Default)]
struct Met {
    missing: bool,
    others: bool,
}

trait Flag: Copy {
    fn narrow(cells: &[Self], mark: Mark, out: &mut [u8], met: &mut Met);
}

macro_rules! integer_flags {
    ($($cell:ty),*) => {$(
        impl Flag for $cell {
            #[inline(always)]
            fn narrow(cells: &[Self], mark: Mark, out: &mut [u8], met: &mut Met) {
                if mark == Mark::Missing {
                    return out.fill(0);
                }
                let mut bits = 0;
                for (out, &cell) in out.iter_mut().zip(cells) {
                    *out = cell as u8;
                    bits |= cell;
                }
                met.others |= bits & !1 != 0;
            }
        }
    )*};
}

macro_rules! float_flags {
    ($($cell:ty: $bits:ty),*) => {$(
        impl Flag for $cell {
            #[inline(always)]
            fn narrow(cells: &[Self], mark: Mark, out: &mut [u8], met: &mut Met) {
                if mark == Mark::Missing {
                    return out.iter_mut().zip(cells).for_each(|(out, cell)| *out = cell.is_nan().into());
                }
                let mut rest: $bits = 0;
                for (out, &cell) in out.iter_mut().zip(cells) {
                    *out = (cell == 1.0).into();
                    rest |= if cell == 1.0 { 0 } else { cell.to_bits() };
                }
                // The sign alone is that of -0.
                if rest << 1 != 0 {
                    let is_other = |cell: Self| (cell != 0.0) & (cell != 1.0) & !cell.is_nan();
                    met.missing = true;
                    met.others |= cells.iter().fold(false, |any, &cell| any | is_other(cell));
                }
            }
        }
    )*};
}

integer_flags!(u8, i8, u16, i16, u32, i32, u64, i64);
float_flags!(f32: u32, f64: u64);

/// Writes the cells to `out` row by row.
fn narrow<T: Flag + Default>(view: ArrayView2<T>, mark: Mark, out: &mut [u8], rt: &Runtime) -> Met {
    let mut met = Met::default();
    let mut narrow_run = |cells: &[T], out: &mut [u8]| {
        dispatch!(rt.level(), _ => T::narrow(cells, mark, out, &mut met));
    };
    if let Some(cells) = view.as_slice() {
        narrow_run(cells, &mut out[..cells.len()]);
        return met;
    }
    let mut gathered = Vec::new();
    for (row, out) in view.rows().into_iter().zip(out.chunks_exact_mut(view.ncols())) {
        if let Some(cells) = row.as_slice() {
            narrow_run(cells, out);
        } else {
            gathered.resize(row.len(), T::default());
            ndarray::aview_mut1(&mut gathered).assign(&row);
            narrow_run(&gathered, out);
        }
    }
    met
}

fn following<T>(cells: &[T]) -> Range<usize> {
    let end = cells.as_ptr_range().end.addr();
    end..end + size_of_val(cells).min(MAX_PREFETCHED)
}

fn is_flag(value: f64) -> bool {
    value == 0.0 || value == 1.0 || value.is_nan()
}

/// Neighbouring 0/1 columns that are read together: one block that lies by row, or any number
/// that lie by column.
pub struct Panel<'a> {
    blocks: Vec<Block<'a>>,
    pub by_row: bool,
    pub first_column: usize,
    pub first_feature: usize,
    pub width: usize,
}

/// Rows as bytes: row `i` of `rows` starts at `bytes[i * stride]`.
pub struct Tile<'a> {
    pub rows: Range<usize>,
    pub bytes: &'a [u8],
    pub stride: usize,
    /// The addresses that will be read next, if they follow on. Memory idles unless the visitor
    /// prefetches them as it works.
    pub upcoming: Range<usize>,
}

impl<'a> Panel<'a> {
    /// The 0/1 blocks among `blocks`, in panels of at most `max_width` columns.
    pub fn cover(blocks: &[Block<'a>], max_width: usize) -> Vec<Self> {
        let mut panels: Vec<Self> = Vec::new();
        for block in blocks.iter().filter(|block| block.coding.is_none()) {
            let by_row = !block.is_packed && block.cells.lies_by_row();
            let max_width = if by_row { max_width } else { max_width.min(MAX_SEPARATE_COLUMNS) };
            for piece in block.split(max_width) {
                let (Block { first_column, first_feature, .. }, width) =
                    (piece, piece.cells.columns());
                match panels.last_mut() {
                    Some(last)
                        if !(by_row || last.by_row)
                            && last.first_column + last.width == first_column
                            && last.width + width <= max_width =>
                    {
                        last.blocks.push(piece);
                        last.width += width;
                    }
                    _ => panels.push(Self {
                        blocks: vec![piece],
                        by_row,
                        first_column,
                        first_feature,
                        width,
                    }),
                }
            }
        }
        panels
    }

    /// The fewest rows that are read at full speed.
    pub fn least_rows(&self) -> usize {
        if self.by_row { 1 } else { RUN_ROWS }
    }

    /// Hands `rows` to `visit` a tile at a time. Returns whether a cell may be missing.
    ///
    /// Fails on any other value than 0, 1 and NaN, unless `clusters` says that its row is noise.
    pub fn scan(
        &self,
        rows: Range<usize>,
        mark: Mark,
        clusters: &[u32],
        rt: &Runtime,
        visit: &mut dyn FnMut(Tile),
    ) -> Result<bool> {
        let stride = if self.by_row { self.width } else { self.width.next_multiple_of(8) };
        let tile_rows = (TILE_CELLS / stride).next_multiple_of(8).max(8);
        let mut bytes = vec![0; tile_rows.min(rows.len()) * stride + SLACK];
        let (mut packed, mut line) = (Vec::new(), Vec::new());
        let mut met = Met::default();
        for run in within(rows, RUN_ROWS) {
            rt.check()?;
            if !self.by_row {
                self.pack_columns(run.clone(), mark, &mut line, &mut packed, &mut met, rt);
            }
            for rows in within(run.clone(), tile_rows) {
                let mut upcoming = 0..0;
                if self.by_row {
                    let cells = self.blocks[0].cells.section(rows.clone(), 0..self.width);
                    met.add(with_view!(cells, view => narrow(view, mark, &mut bytes, rt)));
                    upcoming = with_view!(cells, view => view.as_slice().map_or(0..0, following));
                } else {
                    let groups = packed.chunks_exact(run.len());
                    let place = rows.start - run.start..rows.end - run.start;
                    unpack(groups.map(|group| &group[place.clone()]), stride, &mut bytes);
                }
                visit(Tile { rows, bytes: &bytes, stride, upcoming });
            }
            if std::mem::take(&mut met.others) {
                self.check_cells(run, clusters)?;
            }
        }
        Ok(met.missing)
    }

    /// Hands `visit` each column's place in the panel and its `rows`, 64 to a word, for a panel that
    /// lies by column. Bits past the last row hold rubbish. Otherwise as [`Self::scan`].
    pub fn scan_columns(
        &self,
        rows: Range<usize>,
        mark: Mark,
        clusters: &[u32],
        rt: &Runtime,
        visit: &mut dyn FnMut(usize, &[u64]),
    ) -> Result<bool> {
        let (mut line, mut words) = (Vec::new(), vec![0; rows.len().div_ceil(64)]);
        let mut met = Met::default();
        for (place, column) in self.blocks.iter().flat_map(|block| block.split(1)).enumerate() {
            if let Some(bytes) = packed_rows(&column, &rows).filter(|_| mark == Mark::Ones) {
                bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
                words.iter_mut().for_each(|word| *word = u64::from_le(*word));
            } else {
                met.add(read_line(&column, rows.clone(), mark, &mut line, rt));
                dispatch!(rt.level(), simd => pack_line(simd, &line, &mut words));
            }
            visit(place, &words);
        }
        if met.others {
            self.check_cells(rows, clusters)?;
        }
        Ok(met.missing)
    }

    /// Packs each eight columns into one byte a row, which takes no shuffling of lanes.
    fn pack_columns(
        &self,
        rows: Range<usize>,
        mark: Mark,
        line: &mut Vec<u8>,
        packed: &mut Vec<u8>,
        met: &mut Met,
        rt: &Runtime,
    ) {
        packed.clear();
        packed.resize(self.width.div_ceil(8) * rows.len(), 0);
        let columns = self.blocks.iter().flat_map(|block| block.split(1));
        for (place, column) in columns.enumerate() {
            met.add(read_line(&column, rows.clone(), mark, line, rt));
            let group = &mut packed[place / 8 * rows.len()..][..rows.len()];
            dispatch!(rt.level(), _ => set_bits(line, 1 << (place % 8), group));
        }
    }

    #[cold]
    fn check_cells(&self, rows: Range<usize>, clusters: &[u32]) -> Result<()> {
        for row in rows.filter(|&row| clusters[row] != NOISE) {
            for block in self.blocks.iter().filter(|block| !block.is_packed) {
                let mut buffer = Vec::new();
                let cells = block.cells.read_rows(row..row + 1, &mut buffer);
                if let Some(place) = cells.iter().position(|&cell| !is_flag(cell)) {
                    let column = block.first_column + place;
                    return Err(Error::NotBinary { column, value: cells[place] });
                }
            }
        }
        Ok(())
    }
}

impl Met {
    fn add(&mut self, other: Self) {
        self.missing |= other.missing;
        self.others |= other.others;
    }
}

/// `range` in consecutive pieces of at most `size`.
pub fn within(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> + Send {
    blocks(range.len(), size).map(move |piece| range.start + piece.start..range.start + piece.end)
}

/// The bytes that hold `rows` of one column, if it is packed. They start at a multiple of eight.
fn packed_rows<'a>(column: &Block<'a>, rows: &Range<usize>) -> Option<&'a [u8]> {
    let Matrix::U8(view) = column.cells else { return None };
    view.to_slice()
        .filter(|_| column.is_packed)
        .map(|all| &all[rows.start / 8..rows.end.div_ceil(8)])
}

/// Writes `rows` of one column to `line`, which is made a whole number of vectors long.
fn read_line(
    column: &Block,
    rows: Range<usize>,
    mark: Mark,
    line: &mut Vec<u8>,
    rt: &Runtime,
) -> Met {
    line.resize(rows.len().next_multiple_of(SLACK), 0);
    let Some(bytes) = packed_rows(column, &rows) else {
        let cells = column.cells.section(rows, 0..1);
        return with_view!(cells, view => narrow(view.reversed_axes(), mark, line, rt));
    };
    for (out, &byte) in line.as_chunks_mut().0.iter_mut().zip(bytes) {
        *out = SPREAD[if mark == Mark::Ones { usize::from(byte) } else { 0 }];
    }
    Met::default()
}

#[inline(always)]
fn pack_line<S: Simd>(simd: S, line: &[u8], words: &mut [u64]) {
    for (word, flags) in words.iter_mut().zip(line.as_chunks::<64>().0) {
        let is_set = simd.simd_eq_u8x64(u8x64::from_slice(simd, flags), u8x64::splat(simd, 1));
        *word = simd.to_bitmask_mask8x64(is_set);
    }
}

#[inline(always)]
fn set_bits(flags: &[u8], bit: u8, packed: &mut [u8]) {
    packed.iter_mut().zip(flags).for_each(|(packed, flag)| *packed |= flag.wrapping_neg() & bit);
}

/// Each byte's bits, as bytes.
static SPREAD: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut place = 0;
    while place < 256 * 8 {
        table[place / 8][place % 8] = ((place / 8) >> (place % 8)) as u8 & 1;
        place += 1;
    }
    table
};

fn unpack<'a>(groups: impl Iterator<Item = &'a [u8]>, stride: usize, bytes: &mut [u8]) {
    let words = bytes.as_chunks_mut::<8>().0;
    for (group, packed) in groups.enumerate() {
        for (row, &byte) in words.chunks_exact_mut(stride / 8).zip(packed) {
            row[group] = SPREAD[usize::from(byte)];
        }
    }
}

/// Hands the stored cells of `lines` to `visit(line, places in the line, flags)`, a line or part
/// of one at a time. Returns whether a cell may be missing. Values are checked as in [`Panel`].
pub fn scan_sparse(
    (cells, transposed): (&Csr, bool),
    lines: Range<usize>,
    mark: Mark,
    clusters: &[u32],
    rt: &Runtime,
    mut visit: impl FnMut(usize, &[u32], &[u8]),
) -> Result<bool> {
    let (mut places, mut flags, mut buffer) = (Vec::new(), vec![0; SPARSE_BATCH], Vec::new());
    let (mut line, mut missing) = (lines.start, false);
    for batch in within(cells.cells(lines), SPARSE_BATCH) {
        rt.check()?;
        cells.read_columns(batch.clone(), &mut places)?;
        let values: Matrix = cells.values.section(batch.clone(), 0..1);
        let met = with_view!(values, view => narrow(view, mark, &mut flags, rt));
        missing |= met.missing;
        let values = if met.others { values.read_rows(0..batch.len(), &mut buffer) } else { &[] };
        let mut done = 0;
        while done < batch.len() {
            let line_end = cells.cells(line..line + 1).end - batch.start;
            let part = done..line_end.min(batch.len());
            for (&value, &place) in values.iter().zip(&places).take(part.end).skip(done) {
                let (row, column) =
                    if transposed { (place as usize, line) } else { (line, place as usize) };
                if !is_flag(value) && clusters[row] != NOISE {
                    return Err(Error::NotBinary { column, value });
                }
            }
            done = part.end;
            visit(line, &places[part.clone()], &flags[part]);
            line += usize::from(done == line_end);
        }
    }
    Ok(missing)
}
