//! Nearest outsiders in narrow data: all lanes are updated at once, without a branch.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i64x8};

use super::{Link, Search};
use crate::kernels::distance::pack;
use crate::kernels::search::tree::NARROW_LEAF;
use crate::kernels::search::walk::{ExactWalker, Visitor, lanes};
use crate::{Result, Runtime};

impl Search<'_> {
    #[inline(always)]
    pub(super) fn narrow<S: Simd>(
        self,
        mut walker: ExactWalker<S>,
        first: usize,
        links: &mut [Link],
        rt: &Runtime,
    ) -> Result<()> {
        let simd = walker.simd;
        for (first, links) in (first..).step_by(NARROW_LEAF).zip(links.chunks_mut(NARROW_LEAF)) {
            let Some(queries) = self.start(first, links) else { continue };
            let mut nearest = Nearest {
                search: self,
                common_group: queries.common_group,
                groups: i64x8::load_array(simd, queries.groups.map(i64::from)),
                floors: f64x8::load_array(simd, queries.floors),
                squared: f64x8::load_array(simd, queries.limits),
                tags: i64x8::splat(simd, i64::MAX),
            };
            let dims = walker.panel.len();
            pack(
                &self.tree.points.cells()[first * dims..][..links.len() * dims],
                &mut walker.panel,
            );
            walker.walk(Some(first), &mut nearest);
            let (squared, tags) = (*nearest.squared, *nearest.tags);
            for lane in lanes(queries.active) {
                links[lane] = Link { squared: squared[lane], to: tags[lane] as u32 };
                self.record(links[lane], queries.groups[lane]);
            }
            if self.tree.is_wide() {
                rt.check()?;
            }
        }
        Ok(())
    }
}

struct Nearest<'a, S: Simd> {
    search: Search<'a>,
    common_group: u32,
    groups: i64x8<S>,
    floors: f64x8<S>,
    squared: f64x8<S>,
    /// The id above the position. The initial value's low half is [`Link::UNKNOWN`].
    tags: i64x8<S>,
}

impl<S: Simd> Visitor<f64x8<S>, 1> for Nearest<'_, S> {
    #[inline(always)]
    fn reach(&self) -> [f64x8<S>; 1] {
        [self.squared]
    }

    #[inline(always)]
    fn skips(&self, node: usize) -> bool {
        self.search.skips(node, self.common_group)
    }

    #[inline(always)]
    fn visit(&mut self, position: usize, [mut squared]: [f64x8<S>; 1]) {
        let simd = squared.simd;
        if let Some(floors) = self.search.floors {
            squared = squared.max(self.floors).max(floors[position]);
        }
        let tag =
            i64x8::splat(simd, i64::from(self.search.tree.ids[position]) << 32 | position as i64);
        let is_outsider = self.groups.simd_ne(i64::from(self.search.groups[position]));
        let wins_tie = squared.simd_eq(self.squared) & tag.simd_lt(self.tags);
        self.tags =
            (is_outsider & (squared.simd_lt(self.squared) | wins_tie)).select(tag, self.tags);
        self.squared =
            self.squared.min(is_outsider.select(squared, f64x8::splat(simd, f64::INFINITY)));
    }
}
