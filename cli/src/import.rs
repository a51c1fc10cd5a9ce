//! `shortfuse import`: from a file, row by row, to batches of creates.
//!
//! A file is read twice, and never held whole: once to count its rows and learn how it writes dates,
//! and once to send them.

mod columns;
mod dates;
mod json;
mod plan;
mod progress;
mod row;
mod send;
mod table;
mod verify;

use std::path::PathBuf;

use anyhow::{Context, Result};
use plan::Plan;
use shortfuse_core::access::Role;

use crate::client::Connection;
use crate::commands::pair;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SomeRowsFailed(String);

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Import {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    source: Option<Source>,
    /// Check every row, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Where rejected rows go [default: the file's name with .rejected.csv, in this folder]
    #[arg(long, value_name = "FILE")]
    rejected: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check that each row redirects as it should, before DNS moves
    Verify {
        #[command(flatten)]
        source: Source,
        /// An address that reaches the service now [default: the default domain's]
        #[arg(long, value_name = "URL")]
        via: Option<String>,
    },
}

#[derive(Debug, clap::Args)]
struct Source {
    /// An export from another shortener or from Shortfuse, or any CSV or XLSX
    file: PathBuf,
    /// Put every row on this short domain
    #[arg(long, conflicts_with = "map_domain")]
    domain: Option<String>,
    /// Put the rows of one host on a short domain; repeat for more
    #[arg(long, value_name = "HOST=DOMAIN", value_parser = pair)]
    map_domain: Vec<(String, String)>,
    /// Name a field's column, as in url='Target page'; repeat for more
    #[arg(long = "map", value_name = "FIELD=COLUMN", value_parser = pair)]
    mapping: Vec<(String, String)>,
    /// How to read a date such as 03/04/2024, if the file does not show it
    #[arg(long)]
    date_order: Option<dates::Order>,
    /// The time zone of times that name none
    #[arg(long, default_value = "UTC")]
    tz: String,
    /// The sheet of a workbook that has several with links
    #[arg(long)]
    sheet: Option<String>,
}

impl Import {
    pub async fn run(self, connection: &Connection) -> Result<()> {
        let client = connection.client(Role::Owner)?;
        match self.command {
            Some(Command::Verify { source, via }) => {
                verify::run(Plan::new(source, &client).await?, via, connection.output()).await
            }
            None => {
                let plan =
                    Plan::new(self.source.context("name a file to import")?, &client).await?;
                send::run(plan, connection, self.rejected, self.dry_run).await
            }
        }
    }
}
