//! Boruvka's algorithm: in each round, every component takes its shortest edge to another.

use super::{DisjointSets, Edge};
use crate::kernels::search::{Bounds, Link, Tree, find_outsiders};
use crate::memory::{ensure_room, filled, reserved};
use crate::{Result, Runtime};

/// The one minimum spanning tree that results when equal edges are ordered by the lower and then
/// the higher id of their ends. Ends and `floors` go by position in `tree`.
pub fn boruvka(tree: &Tree, floors: Option<&[f64]>, rt: &Runtime) -> Result<Vec<Edge>> {
    let ids = tree.ids();
    let mut edges = reserved(ids.len())?;
    let mut links = filled(ids.len(), Link::UNSEARCHED)?;
    ensure_room::<[u32; 6]>(ids.len())?;
    let mut components: Vec<u32> = (0..ids.len() as u32).collect();
    let mut count = ids.len();
    let mut bounds = Bounds::new(count)?;
    let id_pair = |from: u32, link: Link| {
        let (a, b) = (ids[from as usize], ids[link.to as usize]);
        (a.min(b), a.max(b))
    };

    while count > 1 {
        // While every component is one point, a bound has nobody to help.
        let shared = (count < ids.len()).then_some(&bounds);
        find_outsiders(tree, &components, floors, shared, &mut links, rt)?;

        let mut chosen = vec![Link::UNKNOWN; count];
        for ((from, &link), &component) in (0..).zip(&links).zip(&components) {
            if (link.to != Link::UNKNOWN) & (link.squared <= bounds.get(component)) {
                let rival = &mut chosen[component as usize];
                if *rival == Link::UNKNOWN
                    || id_pair(from, link) < id_pair(*rival, links[*rival as usize])
                {
                    *rival = from;
                }
            }
        }
        let mut sets = DisjointSets::new(count);
        for (component, from) in (0..).zip(chosen) {
            let Link { squared, to } = links[from as usize];
            if sets.join(component, components[to as usize]) {
                edges.push(Edge { squared, ends: [from, to] });
            }
        }
        let numbers;
        (numbers, count) = sets.into_numbers();
        components.iter_mut().for_each(|component| *component = numbers[*component as usize]);

        // A link that still leads outside stays the nearest. Any other leaves a lower bound.
        bounds = Bounds::new(count)?;
        for (from, link) in links.iter_mut().enumerate() {
            let to = if link.to == Link::UNKNOWN { from } else { link.to as usize };
            let leads_outside = components[to] != components[from];
            link.to = if leads_outside { link.to } else { Link::UNKNOWN };
            bounds.lower_alone(
                components[from],
                if leads_outside { link.squared } else { f64::INFINITY },
            );
        }
    }
    Ok(edges)
}
