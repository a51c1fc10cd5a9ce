//! The same operations, on the tables of the region that writes their subject.

use shortfuse_core::ids::LinkKey;
use shortfuse_core::link::Link;
use shortfuse_store::Store;

use crate::{Error, Result, Service};

impl Service {
    pub(crate) fn at(&self, store: Store) -> Self {
        Self { store, ..self.clone() }
    }

    pub(crate) fn at_primary(&self) -> Self {
        self.at(self.store.primary())
    }

    pub(crate) async fn at_home(&self, link: &Link) -> Result<Self> {
        Ok(self.at(self.store.home(link.home).await?))
    }

    pub(crate) async fn at_home_of(&self, key: &LinkKey) -> Result<Self> {
        if self.store.is_alone() {
            return Ok(self.clone());
        }
        self.at_home(&self.store.link_state(key).await?.ok_or(Error::NotFound("link"))?.link).await
    }

    /// Fails if API clients should be routed to another region. Returns this one's name.
    pub async fn health(&self) -> Result<&str> {
        if !self.store.is_in_service() {
            return Err(Error::Unavailable("this region is out of service".to_owned()));
        }
        self.store.deny_version().await?;
        Ok(self.store.region())
    }

    /// For the operator, after a restore. Returns how many counters it moved.
    pub async fn advance_counters(&self) -> Result<usize> {
        Ok(self.store.advance_counters().await?)
    }
}
