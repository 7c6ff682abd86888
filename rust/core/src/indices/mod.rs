//! One index a file, each with its formula and its degenerate cases at the top.
pub mod cdr;
pub mod csp;
pub mod cubage;
pub mod cvnn;
pub mod davies_bouldin;
pub mod dbcv;
pub mod dcvi;
pub mod disco;
pub mod dunn;
pub mod lccv;
pub mod modularity;
pub mod mutual_information;
pub mod rand;
pub mod s_dbw;
pub mod separation;
pub mod silhouette;
pub mod sledge;

#[cfg(test)]
mod tests;
