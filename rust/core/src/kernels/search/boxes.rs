//! The bounding boxes of a tree's nodes.

use fearless_simd::dispatch;

use super::Tree;
use crate::memory::zeroed;
use crate::{Result, Runtime};

/// Wide splits need no box, so those above the leaves come from their children, without reading rows.
pub(super) fn wide_boxes(tree: &Tree, rt: &Runtime) -> Result<Vec<f64>> {
    let (dims, cells) = (tree.points.dims(), tree.points.cells());
    let mut boxes = zeroed(tree.nodes.len() * 2 * dims)?;
    let nodes = boxes.chunks_exact_mut(2 * dims).zip(&tree.nodes);
    let leaves =
        nodes.filter(|(_, node)| node.leaves == 1).zip(cells.chunks(tree.leaf_size * dims));
    rt.for_work(cells.len()).for_each(leaves, |((corners, _), cells)| {
        dispatch!(rt.level(), _ => enclose(cells, dims, corners));
        Ok(())
    })?;
    for node in (0..tree.nodes.len()).rev().filter(|&node| tree.nodes[node].leaves > 1) {
        let right = tree.children(node)[1] - node - 1;
        let (own, below) = boxes[node * 2 * dims..].split_at_mut(2 * dims);
        own.copy_from_slice(&below[..2 * dims]);
        let (lows, highs) = below[right * 2 * dims..][..2 * dims].split_at(dims);
        stretch(own.split_at_mut(dims).into(), lows, highs);
    }
    Ok(boxes)
}

#[inline(always)]
pub(super) fn enclose(cells: &[f64], dims: usize, corners: &mut [f64]) {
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
