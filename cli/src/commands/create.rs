use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};
use shortfuse_core::access::Role;

use crate::client::{Connection, without_nulls};
use crate::output::print;

#[derive(clap::Args)]
pub struct Create {
    /// The destination
    url: String,
    /// A code of your choice
    #[arg(long)]
    alias: Option<String>,
    /// The short domain's ID or host
    #[arg(long)]
    domain: Option<String>,
    /// Return an equal link of yours if there is one
    #[arg(long)]
    dedupe: bool,
    #[command(flatten)]
    options: LinkOptions,
}

/// What both a create and an edit can set.
#[derive(clap::Args, Serialize)]
pub struct LinkOptions {
    /// When the link starts working, such as 2030-01-31T12:00:00Z
    #[arg(long, value_name = "TIME")]
    starts_at: Option<String>,
    /// When the link stops working
    #[arg(long, value_name = "TIME")]
    expires_at: Option<String>,
    /// Where visitors go after that
    #[arg(long, value_name = "URL")]
    fallback_url: Option<String>,
    /// How often the link can be opened
    #[arg(long, value_name = "N")]
    click_limit: Option<u64>,
    /// 301, 302, 307 or 308
    #[arg(long, value_name = "STATUS")]
    redirect: Option<u16>,
    /// A name for the link, which visitors never see
    #[arg(long)]
    title: Option<String>,
    /// A tag; repeat for more
    #[arg(long = "tag", value_name = "TAG")]
    tags: Option<Vec<String>>,
    /// The campaign that the link belongs to
    #[arg(long)]
    campaign: Option<String>,
    /// Add the visitor's query to the destination
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    forward_query: bool,
    /// Read a password for the link from standard input
    #[arg(long)]
    #[serde(skip)]
    password_stdin: bool,
    /// Such as 'country=DE,AT device=ios language=de https://example.de/'; repeat for more
    #[arg(long = "rule", value_name = "RULE", value_parser = rule)]
    rules: Option<Vec<Value>>,
    /// A weight and a URL, such as '70 https://example.com/a'; repeat for more
    #[arg(long = "variant", value_name = "VARIANT", value_parser = variant)]
    variants: Option<Vec<Value>>,
}

impl LinkOptions {
    pub fn body(&self) -> Result<Value> {
        let mut body = without_nulls(json!(self));
        if self.password_stdin {
            body["password"] = super::line_from_stdin("Password")?.into();
        }
        Ok(body)
    }
}

fn rule(text: &str) -> Result<Value, String> {
    let (conditions, url) =
        text.trim().rsplit_once(' ').ok_or("give conditions, a space and a URL")?;
    let mut rule = json!({ "url": url });
    for condition in conditions.split_whitespace() {
        let (field, values) = match condition.split_once('=') {
            Some(("country", values)) => ("countries", values),
            Some(("device", values)) => ("devices", values),
            Some(("language", values)) => ("languages", values),
            _ => {
                return Err(format!(
                    "`{condition}` must start with country=, device= or language="
                ));
            }
        };
        rule[field] = values.split(',').collect();
    }
    Ok(rule)
}

fn variant(text: &str) -> Result<Value, &'static str> {
    let parts = text
        .trim()
        .split_once(' ')
        .and_then(|(weight, url)| Some((weight.parse::<u32>().ok()?, url)));
    parts
        .map(|(weight, url)| json!({ "weight": weight, "url": url }))
        .ok_or("give a weight, a space and a URL")
}

impl Create {
    pub async fn run(self, connection: &Connection) -> Result<()> {
        let mut body = self.options.body()?;
        (body["url"], body["alias"], body["domain"], body["dedupe"]) =
            (json!(self.url), json!(self.alias), json!(self.domain), json!(self.dedupe));
        let link = connection.client(Role::Owner)?.create_link(&body).await?;
        if connection.json {
            connection.output().fields(&link)
        } else {
            print(link["short_url"].as_str().context("the API's answer has no short_url")?)
        }
    }
}
