//! What is settled before the first row is sent: the file's format, its dates' order, and the domains.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::tz::TimeZone;
use serde::Deserialize;
use tokio::sync::mpsc;

use super::columns::{Format, Mapping, Record};
use super::dates::{self, Order};
use super::{Source, row, table};
use crate::client::Client;
use crate::output::printable;

#[derive(Debug, Clone, Deserialize)]
pub struct Domain {
    pub id: String,
    pub host: String,
    pub url: String,
    pub ignore_case: bool,
    pub root_url: Option<String>,
}

pub struct Plan {
    pub source: Source,
    pub format: Format,
    pub rows: u64,
    pub order: Order,
    pub zone: TimeZone,
    pub domains: Vec<Domain>,
    mapping: Mapping,
}

pub fn no_destination(columns: &[String]) -> anyhow::Error {
    let columns: String = printable(&columns.join(", ")).chars().take(400).collect();
    anyhow!(
        "no header names the destinations, or a column of --map is missing. Name it with --map url=COLUMN, among: {columns}"
    )
}

impl Plan {
    pub async fn new(source: Source, client: &Client) -> Result<Arc<Self>> {
        let zone = TimeZone::get(&source.tz)
            .with_context(|| format!("--tz: there is no time zone {}", source.tz))?;
        let mapping = Mapping::new(&source.mapping)?;
        let mut plan = Self {
            source,
            format: Format::Other,
            rows: 0,
            order: Order::Mdy,
            zone,
            domains: Vec::new(),
            mapping,
        };
        plan.survey()?;
        plan.domains = serde_json::from_value(client.all("/v1/domains").await?.into())?;
        for name in plan.source.domain.iter().chain(plan.source.map_domain.iter().map(|(_, to)| to))
        {
            let known = || {
                plan.domains.iter().map(|domain| domain.id.as_str()).collect::<Vec<_>>().join(", ")
            };
            ensure!(
                plan.named(name).is_some(),
                "`{name}` is not a short domain that this key may use; those are: {}",
                known()
            );
        }
        Ok(Arc::new(plan))
    }

    /// The rows, read on a thread of their own and a few hundred ahead. An error ends them.
    pub fn records(self: &Arc<Self>) -> mpsc::Receiver<Result<Record>> {
        let ((sender, records), plan) = (mpsc::channel(256), self.clone());
        std::thread::spawn(move || {
            if let Err(error) = plan.read(&mut |record| sender.blocking_send(Ok(record)).is_ok()) {
                drop(sender.blocking_send(Err(error)));
            }
        });
        records
    }

    /// Where the links of a host go.
    pub fn domain_for(&self, host: Option<&str>) -> Result<&Domain, String> {
        let mapped = self
            .source
            .map_domain
            .iter()
            .find(|(from, _)| host.is_some_and(|host| from.eq_ignore_ascii_case(host)));
        let name = self
            .source
            .domain
            .as_deref()
            .or(mapped.map(|(_, to)| to.as_str()))
            .or(host)
            .unwrap_or("default");
        self.named(name).ok_or_else(|| format!("{name} is not one of your short domains: add it, or use --domain or --map-domain {name}=DOMAIN"))
    }

    fn named(&self, name: &str) -> Option<&Domain> {
        self.domains
            .iter()
            .find(|domain| domain.id == name || domain.host.eq_ignore_ascii_case(name))
    }

    fn read(&self, sink: table::Sink) -> Result<()> {
        let Source { file, sheet, .. } = &self.source;
        table::read(file, sheet.as_deref(), &self.mapping, sink)
            .with_context(|| format!("cannot read {}", file.display()))
    }

    fn survey(&mut self) -> Result<()> {
        let (mut rows, mut format, mut day_first, mut month_first, mut either) =
            (0, Format::Other, None, None, None);
        self.read(&mut |record| {
            rows += 1;
            format = if format == Format::Other { record.format } else { format };
            for text in ["created_at", "expires_at", "starts_at"]
                .into_iter()
                .filter_map(|field| row::text(&record, field))
            {
                let example = match dates::orders(&text).as_deref() {
                    Some([Order::Dmy]) => &mut day_first,
                    Some([Order::Mdy]) => &mut month_first,
                    Some(_) => &mut either,
                    None => continue,
                };
                example
                    .get_or_insert_with(|| format!("{} on line {}", printable(&text), record.line));
            }
            true
        })?;
        (self.rows, self.format) = (rows, format);
        self.order = match (self.source.date_order, day_first, month_first, either) {
            (Some(order), ..) => order,
            (_, Some(day), Some(month), _) => bail!(
                "the dates disagree: {day} has its day first, and {month} its month. Mend them, or choose with --date-order"
            ),
            (_, Some(_), None, _) => Order::Dmy,
            (_, None, None, Some(example)) if format != Format::Bitly => bail!(
                "the date {example} is ambiguous: say which comes first with --date-order dmy or mdy"
            ),
            (_, None, None, Some(example)) => {
                eprintln!(
                    "Reading the date {example} with its month first, as Bitly writes it. If a spreadsheet changed that, use --date-order dmy."
                );
                Order::Mdy
            }
            _ => Order::Mdy,
        };
        Ok(())
    }
}
