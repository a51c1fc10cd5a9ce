//! Shortfuse's operations: each checks the caller's rights, applies the core's rules and commits the
//! result with its audit record. They know nothing of HTTP, so every front end shares them.

mod auth;
mod codes;
mod credentials;
mod deny;
mod error;
pub mod links;
mod oidc;
mod owners;
mod rate_limit;
pub mod safety;
mod screen;
mod settings;
pub mod stats;
mod work;
mod world;

pub use codes::Codes;
pub use credentials::{IssuedKey, NewKey, NewMember};
pub use deny::DenyReader;
pub use error::{Error, Result};
pub use owners::{NewOwner, OwnerPatch};
pub use settings::{OidcSettings, Settings, ShortUrl};
pub use work::Worker;
pub use world::{SystemClock, SystemEntropy, World};

use quick_cache::sync::Cache;
use shortfuse_core::{
    audit::{Chain, Event},
    limits::Quota,
    world::Entropy,
};
use shortfuse_reputation::Source;
use shortfuse_store::{Change, Site, Store};
use std::sync::Arc;

/// How often an operation starts over when its subject changed under it.
const RACE_ATTEMPTS: usize = 8;

pub struct Service {
    store: Store,
    settings: Settings,
    world: World,
    oidc: Option<oidc::Verifier>,
    sources: Vec<Arc<dyn Source>>,
    deny: DenyReader,
    /// Sites that this process knows the store to have.
    known_sites: Cache<Site, ()>,
    /// Quotas that this process knows to be spent, each with the end of its window.
    spent_quotas: Cache<Quota, i64>,
}

impl Service {
    pub fn new(store: Store, settings: Settings, world: World) -> Self {
        let oidc = settings.oidc.clone().map(oidc::Verifier::new);
        let (known_sites, spent_quotas) = (Cache::new(4096), Cache::new(1024));
        Self {
            store,
            settings,
            world,
            oidc,
            sources: Vec::new(),
            deny: DenyReader::default(),
            known_sites,
            spent_quotas,
        }
    }

    /// Without any source, only the block list is checked.
    pub fn with_sources(self, sources: Vec<Arc<dyn Source>>) -> Self {
        Self { sources, ..self }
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

    async fn commit_unconditional(&self, change: &Change) -> Result<()> {
        if self.store.commit(change).await?.is_done() { Ok(()) } else { Err(Error::Contended) }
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
