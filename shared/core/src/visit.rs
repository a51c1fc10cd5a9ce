//! What a visitor gets, decided from a link's state and the time alone.

use jiff::Timestamp;

use crate::{
    budget::Budget,
    destination::Destination,
    ids::Code,
    link::{LinkState, Redirect, Status},
};

/// Answers with the name of a region that could redirect.
pub const PROBE_PATH: &str = "/.well-known/shortfuse-probe";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// Somebody opened the link.
    Open,
    /// A `HEAD` or a preview bot: it must not spend a click.
    Glance,
    /// Somebody asked where the link leads, with `/{code}+`.
    Preview,
    /// Somebody read the interstitial and chose to go on.
    Continue,
}

/// Why a visitor is asked before being sent on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caution {
    Warned,
    PendingReview,
    RecentlyChanged,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome<'a> {
    Redirect {
        to: &'a Destination,
        status: Redirect,
        /// How long a shared cache may keep the response; `None` if it may not.
        shared_seconds: Option<u32>,
        /// When set, a click must first be spent against this limit.
        click_limit: Option<u64>,
    },
    Interstitial {
        to: &'a Destination,
        caution: Caution,
    },
    Preview {
        to: &'a Destination,
        caution: Option<Caution>,
    },
    /// A click-limited link, shown without its destination.
    Withheld,
    Blocked {
        legal: bool,
    },
    Gone(Status),
}

pub fn decide(state: &LinkState, intent: Intent, budget: Budget, now: Timestamp) -> Outcome<'_> {
    let link = &state.link;
    let caution = match state.status(now) {
        Status::Blocked => {
            return Outcome::Blocked { legal: state.block().is_some_and(|block| block.legal) };
        }
        gone @ (Status::Deleted | Status::Disabled | Status::Expired | Status::Exhausted) => {
            return Outcome::Gone(gone);
        }
        Status::Warned => Some(Caution::Warned),
        Status::PendingReview => Some(Caution::PendingReview),
        Status::Active => {
            link.caution_until.filter(|until| now < *until).map(|_| Caution::RecentlyChanged)
        }
    };
    let Some(to) = &link.destination else { return Outcome::Gone(Status::Deleted) };
    let click_limit = link.options.click_limit;
    match (intent, caution) {
        (Intent::Glance | Intent::Preview, _) if click_limit.is_some() => Outcome::Withheld,
        (Intent::Preview, caution) => Outcome::Preview { to, caution },
        (Intent::Open | Intent::Glance, Some(caution)) => Outcome::Interstitial { to, caution },
        _ => {
            let until_expiry = link.options.expires_at.map(|at| at.duration_since(now).as_secs());
            let until_expiry =
                until_expiry.and_then(|seconds| u32::try_from(seconds).ok()).unwrap_or(u32::MAX);
            let is_shareable = click_limit.is_none() && intent != Intent::Continue;
            let shared_seconds = is_shareable.then(|| until_expiry.min(budget.edge_seconds()));
            Outcome::Redirect { to, status: link.options.redirect, shared_seconds, click_limit }
        }
    }
}

/// A way to read a path: the code, and whether a preview was asked for.
#[derive(Debug, PartialEq, Eq)]
pub struct Reading {
    pub code: Code,
    pub is_preview: bool,
}

/// The readings of a decoded path, to be tried in order: as it stands, then without what a
/// sentence or a preview request left on its end.
pub fn readings(path: &str) -> impl Iterator<Item = Reading> {
    const TRAILING: &[char] = &[
        '/', '.', ',', ';', ':', '!', '?', ')', ']', '>', '"', '\'', '*', ' ', '…', '”', '’', '»',
        '。',
    ];
    let exact = path.strip_prefix('/').unwrap_or(path);
    let trimmed = exact.trim_end_matches(TRAILING);
    let (bare, is_preview) =
        trimmed.strip_suffix('+').map_or((trimmed, false), |code| (code, true));
    let second = (bare != exact).then_some((bare, is_preview));
    [(exact, false)]
        .into_iter()
        .chain(second)
        .filter_map(|(code, is_preview)| Some(Reading { code: Code::parse(code)?, is_preview }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        fixtures::{NOW, state},
        world::after,
    };
    use jiff::SignedDuration;

    #[test]
    fn a_shared_cache_never_outlives_the_expiry() {
        for (millis_left, expected) in
            [(999, 0), (12_900, 12), (30_000, 30), (i64::from(u32::MAX) * 2000, 30)]
        {
            let mut state = state();
            state.link.options.expires_at =
                Some(after(NOW, SignedDuration::from_millis(millis_left)));
            let Outcome::Redirect { shared_seconds, .. } =
                decide(&state, Intent::Open, Budget::default(), NOW)
            else {
                panic!("no redirect with {millis_left} ms left");
            };
            assert_eq!(shared_seconds, Some(expected));
        }
    }

    #[test]
    fn a_path_is_read_exactly_before_it_is_trimmed() {
        let read = |path| {
            readings(path)
                .map(|r| format!("{}{}", r.code, if r.is_preview { " (preview)" } else { "" }))
                .collect::<Vec<_>>()
        };
        assert_eq!(read("/sale"), ["sale"]);
        assert_eq!(read("/sale)."), ["sale).", "sale"]);
        assert_eq!(read("/sale+"), ["sale+", "sale (preview)"]);
        assert!(read("/").is_empty());
        assert!(read(&format!("/{}", "x".repeat(191))).is_empty());
    }
}
