//! Three-way merge of one text, and its conflict markers.
//!
//! A merge that is clean here and conflicts in git, or the reverse, would surprise users. So the lines are
//! paired as git pairs them. [`Merged`] is the entry point, and keeps its conflicts as data:
//!
//! ```text
//! let merged = Merged::new(base, upstream, local, Alignment::Histogram);
//! let text = merged.text(Side::Marked("fix 3"));
//! ```

mod markers;
mod three_way;

pub use self::markers::{
    ConflictStyle, KeptSides, conflict_spans, first_conflict, leftover_marker, new_conflict,
    opens_a_conflict, without_markers,
};
pub use self::three_way::{Merged, Side};
