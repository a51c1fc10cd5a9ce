use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use shortfuse_core::access::Role;

use crate::client::{Connection, LinkName, segment};
use crate::output::{Columns, Output, print};

const QUEUE: Columns = &[
    ("id", "/id"),
    ("reach", "/reach"),
    ("count", "/count"),
    ("since", "/opened_at"),
    ("destination", "/link/url"),
    ("latest", "/message"),
];
const DECISIONS: Columns = &[
    ("id", "/id"),
    ("action", "/action"),
    ("scope", "/scope"),
    ("target", "/target"),
    ("at", "/at"),
    ("reason", "/reason"),
];
const FEEDS: Columns = &[
    ("name", "/name"),
    ("entries", "/entries"),
    ("last good", "/succeeded_at"),
    ("error", "/error"),
];

#[derive(clap::Subcommand)]
pub enum Safety {
    /// The reported links, widest reach first
    Reports,
    /// The open appeals
    Appeals,
    /// All that is known about a link
    Case(LinkName),
    /// Stop a link, URL, prefix, host or owner from redirecting
    Block(Decision),
    /// Show its visitors a warning first
    Warn(Decision),
    /// End a block or a warning
    Lift {
        /// The decision's ID
        id: String,
        #[arg(long)]
        reason: String,
        /// Reinstate only this link
        #[arg(long)]
        link: Option<String>,
    },
    /// Answer a link's reports or its appeal
    Resolve {
        #[arg(value_parser = ["reports", "appeals"])]
        queue: String,
        /// Its ID in that queue
        id: String,
        #[arg(value_parser = ["block", "warn", "reinstate", "dismiss", "uphold"])]
        outcome: String,
        /// The owner sees this
        #[arg(long)]
        reason: Option<String>,
    },
    /// A decision's receipt
    Receipt { id: String },
    /// The wide decisions in force
    BlockList,
    /// The feeds' health
    Feeds,
}

#[derive(clap::Args, Serialize)]
pub struct Decision {
    /// A short URL, code, URL, host or owner's ID, as the scope says
    target: String,
    #[arg(long, default_value = "link", value_parser = ["link", "url", "prefix", "host", "owner"])]
    scope: String,
    /// The owner sees this
    #[arg(long)]
    reason: String,
    /// Only analysts see this
    #[arg(long)]
    note: Option<String>,
    /// Answer 451 instead of 410
    #[arg(long)]
    legal: bool,
    /// Only count the links that it would hit
    #[arg(long)]
    dry_run: bool,
}

impl Safety {
    pub async fn run(self, connection: &Connection) -> Result<()> {
        let (client, output) = (connection.client(Role::Analyst)?, connection.output());
        let list = async |name, columns| {
            output.table(&client.all(&format!("/v1/safety/{name}")).await?, columns)
        };
        let decide = async |action: &str, decision: Decision| {
            let mut body = json!(decision);
            body["action"] = action.into();
            client.post("/v1/safety/decisions", body).await
        };
        let answer = match self {
            Self::Reports => return list("reports", QUEUE).await,
            Self::Appeals => return list("appeals", QUEUE).await,
            Self::BlockList => return list("block-list", DECISIONS).await,
            Self::Feeds => return list("feeds", FEEDS).await,
            Self::Case(name) => {
                return show_case(output, &client.get(&name.route("/v1/safety/links", "")).await?);
            }
            Self::Block(decision) => decide("block", decision).await?,
            Self::Warn(decision) => decide("warn", decision).await?,
            Self::Lift { id, reason, link } => {
                client
                    .post(
                        &format!("/v1/safety/decisions/{}/lift", segment(&id)),
                        json!({ "reason": reason, "link": link }),
                    )
                    .await?
            }
            Self::Resolve { queue, id, outcome, reason } => {
                client
                    .post(
                        &format!("/v1/safety/{queue}/{}/resolve", segment(&id)),
                        json!({ "outcome": outcome, "reason": reason }),
                    )
                    .await?
            }
            Self::Receipt { id } => {
                client.get(&format!("/v1/safety/decisions/{}", segment(&id))).await?
            }
        };
        output.fields(&answer)
    }
}

fn show_case(output: Output, case: &Value) -> Result<()> {
    if output.json {
        return output.fields(case);
    }
    output.fields(&case["link"])?;
    let (owner, clicks) = (&case["owner"], &case["clicks"]);
    print("")?;
    output.fields(&json!({ "owner": [owner["name"], owner["id"]], "redirects in the last minute": clicks["per_minute"], "clicks in the last day": clicks["reach"] }))?;
    let scans: Columns = &[("checked", "/at"), ("score", "/score"), ("findings", "/findings")];
    let reports: Columns = &[("reported", "/at"), ("text", "/text")];
    for (pointer, columns) in
        [("/scans", scans), ("/reports/messages", reports), ("/receipts", DECISIONS)]
    {
        if let Some(items) =
            case.pointer(pointer).and_then(Value::as_array).filter(|items| !items.is_empty())
        {
            print("")?;
            output.table(items, columns)?;
        }
    }
    Ok(())
}
