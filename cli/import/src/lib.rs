//! `shortfuse import`, `shorten` and `export`: from a file, row by row, to batches, and back.
//!
//! An import's file is read twice, and never held whole: once to count its rows and learn how it
//! writes dates, and once to send them. `shortfuse-sheets` reads it into records, and then:
//!
//! - `row` turns a record into the links that it stands for;
//! - `send` creates them in `batches`, and `progress` keeps count, so a killed import can go on;
//! - or `update` edits the links that the records name.
//!
//! `download` makes such a file of a running Shlink or YOURLS.

mod batches;
mod download;
mod export;
mod plan;
mod progress;
mod row;
mod send;
mod shorten;
mod source;
mod stored;
mod update;
mod verify;

pub use download::{Download, Peer};
pub use export::{ExportFormat, export};
pub use plan::{Plan, tell_of};
pub use progress::Counts;
pub use send::{Summary, send};
pub use shorten::shorten;
pub use source::{Source, pair};
pub use update::update;
pub use verify::{Verified, verify};

/// The import or its check ran to the end, and has said which rows went wrong.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SomeRowsFailed(pub String);
