//! A link's options as form fields, and back.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use shortfuse_core::link::{Link, Options, Redirect};
use shortfuse_core::{Invalid, routing};
use shortfuse_service::{Result, Service};
use shortfuse_web::link_input::{Rule, Variant, parse_rules, parse_variants};

use crate::form::Form;

pub const RULES: usize = routing::MOST_RULES;
pub const VARIANTS: usize = routing::MOST_VARIANTS;

fn in_field(at: Timestamp) -> String {
    at.strftime("%Y-%m-%dT%H:%M").to_string()
}

pub fn of(link: &Link) -> Form {
    let (mut form, options) = (Form::default(), &link.options);
    form.set("url", link.destination.as_ref());
    form.set("revision", Some(link.revision));
    form.set("title", options.title.as_ref());
    form.set("tags", Some(options.tags.join(", ")));
    form.set("campaign", options.campaign.as_ref());
    form.set("redirect", Some(u16::from(options.redirect)));
    form.set("starts_at", options.starts_at.map(in_field));
    form.set("expires_at", options.expires_at.map(in_field));
    form.set("fallback_url", options.fallback_url.as_ref());
    form.set("click_limit", options.click_limit);
    form.set("forward_query", options.forward_query.then_some("on"));
    for (at, rule) in options.rules.iter().enumerate() {
        form.set(format!("rule{at}_url"), Some(&rule.url));
        for (name, values) in [
            ("countries", &rule.countries),
            ("devices", &rule.devices),
            ("languages", &rule.languages),
        ] {
            form.set(format!("rule{at}_{name}"), Some(values.join(", ")));
        }
    }
    for (at, variant) in options.variants.iter().enumerate() {
        form.set(format!("variant{at}_url"), Some(&variant.url));
        form.set(format!("variant{at}_weight"), Some(variant.weight));
    }
    form
}

/// The rows to show: all that are filled in, and two more.
pub fn rows(form: &Form, kind: &str, most: usize) -> usize {
    let is_used = |at: &usize| {
        ["url", "countries", "devices", "languages"]
            .iter()
            .any(|name| form.has(&format!("{kind}{at}_{name}")))
    };
    (0..most).rfind(is_used).map_or(2, |last| last + 3).min(most)
}

/// A field that was left as it was keeps `old`'s value, which may be finer than the field shows.
pub async fn options(form: &Form, old: &Options, service: &Service) -> Result<Options> {
    let time = |name: &'static str, old: Option<Timestamp>| match form.optional(name) {
        text if text == old.map(in_field) => Ok(old),
        text => text
            .map(|text| text.parse::<DateTime>().and_then(|time| TimeZone::UTC.to_timestamp(time)))
            .transpose()
            .map_err(|_| Invalid::new(name, "must be a date and a time")),
    };
    let rule = |at| {
        let list = |name| form.list(&format!("rule{at}_{name}"));
        Rule {
            countries: list("countries"),
            devices: list("devices"),
            languages: list("languages"),
            url: form.get(&format!("rule{at}_url")).to_owned(),
        }
    };
    let is_filled = |rule: &Rule| {
        !(rule.url.trim().is_empty()
            && rule.countries.is_empty()
            && rule.devices.is_empty()
            && rule.languages.is_empty())
    };
    let variant = |at| {
        Some(Variant {
            url: form.optional(&format!("variant{at}_url"))?,
            weight: form.get(&format!("variant{at}_weight")).parse().unwrap_or(0),
        })
    };
    Ok(Options {
        redirect: form
            .number::<u16>("redirect")?
            .map(Redirect::try_from)
            .transpose()?
            .unwrap_or_default(),
        starts_at: time("starts_at", old.starts_at)?,
        expires_at: time("expires_at", old.expires_at)?,
        click_limit: form.number("click_limit")?,
        title: form.optional("title"),
        tags: if form.get("tags") == old.tags.join(", ") {
            old.tags.clone()
        } else {
            form.list("tags")
        },
        campaign: form.optional("campaign"),
        fallback_url: form
            .optional("fallback_url")
            .map(|url| service.parse_destination_in("fallback_url", &url))
            .transpose()?,
        forward_query: form.has("forward_query"),
        rules: parse_rules(service, (0..RULES).map(rule).filter(is_filled).collect())?,
        variants: parse_variants(service, (0..VARIANTS).filter_map(variant).collect())?,
        password: match form.get("password") {
            "" => old.password.clone().filter(|_| !form.has("no_password")),
            password => Some(service.hash_password(password.to_owned()).await?),
        },
    })
}
