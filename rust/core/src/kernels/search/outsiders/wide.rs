//! Nearest outsiders in wide data: the few points that pass the sieve are measured exactly.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

use super::{Link, Search, Seekers};
use crate::kernels::distance::squared_distance;
use crate::kernels::search::sieve::{Margin, Sieve};
use crate::kernels::search::tree::WIDE_LEAF;
use crate::kernels::search::walk::{Visitor, Walker, lanes, within};

impl Search<'_> {
    /// `links` are those of one leaf.
    #[inline(always)]
    pub(super) fn wide<S: Simd>(self, simd: S, sieve: &Sieve, first: usize, links: &mut [Link]) {
        let Some(seekers) = self.start::<WIDE_LEAF>(first, links) else { return };
        let mut nearest = Nearest {
            search: self,
            sieve,
            first,
            seekers: &seekers,
            margins: [Margin::default(); WIDE_LEAF],
            reach: [f32x16::splat(simd, -1.0); 2],
            links,
        };
        for lane in lanes(seekers.active) {
            nearest.margins[lane] = sieve.margin(first + lane);
            nearest.keep(lane, Link { squared: seekers.limits[lane], to: Link::UNKNOWN });
        }
        Walker::sieved(simd, self.tree, sieve).walk(first, &mut nearest);
        for lane in lanes(seekers.active) {
            self.record(links[lane], seekers.groups[lane]);
        }
    }
}

struct Nearest<'a, S: Simd> {
    search: Search<'a>,
    sieve: &'a Sieve,
    first: usize,
    seekers: &'a Seekers<WIDE_LEAF>,
    margins: [Margin; WIDE_LEAF],
    reach: [f32x16<S>; 2],
    links: &'a mut [Link],
}

impl<S: Simd> Nearest<'_, S> {
    #[inline(always)]
    fn keep(&mut self, lane: usize, link: Link) {
        self.links[lane] = link;
        self.reach[lane / 16][lane % 16] = self.sieve.limit(self.margins[lane], link.squared);
    }

    #[inline(never)]
    fn measure(&mut self, lane: usize, position: usize) {
        let tree = self.search.tree;
        let squared =
            squared_distance(tree.points.row(self.first + lane), tree.points.row(position))
                .max(self.seekers.floors[lane])
                .max(self.search.floor(position));
        let best = self.links[lane];
        let wins_tie =
            || best.to == Link::UNKNOWN || tree.ids[position] < tree.ids[best.to as usize];
        if squared < best.squared || (squared == best.squared && wins_tie()) {
            self.keep(lane, Link { squared, to: position as u32 });
        }
    }
}

impl<S: Simd> Visitor<f32x16<S>, 2> for Nearest<'_, S> {
    #[inline(always)]
    fn reach(&self) -> [f32x16<S>; 2] {
        self.reach
    }

    #[inline(always)]
    fn skips(&self, node: usize) -> bool {
        self.search.skips(node, self.seekers.common_group)
    }

    #[inline(always)]
    fn visit(&mut self, position: usize, squared: [f32x16<S>; 2]) {
        let mut outsiders = 0;
        for (part, groups) in self.seekers.groups.chunks_exact(16).enumerate() {
            let groups = u32x16::from_slice(squared[0].simd, groups);
            outsiders |= groups.simd_ne(self.search.groups[position]).to_bitmask() << (16 * part);
        }
        for lane in lanes(within(squared, self.reach) & outsiders) {
            self.measure(lane, position);
        }
    }
}
