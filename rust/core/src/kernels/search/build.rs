//! Building a [`Tree`]: halve the points across their longest extent, over and over.
//!
//! Narrow rows move with every split, which keeps a subtree together in cache. Wide ones move once,
//! at the end.

use std::hint::select_unpredictable;

use fearless_simd::dispatch;

use super::boxes::enclose;
use super::lazy::Lazy;
use super::split_keys::{
    BINS, histogram, key_along_widest_side, key_between_far_points, select_by_bin,
};
use super::tree::{NARROW_LEAF, Node, Tree};
use crate::input::Points;
use crate::memory::{collected, filled, zeroed};
use crate::{Result, Runtime};

/// Larger subtrees are split one level a task, so that tasks stay short.
const MAX_TASK_CELLS: usize = 1 << 19;
/// Rows this long are swapped into place faster than fresh pages can be had for a copy.
const MIN_SWAPPED_DIMS: usize = 128;
/// Larger subtrees repay a histogram, which finds their pivot in passes that read the rows in order.
const MIN_STREAMED_ROWS: usize = 1 << 9;

/// A tree over some `rows` of `points`, or else all. One that `is_short` keeps them in their order.
pub(super) fn build(
    mut points: Points,
    rows: Option<&[u32]>,
    leaf_size: usize,
    is_short: bool,
    rt: &Runtime,
) -> Result<Tree> {
    let (len, dims) = (rows.map_or(points.len(), <[u32]>::len), points.dims());
    let rt = rt.for_work(len * (dims + 8) * 5);
    let node_count = 2 * len.div_ceil(leaf_size) - 1;
    let mut tree = Tree {
        points: Points::new(Vec::new(), dims),
        ids: collected(0..len as u32)?,
        leaf_size,
        nodes: filled(node_count, Node::default())?,
        boxes: Lazy::new(),
        is_short,
        sparse_rows: None,
        sieve: Lazy::new(),
        matrix: Lazy::new(),
    };
    if leaf_size == NARROW_LEAF {
        // The rows as they came are no longer needed, and their pages are mapped already.
        let mut spare = Points::new(zeroed(if rows.is_some() { 0 } else { len * dims })?, dims);
        if let Some(rows) = rows {
            let selected = points.select(rows, &rt)?;
            spare = std::mem::replace(&mut points, selected);
        }
        let cells = [points.cells_mut(), &mut spare.cells_mut()[..len * dims]];
        let mut boxes = zeroed(node_count * 2 * dims)?;
        split_all(&mut tree, cells, &mut boxes, Splitting::ByColumn, &rt)?;
        (tree.points, tree.boxes) = (points, Lazy::ready(boxes));
        return Ok(tree);
    }
    let row = |id: u32| rows.map_or(id, |rows| rows[id as usize]);
    let point = |id: u32| points.row(row(id) as usize);
    let splitting = if is_short { Splitting::Anyhow } else { Splitting::ByProjection(&point) };
    split_all(&mut tree, [&mut [], &mut []], &mut [], splitting, &rt)?;
    if is_short {
        tree.ids.sort_unstable_by_key(|&id| row(id));
    }
    tree.points = rearranged(points, &collected(tree.ids.iter().map(|&id| row(id)))?, &rt)?;
    Ok(tree)
}

/// [`Points::select`] for distinct `rows`.
fn rearranged(mut points: Points, rows: &[u32], rt: &Runtime) -> Result<Points> {
    let dims = points.dims();
    if rows.len() < points.len() || dims < MIN_SWAPPED_DIMS {
        return points.select(rows, rt);
    }
    let (cells, mut is_placed) = (points.cells_mut(), zeroed(rows.len())?);
    for start in 0..rows.len() {
        let mut place = start;
        while !std::mem::replace(&mut is_placed[place], true) && rows[place] as usize != start {
            let from = rows[place] as usize;
            let (low, high) = cells.split_at_mut(place.max(from) * dims);
            low[place.min(from) * dims..][..dims].swap_with_slice(&mut high[..dims]);
            place = from;
            rt.check()?;
        }
    }
    Ok(points)
}

#[derive(Clone, Copy)]
enum Splitting<'a> {
    /// Along the widest side of the box, moving the cells.
    ByColumn,
    /// Along the line between two far points, which are looked up by id.
    ByProjection(&'a (dyn Fn(u32) -> &'a [f64] + Sync)),
    /// For a tree whose boxes need not prune.
    Anyhow,
}

/// Fills in the nodes and orders the ids. Splitting by column also fills in the boxes, and orders
/// the first of `cells` with the help of the second.
fn split_all(
    tree: &mut Tree,
    cells: [&mut [f64]; 2],
    boxes: &mut [f64],
    splitting: Splitting,
    rt: &Runtime,
) -> Result<()> {
    let (len, leaf_size, [cells, spare_cells]) = (tree.ids.len(), tree.leaf_size, cells);
    let moved = cells.len() / len;
    let (mut spare_ids, mut keys) = (zeroed(len)?, zeroed(len)?);
    let mut level = vec![Subtree {
        rows: Rows { cells, ids: &mut tree.ids },
        spare: Rows { cells: spare_cells, ids: &mut spare_ids },
        is_home: true,
        keys: &mut keys,
        nodes: &mut tree.nodes,
        boxes,
        first_leaf: 0,
    }];
    let task_len = (MAX_TASK_CELLS / tree.points.dims()).min(len / (4 * rt.threads() - 3));
    while !level.is_empty() {
        let larger = rt.map(level.into_iter(), |subtree| {
            // A constant width turns the loops over columns into straight code.
            Ok(dispatch!(rt.level(), _ => match moved {
                2 => subtree.grow(2, Splitting::ByColumn, leaf_size, task_len),
                3 => subtree.grow(3, Splitting::ByColumn, leaf_size, task_len),
                _ => subtree.grow(moved, splitting, leaf_size, task_len),
            }))
        })?;
        level = larger.into_iter().flatten().collect();
    }
    Ok(())
}

struct Rows<'a> {
    cells: &'a mut [f64],
    ids: &'a mut [u32],
}

impl Rows<'_> {
    #[inline(always)]
    fn put(&mut self, place: usize, from: &Rows, row: usize, dims: usize) {
        self.cells[place * dims..][..dims].copy_from_slice(&from.cells[row * dims..][..dims]);
        self.ids[place] = from.ids[row];
    }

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
    fn grow(
        self,
        dims: usize,
        splitting: Splitting,
        leaf_size: usize,
        task_len: usize,
    ) -> Vec<Self> {
        let whole = self.keys.len() <= task_len;
        let mut pending = vec![self];
        while let Some(subtree) = pending.pop() {
            pending.extend(subtree.split(dims, splitting, leaf_size).into_iter().flatten());
            if !whole {
                break;
            }
        }
        pending
    }

    /// `dims` is the number of cells that move with each row.
    #[inline(always)]
    fn split(self, dims: usize, splitting: Splitting, leaf_size: usize) -> Option<[Self; 2]> {
        let Self { rows, mut spare, is_home, keys, nodes, boxes, first_leaf } = self;
        let leaves = nodes.len().div_ceil(2);
        nodes[0] = Node { first_leaf, leaves: leaves as u32 };
        let (corners, boxes) = boxes.split_at_mut(2 * dims);
        if let Splitting::ByColumn = splitting {
            enclose(rows.cells, dims, corners);
        }
        if leaves == 1 {
            if !is_home {
                spare.cells.copy_from_slice(rows.cells);
                spare.ids.copy_from_slice(rows.ids);
            }
            return None;
        }

        match splitting {
            Splitting::ByColumn => key_along_widest_side(rows.cells, dims, corners, keys),
            Splitting::ByProjection(point) => key_between_far_points(point, rows.ids, keys),
            Splitting::Anyhow => keys.iter_mut().zip(0..).for_each(|(key, row)| *key = row),
        }
        // Cutting near the middle of the extent separates clusters; the clamp bounds the depth.
        let leaves_for = |below: usize| {
            let least = leaves.div_ceil(4);
            ((below + leaf_size / 2) / leaf_size).clamp(least, leaves - least)
        };
        let left_leaves;
        if dims > 0 && keys.len() >= MIN_STREAMED_ROWS {
            let counts = histogram(keys);
            left_leaves = leaves_for(counts[..BINS / 2].iter().sum());
            let scratch = bytemuck::cast_slice_mut(spare.cells);
            let pivot = select_by_bin(keys, &counts, left_leaves * leaf_size, scratch);
            let (mut left, mut right) = (0, left_leaves * leaf_size);
            for (row, &key) in keys.iter().enumerate() {
                spare.put(select_unpredictable(key < pivot, left, right), &rows, row, dims);
                (left, right) =
                    (left + usize::from(key < pivot), right + usize::from(key >= pivot));
            }
        } else {
            left_leaves = leaves_for(keys.iter().filter(|&&key| key >> 63 == 0).count());
            keys.select_nth_unstable(left_leaves * leaf_size);
            for (place, &key) in keys.iter().enumerate() {
                spare.put(place, &rows, key as u32 as usize, dims);
            }
        }
        let cut = left_leaves * leaf_size;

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
