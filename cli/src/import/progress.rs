//! An import's counts and its file of rejected rows, kept so that a killed import can go on.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::columns::Record;
use super::plan::Plan;
use super::row;
use crate::commands::export::csv_line;
use crate::files;
use crate::output::printable;

/// So that a mended file of rejected rows can be imported in its turn.
const KEPT_FIELDS: [&str; 22] = [
    "url",
    "code",
    "short_url",
    "other_short_urls",
    "domain",
    "title",
    "tags",
    "campaign",
    "created_at",
    "clicks",
    "expires_at",
    "status",
    "banned",
    "password",
    "redirect",
    "starts_at",
    "fallback_url",
    "click_limit",
    "clicks_left",
    "forward_query",
    "rules",
    "variants",
];
const MOST_SHOWN: u64 = 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Counts {
    pub rows: u64,
    pub created: u64,
    pub unchanged: u64,
    pub skipped: u64,
    pub rejected: u64,
    /// Those of the rejected whose code leads elsewhere.
    pub collisions: u64,
    pub notes: u64,
    /// Links by the host that they had, where that belongs to another shortener.
    pub left_behind: BTreeMap<String, u64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    /// Of the file, the options and the deployment.
    fingerprint: String,
    rejected_bytes: u64,
    counts: Counts,
}

pub struct Progress {
    pub counts: Counts,
    pub rejected_path: PathBuf,
    /// `None` in a dry run.
    saved_path: Option<PathBuf>,
    fingerprint: String,
    rejected: File,
    bar: indicatif::ProgressBar,
}

impl Progress {
    pub fn open(
        plan: &Plan,
        deployment: &str,
        rejected: Option<PathBuf>,
        is_dry: bool,
    ) -> Result<Self> {
        let file = &plan.source.file;
        let rejected_path = rejected.unwrap_or_else(|| {
            Path::new(file.file_name().unwrap_or_default()).with_added_extension("rejected.csv")
        });
        ensure!(
            rejected_path.canonicalize().ok() != Some(file.canonicalize()?),
            "--rejected must not be the file that is imported"
        );
        let saved_path = (!is_dry).then(|| rejected_path.with_added_extension("progress"));
        let fingerprint = fingerprint(file, &format!("{deployment} {:?}", plan.source))?;
        let saved = saved_path.as_ref().and_then(|path| files::read_json::<Saved>(path).ok()?);
        let has_its_rejects = |saved: &Saved| {
            rejected_path.metadata().is_ok_and(|file| file.len() >= saved.rejected_bytes)
        };
        let saved = saved
            .filter(|saved| saved.fingerprint == fingerprint && has_its_rejects(saved))
            .unwrap_or_default();
        let mut rejected = File::options()
            .create(true)
            .append(true)
            .open(&rejected_path)
            .with_context(|| format!("cannot write {}", rejected_path.display()))?;
        rejected.set_len(saved.rejected_bytes)?;
        if saved.rejected_bytes == 0 {
            let header = ["line", "cause"]
                .into_iter()
                .chain(KEPT_FIELDS)
                .map(|name| name.replace("other_short_urls", "custom_link"));
            rejected.write_all(&["\u{feff}".as_bytes(), &csv_line(header)?].concat())?;
        } else {
            eprintln!("Going on after row {}.", saved.counts.rows);
        }
        let style = indicatif::ProgressStyle::with_template(
            "{wide_bar} {human_pos}/{human_len} rows, {eta} left {msg}",
        )?;
        let bar = indicatif::ProgressBar::new(plan.rows)
            .with_style(style)
            .with_position(saved.counts.rows);
        Ok(Self { counts: saved.counts, rejected_path, saved_path, fingerprint, rejected, bar })
    }

    pub fn reject(&mut self, record: &Record, cause: &str) -> Result<()> {
        self.counts.rejected += 1;
        if self.counts.rejected <= MOST_SHOWN {
            self.say(&format!("line {}: rejected: {cause}", record.line));
        }
        // Whether it had a password is kept, and never the password or its hash.
        let cell = |field| {
            let hash = || row::text(record, "password_hash").filter(|_| field == "password");
            hash().or_else(|| row::text(record, field)).map(|text| {
                if field == "password" && !text.eq_ignore_ascii_case("false") {
                    "true".to_owned()
                } else {
                    text
                }
            })
        };
        let cells = [record.line.to_string(), cause.to_owned()]
            .into_iter()
            .chain(KEPT_FIELDS.map(|field| cell(field).unwrap_or_default()));
        Ok(self.rejected.write_all(&csv_line(cells)?)?)
    }

    pub fn note(&mut self, record: &Record, note: &str) {
        self.counts.notes += 1;
        let name = ["code", "short_url", "url"]
            .into_iter()
            .find_map(|field| row::text(record, field))
            .unwrap_or_default();
        self.say(&format!("line {}: {name}: {note}", record.line));
    }

    pub fn say(&self, text: &str) {
        self.bar.suspend(|| eprintln!("{}", printable(text)));
    }

    pub fn advance(&mut self, rows: u64) -> Result<()> {
        let before = self.counts.rows;
        self.counts.rows += rows;
        self.bar.set_position(self.counts.rows);
        if self.bar.is_hidden() && before / 10_000 < self.counts.rows / 10_000 {
            eprintln!("{} of {} rows", self.counts.rows, self.bar.length().unwrap_or(0));
        }
        let Some(path) = &self.saved_path else { return Ok(()) };
        let saved = serde_json::json!({ "fingerprint": self.fingerprint, "rejected_bytes": self.rejected.metadata()?.len(), "counts": self.counts });
        Ok(files::replace(&std::path::absolute(path)?, saved.to_string().as_bytes(), false)?)
    }

    pub fn finish(&self) -> Result<()> {
        self.bar.finish_and_clear();
        let unneeded = self
            .saved_path
            .iter()
            .chain((self.counts.rejected == 0).then_some(&self.rejected_path));
        Ok(unneeded.filter(|path| path.is_file()).try_for_each(fs::remove_file)?)
    }
}

fn fingerprint(path: &Path, options: &str) -> Result<String> {
    let (mut hash, mut file) =
        (Sha256::new().chain_update(options), BufReader::new(File::open(path)?));
    while let bytes @ [_, ..] = file.fill_buf()? {
        hash.update(bytes);
        let length = bytes.len();
        file.consume(length);
    }
    Ok(hex::encode(hash.finalize()))
}
