//! Cuts rows into the API's batches. Two go side by side, unless their order could matter.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::Value;
use shortfuse_client::{Client, read, with_retries};
use shortfuse_core::links::destination::{DEFAULT_LENGTH_LIMIT, Destination};
use shortfuse_service::links::MOST_ROWS;
use shortfuse_web::wire::batches::{BatchResults, CreateLinks, RowResult};

use crate::row::Link;

/// Under the API's limit on a batch's body.
pub const MOST_BYTES: usize = 3 << 20;
pub const ROWS_AT_ONCE: usize = 2 * MOST_ROWS;

pub struct BatchRow {
    json: Value,
    pub bytes: usize,
    /// What only one link can have. The first row that asks for it must get it.
    claims: Vec<String>,
}

impl BatchRow {
    pub fn new(link: &Link, json: Value) -> Self {
        // A row without a code is given an existing link to its URL.
        let name = link.code.as_deref().map_or_else(|| normal(&link.body.url), str::to_lowercase);
        let claims = [name].into_iter().chain(link.body.external_id.clone()).collect();
        Self { bytes: json.to_string().len(), json, claims }
    }
}

/// Sends some of the first rows, and returns their results in order.
pub async fn send_some(
    client: &Client,
    rows: &[&BatchRow],
    is_dry: bool,
) -> Result<Vec<RowResult>> {
    let [first, second] = next_two(rows);
    let (first_results, second_results) =
        tokio::join!(send(client, first, is_dry), send(client, second, is_dry));
    let mut results = first_results?;
    // If only the second has failed, its rows are the next to go.
    if results.len() == first.len() {
        results.extend(second_results.unwrap_or_default());
    }
    Ok(results)
}

/// The second ends before any row that asks for what a row of the first does.
fn next_two<'a, 'r>(rows: &'a [&'r BatchRow]) -> [&'a [&'r BatchRow]; 2] {
    let (first, rest) = rows.split_at(how_many_fit(rows));
    let claimed: HashSet<_> = first.iter().flat_map(|row| &row.claims).collect();
    let is_free = |row: &&&BatchRow| !row.claims.iter().any(|claim| claimed.contains(claim));
    let free = rest.iter().take(how_many_fit(rest)).take_while(is_free).count();
    [first, &rest[..free]]
}

fn how_many_fit(rows: &[&BatchRow]) -> usize {
    let mut bytes = 0;
    let fitting = rows.iter().take(MOST_ROWS).take_while(|row| {
        bytes += row.bytes;
        bytes < MOST_BYTES
    });
    fitting.count()
}

async fn send(client: &Client, rows: &[&BatchRow], is_dry: bool) -> Result<Vec<RowResult>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let links = rows.iter().map(|row| row.json.clone()).collect();
    let body = CreateLinks { links, dry_run: Some(is_dry) };
    let request = || client.request(Method::POST, "/v1/link-batches").json(&body);
    let BatchResults { results } = read(with_retries(request).await?)?;
    ensure!(!results.is_empty(), "the API's answer has no results");
    Ok(results)
}

fn normal(url: &str) -> String {
    let parsed = Destination::parse(url, DEFAULT_LENGTH_LIMIT);
    parsed.map_or_else(|_| url.to_owned(), |parsed| parsed.as_str().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(claims: impl Iterator<Item = usize>, bytes: usize) -> [usize; 2] {
        let row =
            |claim: usize| BatchRow { json: Value::Null, bytes, claims: vec![claim.to_string()] };
        let rows: Vec<_> = claims.map(row).collect();
        next_two(&Vec::from_iter(&rows)).map(<[_]>::len)
    }

    #[test]
    fn a_row_never_races_one_of_the_other_batch_for_a_code() {
        assert_eq!(sizes(0..250, 100), [100, 100]);
        assert_eq!(sizes((0..130).chain([7, 131]), 100), [100, 30]);
        // Within a batch, the API keeps the order.
        assert_eq!(sizes((0..130).chain([107, 131]), 100), [100, 32]);
        assert_eq!(sizes(0..250, MOST_BYTES / 8), [7, 7]);
    }
}
