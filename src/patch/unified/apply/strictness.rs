//! The sets of rules by which a patch is applied.

/// Whether anything may be guessed when a patch is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// A hunk goes to the only place that its text, its line and its neighbours leave, and a doubt
    /// is an error.
    Strict,
    /// The rules under which a lock of format 1 may have been written: a hunk that fits at its
    /// stated line, or in only one place, goes there whatever its neighbours do. An anchored edit
    /// is not checked.
    Format1,
    /// The rules are those of dpkg-source: take the nearest match, pass over doubts and drop empty
    /// files. Each time there is a warning.
    Lax,
}
