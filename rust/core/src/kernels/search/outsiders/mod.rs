//! Each point's nearest point of another group: the gaps between clusters, and Boruvka's edges.
//!
//! Lengths are unrounded squared distances, raised to the `floors` of both ends if those are given
//! (mutual reachability). Ties go to the lower id. Groups and floors are given by position.

mod narrow;
mod wide;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::dispatch;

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
    pub const UNSEARCHED: Self = Self { squared: 0.0, to: Self::UNKNOWN };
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
    // In late rounds few points search, so a wide task takes many leaves to fill its lanes.
    let leaves = if tree.sieve.is_some() { (groups.len() / 1024).clamp(1, 16) } else { 1 };
    let tasks =
        (0..).step_by(leaves * tree.task_size()).zip(links.chunks_mut(leaves * tree.task_size()));
    rt.for_work(groups.len() * tree.points.dims() * 30).for_each(tasks, |(first, links)| {
        dispatch!(rt.level(), simd => match &tree.sieve {
            // A constant width turns the loops over columns into straight code.
            None if tree.points.dims() == 2 => search.narrow(Walker::exact(simd, tree, 2), first, links, rt),
            None => search.narrow(Walker::exact(simd, tree, tree.points.dims()), first, links, rt),
            Some(sieve) => search.wide(simd, sieve, first, links, rt),
        })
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

#[derive(Clone, Copy)]
struct Search<'a> {
    tree: &'a Tree,
    groups: &'a [u32],
    node_groups: &'a [u32],
    floors: Option<&'a [f64]>,
    bounds: Option<&'a Bounds>,
}

impl Search<'_> {
    /// Sets up the search of the leaf whose `links` start at position `first`, if it needs one.
    #[inline(always)]
    fn start(self, first: usize, links: &[Link]) -> Option<Seekers> {
        // Most leaves of a late round lie inside one group, far from its shortest link.
        if let Some(bounds) = self.bounds {
            let is_idle = |(link, &group): (&Link, &u32)| {
                (link.squared > bounds.get(group)) | (bounds.get(group) <= bounds.good_enough)
            };
            if links.iter().zip(&self.groups[first..]).all(is_idle) {
                return None;
            }
        }
        let mut seekers = Seekers {
            active: 0,
            common_group: MIXED,
            groups: [MIXED; NARROW_LEAF],
            floors: [0.0; NARROW_LEAF],
            limits: [-1.0; NARROW_LEAF],
        };
        for (lane, (link, &group)) in links.iter().zip(&self.groups[first..]).enumerate() {
            let (limit, is_active) = self.limit(first + lane, link);
            let floor = self.floor(first + lane);
            seekers.active |= u64::from(is_active) << lane;
            (seekers.groups[lane], seekers.floors[lane]) = (group, floor);
            seekers.limits[lane] = [-1.0, limit][usize::from(is_active)];
        }
        let group = seekers.groups[lanes(seekers.active).next()?];
        let alike = (0..NARROW_LEAF)
            .fold(0, |bits, lane| bits | u64::from(seekers.groups[lane] == group) << lane);
        if seekers.active & !alike == 0 {
            seekers.common_group = group;
        }
        Some(seekers)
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
struct Seekers {
    /// One bit for each point that searches.
    active: u64,
    /// The group of all active lanes, or `MIXED`.
    common_group: u32,
    groups: [u32; NARROW_LEAF],
    floors: [f64; NARROW_LEAF],
    /// The longest link of interest; negative for a lane that does not search.
    limits: [f64; NARROW_LEAF],
}
