//! Nearest outsiders in wide data: the few points that pass the sieve are measured exactly.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

use super::{Link, MIXED, Search};
use crate::kernels::search::sieve::{Margin, Sieve};
use crate::kernels::search::sifting::Sifter;
use crate::kernels::search::tree::WIDE_LEAF;
use crate::kernels::search::walk::{Visitor, Walker, lanes, within};
use crate::{Result, Runtime};

impl Search<'_> {
    /// `links` start at position `first`. The points that must search share the lanes.
    #[inline(always)]
    pub(super) fn wide<S: Simd>(
        self,
        simd: S,
        sieve: &Sieve,
        first: usize,
        links: &mut [Link],
        rt: &Runtime,
    ) -> Result<()> {
        let mut sifter = Sifter::new(simd, self.tree, sieve, rt);
        let mut waiting = first..first + links.len();
        loop {
            rt.check()?;
            let must_search = |&position: &usize| self.limit(position, &links[position - first]).1;
            let queries: Vec<usize> =
                waiting.by_ref().filter(must_search).take(WIDE_LEAF).collect();
            let (Some(&home), Some(&last)) = (queries.first(), queries.last()) else {
                return Ok(());
            };
            if let Some(found) = self.sift(&mut sifter, sieve, &queries)? {
                for (&position, link) in queries.iter().zip(found) {
                    links[position - first] = link;
                    self.record(link, self.groups[position]);
                }
            } else {
                let walker = Walker::exact(simd, self.tree, self.tree.points.dims());
                self.narrow(walker, home, &mut links[home - first..=last - first], rt)?;
            }
        }
    }

    /// The links of `queries`, or `None` if the sieve cannot tell the candidates apart.
    #[inline(always)]
    fn sift<S: Simd>(
        self,
        sifter: &mut Sifter<S>,
        sieve: &Sieve,
        queries: &[usize],
    ) -> Result<Option<[Link; WIDE_LEAF]>> {
        let Some(margins) = sifter.load(&self.tree.points, queries)? else { return Ok(None) };
        let mut groups = [self.groups[queries[0]]; WIDE_LEAF];
        groups
            .iter_mut()
            .zip(queries)
            .for_each(|(group, &position)| *group = self.groups[position]);
        let mut nearest = Nearest {
            search: self,
            sieve,
            queries,
            groups,
            common_group: if groups == [groups[0]; WIDE_LEAF] { groups[0] } else { MIXED },
            margins,
            reach: [f32x16::splat(sifter.simd(), f32::NEG_INFINITY); 2],
            passed: Vec::new(),
            compared: 0,
            measured: 0,
            links: [Link::UNSEARCHED; WIDE_LEAF],
        };
        for (lane, &position) in queries.iter().enumerate() {
            let limit = self.limit(position, &Link::UNSEARCHED).0;
            nearest.links[lane].squared = limit;
            nearest.reach[lane / 16][lane % 16] = sieve.limit(margins[lane], limit);
        }
        sifter.walk(Some(queries[0]), &mut nearest);
        nearest.measure_passed();
        Ok((!nearest.is_unresolved()).then_some(nearest.links))
    }
}

/// Pairs that may wait to be measured. Most are outdone meanwhile, and never are.
const MAX_WAITING: usize = 512;

struct Nearest<'a, S: Simd> {
    search: Search<'a>,
    sieve: &'a Sieve,
    /// Positions, by lane.
    queries: &'a [usize],
    groups: [u32; WIDE_LEAF],
    /// The group of all lanes, or `MIXED`.
    common_group: u32,
    margins: [Margin; WIDE_LEAF],
    reach: [f32x16<S>; 2],
    /// The sieved value, lane and position of the pairs that wait to be measured.
    passed: Vec<(f32, u32, u32)>,
    /// How many points the lanes have been compared with, and how many pairs have been measured.
    compared: usize,
    measured: usize,
    links: [Link; WIDE_LEAF],
}

impl<S: Simd> Nearest<'_, S> {
    /// Whether measuring all points in lanes would be faster than these pairs one by one.
    #[inline(always)]
    fn is_unresolved(&self) -> bool {
        self.measured > 8 * WIDE_LEAF + 2 * self.compared && self.search.tree.sparse_rows.is_none()
    }

    #[inline(never)]
    fn pass(&mut self, lane: usize, position: usize, sieved: f32) {
        let (search, margin) = (self.search, self.margins[lane]);
        let floor = search.floor_of(self.queries[lane], position);
        if floor > self.links[lane].squared {
            return;
        }
        let mut limit = margin.rival_limit(sieved.max(0.0));
        if floor > 0.0 {
            limit = limit.max(self.sieve.limit(margin, floor));
        }
        let reach = &mut self.reach[lane / 16][lane % 16];
        *reach = reach.min(limit);
        self.passed.push((sieved, lane as u32, position as u32));
        if self.passed.len() == MAX_WAITING {
            self.measure_passed();
        }
    }

    #[inline(never)]
    fn measure_passed(&mut self) {
        let search = self.search;
        // The last to pass are mostly the nearest.
        while let Some((sieved, lane, to)) = self.passed.pop() {
            let (lane, position) = (lane as usize, to as usize);
            let (own, best) = (self.queries[lane], self.links[lane]);
            let floor = search.floor_of(own, position);
            if sieved > self.reach[lane / 16][lane % 16]
                || !search.beats(best, to, floor)
                || self.is_unresolved()
            {
                continue;
            }
            self.measured += 1;
            let squared = floor.max(search.tree.squared_distance(own, position));
            if search.beats(best, to, squared) {
                self.links[lane] = Link { squared, to };
                let reach = &mut self.reach[lane / 16][lane % 16];
                *reach = reach.min(self.sieve.limit(self.margins[lane], squared));
            }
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
        self.search.skips(node, self.common_group) | self.is_unresolved()
    }

    #[inline(always)]
    fn begin_scan(&mut self, points: usize) {
        // Once unresolved, the search skips every node, and so stays unresolved.
        self.compared += points;
    }

    #[inline(always)]
    fn visit(&mut self, position: usize, squared: [f32x16<S>; 2]) {
        let near = within(squared, self.reach);
        if near == 0 {
            return;
        }
        let mut outsiders = 0;
        for (part, groups) in self.groups.chunks_exact(16).enumerate() {
            let groups = u32x16::from_slice(squared[0].simd, groups);
            outsiders |= groups.simd_ne(self.search.groups[position]).to_bitmask() << (16 * part);
        }
        for lane in lanes(near & outsiders) {
            self.pass(lane, position, squared[lane / 16 % 2][lane % 16]);
        }
    }
}
