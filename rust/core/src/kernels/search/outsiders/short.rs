//! Nearest outsiders among a few long rows, from the matrix of their distances.

use super::{Link, Search};
use crate::kernels::pairs::DistanceMatrix;
use crate::{Result, Runtime};

impl Search<'_> {
    /// `links` start at position `first`.
    pub(super) fn short(
        self,
        matrix: &DistanceMatrix,
        first: usize,
        links: &mut [Link],
        rt: &Runtime,
    ) -> Result<()> {
        for (link, position) in links.iter_mut().zip(first..) {
            let (limit, true) = self.limit(position, link) else { continue };
            rt.check()?;
            let group = self.groups[position];
            // Each outsider, its floor, and the least and the most that its squared distance can be.
            let outsiders =
                matrix.row(position).iter().enumerate().filter_map(|(other, length)| {
                    let (squared, floor) = (length * length, self.floor_of(position, other));
                    let error = matrix.error(squared);
                    (self.groups[other] != group).then_some((
                        other,
                        floor,
                        squared - error,
                        squared + error,
                    ))
                });
            let limit = outsiders
                .clone()
                .fold(limit, |limit, (_, floor, _, most)| limit.min(most.max(floor)));
            *link = Link::none_within(limit);
            for (other, floor, least, most) in outsiders {
                if least.max(floor) <= link.squared {
                    let squared = if most <= floor {
                        floor
                    } else {
                        self.tree.squared_distance(position, other)
                    };
                    self.improve(link, other as u32, squared.max(floor));
                }
            }
            self.record(*link, group);
        }
        Ok(())
    }
}
