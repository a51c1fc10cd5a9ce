use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};
use shortfuse_core::access::Role;

use crate::client::{Connection, segment, without_nulls};
use crate::output::Columns;

const COLUMNS: Columns = &[
    ("id", "/id"),
    ("url", "/url"),
    ("ignores case", "/ignore_case"),
    ("owners", "/owners"),
    ("root", "/root_url"),
];

#[derive(clap::Subcommand)]
pub enum Domains {
    /// List the short domains that you may use
    List,
    /// Add a short domain
    Add {
        host: String,
        /// Its lasting name [default: the host, with hyphens]
        #[arg(long)]
        id: Option<String>,
        /// Let /Sale and /sale be one link. This cannot be changed later
        #[arg(long)]
        ignore_case: bool,
        #[command(flatten)]
        settings: Settings,
    },
    /// Change a short domain
    Edit {
        /// Its ID or host
        domain: String,
        /// Move it and its links to another host
        #[arg(long)]
        host: Option<String>,
        #[command(flatten)]
        settings: Settings,
        /// Serve a local file as robots.txt or .well-known/NAME; repeat for more
        #[arg(long = "file", value_name = "PATH=FILE", value_parser = super::pair)]
        files: Vec<(String, String)>,
        /// Unset root_url, not_found_url or a file's path; repeat for more
        #[arg(long, value_name = "WHAT")]
        clear: Vec<String>,
    },
}

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// An owner that may create links on it; name all that may
    #[arg(long = "owner", value_name = "ID")]
    owners: Option<Vec<String>>,
    /// Where / leads
    #[arg(long, value_name = "URL")]
    root_url: Option<String>,
    /// Where unknown codes lead
    #[arg(long, value_name = "URL")]
    not_found_url: Option<String>,
}

impl Domains {
    pub async fn run(self, connection: &Connection) -> Result<()> {
        let (client, output) = (connection.client(Role::Admin)?, connection.output());
        match self {
            Self::List => output.table(&client.all("/v1/domains").await?, COLUMNS),
            Self::Add { host, id, ignore_case, settings } => {
                let mut body = json!(settings);
                (body["host"], body["id"], body["ignore_case"]) =
                    (json!(host), json!(id), json!(ignore_case));
                output.fields(&client.post("/v1/domains", body).await?)
            }
            Self::Edit { domain, host, settings, files, clear } => {
                let mut patch = json!(settings);
                patch["host"] = json!(host);
                let mut patch = without_nulls(patch);
                for (path, file) in files {
                    let text = std::fs::read_to_string(PathBuf::from(&file))
                        .with_context(|| format!("cannot read {file} as UTF-8 text"))?;
                    patch["files"][path] = text.trim_start_matches('\u{feff}').into();
                }
                for what in clear {
                    *if what.ends_with("_url") {
                        &mut patch[what]
                    } else {
                        &mut patch["files"][what]
                    } = Value::Null;
                }
                output.fields(
                    &client.patch(&format!("/v1/domains/{}", segment(&domain)), &patch).await?,
                )
            }
        }
    }
}
