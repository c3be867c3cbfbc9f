//! The author and the date of an exported patch.

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::engine::Workspace;
use crate::evaluate::Context;
use crate::git::commands;
use crate::model::CommitId;
use crate::model::commit::mail_date;
use crate::model::fix::Fix;
use crate::render::authors::Author;
use crate::render::mail::Mail;
use crate::tree::Delta;

const UNKNOWN_AUTHOR: &str = "Unknown author";

#[derive(Clone)]
pub(super) struct Signature<'c> {
    context: &'c Context,
    author: String,
    /// The record that names the author, unless it is the project's own.
    place: Option<Place>,
    date: String,
}

impl<'c> Signature<'c> {
    /// The project's own signature for patches that apply to this commit. It has the commit's
    /// date, so that the same input gives the same bytes.
    pub fn new(workspace: &'c Workspace, commit: Option<&CommitId>) -> Result<Self> {
        let written = workspace.project()?.manifest.author.clone();
        let author = written.or_else(|| commands::user(workspace.root()));
        let date = match commit {
            Some(commit) => workspace.evaluator()?.sources.commit(commit)?.committed,
            None => mail_date("2000-01-01")?,
        };
        Ok(Self {
            context: &workspace.context,
            place: None,
            author: author.unwrap_or_else(|| UNKNOWN_AUTHOR.to_owned()),
            date,
        })
    }

    /// This signature, with the author and the date that a fix's record has.
    pub fn for_fix(&self, fix: &Fix) -> Result<Self> {
        let mut signature = self.clone();
        if let Some(author) = &fix.record.author {
            signature.author.clone_from(author);
            signature.place = Some(fix.document.place("author"));
        }
        if let Some(date) = &fix.record.date {
            signature.date = mail_date(date)?;
        }
        Ok(signature)
    }

    /// A mail with this signature. It warns of an author for whom an address must be made up.
    pub fn mail<'a>(&'a self, title: &'a str, message: &'a str, delta: &'a Delta) -> Mail<'a> {
        for author in Author::list(&self.author) {
            if !author.has_address() {
                self.context.warn(self.made_up_address(&author));
            }
        }

        Mail {
            author: &self.author,
            date: &self.date,
            title,
            message,
            delta,
            version: 1,
        }
    }

    fn made_up_address(&self, author: &Author) -> Diagnostic {
        let warning = Diagnostic::finding(format!(
            "a patch is signed `{} <{}>`",
            author.name,
            author.address()
        ));
        match &self.place {
            Some(place) => warning
                .at(place.clone())
                .help("write the author as `Name <address>`"),
            None => warning.help("set `author: Name <address>` in fixstack.yaml"),
        }
    }
}
