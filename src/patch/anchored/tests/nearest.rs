//! What is shown when nothing matches.

use super::support::{delete, edit};
use crate::patch::anchored::operation::EditOperation::*;

const TEXT: &str = "\
// Reads the limit from the environment.
int Plan::read_limit(int fallback) {
  return parse(name, fallback);
}
int total() {
  return clamp(count + 1, limit);
}
";

#[test]
fn the_nearest_code_is_shown() {
    let clamp = "`return clamp(count + 1, limit);` at x.cpp:6";
    assert_eq!(
        edit(Replace, "clamp(count + 2, $x)", "")
            .misses(TEXT)
            .unwrap(),
        clamp
    );
    assert_eq!(edit(Replace, "clampf", "").misses(TEXT).unwrap(), clamp);
    assert_eq!(
        edit(Replace, "clamp", "")
            .within("read_limit")
            .misses(TEXT)
            .unwrap(),
        clamp
    );
    assert_eq!(edit(Replace, "zebra", "").misses(TEXT), None);
}

#[test]
fn the_nearest_function_is_shown() {
    let function = "`Plan::read_limit` at x.cpp:2";
    assert_eq!(delete("read_limits").misses(TEXT).unwrap(), function);
    assert_eq!(
        edit(Replace, "a", "")
            .within("Grid::read_limit")
            .misses(TEXT)
            .unwrap(),
        function
    );
    assert_eq!(
        delete("read_limit(long)").misses(TEXT).unwrap(),
        "`Plan::read_limit(int fallback)` at x.cpp:2"
    );
}

#[test]
fn the_nearest_comment_is_shown() {
    assert_eq!(
        edit(ReplaceComment, "reads a limit", "")
            .misses(TEXT)
            .unwrap(),
        "`// Reads the limit from the environment.` at x.cpp:1"
    );
}
