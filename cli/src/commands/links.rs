use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use shortfuse_core::access::Role;

use super::create::LinkOptions;
use crate::client::{Connection, LinkName};
use crate::output::Columns;

const COLUMNS: Columns = &[
    ("short url", "/short_url"),
    ("status", "/status"),
    ("destination", "/url"),
    ("title", "/title"),
    ("tags", "/tags"),
];
const CLEARABLE: [&str; 11] = [
    "starts_at",
    "expires_at",
    "fallback_url",
    "click_limit",
    "title",
    "tags",
    "campaign",
    "forward_query",
    "password",
    "rules",
    "variants",
];

#[derive(clap::Subcommand)]
pub enum Links {
    /// List and search your links, newest first
    List(Filter),
    /// Show all of one link
    Show(LinkName),
    /// Change a link
    Edit {
        #[command(flatten)]
        name: LinkName,
        /// A new destination
        #[arg(long)]
        url: Option<String>,
        /// Unset a field; repeat for more
        #[arg(long, value_name = "FIELD", value_parser = CLEARABLE)]
        clear: Vec<String>,
        #[command(flatten)]
        options: Box<LinkOptions>,
    },
    /// Stop a link from redirecting
    Disable(LinkName),
    /// Let it redirect again
    Enable(LinkName),
    /// Delete a link, which can be restored for 30 days
    Delete(LinkName),
    /// Bring a deleted link back
    Restore(LinkName),
    /// Give a link to another owner
    Transfer {
        #[command(flatten)]
        name: LinkName,
        /// The recipient's ID
        owner: String,
        /// A key of the recipient, as its consent. An admin needs none
        #[arg(long, env = "SHORTFUSE_RECIPIENT_KEY", hide_env_values = true, value_name = "KEY")]
        recipient_key: Option<String>,
    },
    /// Appeal against a block or a warning
    Appeal {
        #[command(flatten)]
        name: LinkName,
        message: String,
    },
}

#[derive(clap::Args, Serialize)]
pub struct Filter {
    /// Words to look for in codes, titles, destinations and tags
    #[arg(value_name = "WORDS")]
    q: Option<String>,
    #[arg(long)]
    tag: Option<String>,
    #[arg(long)]
    campaign: Option<String>,
    #[arg(long)]
    domain: Option<String>,
    /// Such as active, blocked, expired or deleted
    #[arg(long)]
    status: Option<String>,
    /// The most links to show
    #[arg(long, default_value = "50", value_name = "N")]
    #[serde(skip)]
    limit: std::num::NonZeroUsize,
}

impl Links {
    pub async fn run(self, connection: &Connection) -> Result<()> {
        let (client, output) = (connection.client(Role::Owner)?, connection.output());
        let route = |name: &LinkName, back| name.route("/v1/links", back);
        let answer = match self {
            Self::List(filter) => {
                return output.table(
                    &client.items("/v1/links", &filter, filter.limit.get()).await?,
                    COLUMNS,
                );
            }
            Self::Show(name) => client.get(&route(&name, "")).await?,
            Self::Edit { name, url, clear, options } => {
                let mut patch = options.body()?;
                clear.iter().for_each(|field| patch[field] = Value::Null);
                url.into_iter().for_each(|url| patch["url"] = url.into());
                client.patch(&route(&name, ""), &patch).await?
            }
            Self::Disable(name) => {
                client.patch(&route(&name, ""), &json!({ "status": "disabled" })).await?
            }
            Self::Enable(name) => {
                client.patch(&route(&name, ""), &json!({ "status": "active" })).await?
            }
            Self::Delete(name) => client.delete(&route(&name, "")).await?,
            Self::Restore(name) => client.post(&route(&name, "/restore"), json!({})).await?,
            Self::Transfer { name, owner, recipient_key } => {
                let client = if recipient_key.is_some() {
                    client
                } else {
                    connection.client(Role::Admin)?
                };
                client
                    .post(
                        &route(&name, "/transfer"),
                        json!({ "owner": owner, "recipient_key": recipient_key }),
                    )
                    .await?
            }
            Self::Appeal { name, message } => {
                client.post(&route(&name, "/appeals"), json!({ "message": message })).await?
            }
        };
        output.fields(&answer)
    }
}
