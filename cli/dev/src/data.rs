//! The data folder of `shortfuse dev`: its lock, its database, and the keys that it keeps between
//! runs.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use dynoxide::Database;
use dynoxide::storage::Storage;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use shortfuse_core::accounts::access::Role;
use shortfuse_core::accounts::owner::Plan;

use shortfuse_core::base62;
use shortfuse_core::ids::OwnerId;
use shortfuse_service::{NewKey, NewOwner, OperatorTasks, OwnerPatch, Service, SystemEntropy};

use crate::files::{create_private, read_json, write_private};

const DATABASE: &str = "shortfuse.db";
/// Without it, dynoxide reads the whole audit stream for every write and every poll.
const INDEX_THE_STREAM: &str = "CREATE INDEX IF NOT EXISTS stream_order ON _stream_records \
    (table_name, CAST(sequence_number AS INTEGER))";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Keys {
    pub owner_key: String,
    pub analyst_key: String,
    pub admin_key: String,
}

impl Keys {
    pub fn of(&self, role: Role) -> &str {
        match role {
            Role::Owner => &self.owner_key,
            Role::Analyst => &self.analyst_key,
            Role::Admin => &self.admin_key,
        }
    }

    /// Replaces each key that does not work, making the owner's workspace if need be.
    pub async fn renewed(mut self, service: &Service) -> Result<Self> {
        let operator = service.operator();
        for (token, role) in [
            (&mut self.owner_key, Role::Owner),
            (&mut self.analyst_key, Role::Analyst),
            (&mut self.admin_key, Role::Admin),
        ] {
            if service.sessions.authenticate(token, None).await.is_ok() {
                continue;
            }
            let new = NewKey::named("shortfuse dev", role);
            let issued = match role {
                Role::Owner => operator.create_key(local_owner(&operator).await?, new).await?,
                Role::Analyst | Role::Admin => operator.create_operator_key(new).await?,
            };
            *token = issued.token.reveal();
        }
        Ok(self)
    }
}

async fn local_owner(operator: &OperatorTasks<'_>) -> Result<OwnerId> {
    let id = OwnerId::parse("own_0000000000000dev").context("a bad owner ID")?;
    let new = NewOwner {
        name: "Local".to_owned(),
        plan: Plan::Paid,
        verified: true,
        email: Some("owner@example.com".to_owned()),
    };
    operator.create_owner(id.clone(), new).await?;
    // Trying out a few blocks must not lock somebody out of their own laptop's service.
    let patch = OwnerPatch { auto_suspend: Some(false), ..OwnerPatch::default() };
    operator.update_owner(&id, patch).await?;
    Ok(id)
}

/// `dev.json`: how to reach the running server.
#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub short_url: String,
    pub api_url: String,
    #[serde(flatten)]
    pub keys: Keys,
}

impl Manifest {
    pub fn path(data: &Path) -> PathBuf {
        data.join("dev.json")
    }
}

pub struct DataDir {
    pub path: PathBuf,
    _lock: File,
}

impl DataDir {
    pub fn lock(path: &Path) -> Result<Self> {
        let open = || fs::create_dir_all(path).and_then(|()| File::create(path.join("lock")));
        let lock =
            open().with_context(|| format!("cannot use {} as the data folder", path.display()))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another `shortfuse dev` is using {}", path.display())
            }
            locked => locked?,
        }
        // Scripts wait for this file, so an earlier run's must not pass for it.
        if Manifest::path(path).exists() {
            fs::remove_file(Manifest::path(path))?;
        }
        let data = Self { path: path.to_owned(), _lock: lock };
        data.code_key()?;
        Ok(data)
    }

    pub fn database_path(&self) -> PathBuf {
        self.path.join(DATABASE)
    }

    pub fn database(&self) -> Result<Database> {
        let path = self.database_path();
        create_private(&path)?;
        let name = path.to_str().context("the data folder's path must be UTF-8")?;
        let open = || {
            Storage::new(name)?.conn().execute_batch(INDEX_THE_STREAM)?;
            anyhow::Ok(Database::new(name)?)
        };
        open().with_context(|| format!("cannot open {name}"))
    }

    pub fn code_key(&self) -> Result<SecretString> {
        let path = self.path.join("code-key");
        if !path.exists() {
            ensure!(
                !self.path.join(DATABASE).exists(),
                "{} is missing: put it back, since the links' codes depend on it",
                path.display()
            );
            write_private(&path, base62::random(64, &SystemEntropy).as_bytes())?;
        }
        Ok(fs::read_to_string(&path)
            .with_context(|| format!("cannot read {}", path.display()))?
            .trim()
            .into())
    }

    /// The same keys on every start, unless one was revoked.
    pub async fn keys(&self, service: &Service) -> Result<Keys> {
        let path = self.path.join("keys.json");
        let keys = read_json::<Keys>(&path)?.unwrap_or_default().renewed(service).await?;
        write_private(&path, &serde_json::to_vec_pretty(&keys)?)?;
        Ok(keys)
    }

    pub fn announce(&self, manifest: &Manifest) -> Result<()> {
        let path = Manifest::path(&self.path);
        write_private(&path, &serde_json::to_vec_pretty(manifest)?)?;
        let Manifest { short_url, api_url, keys } = manifest;
        println!(
            "Shortfuse is ready.\n\n  Short links  {short_url}\n  API          {api_url}\n  \
             Keys         {}\n",
            path.display()
        );
        println!("Open the console:\n");
        for (role, key) in [("owner", &keys.owner_key), ("admin", &keys.admin_key)] {
            println!("  as the {role}  {api_url}/console/local/{key}");
        }
        println!(
            "\nCreate a link:\n\n  curl {api_url}/v1/links -H 'Authorization: Bearer {}' \\",
            keys.owner_key
        );
        println!("    -d '{{\"url\": \"https://example.com/\"}}'\n");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_the_stream_is_found_without_a_scan() {
        let folder = tempfile::tempdir().unwrap();
        DataDir::lock(folder.path()).unwrap().database().unwrap();
        let storage = Storage::new(folder.path().join(DATABASE).to_str().unwrap()).unwrap();
        let query = "EXPLAIN QUERY PLAN SELECT MAX(CAST(sequence_number AS INTEGER)) FROM \
            _stream_records WHERE table_name = 'audit'";
        let plan: String = storage.conn().query_row(query, [], |row| row.get(3)).unwrap();
        assert!(plan.contains("stream_order"), "{plan}");
    }
}
