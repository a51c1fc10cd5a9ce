//! The API's answers as tables for people, or as JSON for scripts.

use std::io::Write;

use anyhow::Result;
use comfy_table::{Table, presets};
use serde_json::Value;

/// Each a heading, and a JSON pointer to its value.
pub type Columns = &'static [(&'static str, &'static str)];

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn table(self, items: &[Value], columns: Columns) -> Result<()> {
        if self.json {
            return print(format_args!("{:#}", Value::from(items)));
        }
        if items.is_empty() {
            eprintln!("There are none.");
            return Ok(());
        }
        let mut table = Table::new();
        table
            .load_style(presets::NOTHING)
            .set_header(columns.iter().map(|(heading, _)| heading.to_uppercase()));
        for item in items {
            table.add_row(
                columns
                    .iter()
                    .map(|(_, pointer)| item.pointer(pointer).map(text).unwrap_or_default()),
            );
        }
        table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
        print(table.trim_fmt())
    }

    /// One thing, with a line for each field that is set.
    pub fn fields(self, item: &Value) -> Result<()> {
        if self.json {
            return print(format_args!("{item:#}"));
        }
        let fields =
            item.as_object().into_iter().flatten().map(|(name, value)| (name, text(value)));
        let fields: Vec<_> = fields.filter(|(_, text)| !text.is_empty()).collect();
        let width = fields.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        fields.iter().try_for_each(|(name, text)| print(format_args!("{name:width$}  {text}")))
    }
}

/// Unlike `println!`, it does not panic when the reader of a pipe has gone.
pub fn print(line: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{line}")?)
}

pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => printable(text),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(name, value)| (name, text(value)))
                .filter(|(_, text)| !text.is_empty());
            fields.map(|(name, text)| format!("{name}={text}")).collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}

/// Others wrote this text, so it must not move the cursor or reorder the line.
pub fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'),
        " ",
    )
}
