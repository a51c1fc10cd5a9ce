//! The commands beside `dev`.

pub mod audit;
pub mod create;
pub mod drill;
pub mod feed;
pub mod stats;
