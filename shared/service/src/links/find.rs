//! From what people type to a link, and from a link to all that is decided about it.

use std::sync::Arc;

use futures::{TryFutureExt, try_join};
use percent_encoding::percent_decode_str;
use shortfuse_core::Invalid;
use shortfuse_core::deny::DenySet;
use shortfuse_core::destination::Destination;
use shortfuse_core::ids::LinkKey;
use shortfuse_core::link::LinkState;
use shortfuse_core::visit::readings;

use crate::{Error, Result, Service};

impl Service {
    /// The link behind a short URL, a code or an `id`.
    pub async fn resolve_link(&self, field: &'static str, text: &str) -> Result<LinkState> {
        self.refresh_domains().await?;
        self.first_link(self.link_readings(field, text)?).await
    }

    /// The links that `text` may mean, read as the short domain would read it.
    pub(crate) fn link_readings(
        &self,
        field: &'static str,
        text: &str,
    ) -> Result<Vec<LinkKey>, Invalid> {
        let (text, own) = (text.trim(), self.settings.short_url.base());
        if let Some(key) = LinkKey::from_id(text) {
            return Ok(vec![key]);
        }
        let foreign = || {
            Invalid::new(
                field,
                format!(
                    "must be a short link on {}",
                    self.own_hosts().into_iter().take(3).collect::<Vec<_>>().join(" or ")
                ),
            )
        };
        let (domains, mut host) = (self.domains(), String::new());
        let path = if text.contains('/') {
            let url =
                if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
            let url =
                Destination::parse(&url, self.settings.url_length_limit).map_err(|_| foreign())?;
            host = url.host().to_owned();
            let is_ours = host == own.host()
                || domains.with_host(&host).is_some()
                || url.is_loopback() && own.is_loopback();
            let path =
                url.tail().split(['?', '#']).next().filter(|_| is_ours).ok_or_else(foreign)?;
            percent_decode_str(path).decode_utf8_lossy().into_owned()
        } else {
            text.to_owned()
        };
        let keys: Vec<_> =
            readings(&path).map(|reading| domains.serving(&host).key(reading.code)).collect();
        if keys.is_empty() { Err(foreign()) } else { Ok(keys) }
    }

    pub(crate) async fn first_link(&self, keys: Vec<LinkKey>) -> Result<LinkState> {
        let mut absence = Error::NotFound("link");
        for key in &keys {
            match self.current_link(key).await {
                Ok(Some(state)) => return Ok(state),
                Ok(None) => {}
                Err(error) => absence = error,
            }
        }
        Err(absence)
    }

    pub(crate) async fn deny_set(&self) -> Result<Arc<DenySet>> {
        Ok(self.deny.read(&self.store, self.now()).await?)
    }

    pub(crate) async fn current_link(&self, key: &LinkKey) -> Result<Option<LinkState>> {
        Ok(self.current_links(std::slice::from_ref(key)).await?.pop())
    }

    /// Links as a visitor would find them: with the wide decisions that are not marked on them yet.
    pub(crate) async fn current_links(&self, keys: &[LinkKey]) -> Result<Vec<LinkState>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        if keys.iter().any(|key| self.domains().get(&key.domain).is_none()) {
            self.read_domains(&self.local).await?;
        }
        let (mut states, deny_set) =
            try_join!(self.store.link_states(keys).err_into(), self.deny_set())?;
        states.iter_mut().for_each(|state| deny_set.apply(state));
        Ok(states)
    }
}
