//! The `shortfuse` binary, run as people run it.

#![allow(clippy::unwrap_used, clippy::panic)]

mod dev;
mod safety;
mod server;
mod stats;
