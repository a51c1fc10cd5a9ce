//! What other shorteners call each field, and which shortener a set of columns points to.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::Value;

/// Each field, with its other names in order of preference: in lower case, letters and digits only.
const FIELDS: &[(&str, &str)] = &[
    ("url", "destinationurl longurl originalurl longlink destination target targeturl url"),
    ("code", "shortcode code keyword slashtag slug address path source alias backhalf"),
    ("short_url", "shorturl shortlink bitlink link"),
    ("other_short_urls", "customlink custombitlink custombitlinks"),
    ("domain", "domain"),
    ("title", "title description notes"),
    ("tags", "tags"),
    ("campaign", "campaign"),
    ("created_at", "createdat datecreated created timestamp creationdate date"),
    ("clicks", "importedclicks clicks engagements visits visitcount hits totalclicks"),
    ("expires_at", "expiresat expirein expiration expirytime validuntil"),
    ("status", "status"),
    ("banned", "banned"),
    ("password", "password haspassword"),
    ("password_hash", "passwordhash"),
    ("redirect", "redirect"),
    ("starts_at", "startsat validsince"),
    ("fallback_url", "fallbackurl expiredurl"),
    ("click_limit", "clicklimit maxvisits"),
    ("clicks_left", "clicksleft"),
    ("forward_query", "forwardquery"),
    ("rules", "rules"),
    ("variants", "variants"),
];

/// The first whose columns are all there.
const FORMATS: &[(Format, &str)] = &[
    (Format::Shortfuse, "shorturl importedclicks forwardquery"),
    (Format::Bitly, "link destinationurl"),
    (Format::Bitly, "bitlink longurl"),
    (Format::Bitly, "link longurl"),
    (Format::Shlink, "shortcode longurl"),
    (Format::Yourls, "keyword url"),
    (Format::Yourls, "source target"),
    (Format::Kutt, "address target"),
    (Format::Dub, "shortlink destinationurl"),
    (Format::Rebrandly, "slashtag destination"),
    (Format::ShortIo, "path originalurl"),
    (Format::Sink, "slug url"),
    (Format::Chhoto, "shortlink longlink"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Shortfuse,
    Bitly,
    Shlink,
    Yourls,
    Kutt,
    Dub,
    Rebrandly,
    ShortIo,
    Sink,
    Chhoto,
    Other,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Shortfuse => "Shortfuse",
            Self::Bitly => "Bitly",
            Self::Shlink => "Shlink",
            Self::Yourls => "YOURLS",
            Self::Kutt => "Kutt",
            Self::Dub => "Dub",
            Self::Rebrandly => "Rebrandly",
            Self::ShortIo => "Short.io",
            Self::Sink => "Sink",
            Self::Chhoto => "chhoto-url",
            Self::Other => "a list of links",
        }
    }

    pub fn ignores_case(self) -> bool {
        matches!(self, Self::Dub | Self::Sink)
    }
}

/// One row's values by field. Columns that are no field, such as visitors' addresses, are not in it.
#[derive(Debug)]
pub struct Record {
    /// Its line, or its place in a JSON list.
    pub line: u64,
    pub format: Format,
    pub is_json: bool,
    pub values: BTreeMap<&'static str, Value>,
    /// Why it cannot be read, if it cannot.
    pub fault: Option<String>,
}

/// The user's own names for columns, by field.
#[derive(Debug)]
pub struct Mapping(Vec<(String, String)>);

/// Where each field is, among a header's names.
pub struct Layout {
    format: Format,
    places: Vec<(&'static str, usize)>,
}

fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Mapping {
    pub fn new(pairs: &[(String, String)]) -> Result<Self> {
        let known: Vec<_> = FIELDS.iter().map(|(field, _)| *field).collect();
        for (field, _) in pairs {
            ensure!(
                known.contains(&field.as_str()),
                "--map: there is no field `{field}`; choose from {}",
                known.join(", ")
            );
        }
        Ok(Self(pairs.iter().map(|(field, column)| (field.clone(), plain(column))).collect()))
    }

    /// `None` unless the header has a destination, and every column that the user named.
    pub fn layout(&self, header: &[String]) -> Option<Layout> {
        let names: Vec<_> = header.iter().map(|name| plain(name)).collect();
        let place = |wanted: &str| names.iter().position(|name| name == wanted);
        let mut places = Vec::new();
        for (field, known) in FIELDS {
            match self.0.iter().find(|(mapped, _)| mapped == field) {
                Some((_, column)) if column.is_empty() => {}
                Some((_, column)) => places.push((*field, place(column)?)),
                None => {
                    let is_free = |name: &&str| self.0.iter().all(|(_, column)| column != name);
                    places.extend(
                        known.split(' ').filter(is_free).find_map(place).map(|at| (*field, at)),
                    );
                }
            }
        }
        let format = FORMATS
            .iter()
            .find(|(_, columns)| columns.split(' ').all(|column| place(column).is_some()));
        let format = format.map_or(Format::Other, |(format, _)| *format);
        places.iter().any(|(field, _)| *field == "url").then_some(Layout { format, places })
    }
}

impl Layout {
    pub fn field_count(&self) -> usize {
        self.places.len()
    }

    /// The name of a field's column, if the header has it twice.
    pub fn doubled<'a>(&self, header: &'a [String]) -> Option<&'a str> {
        let count = |name: &str| header.iter().filter(|other| plain(other) == plain(name)).count();
        self.places.iter().map(|(_, at)| header[*at].as_str()).find(|name| count(name) > 1)
    }

    pub fn record(&self, line: u64, mut cell: impl FnMut(usize) -> Value) -> Record {
        Record {
            line,
            is_json: false,
            format: self.format,
            values: self.places.iter().map(|(field, at)| (*field, cell(*at))).collect(),
            fault: None,
        }
    }
}
