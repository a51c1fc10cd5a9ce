//! Whether a user agent is a program's, by the patterns of the isbot project.

use std::sync::LazyLock;

/// Few of the patterns look around. Only those need an engine that backtracks.
struct Patterns {
    plain: regex::bytes::Regex,
    looking_around: Vec<fancy_regex::Regex>,
}

static PATTERNS: LazyLock<Option<Patterns>> = LazyLock::new(Patterns::new);

impl Patterns {
    fn new() -> Option<Self> {
        let all: Vec<String> = serde_json::from_str(include_str!("../isbot/patterns.json")).ok()?;
        let looks_around =
            |pattern: &String| ["(?<", "(?!", "(?="].iter().any(|sign| pattern.contains(sign));
        let (looking_around, plain): (Vec<_>, Vec<_>) = all.into_iter().partition(looks_around);
        // JavaScript takes a hyphen after a class for itself, and Rust for half of a range.
        let plain = plain.join("|").replace(r"\d-.", r"\d\-.");
        // Seeking a likely place first is far quicker than backtracking from every character.
        let seeking = |pattern: &str| fancy_regex::RegexBuilder::new(pattern).seek(true).build();
        Some(Self {
            plain: regex::bytes::RegexBuilder::new(&plain).unicode(false).build().ok()?,
            looking_around: (looking_around.iter())
                .map(|pattern| seeking(pattern).ok())
                .collect::<Option<_>>()?,
        })
    }
}

/// `agent` must be in lower case.
pub fn is_bot(agent: &str) -> bool {
    PATTERNS.as_ref().is_some_and(|Patterns { plain, looking_around }| {
        plain.is_match(agent.as_bytes())
            || looking_around.iter().any(|pattern| pattern.is_match(agent).unwrap_or(false))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_pattern_can_be_used() {
        assert!(super::Patterns::new().is_some());
    }

    #[test]
    fn a_word_counts_unless_what_stands_beside_it_excuses_it() {
        let is_bot = |word| super::is_bot(&format!("mozilla/5.0 (linux; {word}) safari/537.36"));
        for word in ["acmebot", "cubot acmebot", "acmescan", "camscan acmescan", "java 21"] {
            assert!(is_bot(word), "{word}");
        }
        for word in ["cubot", "camscan", "libhttp", "java; 21"] {
            assert!(!is_bot(word), "{word}");
        }
    }
}
