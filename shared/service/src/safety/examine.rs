//! Notices a look-alike destination or a wave of new links, and puts it before an analyst. Nothing
//! here changes what a visitor gets.
//!
//! A create or an edit only says in its audit record that the link needs a look. A job does the
//! rest.

use jiff::SignedDuration;
use shortfuse_core::accounts::owner::Owner;
use shortfuse_core::audit::Actor;
use shortfuse_core::digest::fingerprint;
use shortfuse_core::ids::LinkKey;
use shortfuse_core::links::destination::Destination;
use shortfuse_core::links::link::Link;
use shortfuse_core::safety::canonical::Canonical;
use shortfuse_core::safety::decision::Target;
use shortfuse_core::safety::pattern::{Pattern, Reach};
use shortfuse_core::safety::review::{Finding, Queue, Resolution, Review, Submission};
use shortfuse_core::safety::wave::{Burst, Sighting, is_newcomer};
use shortfuse_lookalike::Brand;
use shortfuse_store::{Change, PageRequest, Wave};

use super::brands;
use super::brands::KnownBrands;
use crate::accounts::owners;
use crate::context::{Context, RACE_ATTEMPTS};
use crate::{Error, Result};

/// A host is no longer new once a link has led there for this long.
const KNOWN_AFTER: SignedDuration = SignedDuration::from_hours(1);
/// So that a new customer's import of one site does not start a job for each link.
const MOST_LOOKS_AT_A_HOST: u32 = 100;
const LINKS_SAMPLED: usize = 25;
/// Of a link's submissions.
const MOST_READ: usize = 100;
const MOST_REASONS: usize = 4;
const WAVE: &str =
    "A wave: many links from new or unverified accounts, to hosts never seen before.";

pub fn needs_a_look(cx: &Context, owner: &Owner, url: &Destination, brands: &KnownBrands) -> bool {
    let is_among_the_first = || {
        let looks = cx.looks.get(url.host()).unwrap_or(0) + 1;
        cx.looks.insert(url.host().to_owned(), looks);
        looks <= MOST_LOOKS_AT_A_HOST
    };
    !owner.trusts(url)
        && (brands.are_imitated_by(url) || is_newcomer(owner, cx.now()) && is_among_the_first())
}

pub async fn run(cx: &Context, key: &LinkKey) -> Result<()> {
    let Some(link) = cx.store.link(key).await?.map(|state| state.link) else { return Ok(()) };
    let owner = owners::known(cx, &link.owner).await?;
    let destinations = doubtful_destinations(cx, &owner, &link).await?;
    let message = imitation_message(&destinations, &brands::current(cx).await?);

    let primary = &cx.at_primary();
    let hosts = match is_newcomer(&owner, cx.now()) {
        true => new_hosts(cx, &destinations).await?,
        false => Vec::new(),
    };
    let is_lookalike = message.is_some();
    let sighting =
        Sighting { link: key.clone(), owner: owner.id, hosts, is_lookalike, at: cx.now() };
    if sighting.hosts.is_empty() {
        return queue_imitation(cx, key, message).await;
    }
    let mut burst = join_burst(primary, &sighting).await?;
    if !burst.is_wave() {
        queue_imitation(cx, key, message).await?;
        // It may have become one meanwhile, and have found no entry to take in.
        let first_link = std::slice::from_ref(&burst.first_link);
        let Some(wave) = primary.store.waves_led_by(first_link).await?.pop() else { return Ok(()) };
        burst = wave;
    }
    queue_wave(cx, &burst).await
}

/// Those that neither the allow list nor the owner's trusted hosts vouch for.
pub async fn doubtful_destinations<'a>(
    cx: &Context,
    owner: &Owner,
    link: &'a Link,
) -> Result<Vec<&'a Destination>> {
    let mut doubtful = Vec::new();
    for url in link.destinations().into_iter().filter(|_| link.deleted_at.is_none()) {
        let targets = Vec::from_iter(Pattern::covering(url).into_iter().map(Target::Destinations));
        if !owner.trusts(url) && !cx.store.listed(&targets).await?.is_allowed {
            doubtful.push(url);
        }
    }
    Ok(doubtful)
}

pub fn imitation_message(destinations: &[&Destination], brands: &[Brand]) -> Option<String> {
    let mut reasons: Vec<_> =
        destinations.iter().flat_map(|url| brands::reasons(url, brands)).collect();
    reasons.dedup();
    reasons.truncate(MOST_REASONS);
    (!reasons.is_empty()).then(|| format!("Look-alike host. {}", reasons.join(" ")))
}

pub async fn queue_imitation(cx: &Context, link: &LinkKey, message: Option<String>) -> Result<()> {
    let Some(message) = message else { return Ok(()) };
    submit(cx, link, format!("lookalike_{}", &fingerprint(&message)[..12]), message).await
}

/// Opens a review, unless the link has had this very submission, even if that was dismissed.
async fn submit(cx: &Context, link: &LinkKey, id: String, message: String) -> Result<()> {
    let home = cx.at_home_of(link).await?;
    let submission =
        Submission { queue: Queue::Reports, link: link.clone(), id, message, at: cx.now() };
    for _ in 0..RACE_ATTEMPTS {
        let current = home.store.review(Queue::Reports, link).await?;
        let earlier = home.store.submissions(Queue::Reports, link, MOST_READ).await?;
        if earlier.iter().any(|one| one.id == submission.id) {
            return Ok(());
        }
        let reach = current.as_ref().map_or(0, |review| review.reach);
        let review = Review::after(current.as_ref(), &submission, None, reach);
        let mut change = Change::default();
        change.put(&submission).save(current.as_ref(), &review);
        if home.try_commit(&change).await?.is_done() {
            metrics::counter!("Noticed").increment(1);
            return Ok(());
        }
    }
    Err(Error::Contended)
}

async fn new_hosts(cx: &Context, destinations: &[&Destination]) -> Result<Vec<String>> {
    let mut hosts = Vec::new();
    for host in destinations.iter().map(|url| Canonical::of(url).host) {
        let pattern = Pattern { reach: Reach::Host, host: host.clone(), path: String::new() };
        let page = PageRequest::first(LINKS_SAMPLED);
        let keys = cx.store.links_under(&Target::Destinations(pattern), &page).await?.items;
        // Not by `created_at`, which an import can claim to be anything.
        let is_old = |link: &Link| cx.now().duration_since(link.scans.since) > KNOWN_AFTER;
        if !hosts.contains(&host) && !cx.store.bare_links(&keys).await?.iter().any(is_old) {
            hosts.push(host);
        }
    }
    Ok(hosts)
}

async fn join_burst(primary: &Context, sighting: &Sighting) -> Result<Burst> {
    // The jobs of a whole wave race for this item.
    for _ in 0..4 * RACE_ATTEMPTS {
        let current = primary.store.current_burst().await?;
        let burst = match current.clone().filter(|burst| burst.has_room_for(sighting)) {
            Some(burst) if !is_answered(primary, &burst).await? => burst.with(sighting),
            _ => Burst::starting_with(sighting),
        };
        let burst = Burst { version: current.as_ref().map_or(0, |old| old.version) + 1, ..burst };
        let mut change = Change::default();
        change.save(current.as_ref(), &burst);
        if burst.is_wave() {
            change.put(&Wave { burst: burst.clone() });
        }
        if primary.try_commit(&change).await?.is_done() {
            return Ok(burst);
        }
    }
    Err(Error::Contended)
}

/// Links that come after an analyst's answer must not hide in it.
async fn is_answered(cx: &Context, burst: &Burst) -> Result<bool> {
    if !burst.is_wave() {
        return Ok(false);
    }
    let home = cx.at_home_of(&burst.first_link).await?;
    // In this order, a review that is closed was closed after the wave was queued.
    let earlier = home.store.submissions(Queue::Reports, &burst.first_link, MOST_READ).await?;
    let review = home.store.review(Queue::Reports, &burst.first_link).await?;
    Ok(earlier.iter().any(|one| one.id == submission_id(burst))
        && review.is_some_and(|review| review.resolution.is_some()))
}

fn submission_id(wave: &Burst) -> String {
    format!("wave_{}", wave.started_at.as_millisecond())
}

/// Gives the wave its entry, and takes out those that its links got by themselves.
async fn queue_wave(cx: &Context, wave: &Burst) -> Result<()> {
    submit(cx, &wave.first_link, submission_id(wave), WAVE.to_owned()).await?;
    for link in wave.queued.iter().filter(|link| **link != wave.first_link) {
        let home = cx.at_home_of(link).await?;
        let review = home.store.review(Queue::Reports, link).await?;
        // Anything more is a person's report or a source's warning, which keeps its place.
        let Some(open) = review.filter(|it| it.resolution.is_none() && it.submissions == 1) else {
            continue;
        };
        let resolution = Resolution {
            outcome: Finding::Dismiss,
            reason: format!("it is part of the wave that began with /{}", wave.first_link.code),
            note: None,
            actor: Actor::system("waves"),
            at: cx.now(),
        };
        if open.reporters.is_empty() {
            let version = open.version + 1;
            let taken_in = Review { resolution: Some(resolution), version, ..open.clone() };
            home.store.save(Some(&open), &taken_in).await?;
        }
    }
    Ok(())
}
