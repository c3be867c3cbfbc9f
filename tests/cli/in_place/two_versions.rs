//! A host that has patches for several versions of the source, or for a package with a similar name.

use super::write_patch;
use crate::support::*;

/// A project on release 2.0, of three, beside these patches. All of them fit it.
fn beside(patches: &[&str]) -> Sandbox {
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
