//! The header of a diff that joins the mails of another build, which may apply them with `git am`.

use bstr::ByteSlice;

use crate::git::commands;
use crate::model::commit::mail_date;
use crate::model::fix::Fix;
use crate::model::status_fields;
use crate::project::Project;
use crate::render::mail::{Mail, MailReader};
use crate::text::encoding;
use crate::tree::Delta;

/// A mail's header for the fix, with the kinds of status field that the model has. There is none unless
/// the model is a mail's too.
pub(super) fn like(model: &[u8], project: &Project, fix: &Fix) -> Option<Vec<u8>> {
    model.lines().find(|line| line.starts_with(b"Subject:"))?;
    let record = &fix.record;
    let author = (record.author.clone())
        .or_else(|| project.manifest.author.clone())
        .or_else(|| commands::user(project.root()));
    let now = || jiff::Timestamp::now().to_string();
    let date = mail_date(&record.date.clone().unwrap_or_else(now)).ok()?;

    let rationale = Some(record.rationale.trim()).filter(|it| !it.starts_with("TODO"));
    let mut message = format!("{}\n\n", rationale.unwrap_or_default());
    for key in ["Upstream-Status:", "Upstream:"] {
        if model.lines().any(|line| line.starts_with(key.as_bytes())) {
            let field = status_fields::replace(format!("{key}\n").as_bytes(), &record.upstream);
            message += &encoding::lossy(&field);
        }
    }
    for name in record.advisories.iter() {
        message += &format!("CVE: {name}\n");
    }

    let mail = Mail {
        author: author.as_deref().unwrap_or(&project.manifest.name),
        date: &date,
        title: &record.title,
        message: &message,
        delta: &Delta::default(),
        version: 1,
    };
    mail.to_bytes(MailReader::Patch).ok()
}
