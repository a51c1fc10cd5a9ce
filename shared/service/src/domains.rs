//! Short domains: finding one by name, and an admin's changes.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError};

use serde_json::json;
use shortfuse_core::access::{Caller, Forbidden, Scope};
use shortfuse_core::audit::Event;
use shortfuse_core::budget::FRESH_FOR;
use shortfuse_core::destination::Destination;
use shortfuse_core::domain::{
    self, Domain, Domains, Landing, MOST_DOMAINS, ROBOTS_TXT, WELL_KNOWN,
};
use shortfuse_core::ids::{Code, DomainId, LinkKey, OwnerId};
use shortfuse_core::world::is_within;
use shortfuse_core::{Invalid, base62};
use shortfuse_store::{Change, DomainFile, Store};

use crate::{Error, Result, Service};

/// One chain for all, so that two admins cannot give one host to two domains.
const SUBJECT: &str = "domains";
const MOST_OWNERS: usize = 100;
const MOST_FILES: usize = 10;

/// `None` leaves a field alone.
#[derive(Debug, Clone, Default)]
pub struct DomainPatch {
    pub host: Option<String>,
    pub owners: Option<Vec<String>>,
    pub root_url: Option<Option<String>>,
    pub not_found_url: Option<Option<String>>,
    /// By path. `None` removes a file.
    pub files: BTreeMap<String, Option<String>>,
}

impl Service {
    /// As last read. Authenticating reads them, at most five seconds apart.
    pub fn domains(&self) -> Arc<Domains> {
        self.domains.read().unwrap_or_else(PoisonError::into_inner).0.clone()
    }

    pub fn short_url(&self, domain: &DomainId, code: &Code) -> String {
        self.settings.short_url.on(&self.domains(), domain, code)
    }

    pub async fn refresh_domains(&self) -> Result<Arc<Domains>> {
        let (domains, read_at) =
            self.domains.read().unwrap_or_else(PoisonError::into_inner).clone();
        if is_within(read_at, FRESH_FOR, self.now()) {
            Ok(domains)
        } else {
            self.read_domains(&self.local).await
        }
    }

    pub(crate) async fn read_domains(&self, store: &Store) -> Result<Arc<Domains>> {
        let (read_at, domains) = (self.now(), Arc::new(store.domains().await?));
        *self.domains.write().unwrap_or_else(PoisonError::into_inner) = (domains.clone(), read_at);
        Ok(domains)
    }

    /// By ID or host name; the default one without a name.
    pub async fn domain(&self, name: Option<&str>) -> Result<Domain> {
        self.domain_where(name, |_| true).await
    }

    /// A domain on which the caller may create links.
    pub async fn own_domain(&self, caller: &Caller, name: Option<&str>) -> Result<Domain> {
        let is_open =
            |domain: &Domain| caller.has(Scope::Admin) || domain.is_open_to(&caller.owner.id);
        let domain = self.domain_where(name, is_open).await?;
        if is_open(&domain) {
            Ok(domain)
        } else {
            Err(Forbidden(format!("the domain `{}` is not granted to this owner", domain.id))
                .into())
        }
    }

    /// The link that a route names: by its `id`, or by its code and an optional domain.
    pub async fn link_key(&self, code_or_id: &str, domain: Option<&str>) -> Result<LinkKey> {
        if let Some(key) = LinkKey::from_id(code_or_id) {
            return Ok(key);
        }
        Ok(self.domain(domain).await?.key(Code::parse(code_or_id).ok_or(Error::NotFound("link"))?))
    }

    /// All for an admin, and for an owner those that it may use.
    pub async fn list_domains(&self, caller: &Caller) -> Result<Vec<Domain>> {
        let is_admin = caller.has(Scope::Admin);
        if !is_admin {
            caller.require(Scope::LinksRead)?;
        }
        let domains = self.read_domains(&self.local).await?;
        let open = domains
            .iter()
            .filter(|domain| is_admin || domain.is_open_to(&caller.owner.id))
            .cloned();
        Ok(open
            .map(|mut domain| {
                domain.owners.retain(|owner| is_admin || *owner == caller.owner.id);
                domain
            })
            .collect())
    }

    pub async fn create_domain(
        &self,
        caller: &Caller,
        id: Option<&str>,
        ignores_case: bool,
        patch: DomainPatch,
    ) -> Result<Domain> {
        caller.require(Scope::Admin)?;
        let host = checked_host(patch.host.as_deref().unwrap_or_default())?;
        let id = match id {
            Some(id) => DomainId::parse(id),
            None => DomainId::parse(&host.replace('.', "-"))
                .or_else(|| DomainId::parse(&base62::random(12, self.entropy()))),
        };
        let id =
            id.ok_or_else(|| Invalid::new("id", "must be 1 to 40 of A-Z, a-z, 0-9, _ and -"))?;
        let new = Domain {
            id,
            host: Some(host),
            ignores_case,
            created_at: self.now(),
            ..Domain::default()
        };
        self.at_primary().save_domain(caller, new, true, patch).await
    }

    pub async fn update_domain(
        &self,
        caller: &Caller,
        name: &str,
        patch: DomainPatch,
    ) -> Result<Domain> {
        caller.require(Scope::Admin)?;
        let domain = match self.domain(Some(name)).await {
            Err(Error::Invalid(_)) => return Err(Error::NotFound("domain")),
            found => found?,
        };
        if domain.is_default() && (patch.host.is_some() || patch.owners.is_some()) {
            let field = if patch.host.is_some() { "host" } else { "owners" };
            return Err(Invalid::new(field, "cannot be set on the default domain, which is the stack's ShortDomain and open to all").into());
        }
        self.at_primary().save_domain(caller, domain, false, patch).await
    }

    pub(crate) fn own_hosts(&self) -> Vec<String> {
        let others =
            self.domains().iter().filter_map(|domain| domain.host.clone()).collect::<Vec<_>>();
        [self.settings.short_url.base().host().to_owned()].into_iter().chain(others).collect()
    }

    /// What is missing here may have been made a moment ago, so the primary is asked before a refusal.
    async fn domain_where(
        &self,
        name: Option<&str>,
        is_fit: impl Fn(&Domain) -> bool,
    ) -> Result<Domain> {
        let default = DomainId::default();
        let name = name
            .map(str::trim)
            .filter(|name| !name.eq_ignore_ascii_case(self.settings.short_url.base().host()));
        let name = name.unwrap_or(default.as_str());
        let name = domain::parse_host(name).unwrap_or_else(|| name.to_owned());
        if let Some(domain) = self.domains().named(&name).filter(|domain| is_fit(domain)) {
            return Ok(domain.clone());
        }
        let found = self.read_domains(&self.store.primary()).await?.named(&name).cloned();
        Ok(found.ok_or_else(|| {
            Invalid::new("domain", "must be the ID or host of a short domain, such as `default`")
        })?)
    }

    async fn save_domain(
        &self,
        caller: &Caller,
        domain: Domain,
        is_new: bool,
        patch: DomainPatch,
    ) -> Result<Domain> {
        let host = patch.host.as_deref().map(checked_host).transpose()?;
        let owners = match &patch.owners {
            Some(owners) => Some(self.checked_owners(owners).await?),
            None => None,
        };
        let url = |field, url: &Option<Option<String>>| -> Result<Option<Option<Destination>>> {
            url.as_ref()
                .map(|url| {
                    url.as_deref().map(|url| self.parse_destination_in(field, url)).transpose()
                })
                .transpose()
        };
        let (root_url, not_found_url) =
            (url("root_url", &patch.root_url)?, url("not_found_url", &patch.not_found_url)?);
        let plan = |domains: &Domains| {
            let stored =
                domains.get(&domain.id).filter(|stored| **stored != Domain::default()).cloned();
            let old = stored
                .clone()
                .unwrap_or_else(|| Domain { created_at: self.now(), ..domain.clone() });
            let new = Domain {
                host: host.clone().or(old.host),
                owners: owners.clone().unwrap_or(old.owners),
                root_url: root_url.clone().unwrap_or(old.root_url),
                not_found_url: not_found_url.clone().unwrap_or(old.not_found_url),
                files: patched_files(old.files, &patch.files)?,
                ..old
            };
            self.check_room(domains, &new, is_new)?;
            Ok::<_, Error>((stored, new))
        };
        // The links first: one whose destination is refused must leave the domain as it was.
        let (_, planned) = plan(&self.store.domains().await?)?;
        for (landing, url) in [(Landing::Root, &root_url), (Landing::NotFound, &not_found_url)] {
            if let Some(Some(url)) = url {
                Box::pin(self.point_landing(caller, &planned, landing, url)).await?;
            }
        }
        let saved = self.audited(SUBJECT, || async {
            let (stored, new) = plan(&self.store.domains().await?)?;
            let mut change = Change::default();
            change.save(stored.as_ref(), &new);
            for (path, text) in &patch.files {
                let file = DomainFile { domain: new.id.clone(), path: path.clone(), text: text.clone().unwrap_or_default() };
                if text.is_some() { change.put(&file) } else { change.delete(&file) };
            }
            let Domain { id, host, ignores_case, owners, root_url, not_found_url, files, .. } = &new;
            let details = json!({ "domain": id, "host": host, "ignores_case": ignores_case, "owners": owners, "root_url": root_url, "not_found_url": not_found_url, "files": files });
            let event = Event::new(if is_new { "domain.created" } else { "domain.updated" }, &caller.actor, self.now(), details);
            Ok((new, Some((change, event))))
        }).await?;
        self.read_domains(&self.store).await?;
        Ok(saved)
    }

    fn check_room(&self, domains: &Domains, new: &Domain, is_new: bool) -> Result<()> {
        let is_taken = |host: &String| {
            host == self.settings.short_url.base().host()
                || domains.with_host(host).is_some_and(|other| is_new || other.id != new.id)
        };
        if new.host.as_ref().is_some_and(is_taken) {
            Err(Error::Conflict("a domain has this host already".to_owned()))
        } else if is_new && domains.get(&new.id).is_some() {
            Err(Error::Conflict(format!("a domain has the ID `{}` already", new.id)))
        } else if is_new && domains.iter().count() >= MOST_DOMAINS {
            Err(Error::Conflict(format!("a deployment can have {MOST_DOMAINS} domains")))
        } else {
            Ok(())
        }
    }

    async fn checked_owners(&self, ids: &[String]) -> Result<Vec<OwnerId>> {
        let invalid = |reason: String| Error::from(Invalid::new("owners", reason));
        if ids.len() > MOST_OWNERS {
            return Err(invalid(format!("must be at most {MOST_OWNERS}")));
        }
        let check = async |id: &String| {
            let id = OwnerId::parse(id.trim())
                .ok_or_else(|| invalid("must be owners' IDs".to_owned()))?;
            self.store
                .owner(&id)
                .await?
                .map(|owner| owner.id)
                .ok_or_else(|| invalid(format!("names {id}, which does not exist")))
        };
        let mut owners = Vec::new();
        for id in ids {
            owners.push(check(id).await?);
        }
        Ok(owners)
    }
}

fn checked_host(text: &str) -> Result<String, Invalid> {
    domain::parse_host(text)
        .ok_or_else(|| Invalid::new("host", "must be a host name, such as go.example.com"))
}

fn patched_files(
    mut paths: Vec<String>,
    patch: &BTreeMap<String, Option<String>>,
) -> Result<Vec<String>, Invalid> {
    let is_name = |name: &str| {
        (1..=100).contains(&name.len())
            && !name.starts_with('.')
            && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
    };
    if !patch
        .keys()
        .all(|path| path == ROBOTS_TXT || path.strip_prefix(WELL_KNOWN).is_some_and(is_name))
    {
        return Err(Invalid::new("files", "must be named robots.txt or .well-known/NAME"));
    }
    paths.retain(|path| !patch.contains_key(path));
    paths.extend(patch.iter().filter(|(_, text)| text.is_some()).map(|(path, _)| path.clone()));
    paths.sort();
    if paths.len().max(patch.len()) > MOST_FILES {
        Err(Invalid::new("files", format!("must be at most {MOST_FILES}")))
    } else {
        Ok(paths)
    }
}
