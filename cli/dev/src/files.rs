//! Files that hold secrets or must survive a crash.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

/// Replaces a file in one step, readable by its owner alone. It survives a killed process in any
/// case, and with `sync` a power cut too.
pub fn replace(path: &Path, contents: &[u8], sync: bool) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    io::Write::write_all(&mut file, contents)?;
    if sync {
        file.as_file().sync_all()?;
    }
    file.persist(path)?;
    Ok(())
}

pub fn write_private(path: &Path, contents: &[u8]) -> Result<()> {
    replace(path, contents, true).with_context(|| format!("cannot write {}", path.display()))
}

/// Makes an empty file for its owner alone, unless there is one. SQLite gives a database's other
/// files the same permissions.
pub(crate) fn create_private(path: &Path) -> Result<()> {
    if path.exists() {
        return Ok(());
    }
    let create = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        match tempfile::NamedTempFile::new_in(folder)?.persist_noclobber(path) {
            Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => {
                Err(failure.error)
            }
            _ => Ok(()),
        }
    };
    create().with_context(|| format!("cannot write {}", path.display()))
}

/// `None` if there is no such file.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => {
            let bytes = read.with_context(|| format!("cannot read {}", path.display()))?;
            serde_json::from_slice(&bytes).with_context(|| format!("{} is damaged", path.display()))
        }
    }
}
