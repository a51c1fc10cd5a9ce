use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;
use shortfuse_core::access::Role;

use crate::client::Connection;

#[derive(clap::Args, Serialize)]
pub struct Create {
    /// The destination
    url: String,
    /// A code of your choice
    #[arg(long)]
    alias: Option<String>,
    /// When the link stops working, such as 2030-01-31T12:00:00Z
    #[arg(long, value_name = "TIME")]
    expires_at: Option<String>,
    /// How often the link can be opened
    #[arg(long, value_name = "N")]
    click_limit: Option<u64>,
    /// 301, 302, 307 or 308
    #[arg(long, value_name = "STATUS")]
    redirect: Option<u16>,
    /// Return an equal link of yours if there is one
    #[arg(long)]
    dedupe: bool,
    /// A name for the link, which visitors never see
    #[arg(long)]
    title: Option<String>,
    /// A tag; repeat for more
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// The campaign that the link belongs to
    #[arg(long)]
    campaign: Option<String>,
    /// Print the whole link as JSON
    #[arg(long)]
    #[serde(skip)]
    json: bool,
}

impl Create {
    pub async fn run(self, connection: &Connection) -> Result<()> {
        let link = connection.client(Role::Owner)?.create_link(&json!(self)).await?;
        if self.json {
            println!("{link:#}");
        } else {
            println!(
                "{}",
                link["short_url"].as_str().context("the API's answer has no short_url")?
            );
        }
        Ok(())
    }
}
