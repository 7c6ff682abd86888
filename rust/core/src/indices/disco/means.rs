//! Silhouettes under the distances of a dendrogram, with no pass over pairs.
//!
//! Going down from the root, each merge parts two subtrees, and all rows of one are at its height
//! from all rows of the other. A subtree keeps a sum for each cluster that it still holds. Once it
//! loses the last row of a cluster, its mean distance to that cluster is final.
//!
//! The walk stays with the larger subtree and counts the smaller, so a row is counted log n times
//! at most. The smaller must also find the nearest of the clusters that it loses, which takes one
//! step if any of them is still whole, and else one for each.

use super::dendrogram::Dendrogram;
use crate::indices::silhouette::coefficient;
use crate::input::{NOISE, Partition};
use crate::memory::{collected, grow, zeroed};
use crate::{Result, Runtime};

/// One cluster, as the rows of a subtree see it.
#[derive(Clone, Copy)]
struct Held {
    cluster: u32,
    size: u32,
    inside: u32,
    /// The sum of the distances to its rows outside the subtree.
    sum: f64,
}

impl Held {
    /// The sum to all its rows but `kept`, for rows that part from the rest at `height`.
    fn sum_without(&self, kept: u32, height: f64) -> f64 {
        self.sum + height * f64::from(self.inside - kept)
    }
}

/// Its clusters are the last `held` on the stack.
struct Subtree {
    merge: u32,
    first_leaf: usize,
    held: usize,
    /// The least mean distance to a cluster that it holds no row of.
    nearest: f64,
}

/// Each row's coefficient; 0 for noise.
pub fn silhouettes(tree: &Dendrogram, labels: &Partition, rt: &Runtime) -> Result<Vec<f64>> {
    let codes = collected(tree.leaves.iter().map(|&row| labels.codes()[row as usize]))?;
    let whole = |(cluster, &size): (usize, &usize)| Held {
        cluster: cluster as u32,
        size: size as u32,
        inside: size as u32,
        sum: 0.0,
    };
    let mut stack = collected(labels.sizes().iter().enumerate().map(whole))?;
    let root = Subtree {
        merge: tree.merges.len() as u32 - 1,
        first_leaf: 0,
        held: stack.len(),
        nearest: f64::INFINITY,
    };
    let (mut pending, mut scores) = (vec![root], zeroed(codes.len())?);
    let (mut places, mut parted) = (zeroed::<u32>(stack.len())?, zeroed::<u32>(stack.len())?);
    let (mut held, mut met, mut work) = (Vec::new(), Vec::new(), 0);
    let mut finish = |leaf: usize, own: &Held, nearest: f64| {
        scores[tree.leaves[leaf] as usize] = coefficient(own.sum, own.size.into(), nearest);
    };

    while let Some(Subtree { mut merge, first_leaf, held: count, mut nearest }) = pending.pop() {
        held.clear();
        grow(&mut held, count)?;
        held.extend(stack.drain(stack.len() - count..));
        held.iter().zip(0..).for_each(|(each, place)| places[each.cluster as usize] = place);
        let mut whole = held.iter().filter(|each| each.inside == each.size).count();
        while !held.is_empty() {
            let step = tree.merges[merge as usize];
            let (height, [large, small]) = (step.height, step.sizes.map(|size| size as usize));
            let small_leaves = first_leaf + large..first_leaf + large + small;
            for &code in codes[small_leaves.clone()].iter().filter(|&&code| code != NOISE) {
                if parted[code as usize] == 0 {
                    met.push(code);
                }
                parted[code as usize] += 1;
            }

            let at = |code: &u32| places[*code as usize] as usize;
            whole -= met.iter().filter(|code| held[at(code)].inside == held[at(code)].size).count();
            if !met.is_empty() {
                // No mean is below the height, and that to a whole cluster equals it.
                let lost = held.iter().filter(|each| parted[each.cluster as usize] == 0);
                let means = lost.map(|each| each.sum_without(0, height) / f64::from(each.size));
                let nearest = if whole > 0 || nearest <= height {
                    nearest.min(height)
                } else {
                    work += held.len();
                    means.fold(nearest, f64::min)
                };
                let mut theirs = met.iter().map(|code| {
                    let (each, inside) = (held[at(code)], parted[*code as usize]);
                    Held { inside, sum: each.sum_without(inside, height), ..each }
                });
                if small > 1 {
                    grow(&mut stack, met.len())?;
                    grow(&mut pending, 1)?;
                    stack.extend(theirs);
                    pending.push(Subtree {
                        merge: step.children[1],
                        first_leaf: small_leaves.start,
                        held: met.len(),
                        nearest,
                    });
                } else if let Some(own) = theirs.next() {
                    finish(small_leaves.start, &own, nearest);
                }
            }

            for code in met.drain(..) {
                let (place, gone) =
                    (places[code as usize], std::mem::take(&mut parted[code as usize]));
                let each = &mut held[place as usize];
                each.sum += height * f64::from(gone);
                each.inside -= gone;
                if each.inside == 0 {
                    nearest = nearest.min(each.sum / f64::from(each.size));
                    held.swap_remove(place as usize);
                    if let Some(moved) = held.get(place as usize) {
                        places[moved.cluster as usize] = place;
                    }
                }
            }
            work += small;
            if work > 1 << 20 {
                work = 0;
                rt.check()?;
            }
            if large == 1 {
                held.drain(..).for_each(|own| finish(first_leaf, &own, nearest));
            }
            merge = step.children[0];
        }
    }
    Ok(scores)
}
