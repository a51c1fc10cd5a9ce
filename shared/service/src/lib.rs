//! Shortfuse's operations: each checks the caller's rights, applies the core's rules and commits the
//! result with its audit record. They know nothing of HTTP, so every front end shares them.

mod auth;
mod codes;
mod credentials;
mod deny;
mod domains;
mod error;
pub mod links;
mod oidc;
mod owners;
mod passwords;
mod rate_limit;
mod regions;
pub mod safety;
mod screen;
mod sessions;
mod settings;
pub mod small_numbers;
pub mod stats;
pub mod webhooks;
mod work;
mod world;

use std::sync::Arc;

use quick_cache::sync::Cache;
use shortfuse_core::audit::{Chain, Event};
use shortfuse_core::domain::Domains;
use shortfuse_core::limits::Quota;
use shortfuse_core::world::Entropy;
use shortfuse_reputation::Source;
use shortfuse_store::{Change, Site, Store};

pub use codes::Codes;
pub use credentials::{IssuedKey, NewKey, NewMember};
pub use deny::DenyReader;
pub use domains::DomainPatch;
pub use error::{Error, Result};
pub use owners::{NewOwner, OwnerPatch};
pub use passwords::password_matches;
pub use sessions::SESSION_LASTS;
pub use settings::{OidcSettings, Operator, Settings, ShortUrl};
pub use work::Worker;
pub use world::{SystemClock, SystemEntropy, World};

/// How often an operation starts over when its subject changed under it.
const RACE_ATTEMPTS: usize = 8;

#[derive(Clone)]
pub struct Service {
    /// The tables that operations work on: this region's, or those of their subject's home.
    store: Store,
    /// Always this region's, where rate limits are counted.
    local: Store,
    settings: Arc<Settings>,
    world: World,
    oidc: Option<Arc<oidc::Verifier>>,
    sources: Arc<[Arc<dyn Source>]>,
    deny: Arc<DenyReader>,
    /// With the time at which they were read.
    domains: Arc<std::sync::RwLock<(Arc<Domains>, jiff::Timestamp)>>,
    /// Sites that this process knows the store to have.
    known_sites: Arc<Cache<Site, ()>>,
    /// Quotas that this process knows to be spent, each with the end of its window.
    spent_quotas: Arc<Cache<Quota, i64>>,
}

impl Service {
    pub fn new(store: Store, settings: Settings, world: World) -> Self {
        Self {
            oidc: settings.oidc.clone().map(|oidc| Arc::new(oidc::Verifier::new(oidc))),
            local: store.clone(),
            store,
            settings: Arc::new(settings),
            world,
            sources: Arc::default(),
            deny: Arc::default(),
            domains: Arc::default(),
            known_sites: Arc::new(Cache::new(4096)),
            spent_quotas: Arc::new(Cache::new(1024)),
        }
    }

    /// Without any source, only the block list is checked.
    pub fn with_sources(self, sources: Vec<Arc<dyn Source>>) -> Self {
        Self { sources: sources.into(), ..self }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn now(&self) -> jiff::Timestamp {
        self.world.clock.now()
    }

    pub fn entropy(&self) -> &dyn Entropy {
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
