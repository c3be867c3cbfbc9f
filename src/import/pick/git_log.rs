//! Reads what `git show` and `git log -p` print above a diff.

use bstr::ByteSlice;

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::model::is_hash;
use crate::text::encoding;

const HASH_DIGITS: usize = 40;

fn starts_entry(line: &[u8]) -> bool {
    let hash = line.strip_prefix(b"commit ");
    let hash = hash.and_then(|rest| encoding::strict(rest.get(..HASH_DIGITS)?));
    hash.is_some_and(is_hash)
}

/// A log does not say whether its newest commit comes first or last.
pub(super) fn refuse_several(name: &str, text: &[u8]) -> Result<()> {
    let mut lines = (1..).zip(text.lines());
    if lines.next().is_some_and(|(_, line)| starts_entry(line))
        && let Some((number, _)) = lines.find(|(_, line)| starts_entry(line))
    {
        let error = Diagnostic::invalid("this is a log of several commits, in no known order");
        return Err(error
            .at(Place::at(name, number, 1))
            .help("pick their range, or write them with `git format-patch`"));
    }
    Ok(())
}

/// The author and the message of a log's entry, as a mail has them. None for any other header.
pub(super) fn as_mail(header: &[u8]) -> Option<Vec<u8>> {
    let text = encoding::lossy(header);
    if !starts_entry(text.as_bytes()) {
        return None;
    }

    let author = text.lines().find_map(|line| line.strip_prefix("Author:"))?;
    let mut message = text.lines().filter_map(|line| line.strip_prefix("    "));
    let subject = message.next()?;
    let body: Vec<&str> = message.collect();
    let mail = format!("From:{author}\nSubject: {subject}\n\n{}\n", body.join("\n"));
    Some(mail.into_bytes())
}
