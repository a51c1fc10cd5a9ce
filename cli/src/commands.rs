//! The commands that call the API.

pub mod create;
