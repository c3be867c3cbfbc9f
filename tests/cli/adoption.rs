//! `init` in a host that fetches its dependency with CMake.

use insta::assert_snapshot;

use crate::support::*;

const PIN: &str = "1a2b3c4d5e6f1a2b3c4d5e6f1a2b3c4d5e6f1a2b";

fn declare(name: &str, tag: &str) -> String {
    format!("FetchContent_Declare({name}\n  GIT_REPOSITORY ../up\n  GIT_TAG {tag})\n")
}

fn with_cmake(text: &str) -> Sandbox {
    let s = Sandbox::empty();
    s.write("CMakeLists.txt", text);
    s
}

/// The manifest from `source:` on.
fn source(s: &Sandbox) -> String {
    let manifest = s.read("fixstack.yaml");
    manifest[manifest.find("source:").unwrap()..].to_owned()
}

/// A host whose upstream has the tags `v1.0` and `v2.0`.
fn with_releases(cmake: &str) -> Sandbox {
    let s = with_cmake(cmake);
    s.sh("git init -q -b main ../up; git init -q .");
    for tag in ["v1.0", "v2.0"] {
        s.commit(tag, &[("a", tag)]);
        s.sh(&format!("git -C ../up tag {tag}"));
    }
    s
}

#[test]
fn a_bump_moves_the_pin_however_cmake_spells_it() {
    let spellings = [
        declare("lib", "v1.0"),
        declare("\"lib\"", "\"v1.0\""),
        declare("lib", "[=[v1.0]=]"),
        declare("lib", "v1.0").replace('\n', "\r\n"),
        "\u{feff}fetchcontent_declare (lib git_repository \"../up\" git_tag v1.0)".to_owned(),
        format!(
            "#[[ {} ]]\n# FetchContent_Declare(old)\n{}",
            declare("gone", "v0.1"),
            declare("lib # (ours)\n  # GIT_TAG v0.9", "v1.0 # the release\n")
        ),
        format!(
            "set(TAG \"v1.0\" CACHE STRING \"\")\n{}",
            declare("lib", "${TAG}")
        ),
        "set(A v1.0)\nSET(B ${A})\nset(NAME lib)\nset(UP ${CMAKE_CURRENT_LIST_DIR}/..)\n\
         FetchContent_Declare(${NAME} GIT_REPOSITORY ${UP}/up GIT_TAG \"${B}\")"
            .to_owned(),
    ];

    for cmake in spellings {
        let s = with_releases(&cmake);
        s.ok("init");
        s.ok("apply");
        assert_eq!(s.tree("a"), "v1.0", "{cmake}");

        s.ok("bump v2.0");
        assert_eq!(s.read("CMakeLists.txt"), cmake.replace("v1.0", "v2.0"));
        s.ok("check");
    }
}

#[test]
fn one_of_several_dependencies_is_picked_by_name() {
    let s = with_releases(&(declare("fmt", "v2.0") + &declare("lib", "v1.0")));

    assert_snapshot!(s.transcript("init"), @"
    $ fixstack init
    [stderr]
    error: the file declares 2 dependencies
      --> CMakeLists.txt
      help: pick one with --dependency NAME: fmt, lib
    [exit 2]
    ");
    s.exits(2, "init --dependency other").says("fmt, lib");

    s.ok("init --dependency lib");
    s.ok("apply");
    assert_eq!(s.tree("a"), "v1.0");
}

#[test]
fn from_names_a_cmake_file_elsewhere_and_git_replaces_its_url() {
    let s = Sandbox::empty();
    s.write("../cmake/deps.cmake", declare("lib", PIN));

    s.ok("init --from ../cmake/deps.cmake --git https://example.org/lib");

    assert_snapshot!(source(&s), @r#"
    source:
      git: "https://example.org/lib"
      rev-from:
        - file: ../cmake/deps.cmake
          match: '\(\s*lib\s(?:[^)#]|#.*\n)*?GIT_TAG\s+"?([\w.+/-]+)'
    "#);
}

#[test]
fn a_source_option_or_an_upstream_file_comes_before_cmake() {
    let s = with_releases(&declare("lib", "v1.0"));
    let other = s.copy();

    s.ok("init --git ../up");
    assert_lacks(&source(&s), "rev-from");

    other.write("UPSTREAM", "source: ../up\ncommit: v2.0\n");
    other.ok("init");
    assert_eq!(source(&other), "source:\n  git: ../up\n  rev: v2.0\n");
}

#[test]
fn a_url_with_its_hash_is_an_archive() {
    let sum = "AB".repeat(32);
    let s = with_cmake(&format!(
        "set(V 1.2)\nFetchContent_Declare(lib URL https://example.org/lib-${{V}}.tar.gz\n\
         URL_HASH SHA256={sum})"
    ));

    s.ok("init --offline");

    assert_snapshot!(source(&s), @r#"
    source:
      archive: "https://example.org/lib-{version}.tar.gz"
      version-from:
        - file: CMakeLists.txt
          match: '(?i:set)\s*\(\s*V\s+"?([\w.+~-]+)'
      checksum-from:
        - file: CMakeLists.txt
          match: '\(\s*lib\s(?:[^)#]|#.*\n)*?URL_HASH\s+"?SHA256=([0-9a-fA-F]+)'
      declared-in:
        file: CMakeLists.txt
        dependency: lib
    "#);
}

#[test]
fn an_archive_without_a_sha256_is_pinned_as_it_is() {
    let s = with_releases("FetchContent_Declare(lib URL ../lib.tar.gz URL_HASH MD5=00)");
    s.sh("git -C ../up archive --prefix=lib/ -o ../lib.tar.gz v1.0");

    s.ok("init").says("write `URL_HASH SHA256=");

    s.ok("apply");
    assert_eq!(s.tree("a"), "v1.0");
}

#[test]
fn a_pin_in_several_pieces_is_copied_with_a_warning() {
    let s = with_cmake(&format!(
        "set(A 1)\nset(B 0)\n{}",
        declare("lib", "v${A}.${B}")
    ));

    s.ok("init").says("`bump` will not move it");

    assert!(source(&s).starts_with("source:\n  git: ../up\n  rev: v1.0\n"));
}

#[test]
fn a_pin_that_cannot_be_read_is_refused_with_its_place() {
    let tag = declare("lib", "${T}");
    for (cmake, message, place) in [
        (tag.clone(), "does not set `T`", ":3:11"),
        (
            format!("set(T a)\nset(T b)\n{tag}"),
            "several values",
            ":5:11",
        ),
        (
            format!("set(T ${{T}})\n{tag}"),
            "do not give a value",
            ":4:11",
        ),
        (tag.replace("GIT_TAG", "TAG"), "has no GIT_TAG", ":1:1"),
        (tag.replace("GIT_REPO", "SVN_REPO"), "or URL", ":1:1"),
        (tag.repeat(2), "more than once", ":4:1"),
    ] {
        let s = with_cmake(&cmake);
        let place = format!("CMakeLists.txt{place}");
        s.exits(2, "init").says(message).says(&place).says("help:");
        assert_eq!(s.files(""), ["CMakeLists.txt"]);
    }
}

#[test]
fn copies_of_a_hash_are_linked_and_mentions_are_left() {
    let s = with_releases("");
    let old = s.sh("git -C ../up rev-parse v1.0");
    let new = s.sh("git -C ../up rev-parse v2.0");
    let linked = [
        (
            "dep/CMakeLists.txt",
            declare("lib", "@").replace("../", "../../"),
        ),
        (
            "build.rs",
            "const PIN: &str = \"@\";\nconst SHORT: &str = \"%\";\n".to_owned(),
        ),
        ("ci.yml", "a:\n  rev: @\nb:\n  rev: @\n".to_owned()),
        ("get.sh", "curl x/@.tar.gz -o lib-@.tgz\n".to_owned()),
        ("pin.txt", "@\n".to_owned()),
    ];
    let left = [
        ("CHANGELOG.md", "Moved to @.\n"),
        ("a.patch", "From @\n"),
        ("dep/copies/a", "pin = \"@\"\n"),
        ("main.c", "// as of @\nputs(\"fixed in % upstream\");\n"),
    ];
    let at = |pin: &str, text: &str| text.replace('@', pin).replace('%', &pin[..9]);
    for (file, text) in linked
        .iter()
        .map(|(file, text)| (*file, &text[..]))
        .chain(left)
    {
        s.write(file, at(&old, text));
    }
    s.sh("git add -A");
    s.write("untracked.sh", at(&old, "PIN=@\n"));

    assert_snapshot!(s.transcript("-C dep init --overlay copies"), @"
    $ fixstack -C dep init --overlay copies
    linked the pin at CMakeLists.txt:3
    linked the pin at ../build.rs:1
    linked the pin at ../build.rs:2
    linked the pin at ../ci.yml:2
    linked the pin at ../ci.yml:4
    linked the pin at ../get.sh:1
    linked the pin at ../get.sh:1
    linked the pin at ../pin.txt:1
    left ../CHANGELOG.md:1: prose
    left ../a.patch:1, copies/a:1: in a patch or an overlay
    left ../main.c:1: in a comment
    left ../main.c:2: abbreviated, within other text
    next: `fixstack import overlay --history` makes records of what the overlays change
    updated .gitattributes, .gitignore, fixes/schema/manifest.json, fixes/schema/record.json, fixstack.yaml
    [exit 0]
    ");

    s.ok("-C dep import overlay");
    s.ok("-C dep retire 1 --reason unneeded");
    s.ok(&format!("-C dep bump {new}"));
    s.ok("-C dep check");
    for (file, text) in linked {
        assert_eq!(s.read(file), at(&new, &text));
    }
    assert_eq!(s.read("main.c"), at(&old, left[3].1));
}

#[test]
fn a_copy_of_a_tag_is_linked_only_where_it_names_the_dependency() {
    let s = with_releases(&declare("lib", "v1.0"));
    s.write(
        "env",
        "LIB_TAG=v1.0\nFMT_TAG=v1.0\nLIB_NEXT=v1.0.1\nzlib==v1.0\n",
    );
    s.sh("git add -A");

    assert_snapshot!(s.transcript("init"), @"
    $ fixstack init
    linked the pin at CMakeLists.txt:3
    linked the pin at env:1
    left env:2, env:4: the dependency is not named before it
    next: `fixstack import` adopts existing fixes, and `fixstack new TITLE` begins one
    updated .gitattributes, .gitignore, fixes/schema/manifest.json, fixes/schema/record.json, fixstack.yaml
    [exit 0]
    ");
}

#[test]
fn the_hosts_own_folder_is_never_taken_for_patches() {
    for (options, keys) in [
        ("", "patches: fixes/patches\n"),
        ("--overlay patches", "overlays:\n  - {dir: patches}\n"),
    ] {
        let s = with_releases(&declare("lib", "v1.0"));
        s.write("patches/a", "ours\n");

        s.ok(&format!("init {options}"));
        s.ok("import overlay patches");

        assert!(source(&s).ends_with(keys), "{}", source(&s));
        assert_eq!(s.files("patches"), ["a"]);
        assert_eq!(s.files("fixes/patches").len(), 1);
        assert!(s.read(".gitattributes").starts_with(
            "/fixes/patches/** -text\n/fixes/resolutions/** -text\n\
             /LOCAL_FIXES.md linguist-generated\n/fixstack.lock linguist-generated\n"
        ));
    }
}

#[test]
fn the_overlay_option_takes_features_and_a_prefix() {
    let s = with_cmake(&declare("lib", PIN));
    s.sh("mkdir one two");

    s.exits(2, "init --overlay three").says("not a folder");
    let misspelt = s.transcript("init --overlay two,gpu");
    assert_contains(&misspelt, "`gpu` is no feature or prefix; write it like");

    s.ok("init --overlay one --overlay two,feature=gpu,prefix=src,feature=x64");
    assert_contains(
        &source(&s),
        "overlays:\n  - {dir: one}\n  - {dir: two, features: [gpu, x64], prefix: src}\n",
    );
}
