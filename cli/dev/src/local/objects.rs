//! A bucket as a folder of files, which refuses the keys that S3 would. Audit copies are
//! packed into one file there, and those that version 0.1.0 left are read where they are.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use async_trait::async_trait;
use shortfuse_adapters::{LONGEST_OBJECT_KEY, Objects};
use shortfuse_core::audit::Place;
use shortfuse_service::audit::archive_key;
use shortfuse_store::{Result, StoreError};

use super::packed::PackedObjects;
use super::{file_error, names};
use crate::files::replace;

/// With a dot, so that it is not listed as an object.
const PACKED_FILE: &str = ".audit.db";
const PACKED_PREFIX: &str = "audit/";

pub struct LocalObjects {
    folder: PathBuf,
    packed: PackedObjects,
    /// The last listing's prefix and keys, so that paging through it does not walk it for each
    /// page.
    listing: Mutex<(String, Vec<String>)>,
}

impl LocalObjects {
    pub fn new(folder: PathBuf) -> Self {
        let packed = PackedObjects::new(folder.join(PACKED_FILE));
        Self { folder, packed, listing: Mutex::default() }
    }

    /// Version 0.1.0 kept audit copies under keys that S3 would refuse. This moves them to today's.
    pub fn refile_long_keys(&self) -> io::Result<()> {
        let audit = self.folder.join("audit");
        let mut keys = Vec::new();
        for name in names(&audit)? {
            if let Some(start) = name.strip_suffix('+') {
                Self::walk(&audit.join(&name), &format!("audit/{start}"), &mut keys)?;
            }
        }
        for key in keys.iter().filter(|key| key.len() > LONGEST_OBJECT_KEY) {
            let place = key.strip_prefix("audit/").and_then(|key| key.strip_suffix(".json"));
            if let Some(place) = place.and_then(Place::parse) {
                replace(&self.path(&archive_key(&place)), &fs::read(self.path(key))?, true)?;
                fs::remove_file(self.path(key))?;
            }
        }
        Ok(())
    }

    /// All keys that start with `prefix`, in order.
    fn list(&self, prefix: &str) -> io::Result<Vec<String>> {
        let mut keys = Vec::new();
        match prefix.rsplit_once('/') {
            Some((folder, _)) => Self::walk(&self.path(folder), &format!("{folder}/"), &mut keys)?,
            None => Self::walk(&self.folder, "", &mut keys)?,
        }
        keys.retain(|key| key.starts_with(prefix));
        keys.sort();
        Ok(keys)
    }

    /// Keys differ by case and can be long, which file names cannot rely on. So capitals are
    /// escaped, and a long part is spread over folders that end in `+`.
    pub fn path(&self, key: &str) -> PathBuf {
        let mut path = self.folder.clone();
        for part in key.split('/') {
            let escaped: String = part
                .chars()
                .flat_map(|c| {
                    c.is_ascii_uppercase()
                        .then_some('^')
                        .into_iter()
                        .chain([c.to_ascii_lowercase()])
                })
                .collect();
            let mut rest = escaped.as_str();
            while let Some((front, back)) =
                rest.split_at_checked(200).filter(|(_, back)| !back.is_empty())
            {
                path.push(format!("{front}+"));
                rest = back;
            }
            path.push(rest);
        }
        path
    }

    fn walk(folder: &Path, escaped: &str, keys: &mut Vec<String>) -> io::Result<()> {
        for name in names(folder)? {
            let path = folder.join(&name);
            if path.is_dir() {
                let part = name.strip_suffix('+').map_or_else(|| format!("{name}/"), str::to_owned);
                Self::walk(&path, &format!("{escaped}{part}"), keys)?;
            } else {
                let mut pieces =
                    format!("{escaped}{name}").split('^').map(str::to_owned).collect::<Vec<_>>();
                pieces
                    .iter_mut()
                    .skip(1)
                    .filter_map(|piece| piece.get_mut(..1))
                    .for_each(str::make_ascii_uppercase);
                keys.push(pieces.concat());
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Objects for LocalObjects {
    async fn put_new(&self, key: &str, bytes: Vec<u8>) -> Result<()> {
        if checked(key)?.starts_with(PACKED_PREFIX) {
            return self.packed.put_new(key, &bytes);
        }
        let path = self.path(key);
        if path.exists() { Ok(()) } else { replace(&path, &bytes, false).map_err(file_error) }
    }

    async fn original(&self, key: &str) -> Result<Option<Vec<u8>>> {
        match fs::read(self.path(checked(key)?)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.packed.get(key),
            read => read.map(Some).map_err(file_error),
        }
    }

    async fn keys(&self, prefix: &str, after: Option<&str>, limit: usize) -> Result<Vec<String>> {
        let mut listing = self.listing.lock().unwrap_or_else(PoisonError::into_inner);
        let page = |keys: &[String]| {
            let start = keys.partition_point(|key| Some(key.as_str()) <= after);
            keys[start..].iter().take(limit).cloned().collect::<Vec<_>>()
        };
        // A first page and a last are read afresh, where new files can come.
        let may_have_grown = !prefix.starts_with(PACKED_PREFIX) && page(&listing.1).is_empty();
        if after.is_none() || listing.0 != prefix || may_have_grown {
            *listing = (prefix.to_owned(), self.list(prefix).map_err(file_error)?);
        }
        let mut keys = [page(&listing.1), self.packed.keys(prefix, after, limit)?].concat();
        keys.sort();
        keys.dedup();
        keys.truncate(limit);
        Ok(keys)
    }
}

fn checked(key: &str) -> Result<&str> {
    if key.len() > LONGEST_OBJECT_KEY {
        return Err(StoreError::request("using an object", "KeyTooLongError: over 1,024 bytes"));
    }
    Ok(key)
}
