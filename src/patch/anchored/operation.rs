//! The things that an anchored edit can do.

/// The operation of an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditOperation {
    Include,
    DeleteFunction,
    Replace,
    InsertBefore,
    InsertAfter,
    ReplaceComment,
    RewordComment,
    AppendComment,
}

impl EditOperation {
    pub fn is_on_comments(self) -> bool {
        matches!(
            self,
            Self::ReplaceComment | Self::RewordComment | Self::AppendComment
        )
    }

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
