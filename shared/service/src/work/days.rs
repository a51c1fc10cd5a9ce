//! Sums closed days, so that a year's statistics are a bounded read.

use std::collections::BTreeSet;

use shortfuse_clicks::DAY;
use shortfuse_clicks::rows::{DayRow, HourRow, Subject};
use shortfuse_core::jobs::Job;
use shortfuse_store::{Page, PageRequest, SummedUntil};

use super::{LINKS_PER_JOB, Worker, each};
use crate::{Error, Result};

/// A day of the reference load has about 250 million rows, which come due over twelve hours.
const MOST_ROWS_PER_SWEEP: usize = 400_000;

impl Worker {
    pub(super) async fn sweep_days(&self) -> Result<()> {
        let (store, now) = (&self.service.store, self.service.now());
        let (mut page, mut seen, mut oldest) = (PageRequest::first(4000), 0, now.as_second());
        loop {
            let Page { items, next } = store.due_days(now, &page).await?;
            seen += items.len();
            oldest = items.first().map_or(oldest, |first| first.due_at.min(oldest));
            let days = Vec::from_iter(
                items.into_iter().map(|due| (due.subject.0, due.day)).collect::<BTreeSet<_>>(),
            );
            self.jobs
                .send(
                    days.chunks(LINKS_PER_JOB)
                        .map(|days| Job::SumDays { days: days.to_vec() })
                        .collect(),
                    0,
                )
                .await?;
            page.after = next;
            if page.after.is_none() || seen >= MOST_ROWS_PER_SWEEP {
                break;
            }
        }
        // A late click sets this back for a sweep, during which readers use the hours and so see it.
        Ok(store.put(&SummedUntil { second: oldest }).await?)
    }

    pub(super) async fn sum_day(&self, subject: Subject, day: i64) -> Result<()> {
        let store = &self.service.store;
        // The day is read before its hours, so that a slower twin of this job cannot overwrite a newer sum.
        let current = store.day_rows(&subject, day..day + DAY).await?.pop();
        let rows = store.hour_rows(&subject, day..day + DAY).await?;
        if rows.iter().all(|row| row.is_summed) {
            return Ok(());
        }
        let version = current.as_ref().map_or(1, |row| row.version + 1);
        if !store.save(current.as_ref(), &DayRow::sum(subject, day, &rows, version)).await? {
            return Err(Error::Contended);
        }
        // A row that has changed meanwhile refuses, and so stays due.
        let mark = |row: HourRow| async move {
            Ok(store
                .save(
                    Some(&row),
                    &HourRow { is_summed: true, version: row.version + 1, ..row.clone() },
                )
                .await
                .map(drop)?)
        };
        for rows in rows.chunks(LINKS_PER_JOB) {
            each(rows.iter().filter(|row| !row.is_summed).cloned().map(mark)).await?;
        }
        Ok(())
    }
}
