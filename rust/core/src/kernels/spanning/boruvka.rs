//! Boruvka's algorithm: in each round, every component takes its shortest edge to another.

use super::{DisjointSets, Edge};
use crate::kernels::search::{Bounds, Link, Outsiders, Seeds, Tree};
use crate::memory::{collected, filled, reserved};
use crate::{Result, Runtime};

/// The one minimum spanning tree that results when equal edges are ordered by the lower and then
/// the higher id of their ends. Ends and `floors` go by position in `tree`.
pub fn boruvka(tree: &Tree, floors: Option<&[f64]>, rt: &Runtime) -> Result<Vec<Edge>> {
    seeded_boruvka(tree, floors, None, rt)
}

/// [`boruvka`] for a caller who may have neighbour lists already.
pub fn seeded_boruvka(
    tree: &Tree,
    floors: Option<&[f64]>,
    mut seeds: Option<Seeds>,
    rt: &Runtime,
) -> Result<Vec<Edge>> {
    let mut edges = reserved(tree.ids().len())?;
    let mut forest = Forest::new(tree, floors, collected(0..tree.ids().len() as u32)?)?;
    while forest.count() > 1 {
        let mut sets = DisjointSets::new(forest.count());
        forest.seed(&mut seeds, rt)?;
        let shortest = forest.shortest_edges(f64::NEG_INFINITY, rt)?;
        edges.extend(shortest.into_iter().filter(|&edge| forest.join(&mut sets, edge)));
        forest.merge(sets)?;
    }
    Ok(edges)
}

/// The components between two rounds, and what is known of each point's nearest outsider.
pub(super) struct Forest<'a> {
    tree: &'a Tree,
    floors: Option<&'a [f64]>,
    components: Vec<u32>,
    count: usize,
    links: Vec<Link>,
    bounds: Bounds,
}

impl<'a> Forest<'a> {
    /// `components` ascend from 0 without gaps.
    pub fn new(tree: &'a Tree, floors: Option<&'a [f64]>, components: Vec<u32>) -> Result<Self> {
        let count = components.last().map_or(0, |&last| last as usize + 1);
        let links = filled(components.len(), Link::UNSEARCHED)?;
        Ok(Self { tree, floors, components, count, links, bounds: Bounds::new(count)? })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    fn seed(&mut self, seeds: &mut Option<Seeds>, rt: &Runtime) -> Result<()> {
        let search = Outsiders::new(self.tree, &self.components, self.floors, Some(&self.bounds));
        search.seed(seeds, Seeds::FOR_SPANNING, &mut self.links, rt)
    }

    /// Each component's shortest edge to another, or else any edge of at most `good_enough`.
    pub fn shortest_edges(&mut self, good_enough: f64, rt: &Runtime) -> Result<Vec<Edge>> {
        self.bounds.good_enough = good_enough;
        // While every component is one point, a bound has nobody to help.
        let shared = (self.count < self.links.len()).then_some(&self.bounds);
        Outsiders::new(self.tree, &self.components, self.floors, shared)
            .find(&mut self.links, rt)?;

        let id_pair = |edge: &Edge| {
            let [a, b] = edge.ends.map(|end| self.tree.ids()[end as usize]);
            (a.min(b), a.max(b))
        };
        let mut shortest = filled(self.count, Edge { squared: f64::INFINITY, ends: [0; 2] })?;
        for ((from, &Link { squared, to }), &component) in
            (0..).zip(&self.links).zip(&self.components)
        {
            if (to != Link::UNKNOWN) & (squared <= self.bounds.get(component)) {
                let (edge, rival) =
                    (Edge { squared, ends: [from, to] }, &mut shortest[component as usize]);
                if squared < rival.squared || id_pair(&edge) < id_pair(rival) {
                    *rival = edge;
                }
            }
        }
        Ok(shortest)
    }

    /// Every edge between components that has been found.
    pub fn known_edges(&self) -> impl Iterator<Item = Edge> {
        let known = (0..).zip(&self.links).filter(|(_, link)| link.to != Link::UNKNOWN);
        known.map(|(from, link)| Edge { squared: link.squared, ends: [from, link.to] })
    }

    /// Joins in `sets` the components at the ends of `edge`. False if they were joined already.
    pub fn join(&self, sets: &mut DisjointSets, edge: Edge) -> bool {
        sets.join(self.components[edge.ends[0] as usize], self.components[edge.ends[1] as usize])
    }

    /// Makes each of the `sets` of components one component.
    pub fn merge(&mut self, sets: DisjointSets) -> Result<()> {
        let (numbers, count) = sets.into_numbers();
        self.components.iter_mut().for_each(|component| *component = numbers[*component as usize]);
        (self.count, self.bounds) = (count, Bounds::new(count)?);
        // A link that still leads outside stays the nearest. Any other leaves a lower bound.
        for (link, &component) in self.links.iter_mut().zip(&self.components) {
            match self.components.get(link.to as usize) {
                Some(&other) if other != component => {
                    self.bounds.lower_alone(component, link.squared)
                }
                _ => link.to = Link::UNKNOWN,
            }
        }
        Ok(())
    }
}
