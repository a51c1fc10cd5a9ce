//! What the HTTP functions share: problems, extractors, wire types and the visitor's pages.

pub mod api;
pub mod choices;
pub mod edge;
pub mod extract;
pub mod link_input;
pub mod link_view;
pub mod page;
pub mod problem;
pub mod wire;

pub use problem::{Kind, Problem};

pub type Result<T, E = Problem> = std::result::Result<T, E>;
