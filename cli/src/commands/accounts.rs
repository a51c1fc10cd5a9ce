//! Owners, and their keys and webhooks.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use shortfuse_core::access::Role;

use crate::client::{Client, Connection, segment, without_nulls};
use crate::output::Columns;

#[derive(clap::Subcommand)]
pub enum Owners {
    /// List all owners
    List,
    /// Show one, or your own
    Show {
        #[arg(default_value = "me")]
        id: String,
    },
    /// Make an owner
    Create {
        name: String,
        #[command(flatten)]
        standing: Standing,
    },
    /// Change an owner
    Edit {
        id: String,
        #[command(flatten)]
        changes: OwnerChanges,
    },
}

#[derive(clap::Args, Serialize)]
pub struct Standing {
    #[arg(long, value_parser = ["free", "paid"])]
    plan: Option<String>,
    #[arg(long, value_name = "true|false")]
    verified: Option<bool>,
    /// Where notices go
    #[arg(long)]
    email: Option<String>,
}

#[derive(clap::Args, Serialize)]
pub struct OwnerChanges {
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    standing: Standing,
    /// Its own rate limit, as for a large import
    #[arg(long, value_name = "N")]
    writes_per_minute: Option<u32>,
    /// A host that skips destination limits and the edit interstitial; repeat for more
    #[arg(long = "trusted-host", value_name = "HOST")]
    trusted_hosts: Option<Vec<String>>,
}

impl Owners {
    pub async fn run(self, connection: &Connection) -> Result<()> {
        const COLUMNS: Columns = &[
            ("id", "/id"),
            ("name", "/name"),
            ("plan", "/plan"),
            ("verified", "/verified"),
            ("email", "/email"),
        ];
        let (client, output) = (connection.client(Role::Admin)?, connection.output());
        output.fields(&match self {
            Self::List => return output.table(&client.all("/v1/owners").await?, COLUMNS),
            Self::Show { id } => {
                let (client, route) = Whose { owner: id }.open(connection, "")?;
                client.get(&route).await?
            }
            Self::Create { name, standing } => {
                let mut body = json!(standing);
                body["name"] = name.into();
                client.post("/v1/owners", body).await?
            }
            Self::Edit { id, changes } => {
                client
                    .patch(&format!("/v1/owners/{}", segment(&id)), &without_nulls(json!(changes)))
                    .await?
            }
        })
    }
}

#[derive(clap::Args)]
pub struct Whose {
    /// Another owner's ID, for an admin
    #[arg(long, global = true, default_value = "me", value_name = "ID")]
    owner: String,
}

impl Whose {
    fn open(&self, connection: &Connection, back: &str) -> Result<(Client, String)> {
        let role = if self.owner == "me" { Role::Owner } else { Role::Admin };
        Ok((connection.client(role)?, format!("/v1/owners/{}{back}", segment(&self.owner))))
    }
}

#[derive(clap::Subcommand)]
pub enum Keys {
    /// List an owner's keys
    List,
    /// Make a key, and show it this once
    Create(NewKey),
    /// End a key
    Revoke { id: String },
}

#[derive(clap::Args, Serialize)]
pub struct NewKey {
    name: Option<String>,
    #[arg(long, value_parser = ["owner", "analyst", "admin"])]
    role: Option<String>,
    /// Narrow it to a scope, such as links:read; repeat for more
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Option<Vec<String>>,
    #[arg(long, value_name = "TIME")]
    expires_at: Option<String>,
}

impl Keys {
    pub async fn run(self, whose: &Whose, connection: &Connection) -> Result<()> {
        const COLUMNS: Columns = &[
            ("id", "/id"),
            ("name", "/name"),
            ("role", "/role"),
            ("expires", "/expires_at"),
            ("revoked", "/revoked_at"),
        ];
        let ((client, route), output) = (whose.open(connection, "/keys")?, connection.output());
        match self {
            Self::List => output.table(&client.all(&route).await?, COLUMNS),
            Self::Create(key) => output.fields(&client.post(&route, json!(key)).await?),
            Self::Revoke { id } => {
                output.fields(&client.delete(&format!("{route}/{}", segment(&id))).await?)
            }
        }
    }
}

#[derive(clap::Subcommand)]
pub enum Webhooks {
    /// List an owner's webhooks, and how their last deliveries went
    List,
    /// Add a webhook, and show its secret this once
    Add {
        url: String,
        /// Send only this event, such as link.blocked; repeat for more
        #[arg(long = "event", value_name = "EVENT")]
        events: Vec<String>,
    },
    /// Remove a webhook
    Remove { id: String },
}

impl Webhooks {
    pub async fn run(self, whose: &Whose, connection: &Connection) -> Result<()> {
        const COLUMNS: Columns = &[
            ("id", "/id"),
            ("url", "/url"),
            ("events", "/events"),
            ("last attempt", "/last_attempt_at"),
            ("error", "/last_error"),
        ];
        let ((client, route), output) = (whose.open(connection, "/webhooks")?, connection.output());
        match self {
            Self::List => output.table(&client.all(&route).await?, COLUMNS),
            Self::Add { url, events } => {
                output.fields(&client.post(&route, json!({ "url": url, "events": events })).await?)
            }
            Self::Remove { id } => {
                output.fields(&client.delete(&format!("{route}/{}", segment(&id))).await?)
            }
        }
    }
}
