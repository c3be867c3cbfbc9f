//! A host that has patches for several versions of the source, or for a package with a similar name.

use super::write_patch;
use crate::support::*;

/// A project on release 2.0, of three, beside these patches. All of them fit it.
pub(super) fn beside(patches: &[&str]) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.sh("git -C ../up tag v2.0; rm fixstack.yaml; fixstack init --git ../up --version 2.0");
    s.commit("Next", &[("b", "new\n")]);
    s.sh("git -C ../up tag v3.0");
    for (index, name) in patches.iter().enumerate() {
        write_patch(
            &s,
            &format!("../files/{name}"),
            "",
            ["a/", "b/"],
            2 + index * 8,
        );
    }
    s
}

#[test]
fn a_key_gives_its_patch_to_one_package_in_one_version() {
    let yaml = "patched:\n  left: files/left.patch\n  up@1.0: files/up@1.0.patch\n  up@2.0: files/up@2.0.patch\n";
    let json = r#"{"patched": {"left": "files/left.patch", "up@1.0": "files/up@1.0.patch",
        "up@2.0": "files/up@2.0.patch"}}"#;
    for (file, text) in [("../list.yaml", yaml), ("../list.json", json)] {
        let s = beside(&["left.patch", "up@1.0.patch", "up@2.0.patch"]);
        s.write(file, text);
        assert_eq!(
            s.ok("import patches ../files --in-place").each("slug"),
            "up-2-0"
        );
        s.ok("check");

        s.ok("bump 3.0");

        s.exits(1, "check").says("gives up@2.0.patch to `up@2.0`");
        s.sh(&format!(
            "sed -i -E 's/up@2.0([\":])/up@3.0\\1/' {file}; fixstack check"
        ));
    }
}

#[test]
fn the_most_exact_key_wins_and_a_second_one_like_it_is_a_doubt() {
    let s = beside(&["up@2.0.patch", "up.patch"]);
    s.sh("git -C ../up tag v2.0.0 v2.0; sed -i s/2.0/2.0.0/ fixstack.yaml");
    let list = |[first, second]: [&str; 2]| {
        s.write(
            "../list.yaml",
            format!("{first}: files/up.patch\n{second}: files/up@2.0.patch\n"),
        );
    };
    list(["up", "up@2.0.0"]);
    let import = s.ok("import patches ../files --in-place");
    assert_eq!(import.says("up.patch (for `up@*`)").each("slug"), "up-2-0");
    for keys in [["up@2", "up@2.0.0"], ["up@*", "up@2"]] {
        list(keys);
        s.ok("check");
    }

    list(["up@2.0", "up@2"]);

    s.exits(1, "check")
        .says("`up@2: files/up@2.0.patch` may change");
}

#[test]
fn the_only_key_may_be_another_packages() {
    let s = beside(&["left.patch"]);
    s.write("../list.yaml", "left: files/left.patch\n");

    s.exits(2, "import patches ../files --in-place")
        .says("`left` in ../list.yaml");
}

#[test]
fn two_copies_of_a_package_are_not_one_stack() {
    let s = beside(&["left++up+2.0.patch"]);
    s.sh("cp ../files/left++up+2.0.patch ../files/right++up+2.0.patch");
    s.ok("import patches ../files/left++up+2.0.patch --in-place");

    s.exits(2, "import patches ../files/right++up+2.0.patch --in-place")
        .says("a project of its own");
}

#[test]
fn a_pattern_must_follow_the_folder_to_its_new_version() {
    for text in [
        "set(DIR files/up-2.0)\nfile(GLOB ALL ${DIR}/*.patch)\n",
        "for file in ${DIR}/up-2.0/*.patch; do patch -p1 < $file; done\n",
    ] {
        let s = beside(&["up-2.0/a.patch"]);
        s.write("../build", text);
        s.sh("fixstack import patches ../files/up-2.0 --in-place; fixstack check");

        s.ok("bump 3.0");

        s.exits(1, "check").says("this list lacks a.patch");
        s.sh("sed -i s/2.0/3.0/ ../build; fixstack check");
    }
}

#[test]
fn without_a_list_the_user_chooses_between_versions() {
    let s = beside(&["up-npm-1.0-a1.patch", "up-npm-2.0-b2.patch"]);

    s.exits(2, "import patches ../files --in-place")
        .says("for another version: up-npm-1.0-a1.patch");
}

#[test]
fn a_package_may_have_a_name_of_one_letter() {
    let s = beside(&["q+1.5.patch", "up+2.0.patch"]);

    s.ok("import patches ../files --in-place")
        .says("another source: q+1.5.patch");
}

#[test]
fn the_user_chooses_where_another_recipe_may_be_the_sources() {
    for (listing, other, others_patch) in [
        ("up_1.0.bb", "up3_2.0.bb", "file://b.patch"),
        ("up_1.0.bb", "up_2.0.bb", ""),
        ("up-curses_2.0.bb", "up_2.0.bb", ""),
    ] {
        let s = beside(&["a.patch", "b.patch"]);
        s.write(&format!("../{listing}"), "SRC_URI = \"file://a.patch\"\n");
        s.write(
            &format!("../{other}"),
            format!("SRC_URI = \"{others_patch}\"\n"),
        );

        s.exits(2, "import patches ../files --in-place").says(other);

        s.ok("import patches ../files/a.patch --in-place");
    }
}
