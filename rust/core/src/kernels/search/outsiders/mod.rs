//! Each point's nearest point of another group: the gaps between clusters, and Boruvka's edges.
//!
//! Lengths are unrounded squared distances, raised to the `floors` of both ends if those are given
//! (mutual reachability). Ties go to the lower id. Groups and floors are given by position.

mod narrow;
mod seeds;
mod short;
mod wide;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::dispatch;
pub use seeds::Seeds;

use super::Tree;
use super::tree::NARROW_LEAF;
use super::walk::{Walker, lanes};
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
    pub const UNSEARCHED: Self = Self::none_within(0.0);

    const fn none_within(squared: f64) -> Self {
        Self { squared, to: Self::UNKNOWN }
    }
}

/// The shortest link known for each group, shared among threads.
pub struct Bounds {
    shortest: Vec<AtomicU64>,
    /// A group with a link this short searches no further.
    pub good_enough: f64,
}

impl Bounds {
    pub fn new(groups: usize) -> Result<Self> {
        let mut bounds = reserved(groups)?;
        bounds.resize_with(groups, || AtomicU64::new(f64::INFINITY.to_bits()));
        Ok(Self { shortest: bounds, good_enough: f64::NEG_INFINITY })
    }

    #[inline(always)]
    pub fn get(&self, group: u32) -> f64 {
        f64::from_bits(self.shortest[group as usize].load(Relaxed))
    }

    #[inline(always)]
    pub fn lower(&self, group: u32, squared: f64) {
        if squared < self.get(group) {
            self.shortest[group as usize].fetch_min(squared.to_bits(), Relaxed);
        }
    }

    /// [`Self::lower`] without the cost of sharing.
    #[inline(always)]
    pub fn lower_alone(&mut self, group: u32, squared: f64) {
        let bits = self.shortest[group as usize].get_mut();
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
    let search = Search::new(tree, groups, floors, Some(&bounds));
    // The second neighbour shows that the first has no tie. Under floors, a later one may win.
    search.seed(&mut None, if floors.is_some() { 6 } else { 2 }, &mut links, rt)?;
    search.find(&mut links, rt)?;
    Ok((0..count as u32).map(|group| bounds.get(group)).collect())
}

/// Every point's link to its nearest other point.
pub fn nearest_outsiders(tree: &Tree, rt: &Runtime) -> Result<Vec<Link>> {
    let mut links = filled(tree.ids.len(), Link::UNSEARCHED)?;
    let search = Search::new(tree, &tree.ids, None, None);
    search.seed(&mut None, 2, &mut links, rt)?;
    search.find(&mut links, rt)?;
    Ok(links)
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

/// Groups are numbered below the number of points.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    tree: &'a Tree,
    groups: &'a [u32],
    node_groups: &'a [u32],
    floors: Option<&'a [f64]>,
    bounds: Option<&'a Bounds>,
}

impl<'a> Search<'a> {
    pub fn new(
        tree: &'a Tree,
        groups: &'a [u32],
        floors: Option<&'a [f64]>,
        bounds: Option<&'a Bounds>,
    ) -> Self {
        Self { tree, groups, node_groups: &[], floors, bounds }
    }

    /// Finds the `links` that are unknown. With `bounds`, a link that is longer than the shortest of
    /// its group may stay unknown, with a better lower bound.
    pub fn find(self, links: &mut [Link], rt: &Runtime) -> Result<()> {
        let (tree, dims) = (self.tree, self.tree.points.dims());
        let search = Search { node_groups: &node_groups(tree, self.groups)?, ..self };
        // In late rounds few points search, so a wide task takes many leaves to fill its lanes.
        let leaves = if tree.is_wide() { (links.len() / 1024).clamp(1, 16) } else { 1 };
        let (rt, task_size) = (&rt.for_work(links.len() * dims * 30), leaves * tree.task_size());
        let matrix = tree.is_short.then(|| tree.matrix(rt)).transpose()?;
        rt.for_each((0..).step_by(task_size).zip(links.chunks_mut(task_size)), |(first, links)| {
            if let Some(matrix) = matrix {
                return search.short(matrix, first, links, rt);
            }
            dispatch!(rt.level(), simd => match dims {
                _ if tree.is_wide() => search.wide(simd, tree.sieve(rt)?, first, links, rt),
                // A constant width turns the loops over columns into straight code.
                2 => search.narrow(Walker::exact(simd, tree, 2), first, links, rt),
                _ => search.narrow(Walker::exact(simd, tree, dims), first, links, rt),
            })
        })
    }

    /// Sets up the search of the leaf whose `links` start at position `first`, if it needs one.
    #[inline(always)]
    fn start(self, first: usize, links: &[Link]) -> Option<Queries> {
        // Most leaves of a late round lie inside one group, far from its shortest link.
        if let Some(bounds) = self.bounds {
            let is_idle = |(link, &group): (&Link, &u32)| {
                (link.squared > bounds.get(group)) | (bounds.get(group) <= bounds.good_enough)
            };
            if links.iter().zip(&self.groups[first..]).all(is_idle) {
                return None;
            }
        }
        let mut queries = Queries {
            active: 0,
            common_group: MIXED,
            groups: [MIXED; NARROW_LEAF],
            floors: [0.0; NARROW_LEAF],
            limits: [-1.0; NARROW_LEAF],
        };
        for (lane, (link, &group)) in links.iter().zip(&self.groups[first..]).enumerate() {
            let (limit, is_active) = self.limit(first + lane, link);
            let floor = self.floor(first + lane);
            queries.active |= u64::from(is_active) << lane;
            (queries.groups[lane], queries.floors[lane]) = (group, floor);
            queries.limits[lane] = [-1.0, limit][usize::from(is_active)];
        }
        let group = queries.groups[lanes(queries.active).next()?];
        let alike = (0..NARROW_LEAF)
            .fold(0, |bits, lane| bits | u64::from(queries.groups[lane] == group) << lane);
        if queries.active & !alike == 0 {
            queries.common_group = group;
        }
        Some(queries)
    }

    /// The longest link of interest to the point at `position`, and whether it must search.
    #[inline(always)]
    fn limit(self, position: usize, link: &Link) -> (f64, bool) {
        let (limit, good_enough) =
            self.bounds.map_or((f64::INFINITY, f64::NEG_INFINITY), |bounds| {
                (bounds.get(self.groups[position]), bounds.good_enough)
            });
        let may_gain = (link.squared <= limit) & (self.floor(position) <= limit);
        (limit, (link.to == Link::UNKNOWN) & may_gain & (limit > good_enough))
    }

    #[inline(always)]
    fn floor(self, position: usize) -> f64 {
        self.floors.map_or(0.0, |floors| floors[position])
    }

    #[inline(always)]
    fn floor_of(self, a: usize, b: usize) -> f64 {
        self.floor(a).max(self.floor(b))
    }

    /// Whether a link of length `squared` to the position `to` would replace `best`.
    #[inline(always)]
    fn beats(self, best: Link, to: u32, squared: f64) -> bool {
        let id = |position: u32| self.tree.ids.get(position as usize).unwrap_or(&u32::MAX);
        squared < best.squared || (squared == best.squared && id(to) < id(best.to))
    }

    #[inline(always)]
    fn improve(self, best: &mut Link, to: u32, squared: f64) {
        if self.beats(*best, to, squared) {
            *best = Link { squared, to };
        }
    }

    #[inline(always)]
    fn skips(self, node: usize, common_group: u32) -> bool {
        (common_group != MIXED) & (self.node_groups[node] == common_group)
    }

    #[inline(always)]
    fn record(self, link: Link, group: u32) {
        if let Some(bounds) = self.bounds {
            bounds.lower(group, link.squared);
        }
    }
}

/// The points of one narrow leaf, by lane.
struct Queries {
    /// One bit for each point that searches.
    active: u64,
    /// The group of all active lanes, or `MIXED`.
    common_group: u32,
    groups: [u32; NARROW_LEAF],
    floors: [f64; NARROW_LEAF],
    /// The longest link of interest; negative for a lane that does not search.
    limits: [f64; NARROW_LEAF],
}
