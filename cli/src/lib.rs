//! The `shortfuse` command: the whole service on a laptop, and a client for any deployment.

pub mod client;
mod commands;
pub mod dev;
mod files;

use clap::{Parser, Subcommand};

use client::{ApiError, Connection};

/// A link shortener whose blocked links stop redirecting within a minute.
#[derive(Parser)]
#[command(name = "shortfuse", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Subcommand)]
enum Command {
    /// Run the whole service on this machine
    Dev(dev::Options),
    /// Create a link and print its short URL
    Create(commands::create::Create),
    /// Chart the clicks on a link, a campaign or all your links
    Stats(commands::stats::Stats),
    /// Block a hot link, measure when redirects stop, and reinstate it
    Drill(commands::drill::Drill),
    /// Check that a deployment works, or its stack's TTLs, quotas and permissions
    Doctor(commands::doctor::Doctor),
    /// The audit trail
    #[command(subcommand)]
    Audit(commands::audit::Audit),
    /// Feed and block-list files
    #[command(subcommand)]
    Feed(commands::feed::Feed),
}

impl Cli {
    pub async fn run(self) -> anyhow::Result<()> {
        match self.command {
            Command::Dev(options) => dev::run(options, &self.connection.data).await,
            Command::Stats(command) => command.run(&self.connection).await,
            Command::Drill(command) => command.run(&self.connection).await,
            Command::Audit(command) => command.run(&self.connection).await,
            Command::Doctor(command) => command.run(&self.connection).await,
            Command::Feed(command) => command.run().await,
            Command::Create(command) => command.run(&self.connection).await,
        }
    }
}

/// 3 when the API refused a request and 4 when it could not answer. Clap uses 2 for bad arguments.
pub fn exit_code(error: &anyhow::Error) -> u8 {
    match error.downcast_ref::<ApiError>() {
        Some(error) if error.is_passing() => 4,
        Some(_) => 3,
        None => 1,
    }
}
