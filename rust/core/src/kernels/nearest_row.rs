//! The nearest known row of each new row.

use super::distinct::Distinct;
use super::search::{Link, find_outsiders};
use crate::input::Space;
use crate::memory::zeroed;
use crate::{Result, Runtime};

/// For each row of `space` from `known` on, the nearest of the `known` rows before them.
/// Ties go to the lexicographically smaller row.
pub fn nearest_known_rows(space: &Space, known: usize, rt: &Runtime) -> Result<Vec<u32>> {
    let (distinct, tree) = Distinct::with_tree(space.all_points(rt)?, rt)?;
    let rows = tree.arrange(&distinct.first_rows());
    let is_new: Vec<u32> = rows.iter().map(|&row| u32::from(row as usize >= known)).collect();
    let own_link =
        |(&is_new, to)| if is_new == 1 { Link::UNSEARCHED } else { Link { squared: 0.0, to } };
    let mut links: Vec<Link> = is_new.iter().zip(0..).map(own_link).collect();
    find_outsiders(&tree, &is_new, None, None, &mut links, rt)?;

    let mut nearest = zeroed(space.rows())?;
    for (&id, link) in tree.ids().iter().zip(links) {
        distinct
            .copies(id as usize)
            .iter()
            .for_each(|&row| nearest[row as usize] = rows[link.to as usize]);
    }
    Ok(nearest.split_off(known))
}
