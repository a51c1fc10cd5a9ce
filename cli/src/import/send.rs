//! Sends the rows in batches, waits out rate limits, and sums up.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};
use shortfuse_core::access::Role;
use shortfuse_core::destination::{DEFAULT_LENGTH_LIMIT, Destination};
use shortfuse_core::digest::sha256;
use shortfuse_core::shorteners::is_other_shortener;
use shortfuse_service::links::MOST_ROWS;

use super::SomeRowsFailed;
use super::columns::Record;
use super::plan::Plan;
use super::progress::Progress;
use super::row::{self, Link};
use crate::client::{ApiError, Client, Connection, with_retries};
use crate::output::print;

/// Under the API's limit on a batch's body.
const MOST_BYTES: usize = 3 << 20;
const OUTAGE_ATTEMPTS: usize = 5;
const TAKEN: &str = "its code is taken by a link that leads elsewhere";

struct Sender<'a> {
    client: Client,
    connection: &'a Connection,
    progress: Progress,
    is_dry: bool,
    /// In a dry run, the hashes of each code so far and of its destination: nothing is stored to collide with.
    rehearsed: HashMap<u64, u64>,
}

pub async fn run(
    plan: Arc<Plan>,
    connection: &Connection,
    rejected: Option<PathBuf>,
    is_dry: bool,
) -> Result<()> {
    let client = connection.client(Role::Owner)?;
    eprintln!("{}: {}, rows: {}", plan.source.file.display(), plan.format.name(), plan.rows);
    let progress = Progress::open(&plan, &client.identity(), rejected, is_dry)?;
    let mut sender = Sender { client, connection, progress, is_dry, rehearsed: HashMap::new() };
    let (mut records, mut to_skip, mut warned_of_case) =
        (plan.records(), sender.progress.counts.rows, false);
    let mut batch = Vec::new();
    while records.recv_many(&mut batch, MOST_ROWS).await > 0 {
        let done = batch.len().min(usize::try_from(to_skip)?);
        to_skip -= done as u64;
        let records =
            std::mem::take(&mut batch).into_iter().skip(done).collect::<Result<Vec<_>>>()?;
        let links = sender.prepare(&records, &plan).await?;
        if plan.format.ignores_case()
            && !warned_of_case
            && links.iter().any(|(_, link)| !link.domain.ignore_case)
        {
            warned_of_case = true;
            sender.progress.say(&format!("{}'s codes ignore case and this domain's do not. See `shortfuse domains add --ignore-case`.", plan.format.name()));
        }
        sender.send(links).await.context("the import stopped; run it again to go on")?;
        sender.progress.advance(records.len() as u64)?;
    }
    sender.sum_up()
}

impl Sender<'_> {
    async fn prepare<'r>(
        &mut self,
        records: &'r [Record],
        plan: &Plan,
    ) -> Result<Vec<(&'r Record, Link)>> {
        let mut links = Vec::new();
        for record in records {
            let row = row::read(record, plan)
                .unwrap_or_else(|cause| row::Row { links: vec![Err(cause)], notes: Vec::new() });
            row.notes.iter().for_each(|note| self.progress.note(record, note));
            self.progress.counts.skipped += u64::from(row.links.is_empty());
            for link in row.links {
                match link {
                    Err(cause) => self.progress.reject(record, &cause)?,
                    Ok(link) if link.body.to_string().len() > MOST_BYTES / 8 => {
                        self.progress.reject(record, "it is far too long")?
                    }
                    Ok(link) if link.code.as_deref() == Some("") => {
                        self.set_root(record, &link).await?
                    }
                    Ok(link) => links.push((record, link)),
                }
            }
        }
        let is_foreign = |host: &&String| {
            Destination::parse(&format!("https://{host}"), DEFAULT_LENGTH_LIMIT)
                .is_ok_and(|url| is_other_shortener(&url))
        };
        for host in links.iter().filter_map(|(_, link)| link.host.as_ref()).filter(is_foreign) {
            *self.progress.counts.left_behind.entry(host.clone()).or_default() += 1;
        }
        Ok(links)
    }

    async fn set_root(&mut self, record: &Record, Link { domain, body, .. }: &Link) -> Result<()> {
        let wanted =
            Destination::parse(body["url"].as_str().unwrap_or_default(), DEFAULT_LENGTH_LIMIT)
                .ok()
                .map(|url| url.to_string());
        if domain.root_url.is_some() && domain.root_url != wanted {
            return self
                .progress
                .reject(record, "it is the domain's root, which leads elsewhere already");
        }
        if domain.root_url.is_none() && !self.is_dry {
            let admin = self.connection.client(Role::Admin)?;
            match admin
                .patch(&format!("/v1/domains/{}", domain.id), &json!({ "root_url": body["url"] }))
                .await
            {
                Err(error) if !error.is_passing() => {
                    return self.progress.reject(
                        record,
                        &format!("it is the domain's root, which an admin sets: {error}"),
                    );
                }
                set => set?,
            };
        }
        *if domain.root_url.is_none() {
            &mut self.progress.counts.created
        } else {
            &mut self.progress.counts.unchanged
        } += 1;
        Ok(())
    }

    async fn send(&mut self, mut waiting: Vec<(&Record, Link)>) -> Result<()> {
        let mut outages = 0;
        while !waiting.is_empty() {
            let mut bytes = 0;
            let fitting = waiting.iter().take(MOST_ROWS).take_while(|(_, link)| {
                bytes += link.body.to_string().len();
                bytes < MOST_BYTES
            });
            let body = json!({ "links": fitting.map(|(_, link)| &link.body).collect::<Vec<_>>(), "dry_run": self.is_dry });
            let reply =
                with_retries(|| self.client.request(Method::POST, "/v1/link-batches").json(&body))
                    .await?;
            let results = reply["results"]
                .as_array()
                .filter(|results| !results.is_empty())
                .context("the API's answer has no results")?;
            let (mut again, mut pause) = (Vec::new(), None);
            for ((record, link), result) in
                waiting.drain(..results.len().min(waiting.len())).zip(results)
            {
                match result["status"].as_u64() {
                    Some(429 | 500..) => {
                        pause = pause.max(result["retry_after"].as_u64().map(|seconds| {
                            (
                                seconds,
                                result["status"] == 429,
                                result["problem"]["detail"].to_string(),
                            )
                        }));
                        again.push((record, link));
                    }
                    _ => self.settle(record, &link, result)?,
                }
            }
            waiting.splice(..0, again);
            if let Some((seconds, is_limit, detail)) = pause {
                outages = if is_limit { 0 } else { outages + 1 };
                if outages == OUTAGE_ATTEMPTS {
                    return Err(ApiError::Problem {
                        status: 503,
                        name: "unavailable".to_owned(),
                        detail,
                        retry_after: None,
                    }
                    .into());
                }
                self.progress.say(&format!("Waiting {seconds} s: {}", detail.trim_matches('"')));
                tokio::time::sleep(Duration::from_secs(seconds.min(60))).await;
            }
        }
        Ok(())
    }

    fn settle(&mut self, record: &Record, link: &Link, result: &Value) -> Result<()> {
        let (mut status, problem) = (result["status"].as_u64(), &result["problem"]);
        if let Some(code) = link.code.as_ref().filter(|_| self.is_dry && status == Some(201)) {
            let hash =
                |text: String| sha256(text).first_chunk().copied().map_or(0, u64::from_le_bytes);
            let code = if link.domain.ignore_case { code.to_lowercase() } else { code.clone() };
            let url = hash(link.body["url"].to_string());
            match self.rehearsed.entry(hash(format!("{}/{code}", link.domain.id))) {
                std::collections::hash_map::Entry::Occupied(first) => {
                    status = Some(if *first.get() == url { 200 } else { 409 })
                }
                free => drop(free.or_insert(url)),
            }
        }
        let (counts, detail) =
            (&mut self.progress.counts, problem["detail"].as_str().unwrap_or(TAKEN));
        match status {
            Some(201) => counts.created += 1,
            Some(200) => counts.unchanged += 1,
            Some(409) if detail.contains("taken") => {
                counts.collisions += 1;
                self.progress.reject(
                    record,
                    &format!("`{}`: {TAKEN}", link.code.as_deref().unwrap_or_default()),
                )?;
            }
            _ => {
                let name = problem["type"]
                    .as_str()
                    .and_then(|name| name.rsplit('/').next())
                    .unwrap_or("error");
                self.progress.reject(record, &format!("{detail} ({name})"))?;
            }
        }
        Ok(())
    }

    fn sum_up(self) -> Result<()> {
        self.progress.finish()?;
        let counts = &self.progress.counts;
        for (host, count) in &counts.left_behind {
            eprintln!(
                "Links on {host}: {count}. Their codes work here, but {host} is not yours to move, so printed ones stay with its operator."
            );
        }
        if self.connection.json {
            print(format_args!("{:#}", json!(counts)))?;
        } else {
            let verb = if self.is_dry { "Would create" } else { "Created" };
            print(format_args!(
                "{verb}: {}. Already there: {}. Deleted, so skipped: {}. Rejected: {}, of which collisions: {}.",
                counts.created,
                counts.unchanged,
                counts.skipped,
                counts.rejected,
                counts.collisions
            ))?;
        }
        match counts.rejected {
            0 => Ok(()),
            _ => Err(SomeRowsFailed(format!(
                "the rejected rows and their causes are in {}",
                self.progress.rejected_path.display()
            ))
            .into()),
        }
    }
}
