//! Limits on the free text that people send.

use crate::Invalid;

/// Trimmed text of one line and 1 to `max` characters.
pub fn line(field: &'static str, text: &str, max: usize) -> Result<String, Invalid> {
    bounded(field, text, max, &[])
}

/// Like [`line`], but line breaks and tabs are welcome.
pub fn paragraph(field: &'static str, text: &str, max: usize) -> Result<String, Invalid> {
    bounded(field, text, max, &['\n', '\r', '\t'])
}

fn bounded(
    field: &'static str,
    text: &str,
    max: usize,
    allowed: &[char],
) -> Result<String, Invalid> {
    let text = text.trim();
    if text.is_empty() {
        Err(Invalid::new(field, "must not be empty"))
    } else if text.chars().nth(max).is_some() {
        Err(Invalid::new(field, format!("must be at most {max} characters")))
    } else if text.chars().any(|c| c.is_control() && !allowed.contains(&c)) {
        Err(Invalid::new(field, "must not hold control characters"))
    } else {
        Ok(text.to_owned())
    }
}

/// One plain ASCII address, which is all that SES takes and cannot smuggle a second recipient.
pub fn email(field: &'static str, text: &str) -> Result<String, Invalid> {
    let text = line(field, text, 254)?;
    let plain = |part: &str, symbols: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || symbols.contains(c))
    };
    match text.split_once('@') {
        Some((user, host)) if plain(user, "._+-'=") && plain(host, ".-") && host.contains('.') => {
            Ok(text)
        }
        _ => Err(Invalid::new(field, "must be one email address, such as team@example.com")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn length_is_counted_in_characters() {
        assert_eq!(line("title", " ééé ", 3).unwrap(), "ééé");
        assert!(line("title", "éééé", 3).is_err());
    }

    #[test]
    fn only_paragraphs_take_line_breaks() {
        assert!(line("title", "a\nb", 9).is_err());
        assert!(paragraph("note", "a\nb", 9).is_ok());
        assert!(paragraph("note", "a\u{1b}b", 9).is_err());
    }

    #[test]
    fn an_email_is_one_bare_address() {
        assert!(email("email", "o'neil+links@example.co.uk").is_ok());
        for bad in ["a@b", "a@x.com, b@x.com", "A <a@x.com>", "a@x.com\r\nBcc: b@x.com", "@x.com"] {
            assert!(email("email", bad).is_err(), "{bad}");
        }
    }
}
