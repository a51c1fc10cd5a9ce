use std::fmt::Write;

use anyhow::Result;
use reqwest::Method;
use serde_json::Value;
use shortfuse_core::access::Role;

use crate::client::{Connection, LinkName, with_retries};

const BAR_WIDTH: u64 = 40;
const SHARES_SHOWN: usize = 8;

#[derive(clap::Args)]
pub struct Stats {
    /// The link's code, short URL or ID [default: all your links]
    code: Option<String>,
    /// The totals of one campaign
    #[arg(long, conflicts_with = "code")]
    campaign: Option<String>,
    /// A date or time [default: 30 days or 24 hours ago]
    #[arg(long)]
    from: Option<String>,
    /// A date or time, not included [default: now]
    #[arg(long)]
    to: Option<String>,
    #[arg(long, default_value = "day", value_parser = ["hour", "day"])]
    granularity: String,
    /// A time zone such as Europe/Athens [default: this machine's]
    #[arg(long)]
    tz: Option<String>,
    /// The short domain of a code
    #[arg(long, requires = "code")]
    domain: Option<String>,
}

impl Stats {
    pub async fn run(self, connection: &Connection) -> Result<()> {
        let path = self.code.map_or("/v1/stats".to_owned(), |link| {
            LinkName { link, domain: self.domain }.route("/v1/links", "/stats")
        });
        let tz = self.tz.or_else(|| jiff::tz::TimeZone::system().iana_name().map(str::to_owned));
        let query = [
            ("from", self.from),
            ("to", self.to),
            ("granularity", Some(self.granularity)),
            ("tz", tz),
            ("campaign", self.campaign),
        ];
        let client = connection.client(Role::Owner)?;
        let stats = with_retries(|| client.request(Method::GET, &path).query(&query)).await?;
        if connection.json {
            connection.output().fields(&stats)
        } else {
            crate::output::print(draw(&stats)?.trim_end())
        }
    }
}

fn draw(stats: &Value) -> Result<String, std::fmt::Error> {
    let (total, mut out) = (&stats["total"], String::new());
    write!(out, "Clicks: {}", count(total))?;
    if let Some(visitors) = total["unique_visitors"].as_u64() {
        write!(out, " (unique visitors: about {visitors})")?;
    }
    writeln!(
        out,
        "\nCounted apart: bots {}, previews {}, HEAD requests {}",
        total["bots"], total["previews"], total["head_requests"]
    )?;

    let (heading, length) =
        if stats["granularity"] == "hour" { ("By hour", 16) } else { ("By day", 10) };
    let start = |bucket: &Value| {
        bucket["start"]
            .as_str()
            .and_then(|start| start.get(..length))
            .unwrap_or_default()
            .replace('T', " ")
    };
    chart(
        &mut out,
        &format!("{heading} ({})", stats["tz"].as_str().unwrap_or_default()),
        &stats["buckets"],
        usize::MAX,
        start,
    )?;
    for (heading, list, label) in [
        ("Top links", "top_links", "short_url"),
        ("Countries", "countries", "name"),
        ("Referrers", "referrers", "name"),
        ("Devices", "devices", "name"),
    ] {
        chart(&mut out, heading, &stats[list], SHARES_SHOWN, |row| {
            row[label].as_str().unwrap_or_default().to_owned()
        })?;
    }
    Ok(out)
}

fn chart(
    out: &mut String,
    heading: &str,
    rows: &Value,
    most: usize,
    label: impl Fn(&Value) -> String,
) -> std::fmt::Result {
    let rows: Vec<_> =
        rows.as_array().into_iter().flatten().take(most).map(|row| (label(row), row)).collect();
    let Some(width) = rows.iter().map(|(label, _)| label.chars().count()).max() else {
        return Ok(());
    };
    let largest =
        rows.iter().filter_map(|(_, row)| row["clicks"].as_u64()).max().unwrap_or(0).max(1);
    writeln!(out, "\n{heading}")?;
    for (label, row) in rows {
        let bar = "█"
            .repeat((row["clicks"].as_u64().unwrap_or(0) * BAR_WIDTH).div_ceil(largest) as usize);
        writeln!(out, "  {label:width$} │{bar} {}", count(row))?;
    }
    Ok(())
}

fn count(row: &Value) -> String {
    row["clicks"]
        .as_u64()
        .map_or_else(|| format!("fewer than {}", row["fewer_than"]), |clicks| clicks.to_string())
}
