//! Clicks over time and by kind, for one link or all.

use askama::Template;
use jiff::Timestamp;
use shortfuse_clicks::report::{Buckets, Granularity, Report};
use shortfuse_core::ids::LinkKey;
use shortfuse_core::world::{after, days};
use shortfuse_service::Result;
use shortfuse_service::small_numbers::{shares, shown};

use crate::chart::{Bar, Chart};
use crate::page::Answer;
use crate::session::Session;

const RANGES: [(&str, &str); 4] =
    [("30", "30 days"), ("1", "24 hours"), ("7", "7 days"), ("365", "12 months")];
const SHARES_SHOWN: usize = 8;

#[derive(Template)]
#[template(path = "figures.html")]
pub struct Figures {
    totals: Vec<(&'static str, String)>,
    chart: Chart,
    breakdowns: Vec<(&'static str, Vec<Share>)>,
    threshold: u64,
    filter: [crate::form::Field; 2],
    campaign: Option<crate::form::Field>,
}

impl askama::filters::HtmlSafe for Figures {}

struct Share {
    name: String,
    link: Option<LinkKey>,
    count: String,
    percent: u64,
}

#[derive(Template)]
#[template(ext = "html", source = r#"<header><h1>Statistics</h1></header>{{ figures }}"#)]
struct Overview {
    figures: Figures,
}

pub async fn show(s: Session) -> Answer {
    let (report, top) = s
        .service
        .owner_stats(&s.caller, s.query.optional("campaign").as_deref(), buckets(&s)?)
        .await?;
    s.page("stats", "Statistics", &Overview { figures: Figures::new(&s, &report, Some(top)) })
}

fn buckets(s: &Session) -> Result<Buckets> {
    let range = s.query.number::<i64>("days")?.unwrap_or(30).clamp(1, 365);
    let granularity = if range == 1 { Granularity::Hour } else { Granularity::Day };
    let from = after(s.now, -days(range)).to_string();
    Ok(Buckets::new(Some(&from), None, granularity, s.query.optional("tz").as_deref(), s.now)?)
}

impl Figures {
    pub async fn of_link(s: &Session, key: &LinkKey) -> Result<Self> {
        Ok(Self::new(s, &s.service.link_stats(&s.caller, key, buckets(s)?).await?, None))
    }

    fn new(s: &Session, report: &Report, top: Option<Vec<(LinkKey, u64)>>) -> Self {
        let (threshold, total) = (s.service.settings().min_bucket, report.total.clicks());
        let count = |count| {
            shown(count, threshold)
                .map_or_else(|| format!("< {threshold}"), |count| count.to_string())
        };
        let share = |name: String, link, clicks| {
            let percent = shown(clicks, threshold)
                .zip(shown(total, threshold))
                .map_or(0, |(clicks, total)| 100 * clicks / total.max(1));
            Share { name, link, count: count(clicks), percent }
        };
        let named = |top| {
            shares(top, total, threshold)
                .into_iter()
                .take(SHARES_SHOWN)
                .map(|(name, clicks)| share(name.to_owned(), None, clicks))
                .collect()
        };
        let format = if s.query.get("days") == "1" { "%H:%M" } else { "%-d %b" };
        let bars = report.each_bucket().map(|(start, bucket)| Bar {
            label: report
                .buckets
                .zone
                .to_datetime(Timestamp::from_second(start).unwrap_or_default())
                .strftime(format)
                .to_string(),
            value: shown(bucket.clicks(), threshold),
        });
        let (all, [_, bots, previews, _]) = (&report.breakdowns, report.total.counts);
        let mut totals = vec![
            ("Clicks by people", count(total)),
            ("Previews in chats", previews.to_string()),
            ("Bots", bots.to_string()),
        ];
        let mut breakdowns = vec![
            ("Countries", named(&all.countries)),
            ("Referrers", named(&all.referrers)),
            ("Devices", named(&all.devices)),
        ];
        let fields = s.query.of("stats");
        let campaign = top.is_some().then(|| fields.text("campaign", "Campaign"));
        match top {
            None => totals.insert(1, ("Unique visitors", count(report.total.unique_visitors()))),
            Some(top) => breakdowns.insert(
                0,
                (
                    "Top links",
                    top.into_iter()
                        .map(|(key, clicks)| share(format!("/{}", key.code), Some(key), clicks))
                        .collect(),
                ),
            ),
        }
        let filter = [
            fields.text("days", "Period").among(&RANGES),
            fields.text("tz", "Time zone").or("UTC"),
        ];
        Self {
            totals,
            chart: Chart::new("Clicks by people", bars.collect()),
            breakdowns,
            threshold,
            filter,
            campaign,
        }
    }
}
