//! The commands beside `dev`.

pub mod accounts;
pub mod audit;
pub mod create;
pub mod doctor;
pub mod domains;
pub mod drill;
pub mod export;
pub mod feed;
pub mod links;
pub mod profile;
pub mod qr;
pub mod safety;
pub mod stats;

use std::io::IsTerminal;

/// For a secret, which other users could see among the arguments.
fn line_from_stdin(what: &str) -> anyhow::Result<String> {
    if std::io::stdin().is_terminal() {
        eprint!("{what}: ");
    }
    let mut line = String::new();
    std::io::stdin().read_line(&mut line)?;
    Ok(line.trim_end_matches(['\r', '\n']).to_owned())
}

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(left, right)| (left.to_owned(), right.to_owned()))
        .ok_or("it needs an = between its two parts")
}
