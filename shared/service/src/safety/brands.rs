//! The operator's own brands, and which of a link's hosts imitate one of those or a built-in one.

use std::sync::{Arc, PoisonError, RwLock};

use jiff::{SignedDuration, Timestamp};
use quick_cache::sync::Cache;
use shortfuse_core::Invalid;
use shortfuse_core::accounts::access::Scope;
use shortfuse_core::accounts::caller::Caller;
use shortfuse_core::audit::AuditEvent;
use shortfuse_core::links::destination::{Destination, is_ip_address};
use shortfuse_core::links::domain::parse_host;
use shortfuse_core::world::is_within;
use shortfuse_lookalike::Brand;
use shortfuse_store::{Change, OwnBrand};

use crate::audited::Planned;
use crate::context::Context;
use crate::{Error, Result};

/// The whole list has one audit chain.
const SUBJECT: &str = "brands";
/// Each is held against every new destination.
const MOST_BRANDS: usize = 200;
/// Less than the pause before the second search for a new brand's imitations.
const CACHED_FOR: SignedDuration = SignedDuration::from_secs(30);
const HOSTS_REMEMBERED: usize = 256;

/// The operator's brands as this process last read them, and when.
#[derive(Default)]
pub struct BrandCache(RwLock<Option<(Arc<KnownBrands>, Timestamp)>>);

/// One reading of the operator's brands.
pub struct KnownBrands {
    brands: Vec<Brand>,
    /// Whether a host imitates any brand. Most links of a batch lead to a few hosts.
    verdicts: Cache<String, bool>,
}

impl KnownBrands {
    pub fn are_imitated_by(&self, destination: &Destination) -> bool {
        self.verdicts.get(destination.host()).unwrap_or_else(|| {
            let imitates = !reasons(destination, &self.brands).is_empty();
            self.verdicts.insert(destination.host().to_owned(), imitates);
            imitates
        })
    }
}

pub struct Brands {
    pub(crate) cx: Arc<Context>,
}

impl Brands {
    /// Existing links are searched for its imitations in the background.
    pub async fn add(&self, caller: &Caller, domain: &str) -> Result<OwnBrand> {
        caller.require(Scope::SafetyWrite)?;
        let brand = OwnBrand {
            domain: registered_domain(domain)?,
            actor: caller.actor.clone(),
            at: self.cx.now(),
        };
        let primary = self.cx.at_primary();
        let plan = || async {
            let all = primary.store.brands().await?;
            if all.iter().any(|other| other.domain == brand.domain) {
                return Err(Error::Conflict(format!("{} is a brand already", brand.domain)));
            }
            if all.len() >= MOST_BRANDS {
                return Err(Error::Conflict(format!("there can be {MOST_BRANDS} brands")));
            }
            let mut change = Change::default();
            change.insert(&brand);
            let event = AuditEvent::BrandAdded { domain: brand.domain.clone() };
            Ok(Planned::commit(change, event.by(&caller.actor, brand.at), ()))
        };
        primary.audited(SUBJECT, plan).await?;
        forget(&self.cx);
        Ok(brand)
    }

    pub async fn remove(&self, caller: &Caller, domain: &str) -> Result<()> {
        caller.require(Scope::SafetyWrite)?;
        let domain = &registered_domain(domain).map_err(|_| Error::NotFound("brand"))?;
        let primary = self.cx.at_primary();
        let plan = || async {
            let mut all = primary.store.brands().await?.into_iter();
            let brand = all.find(|one| one.domain == *domain).ok_or(Error::NotFound("brand"))?;
            let mut change = Change::default();
            change.delete(&brand);
            let event = AuditEvent::BrandRemoved { domain: brand.domain };
            Ok(Planned::commit(change, event.by(&caller.actor, primary.now()), ()))
        };
        primary.audited(SUBJECT, plan).await?;
        forget(&self.cx);
        Ok(())
    }

    pub async fn list(&self, caller: &Caller) -> Result<Vec<OwnBrand>> {
        caller.require(Scope::SafetyRead)?;
        Ok(self.cx.store.brands().await?)
    }
}

fn registered_domain(text: &str) -> Result<String, Invalid> {
    let host = parse_host(text).map(|host| host.trim_end_matches('.').to_owned());
    let brand = host.as_deref().and_then(Brand::of_domain);
    let domain = brand.as_ref().and_then(Brand::domain).map(str::to_owned);
    domain.ok_or_else(|| Invalid::new("domain", "must be a domain's name, such as acme.example"))
}

fn forget(cx: &Context) {
    *cx.brands.0.write().unwrap_or_else(PoisonError::into_inner) = None;
}

/// As they were at most half a minute ago.
pub async fn recent(cx: &Context) -> Result<Arc<KnownBrands>> {
    let now = cx.now();
    let kept = cx.brands.0.read().unwrap_or_else(PoisonError::into_inner).clone();
    if let Some((known, _)) = kept.filter(|(_, read_at)| is_within(*read_at, CACHED_FOR, now)) {
        return Ok(known);
    }
    let brands = Box::pin(current(cx)).await?;
    let known = Arc::new(KnownBrands { brands, verdicts: Cache::new(HOSTS_REMEMBERED) });
    *cx.brands.0.write().unwrap_or_else(PoisonError::into_inner) = Some((known.clone(), now));
    Ok(known)
}

pub async fn current(cx: &Context) -> Result<Vec<Brand>> {
    let stored = cx.store.brands().await?;
    Ok(stored.iter().filter_map(|own| Brand::of_domain(&own.domain)).collect())
}

/// Why its host looks like an imitation, as sentences.
pub fn reasons(destination: &Destination, brands: &[Brand]) -> Vec<String> {
    match destination.host() {
        host if is_ip_address(host) => Vec::new(),
        host => shortfuse_lookalike::reasons(host, brands),
    }
}
