//! Taking the points of one leaf through the tree, nearest nodes first.

use std::marker::PhantomData;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::Tree;
use crate::kernels::distance::{ExactSquares, Term, tile};

/// A child has at most three quarters of its parent's leaves, of which there are under 2^26.
const MAX_DEPTH: usize = 64;

/// What a search does with the points that it meets. Lanes stand for the searching points.
pub(super) trait Visitor<V, const WIDTH: usize> {
    /// The squared distance beyond which each lane has no interest.
    fn reach(&self) -> [V; WIDTH];

    /// Whether no lane wants anything from `node`, however near it is.
    #[inline(always)]
    fn skips(&self, _node: usize) -> bool {
        false
    }

    /// Called before each run of visits through a sieve, which may leave out points beyond reach.
    #[inline(always)]
    fn begin_scan(&mut self, _points: usize) {}

    fn visit(&mut self, position: usize, squared: [V; WIDTH]);

    /// Called after each run of exact visits, which began at position `start`.
    #[inline(always)]
    fn end_scan(&mut self, _start: usize) {}
}

pub(super) type ExactWalker<'a, S> = Walker<'a, S, f64x8<S>, ExactSquares, 1>;

pub(super) struct Walker<'a, S: Simd, V: SimdFloat<S>, T, const WIDTH: usize> {
    pub simd: S,
    pub tree: &'a Tree,
    cells: &'a [V::Element],
    boxes: &'a [V::Element],
    /// Nodes of up to this many leaves are scanned whole: testing their boxes would cost more.
    bucket: u32,
    /// The searching points.
    pub panel: Vec<[V; WIDTH]>,
    /// Nodes still to try, each with the squared distances to its box.
    pending: Vec<(usize, [V; WIDTH])>,
    term: PhantomData<T>,
}

impl<'a, S: Simd> ExactWalker<'a, S> {
    /// `dims` is the tree's own, passed apart so that it can be a constant.
    #[inline(always)]
    pub fn exact(simd: S, tree: &'a Tree, dims: usize) -> Self {
        let bucket = (if dims <= 3 { 24 } else { 48 } / tree.leaf_size as u32).max(1);
        let boxes = tree.boxes.get().expect("a narrow tree or a sieve has made them");
        Self::new(simd, tree, dims, tree.points.cells(), boxes, bucket)
    }
}

impl<'a, S: Simd, V: SimdFloat<S>, T: Term, const WIDTH: usize> Walker<'a, S, V, T, WIDTH> {
    #[inline(always)]
    pub fn new(
        simd: S,
        tree: &'a Tree,
        dims: usize,
        cells: &'a [V::Element],
        boxes: &'a [V::Element],
        bucket: u32,
    ) -> Self {
        let panel = vec![[V::splat(simd, V::Element::default()); WIDTH]; dims];
        Self { simd, tree, cells, boxes, bucket, panel, pending: Vec::new(), term: PhantomData }
    }

    /// Shows `visitor` every point within its reach of the points in the panel. `home` is the position
    /// of one of them, if they are the tree's own.
    #[inline(always)]
    pub fn walk(&mut self, home: Option<usize>, visitor: &mut impl Visitor<V, WIDTH>) {
        self.walk_with(
            home,
            visitor,
            #[inline(always)]
            |walker, node, visitor| walker.scan(node, visitor),
        );
    }

    /// [`Self::walk`] with another way to `scan` a node.
    #[inline(always)]
    pub fn walk_with<Seen: Visitor<V, WIDTH>>(
        &mut self,
        home: Option<usize>,
        visitor: &mut Seen,
        mut scan: impl FnMut(&Self, usize, &mut Seen),
    ) {
        let tree = self.tree;
        // The way down to the home leaf needs no test. The siblings passed on it wait their turn.
        let mut node = 0;
        let mut siblings = [0; MAX_DEPTH];
        let mut depth = 0;
        if let Some(leaf) = home.map(|position| (position / tree.leaf_size) as u32) {
            while tree.nodes[node].leaves > self.bucket && !visitor.skips(node) {
                let [left, right] = tree.children(node);
                let sibling = if leaf < tree.nodes[right].first_leaf { right } else { left };
                (siblings[depth], node) = (sibling as u32, left + right - sibling);
                depth += 1;
            }
        }
        siblings[depth] = node as u32;

        for &sibling in siblings[..=depth].iter().rev() {
            let mut next = (sibling as usize, self.squared_to_box(sibling as usize));
            loop {
                let (node, squared) = next;
                if (within(squared, visitor.reach()) != 0) & !visitor.skips(node) {
                    if tree.nodes[node].leaves > self.bucket {
                        let [left, right] = tree.children(node);
                        let (mut near, mut far) = (
                            (left, self.squared_to_box(left)),
                            (right, self.squared_to_box(right)),
                        );
                        if within(near.1, far.1).count_ones() as usize * 2 < WIDTH * V::LEN {
                            (near, far) = (far, near);
                        }
                        self.pending.push(far);
                        next = near;
                        continue;
                    }
                    scan(self, node, visitor);
                }
                let Some(waiting) = self.pending.pop() else { break };
                next = waiting;
            }
        }
    }

    #[inline(always)]
    fn scan(&self, node: usize, visitor: &mut impl Visitor<V, WIDTH>) {
        // Eight sums in flight hide the latency, and more would spill from the registers.
        const ROWS: usize = 4;
        let (span, dims) = (self.tree.span(node), self.panel.len());
        let mut position = span.start;
        while position + ROWS <= span.end {
            let group = &self.cells[position * dims..][..ROWS * dims];
            let mut rows = [group; ROWS];
            for (offset, row) in rows.iter_mut().enumerate() {
                *row = &group[offset * dims..];
            }
            let squared = tile::<S, V, T, WIDTH, ROWS>(self.simd, &self.panel, rows);
            // Spelled out, since a loop would keep the sums in memory while they are added up.
            visitor.visit(position, squared[0]);
            visitor.visit(position + 1, squared[1]);
            visitor.visit(position + 2, squared[2]);
            visitor.visit(position + 3, squared[3]);
            position += ROWS;
        }
        for position in position..span.end {
            let row = &self.cells[position * dims..];
            visitor.visit(position, tile::<S, V, T, WIDTH, 1>(self.simd, &self.panel, [row])[0]);
        }
        visitor.end_scan(span.start);
    }

    /// The same arithmetic as for a point, which is monotone, so no point of the box comes nearer.
    #[inline(always)]
    fn squared_to_box(&self, node: usize) -> [V; WIDTH] {
        let dims = self.panel.len();
        let (low, high) = self.boxes[node * 2 * dims..][..2 * dims].split_at(dims);
        let mut sums = [V::splat(self.simd, V::Element::default()); WIDTH];
        for ((column, &low), &high) in self.panel.iter().zip(low).zip(high) {
            for (sum, &lanes) in sums.iter_mut().zip(column) {
                let nearest = lanes.max(V::splat(self.simd, low)).min(V::splat(self.simd, high));
                *sum = T::add(*sum, lanes, nearest);
            }
        }
        sums
    }
}

/// One bit for each lane in which `squared` does not exceed `reach`.
#[inline(always)]
pub(super) fn within<S: Simd, V: SimdFloat<S>, const WIDTH: usize>(
    squared: [V; WIDTH],
    reach: [V; WIDTH],
) -> u64 {
    let mut bits = 0;
    for part in 0..WIDTH {
        bits |= squared[part].simd_le(reach[part]).to_bitmask() << (part * V::LEN);
    }
    bits
}

/// The places of the set bits, lowest first.
#[inline(always)]
pub fn lanes(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}
