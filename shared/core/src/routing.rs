//! Chooses among a link's destinations by who is visiting.

use serde::{Deserialize, Serialize};

use crate::Invalid;
use crate::agent::{Device, platform};
use crate::destination::Destination;
use crate::digest::sha256;
use crate::link::Link;
use crate::network::Network;

pub const MOST_RULES: usize = 10;
pub const MOST_VARIANTS: usize = 5;
const MOST_WEIGHT: u32 = 1000;
const MOST_VALUES: usize = 250;
const DEVICES: [&str; 8] =
    ["desktop", "mobile", "tablet", "android", "ios", "linux", "macos", "windows"];

/// It applies when each of its lists is empty or names the visitor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    pub countries: Vec<String>,
    pub devices: Vec<String>,
    pub languages: Vec<String>,
    pub url: Destination,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    pub url: Destination,
    pub weight: u32,
}

#[derive(Debug, Clone, Copy)]
pub struct Visitor<'a> {
    pub country: &'a str,
    pub user_agent: &'a str,
    pub accept_language: &'a str,
    pub network: Network,
    pub knows_password: bool,
}

impl Visitor<'_> {
    pub const UNKNOWN: Self = Self {
        country: "",
        user_agent: "",
        accept_language: "",
        network: Network::UNKNOWN,
        knows_password: false,
    };

    /// The first of those with the highest weight.
    fn language(&self) -> Option<String> {
        let weighed = self.accept_language.split(',').take(20).filter_map(|entry| {
            let (tag, weight) = entry.split_once(';').unwrap_or((entry, "q=1"));
            Some((
                tag.trim(),
                weight
                    .trim()
                    .strip_prefix("q=")?
                    .parse::<f32>()
                    .ok()
                    .filter(|weight| *weight > 0.0)?,
            ))
        });
        weighed.min_by(|a, b| b.1.total_cmp(&a.1)).map(|(tag, _)| tag.to_ascii_lowercase())
    }
}

impl Rule {
    fn applies_to(&self, visitor: &Visitor) -> bool {
        let names = |list: &[String], is_visitors: &dyn Fn(&str) -> bool| {
            list.is_empty() || list.iter().any(|one| is_visitors(one))
        };
        let (device, platform) =
            (Device::of(visitor.user_agent).name(), platform(visitor.user_agent));
        let language = visitor.language().unwrap_or_default();
        names(&self.countries, &|country| country == visitor.country)
            && names(&self.devices, &|name| name == device || Some(name) == platform)
            && names(&self.languages, &|tag| {
                language
                    .strip_prefix(tag)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
            })
    }
}

impl Link {
    /// The first rule that applies, else a variant, else the link's own destination.
    pub fn destination_for(&self, visitor: &Visitor) -> Option<&Destination> {
        let by_rule =
            self.options.rules.iter().find(|rule| rule.applies_to(visitor)).map(|rule| &rule.url);
        by_rule.or_else(|| self.variant_for(visitor)).or(self.destination.as_ref())
    }

    /// By a hash and not by chance, so that a visitor keeps its variant without a cookie.
    fn variant_for(&self, visitor: &Visitor) -> Option<&Destination> {
        let total: u32 = self.options.variants.iter().map(|variant| variant.weight).sum();
        let total = std::num::NonZero::new(total)?;
        let [a, b, c, d, ..] =
            sha256(format!("{} {} {}", self.key, visitor.network, visitor.user_agent));
        let (point, mut end) = (u32::from_le_bytes([a, b, c, d]) % total, 0);
        let chosen = self.options.variants.iter().find(|variant| {
            end += variant.weight;
            point < end
        });
        chosen.map(|variant| &variant.url)
    }
}

pub(crate) fn checked_rules(mut rules: Vec<Rule>) -> Result<Vec<Rule>, Invalid> {
    let refuse = |reason: String| Err(Invalid::new("rules", reason));
    if rules.len() > MOST_RULES {
        return refuse(format!("must be at most {MOST_RULES}"));
    }
    for Rule { countries, devices, languages, .. } in &mut rules {
        if !(1..=MOST_VALUES).contains(&(countries.len() + devices.len() + languages.len())) {
            return refuse(format!(
                "must each name 1 to {MOST_VALUES} countries, devices or languages"
            ));
        }
        countries.iter_mut().for_each(|country| country.make_ascii_uppercase());
        devices.iter_mut().chain(languages.iter_mut()).for_each(|name| name.make_ascii_lowercase());
        if countries.iter().any(|code| {
            code.len() != 2 || !code.bytes().all(|b| b.is_ascii_uppercase()) || code == "UK"
        }) {
            return refuse(
                "must name countries by their two-letter ISO codes, such as GB".to_owned(),
            );
        }
        if devices.iter().any(|name| !DEVICES.contains(&name.as_str())) {
            return refuse(format!("must name devices among {}", DEVICES.join(", ")));
        }
        let is_part = |part: &str| {
            (2..=8).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_alphanumeric())
        };
        if !languages.iter().all(|tag| tag.len() <= 20 && tag.split('-').all(is_part)) {
            return refuse("must name languages by their tags, such as de or pt-BR".to_owned());
        }
    }
    Ok(rules)
}

pub(crate) fn check_variants(variants: &[Variant]) -> Result<(), Invalid> {
    if variants.len() == 1 || variants.len() > MOST_VARIANTS {
        Err(Invalid::new("variants", format!("must be 2 to {MOST_VARIANTS}, or none")))
    } else if variants.iter().any(|variant| !(1..=MOST_WEIGHT).contains(&variant.weight)) {
        Err(Invalid::new("variants", format!("must have weights from 1 to {MOST_WEIGHT}")))
    } else {
        Ok(())
    }
}
