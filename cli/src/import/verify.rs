//! Opens each imported link through a path prefix, on an address that already reaches the service.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::join_all;
use jiff::Timestamp;
use serde_json::json;
use shortfuse_core::destination::{Destination, LENGTH_LIMITS};
use shortfuse_core::domain::{Domain, Landing};
use shortfuse_core::ids::Code;
use shortfuse_core::visit::REHEARSAL_PATH;

use super::SomeRowsFailed;
use super::plan::Plan;
use super::row::{self, Link};
use crate::client::{ApiError, http_client};
use crate::output::{Output, print, printable};

const AT_ONCE: usize = 16;
const ATTEMPTS: usize = 4;

pub async fn run(plan: Arc<Plan>, via: Option<String>, output: Output) -> Result<()> {
    let via = via.or_else(|| Some(plan.domains.first()?.url.clone())).context("give --via")?;
    let (http, via) = (http_client(&via)?, via.trim_end_matches('/'));
    let (mut records, mut batch, mut right, mut wrong) = (plan.records(), Vec::new(), 0, 0);
    while records.recv_many(&mut batch, AT_ONCE).await > 0 {
        let mut links = Vec::new();
        for record in batch.drain(..) {
            let record = record?;
            let row =
                row::read(&record, &plan).map_or_else(|cause| vec![Err(cause)], |row| row.links);
            links.extend(
                row.into_iter()
                    .filter(|link| !matches!(link, Ok(Link { code: None, .. })))
                    .map(|link| (record.line, link)),
            );
        }
        let check = async |(line, link): (u64, Result<Link, String>)| match link {
            Ok(link) => Ok::<_, ApiError>((line, fault(&http, via, &link).await?)),
            Err(cause) => Ok((line, Some(cause))),
        };
        for checked in join_all(links.into_iter().map(check)).await {
            let (line, fault) = checked.with_context(|| format!("{via} does not answer"))?;
            *if fault.is_some() { &mut wrong } else { &mut right } += 1;
            fault.iter().for_each(|fault| eprintln!("line {line}: {}", printable(fault)));
        }
    }
    if output.json {
        output.fields(&json!({ "right": right, "wrong": wrong }))
    } else {
        print(format_args!("Right: {right}. Wrong: {wrong}."))
    }?;
    if wrong == 0 {
        Ok(())
    } else {
        Err(SomeRowsFailed("some links do not answer as the file says".to_owned()).into())
    }
}

async fn fault(http: &reqwest::Client, via: &str, link: &Link) -> Result<Option<String>, ApiError> {
    let name = link.code.as_deref().unwrap_or_default();
    let code = if name.is_empty() {
        Some(Domain::default().landing_key(Landing::Root).code)
    } else {
        Code::parse(name)
    };
    let Some(code) = code else { return Ok(Some(format!("/{name} cannot be a code"))) };
    let request =
        || http.head(format!("{via}{REHEARSAL_PATH}{}/{}", link.domain.id, code.in_url())).send();
    let mut reply = request().await?;
    for _ in 1..ATTEMPTS {
        let Some(seconds) = reply
            .headers()
            .get("retry-after")
            .and_then(|value| value.to_str().ok()?.parse::<u64>().ok())
        else {
            break;
        };
        tokio::time::sleep(Duration::from_secs(seconds.min(60))).await;
        reply = request().await?;
    }
    let (status, location) = (
        reply.status().as_u16(),
        reply.headers().get("location").and_then(|value| value.to_str().ok()),
    );
    let (body, now) = (&link.body, Timestamp::now());
    let time = |field: &str| body[field].as_str().and_then(|text| text.parse::<Timestamp>().ok());
    let leads_to = |url: &serde_json::Value| {
        let expected =
            url.as_str().and_then(|url| Destination::parse(url, *LENGTH_LIMITS.end()).ok());
        location.is_some() && expected.as_ref().map(Destination::as_str) == location
    };
    let is_right = match () {
        () if body["import"]["disabled"] == true => status == 410,
        () if time("expires_at").is_some_and(|end| end <= now) => {
            status == 410 || leads_to(&body["fallback_url"])
        }
        () if body["import"]["clicks_left"] == 0 => status == 410,
        () if time("starts_at").is_some_and(|start| now < start) => status == 404,
        // These show a page and keep their destination to themselves.
        () if !body["click_limit"].is_null() || !body["import"]["password_hash"].is_null() => {
            status == 200
        }
        () => {
            leads_to(&body["url"])
                || ["rules", "variants"]
                    .iter()
                    .filter_map(|field| body[field].as_array())
                    .flatten()
                    .any(|one| leads_to(&one["url"]))
        }
    };
    let answer = location
        .map_or_else(|| format!("answers {status}"), |location| format!("leads to {location}"));
    Ok((!is_right).then(|| {
        format!("/{name} {answer}, and the file has {}", body["url"].as_str().unwrap_or_default())
    }))
}
