//! The things that an anchored edit can do.

/// The operation of an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Include,
    DeleteFunction,
    Replace,
    InsertBefore,
    InsertAfter,
    ReplaceComment,
    RewordComment,
    AppendComment,
}

impl Operation {
    /// The key that names the operation in a record.
    pub fn key(self) -> &'static str {
        match self {
            Self::Include => "include",
            Self::DeleteFunction => "delete-function",
            Self::Replace => "replace",
            Self::InsertBefore => "insert-before",
            Self::InsertAfter => "insert-after",
            Self::ReplaceComment => "replace-comment",
            Self::RewordComment => "reword-comment",
            Self::AppendComment => "append-comment",
        }
    }
}
