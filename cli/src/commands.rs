//! The commands beside `dev`.

pub mod audit;
pub mod create;
pub mod doctor;
pub mod drill;
pub mod feed;
pub mod stats;
