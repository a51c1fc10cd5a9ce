//! Runs the creates of a batch side by side, except for those that would get in each other's way.

use std::collections::HashMap;

use futures::{FutureExt, StreamExt, stream};

use super::draft::NewLink;
use super::passwords::WithPassword;
use super::replay::Idempotency;

pub const MOST_ROWS: usize = 100;
const AT_ONCE: usize = 32;

/// Rows that want the same code, external ID or URL go in successive waves, so that the first of
/// them wins. The results are in the order of the rows.
pub async fn in_waves<F: Future>(
    rows: Vec<(WithPassword<NewLink>, Option<Idempotency>)>,
    create: impl Fn(WithPassword<NewLink>, Option<Idempotency>) -> F,
) -> Vec<F::Output> {
    let mut waves = Vec::<Vec<_>>::new();
    let mut seen = HashMap::new();
    for (at, (new, idempotency)) in rows.into_iter().enumerate() {
        let link = &new.request;
        let otherwise = || link.options.external_id.as_ref().unwrap_or(&link.url).clone();
        let wanted = link.chosen_code().map_or_else(otherwise, str::to_lowercase);
        let wave = *seen.entry(wanted).and_modify(|count| *count += 1).or_insert(0);
        waves.resize_with(waves.len().max(wave + 1), Vec::new);
        waves[wave].push(Box::pin(create(new, idempotency).map(move |result| (at, result))));
    }

    let mut results = Vec::new();
    for wave in waves {
        results.extend(stream::iter(wave).buffer_unordered(AT_ONCE).collect::<Vec<_>>().await);
    }
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
