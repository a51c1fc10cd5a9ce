//! What is settled before the first row is sent: the file's format, its dates' order, and the
//! domains.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use shortfuse_web::wire::domains::DomainView;
use tokio::sync::mpsc;

use crate::batches::ROWS_AT_ONCE;
use crate::source::Source;
use shortfuse_client::{Client, read};
use shortfuse_sheets::columns::{Mapping, Purpose};
use shortfuse_sheets::dates::{DateExamples, Dates, Order};
use shortfuse_sheets::encoding::Encoding;
use shortfuse_sheets::record::{Format, Record, Sink};
use shortfuse_sheets::table::{self, Hints};

/// A file whose every row has fields of its own must not fill the memory or the screen.
const MOST_UNKNOWN_COLUMNS: usize = 100;

pub struct Plan {
    pub(crate) source: Source,
    pub(crate) format: Format,
    pub(crate) rows: u64,
    pub(crate) dates: Dates,
    pub(crate) domains: Vec<DomainView>,
    pub(crate) is_json: bool,
    pub encoding: &'static str,
    /// Those that have a value in some row, and are not imported.
    pub unknown_columns: BTreeSet<String>,
    mapping: Mapping,
}

impl Plan {
    pub async fn new(source: Source, client: &Client) -> Result<Arc<Self>> {
        Self::for_purpose(source, Purpose::Import, client).await
    }

    pub(crate) async fn for_purpose(
        source: Source,
        purpose: Purpose,
        client: &Client,
    ) -> Result<Arc<Self>> {
        let zone = TimeZone::get(&source.tz)
            .with_context(|| format!("--tz: there is no time zone {}", source.tz))?;
        ensure!(
            !source.file.to_string_lossy().contains("://"),
            "that is an address and no file: import from a server with --from shlink or yourls"
        );
        let mapping = Mapping::new(purpose, &source.mapping)?;
        let mut plan = Self {
            source,
            format: Format::Other,
            rows: 0,
            dates: Dates { order: Order::Mdy, zone },
            domains: Vec::new(),
            is_json: false,
            encoding: "",
            unknown_columns: BTreeSet::new(),
            mapping,
        };
        plan.survey()?;
        plan.domains = read(client.all("/v1/domains").await?.into())?;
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

    /// The rows, read on a thread of their own and a batch ahead. An error ends them.
    pub(crate) fn records(self: &Arc<Self>) -> mpsc::Receiver<Result<Record>> {
        let (sender, records) = mpsc::channel(ROWS_AT_ONCE);
        let plan = self.clone();
        std::thread::spawn(move || {
            if let Err(error) = plan.read(&mut |record| sender.blocking_send(Ok(record)).is_ok()) {
                drop(sender.blocking_send(Err(error)));
            }
        });
        records
    }

    /// Where the links of a host go.
    pub(crate) fn domain_for(&self, host: Option<&str>) -> Result<&DomainView, String> {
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
        self.named(name).ok_or_else(|| {
            format!(
                "{name} is not one of your short domains: add it, \
            or use --domain or --map-domain {name}=DOMAIN"
            )
        })
    }

    fn named(&self, name: &str) -> Option<&DomainView> {
        self.domains
            .iter()
            .find(|domain| domain.id == name || domain.host.eq_ignore_ascii_case(name))
    }

    fn read(&self, sink: Sink) -> Result<&'static Encoding> {
        let Source { file, sheet, encoding, .. } = &self.source;
        table::read(
            file,
            Hints { sheet: sheet.as_deref(), encoding: *encoding },
            &self.mapping,
            sink,
        )
        .with_context(|| format!("cannot read {}", file.display()))
    }

    /// Reads the whole file once, for its number of rows, its format, its columns and its dates.
    fn survey(&mut self) -> Result<()> {
        let mut rows = 0;
        let mut format = Format::Other;
        let mut examples = DateExamples::default();
        let mut is_json = false;
        let mut unknown = BTreeSet::new();
        let encoding = self.read(&mut |record| {
            rows += 1;
            is_json = record.is_json;
            if format == Format::Other {
                format = record.format;
            }
            examples.note(&record);
            let room = MOST_UNKNOWN_COLUMNS - unknown.len();
            let names = record.unknown.iter().filter(|name| !unknown.contains(*name)).take(room);
            unknown.extend(Vec::from_iter(names.cloned()));
            true
        })?;
        self.rows = rows;
        self.format = format;
        self.is_json = is_json;
        self.encoding = encoding.name();
        self.unknown_columns = unknown;
        tell_of(encoding);
        self.dates.order = match self.source.date_order {
            Some(order) => order,
            None => examples.order(format, |guess| eprintln!("{guess}"))?,
        };
        Ok(())
    }
}

/// Any encoding but UTF-8 may be a guess, which the reader should know of.
pub fn tell_of(encoding: &'static Encoding) {
    if encoding.name() != "UTF-8" {
        let name = encoding.name();
        eprintln!("Reading the file as {name}. If its letters come out wrong, give --encoding.");
    }
}
