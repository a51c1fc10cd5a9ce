//! From a row to the links that it stands for.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use shortfuse_core::link::{LONGEST_TAG, LONGEST_TITLE, MOST_TAGS};

use super::columns::{Format, Record};
use super::dates;
use super::plan::{Domain, Plan};
use crate::client::without_nulls;
use crate::commands::export::GUARDED;

#[derive(Debug)]
pub struct Link {
    /// The host that it had, if the row says.
    pub host: Option<String>,
    pub domain: Domain,
    /// `None` gets a generated one, and an empty one is the domain's root.
    pub code: Option<String>,
    /// For `POST /v1/links`.
    pub body: Value,
}

#[derive(Default)]
pub struct Row {
    /// None for a deleted link, and two for one with a custom code too. The error is why it has no domain.
    pub links: Vec<Result<Link, String>>,
    /// What had to change.
    pub notes: Vec<String>,
}

/// A field as text, without the mark that kept a spreadsheet from running it.
pub fn text(record: &Record, field: &str) -> Option<String> {
    let text = match record.values.get(field)? {
        Value::Null => return None,

        Value::String(text) if record.is_json => text.clone(),
        Value::String(text) => text
            .strip_prefix('\'')
            .filter(|rest| rest.starts_with(GUARDED))
            .unwrap_or(text)
            .to_owned(),
        // Rebrandly's domains and several tools' tags are objects.
        Value::Object(fields) => ["fullName", "name", "total"]
            .iter()
            .find_map(|name| fields.get(*name))
            .map(|value| value.as_str().map_or(value.to_string(), str::to_owned))?,
        other => other.to_string(),
    };
    let is_exact = field == "code" && record.format == Format::Shortfuse;
    Some(if is_exact { text } else { text.trim().to_owned() }).filter(|text| !text.is_empty())
}

pub fn read(record: &Record, plan: &Plan) -> Result<Row, String> {
    record.fault.clone().map_or(Ok(()), Err)?;
    let (mut row, status) =
        (Row::default(), text(record, "status").unwrap_or_default().to_lowercase());
    if status == "deleted" {
        return Ok(row);
    }
    let given = |field| {
        text(record, field).filter(|text| {
            !["0", "null", "never", "none", "n/a", "-"].contains(&text.to_lowercase().as_str())
        })
    };
    let time = |field| {
        given(field)
            .map(|text| {
                dates::parse(&text, plan.order, &plan.zone)
                    .ok_or(format!("`{field}`: {text} is not a date"))
            })
            .transpose()
    };
    let number = |field| {
        text(record, field)
            .filter(|text| text != "-")
            .map(|text| whole(&text).ok_or(format!("`{field}`: {text} is not a whole number")))
            .transpose()
    };
    let is_set = |field| {
        given(field).is_some_and(|text| !["false", "no"].contains(&text.to_lowercase().as_str()))
    };
    let nested = |field| {
        text(record, field)
            .map(|text| {
                serde_json::from_str::<Value>(&text).map_err(|_| format!("`{field}` is not JSON"))
            })
            .transpose()
    };

    let needs_password = is_set("password") && text(record, "password_hash").is_none();
    let was_blocked = is_set("banned") || ["blocked", "banned"].contains(&status.as_str());
    row.notes.extend(
        needs_password
            .then(|| "imported disabled: it needs a password. Set one, and enable it".to_owned()),
    );
    row.notes.extend(was_blocked.then(|| "imported disabled: it was banned or blocked".to_owned()));
    let disabled =
        needs_password || was_blocked || ["disabled", "inactive"].contains(&status.as_str());
    let clicks = number("clicks").unwrap_or_else(|cause| {
        row.notes.push(format!("imported without its click total, since {cause}"));
        None
    });
    let mut import = json!({
        "created_at": time("created_at")?, "clicks": clicks, "clicks_left": number("clicks_left")?,
        "disabled": disabled, "password_hash": text(record, "password_hash"),
    });
    let mut body = json!({
        "url": text(record, "url").ok_or("it has no destination")?,
        "title": text(record, "title").map(|title| fitted(&title, LONGEST_TITLE, "its title", &mut row.notes)),
        "tags": tags(record, &mut row.notes), "campaign": text(record, "campaign"),
        "starts_at": time("starts_at")?, "expires_at": time("expires_at")?, "fallback_url": text(record, "fallback_url"),
        "redirect": number("redirect")?, "click_limit": number("click_limit")?.filter(|limit| *limit > 0), "forward_query": is_set("forward_query"),
        "rules": nested("rules")?, "variants": nested("variants")?,
    });
    for (host, code) in places(record, plan.format)? {
        row.links.push(plan.domain_for(host.as_deref()).map(|domain| {
            import["code"] = json!(code);
            (body["domain"], body["dedupe"], body["import"]) =
                (json!(domain.id), json!(code.is_none()), without_nulls(import.clone()));
            // A row's clicks are credited once.
            import["clicks"] = Value::Null;
            Link { host, domain: domain.clone(), code, body: without_nulls(body.clone()) }
        }));
    }
    Ok(row)
}

type Place = (Option<String>, Option<String>);

/// Each host and code that the row was served under.
fn places(record: &Record, format: Format) -> Result<Vec<Place>, String> {
    let (host, in_url) = text(record, "short_url").map(|url| split(&url)).unwrap_or_default();
    let host = text(record, "domain")
        .map(|domain| split(&format!("{domain}/")).0.unwrap_or(domain))
        .or(host);
    let code = match text(record, "code") {
        Some(code) if record.format == Format::Shortfuse => Some(code),
        Some(code) if code.contains("://") => split(&code).1,
        Some(code) => Some(decoded(code.trim_matches('/'))),
        None if record.format == Format::ShortIo => in_url.or(Some(String::new())),
        None => in_url,
    };
    let others = list(record, "other_short_urls", &[',', ' ', '|', ';']);
    let mut places: Vec<_> = code
        .is_some()
        .then_some((host.clone(), code))
        .into_iter()
        .chain(others.iter().map(|url| split(url)))
        .collect();
    places.dedup();
    // A row of an export that has lost its code would come out as a link that nobody has printed.
    if places.is_empty() && format != Format::Other {
        return Err("it has no code".to_owned());
    }
    places.extend(places.is_empty().then_some((host, None)));
    Ok(places)
}

/// A short URL, with or without its scheme, or a bare code.
fn split(short: &str) -> Place {
    let (has_scheme, rest) =
        short.split_once("://").map_or((false, short), |(_, rest)| (true, rest));
    let (front, path) = rest.split_once('/').unwrap_or((rest, ""));
    if has_scheme || front.contains('.') && rest.contains('/') {
        let host = front.split(':').next().unwrap_or_default().to_lowercase();
        (
            Some(host),
            Some(decoded(path.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/'))),
        )
    } else {
        (None, Some(decoded(rest.trim_matches('/'))))
    }
}

fn decoded(code: &str) -> String {
    percent_decode_str(code).decode_utf8().map_or_else(|_| code.to_owned(), Into::into)
}

fn list(record: &Record, field: &str, separators: &[char]) -> Vec<String> {
    let Some(text) = text(record, field) else { return Vec::new() };
    let items = match serde_json::from_str::<Vec<Value>>(&text) {
        Ok(items) => items
            .iter()
            .map(|item| item.get("name").unwrap_or(item))
            .map(|item| item.as_str().map_or(item.to_string(), str::to_owned))
            .collect(),
        Err(_) => text.split(separators).map(str::to_owned).collect::<Vec<_>>(),
    };
    items.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect()
}

fn tags(record: &Record, notes: &mut Vec<String>) -> Vec<String> {
    let has_bars = matches!(record.format, Format::Shlink | Format::Shortfuse)
        || text(record, "tags").is_some_and(|text| text.contains('|'));
    let all = list(record, "tags", if has_bars { &['|'] } else { &[',', ';'] });
    notes.extend(
        (all.len() > MOST_TAGS).then(|| format!("only its first {MOST_TAGS} tags were kept")),
    );
    all.iter().take(MOST_TAGS).map(|tag| fitted(tag, LONGEST_TAG, "a tag", notes)).collect()
}

/// A link in print matters more than the end of its title, or its click total.
fn fitted(text: &str, longest: usize, what: &str, notes: &mut Vec<String>) -> String {
    notes.extend(
        text.chars().nth(longest).map(|_| format!("{what} was cut to {longest} characters")),
    );
    text.chars().take(longest).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// With its thousands grouped in any manner, or with the exponent or the zeros that a spreadsheet adds.
fn whole(text: &str) -> Option<u64> {
    let text = [".0", ".00", ",0", ",00"]
        .iter()
        .find_map(|zeros| text.strip_suffix(zeros))
        .unwrap_or(text);
    if text.contains(['e', 'E']) {
        return text
            .replace(',', ".")
            .parse::<f64>()
            .ok()
            .filter(|number| *number >= 0.0 && number.fract() == 0.0)
            .map(|number| number as u64);
    }
    let groups: Vec<_> = text.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
    groups[1..].iter().all(|group| group.len() == 3).then(|| groups.concat().parse().ok())?
}
