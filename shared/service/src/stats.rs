//! Reads click statistics.

use futures::future::try_join_all;
use futures::try_join;
use jiff::Timestamp;
use shortfuse_clicks::report::{Buckets, Report};
use shortfuse_clicks::rows::{HOURS_KEPT_DAYS, HourRow, Subject};
use shortfuse_clicks::{DAY, HOUR, floor};
use shortfuse_core::access::{Caller, Scope};
use shortfuse_core::decision::Target;
use shortfuse_core::ids::LinkKey;
use shortfuse_core::text;
use shortfuse_store::{DecisionFile, PageRequest};

use crate::{Result, Service};

const TOP_LINKS: usize = 10;
/// A receipt for a URL, prefix or host looks at this many of its links.
const MOST_OBSERVED: usize = 25;

/// A link's last hour, for an analyst. It counts every redirect, and hides nothing.
#[derive(Debug)]
pub struct Live {
    /// The start of each of the last 60 minutes in Unix seconds, with its redirects.
    pub minutes: Vec<(i64, u64)>,
    pub last_60_seconds: u64,
    pub last_redirect_at: Option<Timestamp>,
    /// People's clicks in the last 24 hours.
    pub reach: u64,
}

/// What the click stream shows of a block, from a day before it until its lift or a day after.
#[derive(Debug)]
pub struct Observed {
    pub last_redirect_at: Option<Timestamp>,
    pub redirects_after: u64,
    /// Whether it covers only some of the links.
    pub is_partial: bool,
    /// Redirects by the second, counted from the block, for the minutes around it.
    pub timeline: std::collections::BTreeMap<i64, u64>,
}

impl Service {
    pub async fn link_stats(
        &self,
        caller: &Caller,
        key: &LinkKey,
        buckets: Buckets,
    ) -> Result<Report> {
        caller.require(Scope::StatsRead)?;
        let (_, summed_until) = try_join!(self.own_link(caller, key), self.summed_until())?;
        self.sum(&Subject::link(key), buckets, summed_until).await
    }

    /// The totals of an owner or one of its campaigns, and its top links with their own exact clicks.
    pub async fn owner_stats(
        &self,
        caller: &Caller,
        campaign: Option<&str>,
        buckets: Buckets,
    ) -> Result<(Report, Vec<(LinkKey, u64)>)> {
        caller.require(Scope::StatsRead)?;
        let campaign = campaign.map(|name| text::line("campaign", name, 100)).transpose()?;
        let summed_until = self.summed_until().await?;
        let report = self
            .sum(
                &Subject::owner(&caller.owner.id, campaign.as_deref()),
                buckets.clone(),
                summed_until,
            )
            .await?;

        let candidates: Vec<_> = report
            .breakdowns
            .links
            .ranked()
            .iter()
            .filter_map(|(id, _)| LinkKey::from_id(id))
            .take(TOP_LINKS)
            .collect();
        let count = |key: LinkKey| async {
            Ok::<_, crate::Error>((
                self.sum(&Subject::link(&key), buckets.clone(), summed_until).await?.total.clicks(),
                key,
            ))
        };
        let mut top = try_join_all(candidates.into_iter().map(count)).await?;
        top.sort_by_key(|(clicks, _)| std::cmp::Reverse(*clicks));
        Ok((report, top.into_iter().map(|(clicks, key)| (key, clicks)).collect()))
    }

    pub(crate) async fn live(&self, key: &LinkKey) -> Result<Live> {
        let (clicks, now) = (self.store.base(), self.now());
        let second = now.as_second();
        let rows =
            clicks.hour_rows(&Subject::link(key), floor(second - DAY, HOUR)..second + HOUR).await?;
        let by_minute = || {
            rows.iter().flat_map(|row| {
                row.minutes.0.iter().map(|(minute, counts)| (row.key.hour + minute * 60, counts))
            })
        };
        let redirects_in =
            |start| by_minute().filter(|(at, _)| *at == start).flat_map(|(_, counts)| counts).sum();
        Ok(Live {
            minutes: (0..60)
                .rev()
                .map(|ago| floor(second, 60) - ago * 60)
                .map(|start| (start, redirects_in(start)))
                .collect(),
            last_60_seconds: redirects(&rows)
                .filter(|(millis, _)| *millis > now.as_millisecond() - 60_000)
                .map(|(_, count)| count)
                .sum(),
            last_redirect_at: rows.iter().map(|row| row.last_redirect).max(),
            reach: by_minute()
                .filter(|(at, _)| *at >= second - DAY)
                .map(|(_, counts)| counts[0])
                .sum(),
        })
    }

    /// A report must not be lost because statistics are out of reach.
    pub(crate) async fn reach(&self, key: &LinkKey) -> u64 {
        self.live(key)
            .await
            .inspect_err(|error| tracing::warn!(%error, "could not read a link's reach"))
            .map_or(0, |live| live.reach)
    }

    /// `None` for anything but a block. With `only`, a wide block is observed on that link alone.
    pub(crate) async fn observe(
        &self,
        file: &DecisionFile,
        only: Option<&LinkKey>,
    ) -> Result<Option<Observed>> {
        let block = &file.decision;
        let (subjects, is_partial) = match (&block.target, only) {
            _ if !block.is_block() => return Ok(None),
            (_, Some(link)) => (vec![Subject::link(link)], block.is_wide()),
            (Target::Owner(owner), None) => (vec![Subject::owner(owner, None)], false),
            (target, None) => {
                let links =
                    self.store.links_under(target, &PageRequest::first(MOST_OBSERVED)).await?;
                (links.items.iter().map(Subject::link).collect(), links.next.is_some())
            }
        };
        let (clicks, blocked) = (self.store.base(), block.at.as_millisecond());
        let end = file
            .lift
            .as_ref()
            .map_or(i64::MAX, |lift| lift.at.as_millisecond())
            .min(blocked + DAY * 1000);
        let hours = floor(blocked / 1000 - DAY, HOUR)..end / 1000 + 1;
        let rows =
            try_join_all(subjects.iter().map(|subject| clicks.hour_rows(subject, hours.clone())))
                .await?
                .concat();

        // A busy row is kept to the second, so the lift's own second may hold redirects from after it.
        let end = if file.lift.is_some() && end > blocked + 1000 { end - end % 1000 } else { end };
        let in_window = || redirects(&rows).filter(|(millis, _)| *millis < end);
        let exact = rows
            .iter()
            .map(|row| row.last_redirect.as_millisecond())
            .filter(|millis| *millis < end);
        let mut timeline = std::collections::BTreeMap::new();
        for (millis, count) in in_window().filter(|(millis, _)| (millis - blocked).abs() < 300_000)
        {
            *timeline.entry((millis - blocked).div_euclid(1000)).or_default() += count;
        }
        Ok(Some(Observed {
            timeline,
            last_redirect_at: in_window()
                .map(|(millis, _)| millis)
                .chain(exact)
                .max()
                .and_then(|millis| Timestamp::from_millisecond(millis).ok()),
            redirects_after: in_window()
                .filter(|(millis, _)| *millis > blocked)
                .map(|(_, count)| count)
                .sum(),
            is_partial,
        }))
    }

    async fn summed_until(&self) -> Result<i64> {
        Ok(self.store.base().summed_until().await?.second)
    }

    async fn sum(&self, subject: &Subject, buckets: Buckets, summed_until: i64) -> Result<Report> {
        let (days, [before, after]) = buckets.plan(summed_until);
        let store = self.store.base();
        let (mut days, mut hours, later) = try_join!(
            store.day_rows(subject, days),
            store.hour_rows(subject, before.clone()),
            store.hour_rows(subject, after.clone())
        )?;
        hours.extend(later);

        // Where a range cuts a UTC day whose hours have expired, the day's own row has to do.
        let expired = floor(self.now().as_second(), DAY) - (HOURS_KEPT_DAYS - 2) * DAY;
        for cut in
            [before, after].into_iter().filter(|hours| !hours.is_empty() && hours.start < expired)
        {
            for day in store.day_rows(subject, floor(cut.start, DAY)..cut.end.min(expired)).await? {
                hours.retain(|row| floor(row.key.hour, DAY) != day.day);
                days.push(day);
            }
        }
        Ok(Report::of(buckets, &days, &hours))
    }
}

/// Every redirect in the rows: Unix milliseconds, and how many.
fn redirects(rows: &[HourRow]) -> impl Iterator<Item = (i64, u64)> {
    rows.iter().flat_map(|row| {
        row.timeline
            .0
            .iter()
            .map(|(millis, count)| (row.key.hour * 1000 + millis.cast_signed(), *count))
    })
}
