//! Tests of reading, applying and writing diffs together.

use proptest::prelude::*;

use super::apply::Strictness;
use super::patch::Patch;
use super::write::write;
use crate::text::encoding;
use crate::tree::testing::{any_tree, seeded, tree_of};
use crate::tree::{Tree, content};

/// The tree after the patch, or the message of the first problem.
fn patched_tree(patch: &[u8], tree: &Tree) -> Result<Tree, String> {
    let outcome =
        Patch::parse("p", patch, 1).and_then(|patch| patch.apply(tree, Strictness::Strict));
    match outcome {
        Ok(Ok(applied)) => Ok(tree.with(&applied.delta)),
        Ok(Err(rejection)) => Err(rejection.problems[0].diagnostic.message.clone()),
        Err(error) => Err(error.message.clone()),
    }
}

/// What the patch makes of a file `f` with this text.
fn applied(patch: &str, text: &str) -> Result<String, String> {
    let tree = patched_tree(patch.as_bytes(), &tree_of(&[("f", text)]))?;
    let bytes = content(tree.get("f")).unwrap();
    Ok(encoding::lossy(&bytes).into_owned())
}

#[test]
fn lines_at_the_edge_of_their_context_are_not_added_twice() {
    let prepend = "--- a/f\n+++ b/f\n@@ -1,2 +1,3 @@\n+new\n a\n b\n";
    assert_eq!(applied(prepend, "a\nb\n").unwrap(), "new\na\nb\n");
    for already in ["new\na\nb\n", "top\nnew\na\nb\n"] {
        assert_eq!(
            applied(prepend, already).unwrap_err(),
            "hunk 1 is already in f"
        );
    }
}

#[test]
fn context_that_starts_with_a_tab_may_have_lost_its_space() {
    let patch = "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n\ta\n-b\n+c\n";
    assert_eq!(applied(patch, "\ta\nb\n").unwrap(), "\ta\nc\n");
    assert!(applied(patch, "a\nb\n").is_err());
}

#[test]
fn damage_is_refused_with_its_cause() {
    let cases = [
        (
            "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a long\nline\n-b\n+c\n",
            "starts with none of",
        ),
        (
            "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n\u{a0}a\n-b\n+c\n",
            "no-break space",
        ),
        ("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n", "ends early"),
        ("--- a/f\n+++ b/f\n", "no hunk follows"),
        ("just words\n", "no hunks"),
        ("diff --cc f\n", "combined diff"),
        (
            "--- a/f\n+++ b/f\n@@ -2 +2 @@\n-b\n+c\nIndex: g\n=======\n",
            "does not spell out",
        ),
        (
            "--- a/f\n+++ b/f\n@@ -2 +2 @@\n-b\n+c\nSymbolic links a/g and b/g differ\n",
            "does not spell out",
        ),
        (
            "diff --git a/f b/f\nindex 422c2b7..0123456 100644\n--- a/f\n+++ b/f\n@@ -2 +2 @@\n\
             -b\n+cu",
            "middle of a line",
        ),
        (
            "diff --git d/g d/g\nnew file mode 100644\n",
            "no `a/` and `b/`",
        ),
        (
            "diff -ru a/f b/f\n--- a/f\n+++ b/f\n@@ -2 +2 @@\n-b\n+c\nOnly in b: g\n",
            "only one side has",
        ),
        (
            "--- a/../f\n+++ b/../f\n@@ -2 +2 @@\n-b\n+c\n",
            "outside the tree",
        ),
        ("--- /dev/null\n+++ /etc/f\n@@ -0,0 +1 @@\n+c\n", "absolute"),
        (
            "--- /dev/null\n+++ b/.git/config\n@@ -0,0 +1 @@\n+c\n",
            "into .git",
        ),
        (
            "--- /dev/null\n+++ b/f/g\n@@ -0,0 +1 @@\n+c\n",
            "would lie under f",
        ),
    ];
    for (patch, cause) in cases {
        let message = applied(patch, "a\nb\n").unwrap_err();
        assert!(message.contains(cause), "{patch}: {message}");
    }
}

#[test]
fn other_writers_and_mail_encodings_are_read() {
    let forms = [
        "From 0 Mon Sep 17 00:00:00 2001\ndiff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -2 +2 @@\n-b\n\
         +c\n",
        "From 0 Mon Sep 17 00:00:00 2001\n\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+quoted\n\n\
         diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -2 +2 @@\n-b\n+c\n",
        "*** a/f\t2026-01-01\n--- b/f\t2026-01-02\n***************\n*** 1,2 ****\n  a\n! b\n\
         --- 1,2 ----\n  a\n! c\n",
        "Index: w/f\n====\n--- w/f\t(revision 3)\n+++ w/f\t(working copy)\n@@ -1,2 +1,2 @@\n a\n\
         -b\n+c\n",
        "--- w.orig/f.orig  2026-01-01 10:00:00\n+++ w/f  2026-01-01 10:00:01\n\
         @@ -1,2 +1,2 @@\n a\n-b\n+c",
        "Subject: x\nContent-Transfer-Encoding: quoted-printable\n\n--- a/f\n+++ b/f\n\
         @@ -1,2 +1,2 @@\n=20a\n-=\nb\n+c\n",
        "Subject: x\nContent-Transfer-Encoding: base64\n\n\
         LS0tIGEvZgorKysgYi9mCkBAIC0yICsyIEBACi1iCitjCg==\n",
        "\u{feff}--- \"a/\\146\"\n+++ \"b/\\146\"\n@@ -2 +2 @@\n-b\n+c\n",
    ];
    for form in forms {
        assert_eq!(applied(form, "a\nb\n").as_deref(), Ok("a\nc\n"), "{form}");
    }
}

#[test]
fn two_files_can_swap_names() {
    let patch = "diff --git a/a b/b\nrename from a\nrename to b\ndiff --git a/b b/a\n\
                 rename from b\nrename to a\n";
    let tree = tree_of(&[("a", "1"), ("b", "2")]);

    let swapped = patched_tree(patch.as_bytes(), &tree).unwrap();
    assert_eq!(
        swapped.digest(),
        tree_of(&[("a", "2"), ("b", "1")]).digest()
    );
}

#[test]
fn a_deletion_is_unambiguous_without_context() {
    let tree = tree_of(&[("f", "a\n")]);
    let is_unambiguous = |text: &[u8]| {
        let patch = Patch::parse("p", text, 1).unwrap();
        patch.is_unambiguous_on(&tree).unwrap()
    };

    assert!(is_unambiguous(
        b"--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"
    ));
    assert!(!is_unambiguous(b"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"));
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn applying_the_diff_of_a_and_b_to_a_gives_b(a in any_tree(), b in any_tree()) {
        let delta = a.diff(&b);
        prop_assume!(!delta.is_empty());

        let result = patched_tree(&write(&delta).unwrap(), &a).unwrap();
        prop_assert_eq!(result.digest(), b.digest());
    }
}
