//! Writes an owner's links in a form that `import` reads back without loss.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use shortfuse_core::access::Role;

use crate::client::{Client, Connection};

const COLUMNS: [&str; 20] = [
    "short_url",
    "url",
    "domain",
    "code",
    "status",
    "title",
    "tags",
    "campaign",
    "created_at",
    "imported_clicks",
    "redirect",
    "starts_at",
    "expires_at",
    "fallback_url",
    "click_limit",
    "clicks_left",
    "forward_query",
    "password_hash",
    "rules",
    "variants",
];
/// What a spreadsheet takes for the start of a formula, and the mark that keeps it from doing so.
pub const GUARDED: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];

#[derive(clap::Args)]
pub struct Export {
    /// A .csv or .json file [default: standard output, as CSV or with --json]
    file: Option<PathBuf>,
    /// Add the last two years' counted clicks to each link's total, at a request for each
    #[arg(long)]
    with_clicks: bool,
}

impl Export {
    pub async fn run(self, connection: &Connection) -> Result<()> {
        let client = connection.client(Role::Owner)?;
        let Some(path) = &self.file else {
            return self.write(&client, connection.json, std::io::stdout()).await.map(drop);
        };
        let is_json = connection.json
            || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        // It takes its name only when it is whole.
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        let file = tempfile::NamedTempFile::new_in(folder)
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        let count = self.write(&client, is_json, file.as_file()).await?;
        file.persist(path).with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("Links written to {}: {count}", path.display());
        Ok(())
    }

    async fn write(&self, client: &Client, is_json: bool, out: impl Write) -> Result<usize> {
        let (mut out, mut count) = (BufWriter::new(out), 0);
        // Without the byte order mark, Excel reads UTF-8 as its own encoding.
        out.write_all(&if is_json {
            b"{\"links\": [".to_vec()
        } else {
            ["\u{feff}".as_bytes(), &csv_line(COLUMNS.map(str::to_owned))?].concat()
        })?;
        let write = async |mut link: Value| {
            if self.with_clicks {
                link["imported_clicks"] = (link["imported_clicks"].as_u64().unwrap_or(0)
                    + counted_clicks(client, &link).await?)
                    .into();
            }
            if is_json {
                write!(out, "{}\n{link}", if count == 0 { "" } else { "," })?;
            } else {
                out.write_all(&csv_line(COLUMNS.map(|column| cell(&link[column])))?)?;
            }
            count += 1;
            Ok(true)
        };
        client
            .each_item("/v1/links", &[("limit", "100"), ("password_hashes", "true")], write)
            .await?;
        out.write_all(if is_json { b"\n]}\n" } else { b"" })?;
        out.flush()?;
        Ok(count)
    }
}

async fn counted_clicks(client: &Client, link: &Value) -> Result<u64> {
    let from = Timestamp::now().checked_sub(SignedDuration::from_hours(24 * 730))?;
    let stats = client
        .get(&format!("/v1/links/{}/stats?from={from}", link["id"].as_str().unwrap_or_default()))
        .await?;
    Ok(stats["total"]["clicks"].as_u64().unwrap_or(0))
}

fn cell(value: &Value) -> String {
    let plain =
        |item: &Value| item.as_str().filter(|tag| !tag.contains(['|', '['])).map(str::to_owned);
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items
            .iter()
            .map(plain)
            .collect::<Option<Vec<_>>>()
            .map_or_else(|| value.to_string(), |tags| tags.join("|")),
        other => other.to_string(),
    }
}

/// One line that is safe to open in a spreadsheet.
pub fn csv_line(cells: impl IntoIterator<Item = String>) -> Result<Vec<u8>> {
    // Every cell is quoted, or a spreadsheet that splits at semicolons could find a formula inside one.
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(Vec::new());
    writer.write_record(
        cells
            .into_iter()
            .map(|cell| if cell.starts_with(GUARDED) { format!("'{cell}") } else { cell }),
    )?;
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}
