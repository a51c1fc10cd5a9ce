//! Sends the rows in batches, waits out rate limits, and counts what became of each.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use shortfuse_client::{ApiError, Client, without_nulls};
use shortfuse_core::digest::sha256;
use shortfuse_core::links::destination::{DEFAULT_LENGTH_LIMIT, Destination};
use shortfuse_core::links::shorteners::is_other_shortener;
use shortfuse_web::wire::batches::RowResult;
use shortfuse_web::wire::domains::EditDomain;

use crate::batches::{BatchRow, MOST_BYTES, ROWS_AT_ONCE, send_some};
use crate::plan::Plan;
use crate::progress::{Counts, Progress};
use crate::row::{self, Link, Row};
use shortfuse_sheets::record::Record;

const MOST_BYTES_PER_ROW: usize = MOST_BYTES / 8;
const OUTAGE_ATTEMPTS: usize = 5;
const TAKEN: &str = "its code is taken by a link that leads elsewhere";

pub struct Summary {
    pub counts: Counts,
    /// The file of rejected rows, which exists only if there are any.
    pub rejected_path: PathBuf,
}

/// `admin` is used only for a row that sets a domain's root.
pub async fn send(
    plan: Arc<Plan>,
    client: &Client,
    admin: &Client,
    rejected: Option<PathBuf>,
    is_dry: bool,
) -> Result<Summary> {
    eprintln!("{}: {}, rows: {}", plan.source.file.display(), plan.format.name(), plan.rows);
    if let Some(caveat) = plan.format.caveat(plan.is_json) {
        eprintln!("{caveat}");
    }
    let progress = Progress::open(&plan, &client.identity(), rejected, is_dry)?;
    let mut to_skip = usize::try_from(progress.counts.rows)?;
    let mut sender = Sender {
        plan: &plan,
        client,
        admin,
        progress,
        is_dry,
        has_warned_of_case: false,
        dry_codes: HashMap::new(),
    };

    let mut records = plan.records();
    let mut batch = Vec::new();
    while records.recv_many(&mut batch, ROWS_AT_ONCE).await > 0 {
        let done_before = batch.len().min(to_skip);
        to_skip -= done_before;
        let records = batch.drain(..).skip(done_before).collect::<Result<Vec<_>>>()?;
        let links = sender.prepare(&records).await?;
        sender.create(links).await.context("the import stopped; run it again to go on")?;
        sender.progress.advance(records.len() as u64)?;
    }
    sender.progress.finish()?;
    Ok(Summary { counts: sender.progress.counts, rejected_path: sender.progress.rejected_path })
}

struct Sender<'a> {
    plan: &'a Plan,
    client: &'a Client,
    admin: &'a Client,
    progress: Progress,
    is_dry: bool,
    has_warned_of_case: bool,
    /// A dry run stores nothing for a later row to collide with, so it remembers the hash of each
    /// code, and that of its destination.
    dry_codes: HashMap<u64, u64>,
}

/// A link on its way to the API.
struct Waiting<'r> {
    record: &'r Record,
    link: Link,
    row: BatchRow,
}

impl Sender<'_> {
    /// Settles the rows that need no create, and returns the links of the rest.
    async fn prepare<'r>(&mut self, records: &'r [Record]) -> Result<Vec<Waiting<'r>>> {
        let mut waiting = Vec::new();
        for record in records {
            let row = row::read(record, self.plan)
                .unwrap_or_else(|cause| Row { links: vec![Err(cause)], ..Row::default() });
            if row.is_deleted {
                self.progress.counts.skipped += 1;
                continue;
            }
            for note in &row.notes {
                self.progress.note(record, note);
            }
            for link in row.links {
                match link {
                    Ok(link) => waiting.extend(self.admit(record, link).await?),
                    Err(cause) => self.progress.reject(record, &cause)?,
                }
            }
        }
        Ok(waiting)
    }

    async fn admit<'r>(&mut self, record: &'r Record, link: Link) -> Result<Option<Waiting<'r>>> {
        let row = BatchRow::new(&link, without_nulls(json!(link.body)));
        if row.bytes > MOST_BYTES_PER_ROW {
            self.progress.reject(record, "it is far too long")?;
            return Ok(None);
        }
        if link.code.as_deref() == Some("") {
            self.set_root(record, link).await?;
            return Ok(None);
        }
        if let Some(host) = link.host.as_ref().filter(|host| is_another_shortener(host)) {
            *self.progress.counts.left_behind.entry(host.clone()).or_default() += 1;
        }
        if self.plan.format.ignores_case() && !link.domain.ignore_case && !self.has_warned_of_case {
            self.has_warned_of_case = true;
            let name = self.plan.format.name();
            self.progress.say(&format!(
                "{name}'s codes ignore case and this domain's do not. See \
                `shortfuse domains add --ignore-case`."
            ));
        }
        Ok(Some(Waiting { record, link, row }))
    }

    async fn set_root(&mut self, record: &Record, Link { domain, body, .. }: Link) -> Result<()> {
        if let Some(root) = &domain.root_url {
            let wanted = Destination::parse(&body.url, DEFAULT_LENGTH_LIMIT);
            if !wanted.is_ok_and(|wanted| wanted.as_str() == root) {
                let cause = "it is the domain's root, which leads elsewhere already";
                return self.progress.reject(record, cause);
            }
            self.progress.counts.unchanged += 1;
            return Ok(());
        }
        if !self.is_dry {
            let patch = EditDomain { root_url: Some(Some(body.url)), ..EditDomain::default() };
            match self.admin.patch(&format!("/v1/domains/{}", domain.id), &json!(patch)).await {
                Err(error) if !error.is_passing() => {
                    let cause = format!("it is the domain's root, which an admin sets: {error}");
                    return self.progress.reject(record, &cause);
                }
                set => set?,
            };
        }
        self.progress.counts.created += 1;
        Ok(())
    }

    async fn create(&mut self, mut waiting: Vec<Waiting<'_>>) -> Result<()> {
        let mut outages = 0;
        while !waiting.is_empty() {
            let rows: Vec<_> = waiting.iter().map(|one| &one.row).collect();
            let results = send_some(self.client, &rows, self.is_dry).await?;
            let mut again = Vec::new();
            let mut put_off = Vec::new();
            for (row, result) in waiting.drain(..results.len().min(waiting.len())).zip(results) {
                if matches!(result.status, 429 | 500..) {
                    again.push(row);
                    put_off.push(result);
                } else {
                    self.count(&row, &result)?;
                }
            }
            waiting.splice(..0, again);

            let longest =
                put_off.into_iter().max_by_key(|result| (result.retry_after, result.status == 429));
            if let Some(result) = longest {
                outages = if result.status == 429 { 0 } else { outages + 1 };
                self.wait(result, outages).await?;
            }
        }
        Ok(())
    }

    /// A rate limit is waited out for as long as it takes, and an outage only a few times in a row.
    async fn wait(&self, result: RowResult, outages: usize) -> Result<()> {
        let detail = result.problem.map(|problem| problem.detail().to_owned()).unwrap_or_default();
        if outages == OUTAGE_ATTEMPTS {
            let name = "unavailable".to_owned();
            return Err(ApiError::Problem { status: 503, name, detail, retry_after: None }.into());
        }
        let seconds = result.retry_after.unwrap_or(1).unsigned_abs();
        self.progress.say(&format!("Waiting {seconds} s: {detail}"));
        tokio::time::sleep(Duration::from_secs(seconds.min(60))).await;
        Ok(())
    }

    fn count(&mut self, Waiting { record, link, .. }: &Waiting, result: &RowResult) -> Result<()> {
        let status = match &link.code {
            Some(code) if self.is_dry && result.status == 201 => {
                self.status_in_a_real_run(link, code)
            }
            _ => result.status,
        };
        let (name, detail) = result
            .problem
            .as_ref()
            .map_or(("error", TAKEN), |problem| (problem.name(), problem.detail()));
        match status {
            201 => self.progress.counts.created += 1,
            200 => self.progress.counts.unchanged += 1,
            409 if detail.contains("taken") => {
                self.progress.counts.collisions += 1;
                let code = link.code.as_deref().unwrap_or_default();
                self.progress.reject(record, &format!("`{code}`: {TAKEN}"))?;
            }
            _ => self.progress.reject(record, &format!("{detail} ({name})"))?,
        }
        Ok(())
    }

    /// What a free code would have got, had the earlier rows of this dry run been stored.
    fn status_in_a_real_run(&mut self, link: &Link, code: &str) -> u16 {
        let hash = |text: &str| sha256(text).first_chunk().copied().map_or(0, u64::from_le_bytes);
        let code = if link.domain.ignore_case { code.to_lowercase() } else { code.to_owned() };
        let url = hash(&link.body.url);
        match self.dry_codes.entry(hash(&format!("{}/{code}", link.domain.id))) {
            Entry::Occupied(first) if *first.get() == url => 200,
            Entry::Occupied(_) => 409,
            Entry::Vacant(free) => {
                free.insert(url);
                201
            }
        }
    }
}

fn is_another_shortener(host: &str) -> bool {
    let url = Destination::parse(&format!("https://{host}"), DEFAULT_LENGTH_LIMIT);
    url.is_ok_and(|url| is_other_shortener(&url))
}
