//! One item of a record's list of edits, and which of its keys go together.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Result};
use crate::patch::anchored::{Balance, Edit, EditOperation, Pairing};
use crate::tree::TreePath;

/// `file` and exactly one operation, or `diff` alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct EditSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// A function, with a parameter pattern to pick an overload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    /// A file of the project that becomes `file`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy: Option<String>,
    /// A diff, for what the other edits cannot say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub include: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delete_function: Option<String>,
    /// Tokens; `$name` captures a balanced run, and `...` skips one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub insert_before: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub insert_after: Option<String>,
    /// Words of the comment block to replace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replace_comment: Option<String>,
    /// The words to replace, with `...` between the first and the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reword_comment: Option<String>,
    /// Words of the comment block to add to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub append_comment: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with: Option<String>,
    /// The exact number of matches; by default 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
}

/// What an `EditSpec` asks for, once its keys are known to go together.
pub enum EditRequest<'a> {
    /// Apply the diff in this file of the project.
    Diff(&'a str),
    /// Copy a file of the project into the tree.
    Copy {
        from: &'a str,
        to: &'a str,
    },
    Anchored(Edit),
}

impl EditSpec {
    /// What the item at `index` of a record's list asks for.
    pub fn request(list: &[Self], index: usize) -> Result<EditRequest<'_>> {
        let mut request = list[index].request_alone()?;
        if let EditRequest::Anchored(edit) = &mut request {
            let is_same_file = |other: &&Self| other.file == list[index].file;
            let of_file = list.iter().filter(is_same_file);
            let balances: Vec<Balance> = of_file.map(|spec| spec.balance(&edit.file)).collect();
            edit.pairing =
                Pairing::of(&balances, list[..index].iter().filter(is_same_file).count());
        }
        Ok(request)
    }

    fn balance(&self, file: &TreePath) -> Balance {
        let with = self.with.as_deref().unwrap_or_default();
        let count = self.count.unwrap_or(1);
        self.operations()
            .map(|given| Balance::of_edit(file, given.operation, given.subject, with, count))
            .sum()
    }

    fn request_alone(&self) -> Result<EditRequest<'_>> {
        let Ok(operation) = self.operations().at_most_one() else {
            return Err(not_one_operation());
        };

        match (&self.file, &self.diff, &self.copy, operation) {
            (None, Some(diff), None, None) if !self.has_options() => Ok(EditRequest::Diff(diff)),
            (Some(to), None, Some(from), None) if !self.has_options() => {
                Ok(EditRequest::Copy { from, to })
            }
            (Some(file), None, None, Some(given)) => {
                self.check_options(given.operation)?;
                let edit = Edit::new(
                    TreePath::new(file)?,
                    given.operation,
                    given.subject,
                    self.within.as_deref(),
                    self.with.as_deref().unwrap_or_default(),
                    self.count.unwrap_or(1),
                )?;
                Ok(EditRequest::Anchored(edit))
            }
            _ => Err(not_one_operation()),
        }
    }

    /// The anchored operations whose keys are given.
    fn operations(&self) -> impl Iterator<Item = GivenOperation<'_>> {
        let keys = [
            (EditOperation::Include, &self.include),
            (EditOperation::DeleteFunction, &self.delete_function),
            (EditOperation::Replace, &self.replace),
            (EditOperation::InsertBefore, &self.insert_before),
            (EditOperation::InsertAfter, &self.insert_after),
            (EditOperation::ReplaceComment, &self.replace_comment),
            (EditOperation::RewordComment, &self.reword_comment),
            (EditOperation::AppendComment, &self.append_comment),
        ];
        keys.into_iter().filter_map(|(operation, value)| {
            let subject = value.as_deref()?;
            Some(GivenOperation { operation, subject })
        })
    }

    fn has_options(&self) -> bool {
        self.with.is_some() || self.within.is_some() || self.count.is_some()
    }

    fn check_options(&self, operation: EditOperation) -> Result<()> {
        if matches!(operation, EditOperation::Include) && self.has_options() {
            let message = "`include` takes no `with`, `within` or `count`";
            return Err(Diagnostic::invalid(message).help("remove it"));
        }
        if self.count == Some(0) {
            let message = "an edit with `count: 0` would change nothing";
            return Err(
                Diagnostic::invalid(message).help("to say that code is absent, write a test")
            );
        }
        if self.lacks_new_text(operation) {
            let message = format!("`{}` needs `with`", operation.key());
            return Err(Diagnostic::invalid(message)
                .help("give the new text; `with: \"\"` deletes what is replaced"));
        }
        Ok(())
    }

    /// Whether `with` is missing. A replacement may be empty, but an addition may not.
    fn lacks_new_text(&self, operation: EditOperation) -> bool {
        match operation {
            EditOperation::Include | EditOperation::DeleteFunction => false,
            EditOperation::InsertBefore
            | EditOperation::InsertAfter
            | EditOperation::AppendComment => {
                self.with.as_ref().is_none_or(|text| text.trim().is_empty())
            }
            EditOperation::Replace
            | EditOperation::ReplaceComment
            | EditOperation::RewordComment => self.with.is_none(),
        }
    }
}

/// An operation's key in an edit, with its value.
struct GivenOperation<'a> {
    operation: EditOperation,
    subject: &'a str,
}

fn not_one_operation() -> Diagnostic {
    Diagnostic::invalid("an edit has `file` and exactly one operation").help(
        "use copy, include, delete-function, replace, insert-before, insert-after, \
         replace-comment, reword-comment or append-comment; or `diff` alone",
    )
}
