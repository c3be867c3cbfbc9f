//! Tests of where hunks go in a file that is not the one that they were made from.

use proptest::collection::vec;
use proptest::prelude::*;

use super::strictness::Strictness;
use crate::patch::unified::patch::Patch;
use crate::patch::unified::write::write_hunks;
use crate::text::encoding;
use crate::tree::content;
use crate::tree::testing::{seeded, tree_of};

/// A file, written as a word for each of its blocks. A word in capitals is a block that resembles
/// no other. Any other word is a function, and all functions have the same body. A final `+` gives
/// the block as the patch leaves it, and a `?` as someone else has changed it.
fn file(words: &str) -> String {
    let mut text = String::new();
    for word in words.split_whitespace() {
        let name = word.trim_end_matches(['+', '?']);
        let mark = &word[name.len()..];
        let body = if name.starts_with(char::is_uppercase) {
            name
        } else {
            "call"
        };

        text += &format!("def {name}\n");
        for step in 1..=9 {
            let mark = if step == 5 { mark } else { "" };
            text += &format!("{body} {step}{mark}\n");
        }
    }
    text
}

fn diff(old: &str, new: &str) -> String {
    encoding::lossy(&write_hunks(old.as_bytes(), new.as_bytes())).into_owned()
}

/// The hunks that make each change marked with `+`.
fn hunks(words: &str) -> String {
    diff(&file(&words.replace('+', "")), &file(words))
}

fn outcome(hunks: &str, text: &str, strictness: Strictness) -> Result<String, String> {
    let patch = format!("--- a/f\n+++ b/f\n{hunks}");
    let patch = Patch::parse("p", patch.as_bytes(), 1).unwrap();
    let tree = tree_of(&[("f", text)]);

    match patch.apply(&tree, strictness).unwrap() {
        Ok(applied) => {
            let bytes = content(tree.with(&applied.delta).get("f")).unwrap();
            Ok(encoding::lossy(&bytes).into_owned())
        }
        Err(rejection) if rejection.is_present => Err("present".to_owned()),
        Err(rejection) => {
            let problems = rejection.problems.iter();
            let messages: Vec<&str> = problems.map(|it| &*it.diagnostic.message).collect();
            Err(messages.join("; "))
        }
    }
}

fn strictly(hunks: &str, text: &str) -> Result<String, String> {
    outcome(hunks, text, Strictness::Strict)
}

/// Asserts that the patch makes just the changes marked in `result`, on that file without them.
#[track_caller]
fn assert_gives(patched: &str, result: &str) {
    let before = file(&result.replace('+', ""));
    assert_eq!(strictly(&hunks(patched), &before), Ok(file(result)));
}

#[track_caller]
fn assert_refused(patched: &str, target: &str, message: &str) {
    assert_eq!(
        strictly(&hunks(patched), &file(target)).unwrap_err(),
        message
    );
}

#[test]
fn a_moved_neighbour_on_either_side_voids_the_stated_line() {
    let several = |number| format!("hunk {number} fits f in several places");

    assert_refused("A+ a b+", "X A a b", &several(2));
    assert_refused("a b+ A+", "X a b A", &several(1));
    assert_refused("X A+ a+ b", "A a b", &several(2));
    assert_refused("A+ a b+ B+", "A X a b B", &several(2));
}

#[test]
fn the_stated_line_holds_between_neighbours_that_have_stayed() {
    assert_gives("A+ a b+ B+ C+", "A+ a b+ B+ X C+");
    assert_gives("a b+", "a b+ c");
}

#[test]
fn order_settles_what_the_text_leaves_open() {
    assert_gives("a A+ b+", "X a A+ b+");
    assert_gives("a+ A+ b", "X a+ A+ b");
    assert_gives("A+ a+ b+ c+", "X A+ a+ b+ c+");
    assert_gives("a A+ b+ B+ c", "x y a A+ b+ B+ c");
}

#[test]
fn order_does_not_hand_an_edited_place_to_a_look_alike() {
    let message = "hunk 2 fits f in several places, but not near its line";
    assert_refused("a A+ b+ c", "X Y Z a A b? c", message);
}

#[test]
fn hunks_may_trade_places_but_one_does_not_jump_to_a_look_alike() {
    assert_gives("A+ B C+", "C+ B A+");
    assert_gives("A+ B+ C+", "B+ C+ A+");

    let passed = "hunk 2 fits f only on the other side of hunk 1";
    assert_refused("a A+ b+", "a A b?", passed);
    assert_refused("a A+ b+", "a A", passed);
    assert_refused("A+ b+", "x A b?", passed);
}

#[test]
fn hunks_written_out_of_order_are_ordered_by_their_lines() {
    let backwards = hunks("a A b+") + &hunks("a A+ b");
    assert_eq!(
        strictly(&backwards, &file("X a A b")),
        Ok(file("X a A+ b+"))
    );
}

#[test]
fn a_look_alike_that_has_the_change_is_not_the_hunk_applied() {
    let onto_twin =
        |number| format!("hunk 1 is already in f; hunk {number} fits f in several places");

    assert_refused("a A+ b+", "X a A+ b+", "present");
    assert_refused("A+ a b+", "X A+ a+ b", &onto_twin(2));
    assert_refused("A+ a b+", "X A+ a b+", &onto_twin(2));
    assert_refused("a+ X Y b", "Z a? X Y b+", "hunk 1 matches nowhere in f");
    assert_refused(
        "a A+ b+",
        "a+ A+",
        "hunk 1 is already in f; hunk 2 matches nowhere in f",
    );
}

#[test]
fn a_look_alike_is_not_changed_in_place_of_one_that_has_the_change() {
    let message = "hunk 1 is not at its line, and fits f in several places";
    assert_refused("a X Y b+", "Z a X Y b+", message);

    let result = strictly(&hunks("a X Y b+"), &file("Z a+ X Y b"));
    assert_eq!(result, Ok(file("Z a+ X Y b+")));
}

#[test]
fn a_hunk_made_at_the_end_keeps_its_hold() {
    let append = diff(&file("a b"), &(file("a b") + "new\n"));
    let onto = |words| strictly(&append, &file(words));

    assert_eq!(onto("X Y a b"), Ok(file("X Y a b") + "new\n"));
    assert_eq!(
        onto("X a b").unwrap_err(),
        "hunk 1 fits f in several places"
    );

    let lost = "hunk 1 was made at the end of f, and does not fit there";
    assert_eq!(onto("a X").unwrap_err(), lost);
    let edited_end = file("X Y a") + &file("b").replace("call 9", "other");
    assert_eq!(strictly(&append, &edited_end).unwrap_err(), lost);
}

#[test]
fn a_hunk_made_at_the_start_keeps_its_hold() {
    let lost = "hunk 1 was made at the start of f, and does not fit there";
    let prepend = diff("a\nb\nc\nd\n", "new\na\nb\nc\nd\n");
    assert_eq!(strictly(&prepend, "top\na\nb\nc\nd\n").unwrap_err(), lost);

    let second = diff("a\nb\nc\nd\ne\n", "a\nB\nc\nd\ne\n");
    let edited_start = "a\nx\nc\nd\ne\n-\na\nb\nc\nd\ne\n";
    assert_eq!(strictly(&second, edited_start).unwrap_err(), lost);
}

#[test]
fn a_file_may_grow_beyond_context_that_is_unique() {
    let append = diff(&file("A B"), &(file("A B") + "new\n"));
    for above in ["A B", "X A B"] {
        let result = strictly(&append, &(file(above) + &file("Y")));
        assert_eq!(result, Ok(file(above) + "new\n" + &file("Y")));
    }

    let second = diff("a\nb\nc\nd\ne\n", "a\nB\nc\nd\ne\n");
    let result = strictly(&second, "licence\na\nb\nc\nd\ne\n");
    assert_eq!(result.unwrap(), "licence\na\nB\nc\nd\ne\n");
}

#[test]
fn trimmed_context_follows_its_text() {
    let trimmed = "@@ -14,3 +14,3 @@\n A 3\n A 4\n-A 5\n+A 5+\n";
    for result in ["X A+ B", "X Y A+ B", "A+ B C"] {
        let before = file(&result.replace('+', ""));
        assert_eq!(strictly(trimmed, &before), Ok(file(result)));
    }
}

#[test]
fn a_hunk_without_context_needs_neighbours_that_have_stayed() {
    let patch = "@@ -0,0 +1 @@\n+top\n@@ -1 +2 @@\n-a\n+A\n@@ -2,0 +4 @@\n+new\n";

    assert_eq!(strictly(patch, "a\nb\nc\n").unwrap(), "top\nA\nb\nnew\nc\n");
    assert_eq!(
        strictly(patch, "x\na\nb\nc\n").unwrap_err(),
        "hunk 3 has no context, and f has shifted"
    );
}

#[test]
fn other_line_ends_change_no_place() {
    let crlf = |words| file(words).replace('\n', "\r\n");

    assert_eq!(strictly(&hunks("a b+"), &crlf("a b")), Ok(crlf("a b+")));
    assert_eq!(
        strictly(&hunks("a A+ b+"), &crlf("X a A b")),
        Ok(crlf("X a A+ b+"))
    );
}

#[test]
fn lax_rules_follow_the_previous_hunk() {
    let result = outcome(&hunks("A+ a b+"), &file("X A a b"), Strictness::Lax);
    assert_eq!(result, Ok(file("X A+ a b+")));
}

/// One block of a generated file.
#[derive(Clone, Copy, Debug)]
struct Block {
    is_look_alike: bool,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Untouched,
    Patched,
    /// Only one of the two versions of the file has the block.
    Shifting,
}

fn any_block() -> impl Strategy<Value = Block> {
    let role = prop::sample::select(&[Role::Untouched, Role::Patched, Role::Shifting][..]);
    (any::<bool>(), role).prop_map(|(is_look_alike, role)| Block {
        is_look_alike,
        role,
    })
}

fn words(blocks: &[Block], has_shifting: bool) -> String {
    let mut words = String::new();
    for (index, block) in blocks.iter().enumerate() {
        if block.role != Role::Shifting || has_shifting {
            let letter = if block.is_look_alike { "f" } else { "U" };
            let mark = if block.role == Role::Patched { "+" } else { "" };
            words += &format!("{letter}{index}{mark} ");
        }
    }
    words
}

proptest! {
    #![proptest_config(seeded(1500))]

    /// The file has only grown or only shrunk, and one unique hunk lies below a shift and either
    /// above or below all others. Without such a hunk, nothing need show that the file has shifted.
    #[test]
    fn a_shifted_file_gives_the_intended_result_or_a_refusal(
        mut blocks in vec(any_block(), 1..10),
        has_grown in any::<bool>(),
        is_witness_first in any::<bool>(),
    ) {
        let shift = Block { is_look_alike: false, role: Role::Shifting };
        let witness = Block { is_look_alike: false, role: Role::Patched };
        let at = if is_witness_first { 0 } else { blocks.len() };
        blocks.splice(at..at, [shift, witness]);
        let intended = words(&blocks, has_grown);

        let patch = hunks(&words(&blocks, !has_grown));
        let result = strictly(&patch, &file(&intended.replace('+', "")));

        let has_look_alike = |is_patched: bool| blocks.iter().any(|block| {
            block.is_look_alike && (block.role == Role::Patched) == is_patched
        });
        match result {
            Ok(text) => prop_assert_eq!(text, file(&intended)),
            Err(message) => {
                prop_assert!(message.contains("in several places"), "{}", message);
                prop_assert!(has_look_alike(true) && has_look_alike(false), "{}", message);
            }
        }
    }
}
