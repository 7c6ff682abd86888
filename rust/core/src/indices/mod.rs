//! One index a file, each with its formula and its degenerate cases at the top.
