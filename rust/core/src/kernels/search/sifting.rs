//! Walking through a tree's [`Sieve`]: by 16-bit products where they are fine enough, else in `f32`.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::Tree;
use super::sieve::{Margin, Sieve};
use super::tree::WIDE_LEAF;
use super::walk::{Visitor, Walker, lanes};
use crate::input::Points;
use crate::kernels::distance::{FusedSquares, group, tile};
use crate::kernels::quantised::{LANES, Panels, Quantised, ROWS};
use crate::kernels::rowwise::squared_length;
use crate::{Result, Runtime};

/// The squared distances from a point farther out than this could overflow an `f32`.
const MAX_NORM: f64 = 1e18;
/// Products repay their setup only in a tree of this many points.
const MIN_PRODUCT_POINTS: usize = 128;

pub(super) struct Sifter<'a, S: Simd> {
    walker: Walker<'a, S, f32x16<S>, FusedSquares, 2>,
    sieve: &'a Sieve,
    /// The tree's points in `f32`, unless `integers` serve.
    cells: &'a [f32],
    /// The tree's points, if the loaded ones are in `panels` too.
    integers: Option<&'a Quantised>,
    panels: Panels,
    rt: Runtime<'a>,
}

impl<'a, S: Simd> Sifter<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, tree: &'a Tree, sieve: &'a Sieve, rt: &Runtime<'a>) -> Self {
        let dims = tree.points.dims();
        // The faster a scan is, the more points it takes to repay the test of a box.
        let bucket = match (dims, &sieve.integers) {
            (..=12, _) => 32,
            (_, None) => 128,
            (_, Some(_)) => (tree.ids.len() as u32 / 16).clamp(128, 512),
        };
        let bucket = bucket / tree.leaf_size as u32;
        let walker = Walker::new(simd, tree, dims, &[], &sieve.boxes, bucket);
        Self {
            walker,
            sieve,
            cells: &[],
            integers: None,
            panels: Panels::default(),
            rt: rt.share(0, 1),
        }
    }

    pub fn tree(&self) -> &'a Tree {
        self.walker.tree
    }

    #[inline(always)]
    pub fn simd(&self) -> S {
        self.walker.simd
    }

    /// Puts up to [`WIDE_LEAF`] `rows` of `points` in the lanes, and returns their margins. `None` if
    /// one is too far from the tree for the sieve.
    #[inline(always)]
    pub fn load(&mut self, points: &Points, rows: &[usize]) -> Result<Option<[Margin; WIDE_LEAF]>> {
        let frame = &self.sieve.frame;
        let (mut norms, mut margins) = ([0.0; WIDE_LEAF], [Margin::default(); WIDE_LEAF]);
        for lane in 0..WIDE_LEAF {
            let row = points.row(rows[lane.min(rows.len() - 1)]);
            for (column, cell) in self.walker.panel.iter_mut().zip(frame.place(row)) {
                column[lane / 16][lane % 16] = cell as f32;
            }
        }
        let mut squares = [f32x16::splat(self.simd(), 0.0); 2];
        for column in &self.walker.panel {
            squares = [
                column[0].mul_add(column[0], squares[0]),
                column[1].mul_add(column[1], squares[1]),
            ];
        }
        let rounding = (points.dims() as f64 * f64::from(f32::EPSILON)).exp();
        let dims = points.dims();
        for lane in 0..rows.len() {
            norms[lane] = f64::from(squares[lane / 16][lane % 16]).sqrt() * rounding;
            margins[lane] = Margin::of_differences(norms[lane], dims);
        }
        if norms.iter().any(|&norm| norm > MAX_NORM) {
            return Ok(None);
        }

        self.integers = None;
        let is_forced = self.rt.forces("products");
        if let Some((integers, error)) = &self.sieve.integers
            && (is_forced || integers.len() >= MIN_PRODUCT_POINTS)
        {
            let loaded = Quantised::new(rows.len(), frame, &self.rt, |lanes, take| {
                lanes.for_each(|lane| take(points.row(rows[lane])));
                Ok(())
            })?;
            let mut wider = margins;
            for ((margin, size), norm) in wider.iter_mut().zip(&loaded.sizes).zip(norms) {
                *margin = margin.with_products(norm, size.error.max(*error));
            }
            // Successive points are near each other, which shows the size of the distances that matter.
            let is_fine = |lane: usize| {
                let squared = squared_length(points.row(rows[lane - 1]), points.row(rows[lane]));
                wider[lane].resolves(frame.scale.apply(squared.sqrt()))
            };
            let tried = (1..rows.len()).step_by(4);
            if is_forced || 2 * tried.clone().filter(|&lane| is_fine(lane)).count() >= tried.len() {
                self.panels.fill(&loaded, 0..rows.len())?;
                (self.integers, margins) = (Some(integers), wider);
            }
        }
        if self.integers.is_none() {
            self.cells = self.sieve.cells(self.walker.tree, &self.rt)?;
        }
        Ok(Some(margins))
    }

    /// [`Walker::walk`]. Sieved values may be negative, and are infinite in spare lanes or repeat one.
    #[inline(always)]
    pub fn walk(&mut self, home: Option<usize>, visitor: &mut impl Visitor<f32x16<S>, 2>) {
        let (cells, integers, panels) = (self.cells, self.integers, &self.panels);
        let mut squared = [[f32x16::splat(self.simd(), 0.0); 2]; WIDE_LEAF];
        self.walker.walk_with(
            home,
            visitor,
            #[inline(always)]
            |walker, node, visitor| {
                let (span, dims) = (walker.tree.span(node), walker.panel.len());
                visitor.begin_scan(span.len());
                let Some(integers) = integers else {
                    for first in span.clone().step_by(WIDE_LEAF) {
                        let end = span.end.min(first + WIDE_LEAF);
                        let rows = &cells[first * dims..end * dims];
                        let near = measure_leaf(
                            walker.simd,
                            &walker.panel,
                            rows,
                            &visitor.reach(),
                            &mut squared,
                        );
                        for place in lanes(near) {
                            visitor.visit(first + place, squared[place % WIDE_LEAF]);
                        }
                    }
                    return;
                };
                for first in span.clone().step_by(ROWS) {
                    let last = span.end - 1;
                    let rows =
                        [first, last.min(first + 1), last.min(first + 2), last.min(first + 3)];
                    let low = integers.tile(walker.simd, rows, panels.get(0));
                    let high = match panels.count() {
                        1 => [f32x16::splat(walker.simd, f32::INFINITY); ROWS],
                        _ => integers.tile(walker.simd, rows, panels.get(1)),
                    };
                    for place in 0..ROWS.min(span.end - first) {
                        visitor.visit(first + place, [low[place], high[place]]);
                    }
                }
            },
        );
    }
}

/// Writes the squared distances from each of `rows` to the points of `panel`. Returns a bit for each
/// row that may be within the `reach` of any.
///
/// Inlined beside a visitor, which calls other functions, its sums would be kept in memory.
#[inline(never)]
fn measure_leaf<S: Simd>(
    simd: S,
    panel: &[[f32x16<S>; 2]],
    rows: &[f32],
    reach: &[f32x16<S>; 2],
    out: &mut [[f32x16<S>; 2]; WIDE_LEAF],
) -> u64 {
    simd.vectorize(
        #[inline(always)]
        || {
            // Eight sums in flight hide the latency, and more would spill from the registers.
            if S::f32s::LEN >= 16 {
                measure_by::<S, 4>(simd, panel, rows, reach, out)
            } else {
                measure_by::<S, 2>(simd, panel, rows, reach, out)
            }
        },
    )
}

#[inline(always)]
fn measure_by<S: Simd, const GROUP: usize>(
    simd: S,
    panel: &[[f32x16<S>; 2]],
    rows: &[f32],
    reach: &[f32x16<S>; 2],
    out: &mut [[f32x16<S>; 2]; WIDE_LEAF],
) -> u64 {
    let (dims, len, mut near) = (panel.len(), rows.len() / panel.len(), 0);
    for (out, first) in out.as_chunks_mut::<GROUP>().0.iter_mut().zip((0..len).step_by(GROUP)) {
        *out = tile::<S, _, FusedSquares, 2, GROUP>(simd, panel, group(rows, dims, first, len - 1));
        let [mut low, mut high] = out[0];
        for squared in &out[1..] {
            (low, high) = (low.min(squared[0]), high.min(squared[1]));
        }
        let is_near = (low.simd_le(reach[0]) | high.simd_le(reach[1])).any_true();
        near |= (u64::from(is_near) * ((1 << GROUP) - 1)) << first;
    }
    near & ((1 << len) - 1)
}

const _: () = assert!(WIDE_LEAF == 2 * LANES);
