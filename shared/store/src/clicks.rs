//! Click rows. Their table is not replicated: each click goes to one region's stream.

use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use shortfuse_clicks::lineage::Lineage;
use shortfuse_clicks::rows::{DayRow, HOURS_KEPT_DAYS, HourRow, RowKey, Subject};
use shortfuse_clicks::tally::{Breakdowns, Minutes, Timeline, Visitors};
use shortfuse_clicks::{DAY, Sequence, floor};

use crate::dynamodb::index::Listing;
use crate::dynamodb::item::{Entry, Key, codec, decode, sortable};
use crate::dynamodb::read::{Consistency, first_page};
use crate::{Index, Page, PageRequest, Result, Store, Stored, Table};

#[derive(Serialize, Deserialize)]
#[serde(remote = "HourRow")]
struct HourForm {
    key: RowKey,
    last_sequence: Sequence,
    minutes: Minutes,
    timeline: Timeline,
    last_redirect: Timestamp,
    breakdowns: Breakdowns,
    #[serde(default, skip_serializing_if = "Visitors::is_empty")]
    visitors: Visitors,
    is_summed: bool,
    version: u64,
}
codec!("hour of clicks": HourRow as HourForm);

#[derive(Serialize, Deserialize)]
#[serde(remote = "DayRow")]
struct DayForm {
    subject: Subject,
    day: i64,
    minutes: Minutes,
    breakdowns: Breakdowns,
    #[serde(default, skip_serializing_if = "Visitors::is_empty")]
    visitors: Visitors,
    hourly_visitors: Vec<(i64, Visitors)>,
    version: u64,
}
codec!("day of clicks": DayRow as DayForm);

/// Every row that was due before this has been summed into its day.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SummedUntil {
    pub second: i64,
}
codec!("summing mark": SummedUntil as SummedUntil);

codec!("campaign's lineage": Lineage as Lineage);

impl Stored for Lineage {
    const TABLE: Table = Table::Clicks;

    fn key(&self) -> Key {
        Key::new(&self.subject.0, "lineage")
    }
}

fn position(kind: &str, second: i64) -> String {
    format!("{kind}#{second:011}")
}

fn hour_key(RowKey { subject, hour, shard }: &RowKey) -> Key {
    Key::new(&subject.0, format!("{}#{shard}", position("hour", *hour)))
}

fn time(second: i64) -> Option<Timestamp> {
    Timestamp::from_second(second).ok()
}

impl Stored for HourRow {
    const TABLE: Table = Table::Clicks;

    fn key(&self) -> Key {
        hour_key(&self.key)
    }

    fn index_entries(&self) -> Vec<Entry> {
        self.due_at()
            .and_then(time)
            .map(|at| Entry::new(Index::Due, "days", sortable(at)))
            .into_iter()
            .collect()
    }

    fn expires_at(&self) -> Option<Timestamp> {
        time(self.key.hour + HOURS_KEPT_DAYS * DAY).filter(|_| self.is_summed)
    }
}

impl Stored for DayRow {
    const TABLE: Table = Table::Clicks;

    fn key(&self) -> Key {
        Key::new(&self.subject.0, position("day", self.day))
    }
}

impl Stored for SummedUntil {
    const TABLE: Table = Table::Clicks;

    fn key(&self) -> Key {
        Key::new("system", "summed-until")
    }
}

/// A subject's day that is due to be summed.
#[derive(Debug, Clone)]
pub struct DueDay {
    pub subject: Subject,
    pub day: i64,
    pub due_at: i64,
}

impl Store {
    pub async fn hour_rows_at(&self, keys: impl Iterator<Item = &RowKey>) -> Result<Vec<HourRow>> {
        self.hour_rows_with(Consistency::Strong, keys).await
    }

    /// At half the price, and possibly without the last moment's writes. [`save`](Self::save)
    /// refuses a change to such a row.
    pub async fn recent_hour_rows_at(
        &self,
        keys: impl Iterator<Item = &RowKey>,
    ) -> Result<Vec<HourRow>> {
        self.hour_rows_with(Consistency::Eventual, keys).await
    }

    async fn hour_rows_with(
        &self,
        consistency: Consistency,
        keys: impl Iterator<Item = &RowKey>,
    ) -> Result<Vec<HourRow>> {
        let keys: Vec<_> = keys.map(hour_key).collect();
        let items = self.get_items_with(consistency, Table::Clicks, keys).await?;
        items.into_iter().map(decode).collect()
    }

    /// All shards' rows for the hours that start in `range`, in Unix seconds.
    pub async fn hour_rows(&self, subject: &Subject, range: Range<i64>) -> Result<Vec<HourRow>> {
        self.click_rows(subject, "hour", range).await
    }

    pub async fn day_rows(&self, subject: &Subject, range: Range<i64>) -> Result<Vec<DayRow>> {
        self.click_rows(subject, "day", range).await
    }

    pub async fn has_clicks(&self, subject: &Subject) -> Result<bool> {
        Ok(!first_page(self.partition(Table::Clicks, &subject.0, ""), 1).await?.is_empty())
    }

    pub async fn lineage(&self, campaign: &Subject) -> Result<Option<Lineage>> {
        self.get(Lineage::new(campaign.clone()).key()).await
    }

    pub async fn summed_until(&self) -> Result<SummedUntil> {
        Ok(self.get(SummedUntil::default().key()).await?.unwrap_or_default())
    }

    /// The longest due first. A day comes once for each of its rows.
    pub async fn due_days(&self, now: Timestamp, page: &PageRequest) -> Result<Page<DueDay>> {
        let rows = self.list_positions(&Listing::swept(Table::Clicks, "days", now), page).await?;
        Ok(rows.filter_map(|(position, key)| {
            let hour = key.sk.split('#').nth(1)?.parse().ok()?;
            let due_millis = position.split(' ').next()?.parse::<i64>().ok()?;
            Some(DueDay {
                subject: Subject(key.pk),
                day: floor(hour, DAY),
                due_at: due_millis / 1000,
            })
        }))
    }

    async fn click_rows<T: Stored>(
        &self,
        subject: &Subject,
        kind: &str,
        range: Range<i64>,
    ) -> Result<Vec<T>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let low = position(kind, range.start);
        let high = format!("{}~", position(kind, range.end - 1));
        let items = self.items_between(Table::Clicks, &subject.0, &low, &high).await?;
        items.into_iter().map(decode).collect()
    }
}
