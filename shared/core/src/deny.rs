//! The deny-set: wide decisions that are not yet marked on every link that they cover.

use std::collections::HashMap;

use crate::decision::{Decision, Target};
use crate::link::{Link, LinkState};
use crate::pattern::Pattern;

/// More wide blocks and warnings than this must wait, so that the pull stays small. Lifts get as
/// many places again.
pub const MOST_ENTRIES: usize = 200;

#[derive(Debug, Default)]
pub struct DenySet {
    by_target: HashMap<Target, Vec<Decision>>,
}

impl DenySet {
    pub fn of(entries: impl IntoIterator<Item = Decision>) -> Self {
        let mut by_target = HashMap::<_, Vec<_>>::new();
        for entry in entries {
            by_target.entry(entry.target.clone()).or_default().push(entry);
        }
        Self { by_target }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Decision> {
        self.by_target.values().flatten()
    }

    pub fn covering(&self, link: &Link) -> Vec<&Decision> {
        if self.by_target.is_empty() {
            return Vec::new();
        }
        let patterns =
            link.destinations().into_iter().flat_map(Pattern::covering).map(Target::Destinations);
        let targets = patterns.chain([Target::Owner(link.owner.clone())]);
        targets.filter_map(|target| self.by_target.get(&target)).flatten().collect()
    }

    /// Adds the entries that cover a link to its own decisions.
    pub fn apply(&self, state: &mut LinkState) {
        let entries = self.covering(&state.link).into_iter().cloned().collect::<Vec<_>>();
        state.add_decisions(entries);
    }
}
