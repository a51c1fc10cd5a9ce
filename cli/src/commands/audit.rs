use anyhow::{Result, ensure};
use reqwest::Method;
use shortfuse_core::access::Role;

use crate::client::{Connection, with_retries};

#[derive(clap::Subcommand)]
pub enum Audit {
    /// Check every hash chain, and compare it with its locked copy
    Verify {
        /// Check only this link's or owner's ID, or a receipt's audit_subject
        subject: Option<String>,
    },
}

impl Audit {
    pub async fn run(self, connection: &Connection) -> Result<()> {
        let (Self::Verify { subject }, client) = (self, connection.client(Role::Analyst)?);
        let (mut records, mut copies, mut awaiting, mut faults, mut cursor) =
            (0, 0, 0, 0, None::<String>);
        loop {
            let query = [("subject", &subject), ("cursor", &cursor)];
            let page = with_retries(|| {
                client.request(Method::GET, "/v1/safety/audit-check").query(&query)
            })
            .await?;
            for (total, name) in [
                (&mut records, "records"),
                (&mut copies, "copies"),
                (&mut awaiting, "awaiting_copy"),
            ] {
                *total += page[name].as_u64().unwrap_or(0);
            }
            for fault in page["faults"].as_array().into_iter().flatten() {
                println!(
                    "FAULT {}: {}",
                    fault["record"].as_str().unwrap_or_default(),
                    fault["fault"].as_str().unwrap_or_default()
                );
                faults += 1;
            }
            cursor = page["next_cursor"].as_str().map(str::to_owned);
            if cursor.is_none() {
                break;
            }
        }
        ensure!(
            faults == 0,
            "the audit trail is not intact: {faults} faults in {records} records and {copies} locked copies"
        );
        ensure!(records > 0, "there is no audit record to check");
        println!(
            "Intact: {records} records and {copies} locked copies. Too new to have a copy: {awaiting}."
        );
        Ok(())
    }
}
