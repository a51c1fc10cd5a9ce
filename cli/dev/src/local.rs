//! The queue, object store and mailer of `shortfuse dev`: folders of files. Each is as strict as
//! the AWS service that it stands for, so that what works here works there.

mod mail;
mod objects;
mod packed;
mod queue;

use std::path::Path;
use std::{fs, io};

use shortfuse_store::StoreError;

pub use mail::LocalMailer;
pub use objects::LocalObjects;
pub use queue::{LocalQueue, replay_dead_letters};

pub(crate) fn file_error(error: io::Error) -> StoreError {
    StoreError::request("using a local file", error)
}

/// The names in a folder, in order. Files that are still being written start with a dot.
pub(crate) fn names(folder: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
        .filter(|name| !name.starts_with('.'))
        .collect();
    names.sort();
    Ok(names)
}
