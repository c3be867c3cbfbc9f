//! Which C and C++ headers a change creates, and whether another includes them.

use bstr::ByteSlice;

use crate::diagnostic::Result;
use crate::presence::without;
use crate::syntax::lexer::{Language, SourceText};
use crate::text::differences;
use crate::tree::{Change, Delta, TreePath, content};

fn is_c_file(change: &Change) -> bool {
    Language::of(&change.path) == Language::C
}

/// The C and C++ files that the delta adds, any of which a later fix may include.
pub(super) fn created_c_files(delta: &Delta) -> impl Iterator<Item = &TreePath> {
    delta
        .iter()
        .filter(|change| change.before.is_none() && is_c_file(change))
        .map(|change| &change.path)
}

/// The names that a change includes in some file more often than before.
pub(super) struct NewIncludes(Vec<Vec<u8>>);

impl NewIncludes {
    pub fn of(delta: &Delta) -> Result<Self> {
        let mut names = Vec::new();
        for change in delta.iter().filter(|change| is_c_file(change)) {
            let before = content(change.before.as_ref())?;
            let after = content(change.after.as_ref())?;

            // Few changes add a line with the word, and only their files have to be lexed.
            let mut differences = differences::between(&before, &after).into_iter();
            if differences.any(|it| after[it.bytes.new].contains_str("include")) {
                let new = without(&included_names(&after), &included_names(&before));
                names.extend(new.into_iter().map(<[u8]>::to_vec));
            }
        }
        Ok(Self(names))
    }

    pub fn has_any(&self, headers: &[&TreePath]) -> bool {
        let is_named = |name: &Vec<u8>| headers.iter().any(|header| may_name(name, header));
        self.0.iter().any(is_named)
    }
}

fn included_names(text: &[u8]) -> Vec<&[u8]> {
    let source = SourceText::new(text, Language::C);
    source
        .includes()
        .filter_map(|include| include.name())
        .collect()
}

/// Whether an included name leads to the header from some folder on the include path.
pub fn may_name(name: &[u8], header: &TreePath) -> bool {
    let folder = header.as_bytes().strip_suffix(name);
    folder.is_some_and(|folder| folder.is_empty() || folder.ends_with(b"/"))
}
