//! Argon2, off the request threads and a few at a time, since each run takes 19 MB.

use shortfuse_core::password::HashedPassword;
use tokio::sync::Semaphore;

use crate::{Error, Result, Service};

static TURNS: Semaphore = Semaphore::const_new(2);

async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let turn = TURNS.acquire().await.ok()?;
    tokio::task::spawn_blocking(move || (work(), turn).0).await.ok()
}

pub async fn password_matches(hash: HashedPassword, password: String) -> bool {
    in_turn(move || hash.matches(&password)).await == Some(true)
}

impl Service {
    pub async fn hash_password(&self, password: String) -> Result<HashedPassword> {
        let entropy = self.world.entropy.clone();
        let hashed = in_turn(move || HashedPassword::of(&password, entropy.as_ref())).await;
        Ok(hashed.ok_or_else(|| Error::Unavailable("hashing a password failed".to_owned()))??)
    }
}
