//! The outside services beside the tables: queues, objects, mail, secrets, the click stream and the
//! edge's cache.
//!
//! Each is a trait with an AWS adapter here. `shortfuse dev` has a second adapter for all but the
//! last, on folders of files, so the code that uses them is the same on a laptop and on Lambda.

#[cfg(feature = "aws")]
mod aws;
mod edge;
mod error;
mod mail;
mod objects;
mod queue;
mod secrets;
mod stream;

#[cfg(feature = "aws")]
pub use aws::*;
pub use edge::EdgeCache;
pub use error::{StoreError, failed};
pub use mail::{ConsoleMailer, Email, Mailer};
pub use objects::{LONGEST_OBJECT_KEY, Objects};
pub use queue::{Queue, message_body};
pub use secrets::Secret;
pub use stream::{ClickStream, MOST_RECORDS_PER_PUT, NotSent};

pub type Result<T, E = StoreError> = std::result::Result<T, E>;
