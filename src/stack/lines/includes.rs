//! Which C and C++ headers a change creates, and whether another includes them.

use bstr::ByteSlice;

use crate::diagnostic::Result;
use crate::syntax::lexer::{Language, Source};
use crate::tree::{Change, Delta, Entry, TreePath, content};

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

/// Whether the delta adds an `#include` of one of the headers.
pub(super) fn includes_any(delta: &Delta, headers: &[&TreePath]) -> Result<bool> {
    if headers.is_empty() {
        return Ok(false);
    }
    for change in delta.iter().filter(|change| is_c_file(change)) {
        let after = count_includes(change.after.as_ref(), headers)?;
        let before = count_includes(change.before.as_ref(), headers)?;
        if after > before {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The number of lines in the file that include one of the headers.
fn count_includes(file: Option<&Entry>, headers: &[&TreePath]) -> Result<usize> {
    let text = content(file)?;
    // Few files so much as mention a new header, and only those have to be lexed.
    if !headers.iter().any(|it| text.contains_str(it.file_name())) {
        return Ok(0);
    }

    let source = Source::new(&text, Language::C);
    let names = source.includes().filter_map(|include| include.name());
    let count = names
        .filter(|name| headers.iter().any(|header| may_name(name, header)))
        .count();
    Ok(count)
}

/// Whether an included name leads to the header from some folder on the include path.
fn may_name(name: &[u8], header: &TreePath) -> bool {
    let folder = header.as_bytes().strip_suffix(name);
    folder.is_some_and(|folder| folder.is_empty() || folder.ends_with(b"/"))
}
