//! What a fix changes in the way that its code is called.
//!
//! A test that is written for the new way fails on the old code, whatever that code does.

use bstr::ByteSlice;

use super::parting::PartedFix;
use crate::diagnostic::Result;
use crate::syntax::analysis::Analysis;
use crate::syntax::declarations::Declaration;
use crate::syntax::lexer::Syntax;
use crate::text::lines;
use crate::tree::{Change, Entry, TreePath, content};

/// A name that the fix declares anew, or with other parameters.
pub struct NewName {
    pub name: String,
    pub syntax: Syntax,
}

pub fn new_names(parted: &PartedFix) -> Result<Vec<NewName>> {
    let mut names = Vec::new();
    for Change {
        path,
        before,
        after,
    } in &parted.code
    {
        let old_text = content(before.as_ref())?;
        let old = Analysis::new(path, old_text.clone());
        let new = Analysis::new(path, content(after.as_ref())?);

        for declared in &new.interface().declarations {
            let earlier = old.interface().declarations.iter();
            let mut earlier = earlier.filter(|it| it.has_same_name(declared)).peekable();
            let is_new = match earlier.peek() {
                Some(_) => !earlier.any(|it| is_called_alike(it, declared)),
                None => !has_word(&old_text, &declared.name),
            };
            if is_new {
                names.push(NewName {
                    name: declared.name.clone(),
                    syntax: new.syntax(),
                });
            }
        }
    }
    Ok(names)
}

fn is_called_alike(old: &Declaration, new: &Declaration) -> bool {
    let [old_rest, new_rest] = [old, new].map(|it| {
        it.parameters
            .as_ref()
            .map(|it| (it.takes_more, it.takes_any_keyword))
    });
    let [old, new] = [old, new].map(Declaration::parameter_list);
    old_rest == new_rest
        && old.len() == new.len()
        && std::iter::zip(old, new).all(|(old, new)| old.is_optional || !new.is_optional)
}

impl NewName {
    /// Whether a test's file has the name in its code.
    pub fn is_used_in(&self, path: &TreePath, entry: Option<&Entry>) -> Result<bool> {
        let file = Analysis::new(path, content(entry)?);
        let lines = file.live_lines();
        Ok(file.syntax() == self.syntax && lines.iter().any(|line| has_word(line, &self.name)))
    }
}

fn has_word(text: &[u8], word: &str) -> bool {
    text.contains_str(word) && lines::words(text).any(|it| it == word.as_bytes())
}
