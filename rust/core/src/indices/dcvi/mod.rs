//! DCVI and MST-DCVI (Xie et al. 2020, doi:10.1016/j.ins.2019.08.029).
//!
//! [`neighbourhoods`] finds the density cores of X, [`score`] rates labels on those cores, and
//! [`clustering`] makes labels by cutting the cores' spanning tree.

mod auto;
pub mod clustering;
pub mod cores;
mod from_distances;
pub mod neighbourhoods;
mod published;
pub mod score;
