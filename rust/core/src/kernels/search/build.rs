//! Building a [`Tree`]: halve the points across their longest extent, over and over.

use super::tree::{NARROW_LEAF, Node, Tree};
use crate::input::Points;
use crate::kernels::rowwise::{projection, squared_length};
use crate::memory::{collected, filled, zeroed};
use crate::{Result, Runtime};

/// Larger subtrees are split one level a task, so that tasks stay short.
const MAX_TASK_CELLS: usize = 1 << 19;

pub(super) fn build(mut points: Points, leaf_size: usize, rt: &Runtime) -> Result<Tree> {
    let (len, dims) = (points.len(), points.dims());
    let rt = rt.for_work(len * (dims + 8) * 5);
    let node_count = 2 * len.div_ceil(leaf_size) - 1;
    let mut nodes = filled(node_count, Node::default())?;
    let mut boxes = zeroed(node_count * 2 * dims)?;
    let mut ids = collected(0..len as u32)?;
    let (mut spare_cells, mut spare_ids, mut keys) =
        (zeroed(len * dims)?, zeroed(len)?, zeroed(len)?);

    let mut level = vec![Subtree {
        rows: Rows { cells: points.cells_mut(), ids: &mut ids },
        spare: Rows { cells: &mut spare_cells, ids: &mut spare_ids },
        is_home: true,
        keys: &mut keys,
        nodes: &mut nodes,
        boxes: &mut boxes,
        first_leaf: 0,
    }];
    let task_len = (MAX_TASK_CELLS / dims).min(len / (4 * rt.threads() - 3));
    while !level.is_empty() {
        let larger = rt.map(level.into_iter(), |subtree| {
            // A constant width turns the loops over columns into straight code.
            Ok(match dims {
                2 => subtree.grow(2, leaf_size, task_len),
                3 => subtree.grow(3, leaf_size, task_len),
                _ => subtree.grow(dims, leaf_size, task_len),
            })
        })?;
        level = larger.into_iter().flatten().collect();
    }
    let mut tree = Tree { points, ids, leaf_size, nodes, boxes, sieve: None, patterns: None };
    if leaf_size != NARROW_LEAF {
        enclose_children(&mut tree);
    }
    Ok(tree)
}

/// Wide splits need no box, so those above the leaves come from their children, without reading rows.
fn enclose_children(tree: &mut Tree) {
    let dims = tree.points.dims();
    for node in (0..tree.nodes.len()).rev().filter(|&node| tree.nodes[node].leaves > 1) {
        let right = tree.children(node)[1] - node - 1;
        let (own, below) = tree.boxes[node * 2 * dims..].split_at_mut(2 * dims);
        own.copy_from_slice(&below[..2 * dims]);
        let (lows, highs) = below[right * 2 * dims..][..2 * dims].split_at(dims);
        stretch(own.split_at_mut(dims).into(), lows, highs);
    }
}

struct Rows<'a> {
    cells: &'a mut [f64],
    ids: &'a mut [u32],
}

impl Rows<'_> {
    fn split_at(self, row: usize, dims: usize) -> (Self, Self) {
        let (cells, ids) = (self.cells.split_at_mut(row * dims), self.ids.split_at_mut(row));
        (Self { cells: cells.0, ids: ids.0 }, Self { cells: cells.1, ids: ids.1 })
    }
}

/// The parts of every array that belong to one node and its descendants.
struct Subtree<'a> {
    rows: Rows<'a>,
    /// Each split moves the rows here, and the two trade places.
    spare: Rows<'a>,
    /// Whether `rows` is the array that the tree keeps.
    is_home: bool,
    keys: &'a mut [u64],
    nodes: &'a mut [Node],
    boxes: &'a mut [f64],
    first_leaf: u32,
}

impl Subtree<'_> {
    /// Builds all of it if it has at most `task_len` rows. Else splits once and returns the halves.
    #[inline(always)]
    fn grow(self, dims: usize, leaf_size: usize, task_len: usize) -> Vec<Self> {
        let whole = self.keys.len() <= task_len;
        let mut pending = vec![self];
        while let Some(subtree) = pending.pop() {
            pending.extend(subtree.split(dims, leaf_size).into_iter().flatten());
            if !whole {
                break;
            }
        }
        pending
    }

    #[inline(always)]
    fn split(self, dims: usize, leaf_size: usize) -> Option<[Self; 2]> {
        let Self { rows, spare, is_home, keys, nodes, boxes, first_leaf } = self;
        let leaves = nodes.len().div_ceil(2);
        nodes[0] = Node { first_leaf, leaves: leaves as u32 };
        let (corners, boxes) = boxes.split_at_mut(2 * dims);
        if leaves == 1 || leaf_size == NARROW_LEAF {
            enclose(rows.cells, dims, corners);
        }
        if leaves == 1 {
            if !is_home {
                spare.cells.copy_from_slice(rows.cells);
                spare.ids.copy_from_slice(rows.ids);
            }
            return None;
        }

        if leaf_size == NARROW_LEAF {
            key_along_widest_side(rows.cells, dims, corners, keys);
        } else {
            key_between_far_points(rows.cells, dims, keys);
        }
        // Cutting near the middle of the extent parts clusters; the clamp bounds the depth.
        let below = keys.iter().filter(|&&key| key >> 63 == 0).count();
        let least = leaves.div_ceil(4);
        let left_leaves = ((below + leaf_size / 2) / leaf_size).clamp(least, leaves - least);
        let cut = left_leaves * leaf_size;
        keys.select_nth_unstable(cut);
        for ((cells, id), &key) in
            spare.cells.chunks_exact_mut(dims).zip(&mut *spare.ids).zip(&*keys)
        {
            let row = key as u32 as usize;
            cells.copy_from_slice(&rows.cells[row * dims..][..dims]);
            *id = rows.ids[row];
        }

        let (rows, spare) = (spare.split_at(cut, dims), rows.split_at(cut, dims));
        let keys = keys.split_at_mut(cut);
        let nodes = nodes[1..].split_at_mut(2 * left_leaves - 1);
        let boxes = boxes.split_at_mut(nodes.0.len() * 2 * dims);
        let half = |rows, spare, keys, nodes, boxes, first_leaf| Self {
            rows,
            spare,
            is_home: !is_home,
            keys,
            nodes,
            boxes,
            first_leaf,
        };
        Some([
            half(rows.1, spare.1, keys.1, nodes.1, boxes.1, first_leaf + left_leaves as u32),
            half(rows.0, spare.0, keys.0, nodes.0, boxes.0, first_leaf),
        ])
    }
}

#[inline(always)]
fn enclose(cells: &[f64], dims: usize, corners: &mut [f64]) {
    let (low, high) = corners.split_at_mut(dims);
    low.fill(f64::INFINITY);
    high.fill(f64::NEG_INFINITY);
    if dims > 8 {
        return stretch([low, high], cells, cells);
    }
    // Short rows go four abreast, which fills the vector lanes.
    let (abreast, rest) = cells.split_at(cells.len() / (4 * dims) * (4 * dims));
    let (lows, highs) =
        (&mut [f64::INFINITY; 32][..4 * dims], &mut [f64::NEG_INFINITY; 32][..4 * dims]);
    stretch([lows, highs], abreast, abreast);
    stretch([low, high], lows, highs);
    stretch([low, high], rest, rest);
}

/// Lowers one corner to every row of `lows`, and raises the other to every row of `highs`.
#[inline(always)]
fn stretch([low, high]: [&mut [f64]; 2], lows: &[f64], highs: &[f64]) {
    for (lows, highs) in lows.chunks_exact(low.len()).zip(highs.chunks_exact(low.len())) {
        for (low, &cell) in low.iter_mut().zip(lows) {
            *low = if *low < cell { *low } else { cell };
        }
        for (high, &cell) in high.iter_mut().zip(highs) {
            *high = if *high > cell { *high } else { cell };
        }
    }
}

/// A row number below the row's place in `low..=low + extent`, as a 32-bit fraction.
#[inline(always)]
fn key(row: u64, value: f64, low: f64, per_extent: f64) -> u64 {
    // Adding 2^52 leaves the rounded whole part in the low bits, with no conversion.
    ((value - low) * per_extent + (1u64 << 52) as f64).to_bits() << 32 | row
}

#[inline(always)]
fn per_extent(extent: f64) -> f64 {
    (f64::from(u32::MAX - 1) / extent).min(f64::MAX)
}

#[inline(always)]
fn key_along_widest_side(cells: &[f64], dims: usize, corners: &[f64], keys: &mut [u64]) {
    let extent = |column: usize| corners[dims + column] - corners[column];
    let widest =
        (1..dims).fold(0, |best, column| if extent(column) > extent(best) { column } else { best });
    let (low, per_extent) = (corners[widest], per_extent(extent(widest)));
    for ((out, cells), row) in keys.iter_mut().zip(cells.chunks_exact(dims)).zip(0..) {
        *out = key(row, cells[widest], low, per_extent);
    }
}

/// In many dimensions no single column parts clusters, but the line between two far points does.
#[inline(always)]
fn key_between_far_points(cells: &[f64], dims: usize, keys: &mut [u64]) {
    let sample = || cells.chunks_exact(dims).step_by(keys.len().div_ceil(16));
    let mut ends = [&cells[..dims]; 2];
    for _ in 0..2 {
        let mut farthest = (0.0, ends[1]);
        for row in sample() {
            let squared = squared_length(row, ends[1]);
            if squared > farthest.0 {
                farthest = (squared, row);
            }
        }
        ends = [ends[1], farthest.1];
    }
    let direction: Vec<f64> = ends[0].iter().zip(ends[1]).map(|(from, to)| to - from).collect();
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    for (out, row) in keys.iter_mut().zip(cells.chunks_exact(dims)) {
        let along = projection(row, ends[0], &direction);
        (low, high) = (low.min(along), high.max(along));
        *out = along.to_bits();
    }
    for (out, row) in keys.iter_mut().zip(0..) {
        *out = key(row, f64::from_bits(*out), low, per_extent(high - low));
    }
}
