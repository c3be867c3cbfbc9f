//! The author and the date of an exported patch.

use crate::diagnostic::Result;
use crate::engine::Workspace;
use crate::model::CommitId;
use crate::model::commit::mail_date;
use crate::model::fix::Fix;
use crate::render::mail::Mail;
use crate::sys::git;
use crate::tree::Delta;

const UNKNOWN_AUTHOR: &str = "Unknown author <unknown@example.invalid>";

#[derive(Clone)]
pub(super) struct Signature {
    author: String,
    date: String,
}

impl Signature {
    /// The project's own signature for patches that apply to this commit. It has the commit's
    /// date, so that the same input gives the same bytes.
    pub fn new(workspace: &Workspace, commit: Option<&CommitId>) -> Result<Self> {
        let written = workspace.project()?.manifest.author.clone();
        let author = written.or_else(|| git::user(workspace.root()));
        let date = match commit {
            Some(commit) => workspace.evaluator()?.sources.commit(commit)?.committed,
            None => mail_date("2000-01-01")?,
        };
        Ok(Self {
            author: author.unwrap_or_else(|| UNKNOWN_AUTHOR.to_owned()),
            date,
        })
    }

    /// This signature, with the author and the date that a fix's record has.
    pub fn for_fix(&self, fix: &Fix) -> Result<Self> {
        let mut signature = self.clone();
        if let Some(author) = &fix.record.author {
            signature.author.clone_from(author);
        }
        if let Some(date) = &fix.record.date {
            signature.date = mail_date(date)?;
        }
        Ok(signature)
    }

    pub fn mail<'a>(&'a self, title: &'a str, message: &'a str, delta: &'a Delta) -> Mail<'a> {
        Mail {
            author: &self.author,
            date: &self.date,
            title,
            message,
            delta,
        }
    }
}
