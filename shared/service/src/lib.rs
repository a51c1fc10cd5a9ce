//! Shortfuse's operations: each checks the caller's rights, applies the core's rules and commits the
//! result with its audit record. They know nothing of HTTP, so every front end shares them.

mod auth;
mod codes;
mod credentials;
mod error;
pub mod links;
mod oidc;
mod owners;
mod rate_limit;
mod settings;
mod world;

pub use codes::Codes;
pub use credentials::{IssuedKey, NewKey, NewMember};
pub use error::{Error, Result};
pub use owners::{NewOwner, OwnerPatch};
pub use settings::{OidcSettings, Settings, ShortUrl};
pub use world::{SystemClock, SystemEntropy, World};

use shortfuse_core::{
    audit::{Chain, Event},
    world::Entropy,
};
use shortfuse_store::{Change, Site, Store};

/// How often an operation starts over when its subject changed under it.
const RACE_ATTEMPTS: usize = 8;

pub struct Service {
    store: Store,
    settings: Settings,
    world: World,
    oidc: Option<oidc::Verifier>,
    /// Sites that this process knows the store to have.
    known_sites: quick_cache::sync::Cache<Site, ()>,
}

impl Service {
    pub fn new(store: Store, settings: Settings, world: World) -> Self {
        let oidc = settings.oidc.clone().map(oidc::Verifier::new);
        Self { store, settings, world, oidc, known_sites: quick_cache::sync::Cache::new(4096) }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn now(&self) -> jiff::Timestamp {
        self.world.clock.now()
    }

    fn entropy(&self) -> &dyn Entropy {
        self.world.entropy.as_ref()
    }

    /// Runs `plan` until its change commits together with its event, in the chain of `subject`.
    /// A plan that returns no event has found nothing to change.
    async fn audited<T, F>(&self, subject: &str, plan: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<(T, Option<(Change, Event)>)>>,
    {
        for _ in 0..RACE_ATTEMPTS {
            let mut chain: Chain = self.store.chain(subject).await?;
            let (result, planned) = plan().await?;
            let Some((mut change, event)) = planned else { return Ok(result) };
            if self.store.commit(change.insert(&chain.append(event, None))).await?.is_done() {
                return Ok(result);
            }
        }
        Err(Error::Contended)
    }
}
