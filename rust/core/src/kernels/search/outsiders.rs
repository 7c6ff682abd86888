//! Each point's nearest point of another group: the gaps between clusters, and Boruvka's edges.
//!
//! Lengths are unrounded squared distances, raised to the `floors` of both ends if those are given
//! (mutual reachability). Ties go to the lower id. Groups and floors are given by position.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, f64x8, u32x8};

use super::Tree;
use super::sieve::{Margin, Sieve};
use super::tree::{NARROW_LEAF, WIDE_LEAF};
use super::walk::{Visitor, Walker, lanes, within};
use crate::kernels::distance::{Term, squared_distance};
use crate::memory::{filled, reserved};
use crate::{Result, Runtime};

/// The group of a node whose points belong to several.
const MIXED: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Link {
    /// The length to `to`, or a lower bound on it while that is unknown.
    pub squared: f64,
    /// A position, or [`Link::UNKNOWN`].
    pub to: u32,
}

impl Link {
    pub const UNKNOWN: u32 = u32::MAX;
    pub const UNSEARCHED: Self = Self { squared: 0.0, to: Self::UNKNOWN };
}

/// The shortest link known for each group, shared among threads.
pub struct Bounds(Vec<AtomicU64>);

impl Bounds {
    pub fn new(groups: usize) -> Result<Self> {
        let mut bounds = reserved(groups)?;
        bounds.resize_with(groups, || AtomicU64::new(f64::INFINITY.to_bits()));
        Ok(Self(bounds))
    }

    #[inline(always)]
    pub fn get(&self, group: u32) -> f64 {
        f64::from_bits(self.0[group as usize].load(Relaxed))
    }

    #[inline(always)]
    pub fn lower(&self, group: u32, squared: f64) {
        if squared < self.get(group) {
            self.0[group as usize].fetch_min(squared.to_bits(), Relaxed);
        }
    }

    /// [`Self::lower`] without the cost of sharing.
    #[inline(always)]
    pub fn lower_alone(&mut self, group: u32, squared: f64) {
        let bits = self.0[group as usize].get_mut();
        *bits = squared.to_bits().min(*bits);
    }
}

/// For each group below `count`, the shortest link from it to another; infinite if there is none.
pub fn group_gaps(
    tree: &Tree,
    groups: &[u32],
    count: usize,
    floors: Option<&[f64]>,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let bounds = Bounds::new(count)?;
    let mut links = filled(groups.len(), Link::UNSEARCHED)?;
    find_outsiders(tree, groups, floors, Some(&bounds), &mut links, rt)?;
    Ok((0..count as u32).map(|group| bounds.get(group)).collect())
}

/// Every point's link to its nearest other point.
pub fn nearest_outsiders(tree: &Tree, rt: &Runtime) -> Result<Vec<Link>> {
    let mut links = filled(tree.ids.len(), Link::UNSEARCHED)?;
    find_outsiders(tree, &tree.ids, None, None, &mut links, rt)?;
    Ok(links)
}

/// Finds the `links` that are unknown. With `bounds`, a link that is longer than the shortest of
/// its group may stay unknown, with a better lower bound.
pub fn find_outsiders(
    tree: &Tree,
    groups: &[u32],
    floors: Option<&[f64]>,
    bounds: Option<&Bounds>,
    links: &mut [Link],
    rt: &Runtime,
) -> Result<()> {
    let search = Search { tree, groups, node_groups: &node_groups(tree, groups)?, floors, bounds };
    let tasks = (0..).step_by(tree.task_size()).zip(links.chunks_mut(tree.task_size()));
    rt.for_work(groups.len() * tree.points.dims() * 30).for_each(tasks, |(first, links)| {
        dispatch!(rt.level(), simd => match &tree.sieve {
            None => search.run::<_, f64x8<_>, _, _, 1, NARROW_LEAF>(simd, Walker::exact(simd, tree), (), first, links),
            Some(sieve) => search.run::<_, f32x16<_>, _, _, 2, WIDE_LEAF>(simd, Walker::sieved(simd, tree, sieve), sieve, first, links),
        });
        Ok(())
    })
}

fn node_groups(tree: &Tree, groups: &[u32]) -> Result<Vec<u32>> {
    let mut of_node = filled(tree.nodes.len(), MIXED)?;
    for node in (0..tree.nodes.len()).rev() {
        let (group, differences) = if tree.nodes[node].leaves == 1 {
            let members = &groups[tree.span(node)];
            (members[0], members.iter().fold(0, |bits, group| bits | (group ^ members[0])))
        } else {
            let [left, right] = tree.children(node);
            (of_node[left], of_node[left] ^ of_node[right])
        };
        of_node[node] = if differences == 0 { group } else { MIXED };
    }
    Ok(of_node)
}

/// How the values that a walk compares relate to true squared distances.
trait Gauge<Value>: Copy {
    fn margin(self, position: usize) -> Margin;
    /// The largest value that a point within `squared` can get.
    fn limit(self, margin: Margin, squared: f64) -> Value;
    fn exact(value: Value, tree: &Tree, pair: [usize; 2]) -> f64;
}

impl Gauge<f64> for () {
    #[inline(always)]
    fn margin(self, _: usize) -> Margin {
        Margin::default()
    }

    #[inline(always)]
    fn limit(self, _: Margin, squared: f64) -> f64 {
        squared
    }

    #[inline(always)]
    fn exact(value: f64, _: &Tree, _: [usize; 2]) -> f64 {
        value
    }
}

impl Gauge<f32> for &Sieve {
    fn margin(self, position: usize) -> Margin {
        Sieve::margin(self, position)
    }

    fn limit(self, margin: Margin, squared: f64) -> f32 {
        Sieve::limit(self, margin, squared)
    }

    fn exact(_: f32, tree: &Tree, [a, b]: [usize; 2]) -> f64 {
        squared_distance(tree.points.row(a), tree.points.row(b))
    }
}

#[derive(Clone, Copy)]
struct Search<'a> {
    tree: &'a Tree,
    groups: &'a [u32],
    node_groups: &'a [u32],
    floors: Option<&'a [f64]>,
    bounds: Option<&'a Bounds>,
}

impl Search<'_> {
    #[inline(always)]
    fn run<
        S: Simd,
        V: SimdFloat<S>,
        T: Term,
        G: Gauge<V::Element>,
        const WIDTH: usize,
        const LEAF: usize,
    >(
        self,
        simd: S,
        mut walker: Walker<S, V, T, WIDTH>,
        gauge: G,
        first: usize,
        links: &mut [Link],
    ) where
        V::Element: From<i8>,
    {
        for (first, links) in (first..).step_by(LEAF).zip(links.chunks_mut(LEAF)) {
            let groups = &self.groups[first..first + links.len()];
            let mut best = [Link::UNSEARCHED; LEAF];
            let mut active = 0;
            for (lane, (link, &group)) in links.iter().zip(groups).enumerate() {
                best[lane].squared = self.bounds.map_or(f64::INFINITY, |bounds| bounds.get(group));
                let least =
                    link.squared.max(self.floors.map_or(0.0, |floors| floors[first + lane]));
                active |=
                    u64::from((link.to == Link::UNKNOWN) & (least <= best[lane].squared)) << lane;
            }
            if active == 0 {
                continue;
            }
            let mut visitor = NearestOutsider {
                simd,
                search: self,
                gauge,
                first,
                common_group: groups[active.trailing_zeros() as usize],
                groups: [MIXED; LEAF],
                margins: [Margin::default(); LEAF],
                reach: [V::splat(simd, V::Element::from(-1i8)); WIDTH],
                best,
            };
            for lane in lanes(active) {
                if groups[lane] != visitor.common_group {
                    visitor.common_group = MIXED;
                }
                visitor.groups[lane] = groups[lane];
                visitor.margins[lane] = gauge.margin(first + lane);
                visitor.reach[lane / V::LEN][lane % V::LEN] =
                    gauge.limit(visitor.margins[lane], best[lane].squared);
            }
            walker.walk(first, &mut visitor);
            for lane in lanes(active) {
                links[lane] = visitor.best[lane];
                if let Some(bounds) = self.bounds {
                    bounds.lower(groups[lane], links[lane].squared);
                }
            }
        }
    }
}

struct NearestOutsider<'a, S, V, G, const WIDTH: usize, const LEAF: usize> {
    simd: S,
    search: Search<'a>,
    gauge: G,
    first: usize,
    /// The group of all searching lanes, or `MIXED`.
    common_group: u32,
    groups: [u32; LEAF],
    margins: [Margin; LEAF],
    reach: [V; WIDTH],
    best: [Link; LEAF],
}

impl<S: Simd, V: SimdFloat<S>, G: Gauge<V::Element>, const WIDTH: usize, const LEAF: usize>
    Visitor<V, WIDTH> for NearestOutsider<'_, S, V, G, WIDTH, LEAF>
{
    #[inline(always)]
    fn reach(&self) -> [V; WIDTH] {
        self.reach
    }

    #[inline(always)]
    fn skips(&self, node: usize) -> bool {
        self.common_group != MIXED && self.search.node_groups[node] == self.common_group
    }

    #[inline(always)]
    fn visit(&mut self, position: usize, values: [V; WIDTH]) {
        let Search { tree, groups, floors, .. } = self.search;
        let mut insiders = 0;
        for (part, own) in self.groups.chunks_exact(8).enumerate() {
            insiders |= u32x8::from_slice(self.simd, own).simd_eq(groups[position]).to_bitmask()
                << (8 * part);
        }
        for lane in lanes(within(values, self.reach) & !insiders) {
            let (part, place) = (lane / V::LEN, lane % V::LEN);
            let mut squared = G::exact(values[part][place], tree, [self.first + lane, position]);
            if let Some(floors) = floors {
                squared = squared.max(floors[position]).max(floors[self.first + lane]);
            }
            let best = &mut self.best[lane];
            let wins_tie =
                || best.to == Link::UNKNOWN || tree.ids[position] < tree.ids[best.to as usize];
            if squared < best.squared || (squared == best.squared && wins_tie()) {
                *best = Link { squared, to: position as u32 };
                self.reach[part][place] = self.gauge.limit(self.margins[lane], squared);
            }
        }
    }
}
