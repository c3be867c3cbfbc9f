//! Pairs up two sorted lists of paths.

use itertools::EitherOrBoth::{Both, Left, Right};
use itertools::Itertools;

use super::path::TreePath;

/// Walks two lists that are sorted by path side by side, and yields each path once, with the value
/// that each list has for it.
pub fn join<'a, 'b: 'a, A, B>(
    left: impl Iterator<Item = (&'a TreePath, A)>,
    right: impl Iterator<Item = (&'b TreePath, B)>,
) -> impl Iterator<Item = (&'a TreePath, Option<A>, Option<B>)> {
    left.merge_join_by(right, |(a, _), (b, _)| a.cmp(b))
        .map(|pair| match pair {
            Both((path, a), (_, b)) => (path, Some(a), Some(b)),
            Left((path, a)) => (path, Some(a), None),
            Right((path, b)) => (path, None, Some(b)),
        })
}
