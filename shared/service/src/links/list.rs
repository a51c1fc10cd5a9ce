//! Lists and searches an owner's links, from an index and never by a scan of the table.

use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::link::{Link, LinkState, Status};
use shortfuse_core::text;
use shortfuse_store::{Label, Page, PageRequest};

use crate::{Result, Service};

/// A search ends its page here, found or not, so that no request reads an owner's million links.
const MOST_EXAMINED: usize = 2000;

#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub deleted: bool,
    pub tag: Option<String>,
    pub campaign: Option<String>,
    pub domain: Option<String>,
    pub status: Option<Status>,
    /// Words that must all be in the code, title, destinations, tags or campaign.
    pub search: Option<String>,
}

impl Service {
    /// Newest first: either the links that can still be restored, or all the rest.
    pub async fn links(
        &self,
        caller: &Caller,
        filter: &Filter,
        page: &PageRequest,
    ) -> Result<Page<LinkState>> {
        caller.require(Scope::LinksRead)?;
        let given = |field, value: &Option<String>| {
            value
                .as_deref()
                .filter(|value| !value.trim().is_empty())
                .map(|value| text::line(field, value, 300))
                .transpose()
        };
        let (tag, campaign) = (given("tag", &filter.tag)?, given("campaign", &filter.campaign)?);
        let search = given("q", &filter.search)?.unwrap_or_default().to_lowercase();
        let domain = match given("domain", &filter.domain)? {
            Some(name) => Some(self.domain(Some(&name)).await?.id),
            None => None,
        };
        let (owner, deleted) =
            (&caller.owner.id, filter.deleted || filter.status == Some(Status::Deleted));
        let fits = |link: &Link| {
            link.owner == *owner
                && link.deleted_at.is_some() == deleted
                && domain.as_ref().is_none_or(|domain| *domain == link.key.domain)
                && campaign.as_ref().is_none_or(|_| campaign == link.options.campaign)
                && (search.is_empty() || self.mentions(link, &search))
        };
        let label = tag.as_deref().map(Label::Tag).or(campaign.as_deref().map(Label::Campaign));
        let sifts = !search.is_empty() || domain.is_some() || campaign.is_some();
        let (mut items, mut page, mut examined) = (Vec::new(), page.clone(), 0);
        let wanted = page.limit;
        loop {
            let step = PageRequest {
                limit: if sifts || filter.status.is_some() { wanted.max(100) } else { wanted },
                ..page.clone()
            };
            let Page { items: mut keys, mut next } = match label {
                Some(label) => self.store.links_labelled(owner, label, &step).await?,
                None => self.store.links_of(owner, deleted, &step).await?,
            };
            examined += step.limit;
            if sifts {
                keys = self
                    .store
                    .bare_links(&keys)
                    .await?
                    .into_iter()
                    .filter(fits)
                    .map(|link| link.key)
                    .collect();
            }
            let states = self.current_links(&keys).await?.into_iter();
            items.extend(states.filter(|state| {
                fits(&state.link)
                    && filter.status.is_none_or(|status| state.status(self.now()) == status)
            }));
            if items.len() > wanted {
                items.truncate(wanted);
                next = items.last().map(|last| self.store.cursor_after(&last.link, label));
            }
            if next.is_none() || items.len() == wanted || examined >= MOST_EXAMINED {
                return Ok(Page { items, next });
            }
            page.after = next;
        }
    }

    fn mentions(&self, link: &Link, words: &str) -> bool {
        let options = &link.options;
        let short_url = self.short_url(&link.key.domain, link.code());
        let fields = [&short_url]
            .into_iter()
            .chain(&options.title)
            .chain(&options.tags)
            .chain(&options.campaign)
            .map(String::as_str);
        let urls = link.destinations().into_iter().map(|url| url.as_str());
        let all = fields
            .chain(urls)
            .chain([link.code().as_str()])
            .collect::<Vec<_>>()
            .join(" ")
            .to_lowercase();
        words.split_whitespace().all(|word| all.contains(word))
    }
}
