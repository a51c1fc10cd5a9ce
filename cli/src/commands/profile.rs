use anyhow::{Context, Result};
use serde_json::json;

use crate::client::{Client, Connection};
use crate::profiles::{self, Profiles};

#[derive(clap::Subcommand)]
pub enum Profile {
    /// Save --api-url under a name, with SHORTFUSE_API_KEY or a key from standard input
    Add { name: String },
    /// List the saved connections
    List,
    /// Use this one by default; without a name, `shortfuse dev` again
    Use { name: Option<String> },
    /// Forget one
    Remove { name: String },
}

impl Profile {
    pub fn run(self, connection: &Connection) -> Result<()> {
        let mut saved = Profiles::load()?;
        match self {
            Self::Add { name } => {
                let api_url =
                    connection.api_url.clone().context("give the API's address with --api-url")?;
                let api_key = connection
                    .api_key
                    .clone()
                    .map_or_else(|| super::line_from_stdin("API key"), Ok)?;
                Client::new(&api_url, &api_key)?;
                saved.profiles.insert(name, profiles::Profile { api_url, api_key });
            }
            Self::List => {
                let row = |(name, profile): (&String, &profiles::Profile)| json!({ "name": name, "api_url": profile.api_url, "default": saved.default.as_ref() == Some(name) });
                let rows: Vec<_> = saved.profiles.iter().map(row).collect();
                return connection.output().table(
                    &rows,
                    &[("name", "/name"), ("api", "/api_url"), ("default", "/default")],
                );
            }
            Self::Use { name } => {
                name.as_deref().map(|name| saved.get(name)).transpose()?;
                saved.default = name;
            }
            Self::Remove { name } => {
                saved.get(&name)?;
                saved.profiles.remove(&name);
                saved.default.take_if(|default| *default == name);
            }
        }
        saved.save()
    }
}
