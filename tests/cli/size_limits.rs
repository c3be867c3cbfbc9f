//! Nothing is written that could not be read again, and no huge file is in an undo's way.

use std::fs::File;

use crate::support::*;

const MIB: u64 = 1 << 20;

/// Gives a file this size, with zeros that take no room on the disk.
fn grow(s: &Sandbox, file: &str, size: u64) {
    let mut options = File::options();
    let file = options.append(true).create(true).open(s.path(file));
    file.unwrap().set_len(size).unwrap();
}

/// Asserts that the command is refused for this cause, and leaves the project in working order.
#[track_caller]
fn assert_refused(s: &Sandbox, command: &str, cause: &str) {
    let before = s.snapshot("");
    s.exits(2, command).says(cause);
    assert_eq!(s.snapshot(""), before);
    assert_lacks(&s.transcript("status"), "stopped");
}

#[test]
fn a_capture_writes_no_copy_beyond_the_limit() {
    let s = Sandbox::new(&[("a", "a\n")]);
    s.write("data", "\0");
    s.copy_fix(1, "data", "data", UNTESTED);
    s.ok("apply");
    grow(&s, ".fixstack/tree/data", 128 * MIB + 1);

    assert_refused(
        &s,
        "capture 1",
        "the new data is larger than the limit of 128 MiB",
    );

    let edit = s.path(".fixstack/tree/data").metadata().unwrap();
    assert_eq!(edit.len(), 128 * MIB + 1);
}

#[test]
fn a_capture_writes_no_patch_with_too_many_lines() {
    let s = Sandbox::new(&[("a", "a\n")]);
    s.ok("new Table");
    let table = "\n".repeat(5_000_000);
    s.edit("table", &table);

    assert_refused(&s, "capture", "more than the limit of 5000000 lines");

    assert!(s.tree("table") == table);
}

#[test]
fn a_refused_capture_from_an_overlay_leaves_no_record() {
    let s = Sandbox::new(&[("a", "a\n")]);
    s.append("fixstack.yaml", "overlays: [{dir: copies}]\n");
    s.ok("render");
    s.write("copies/table", "\n".repeat(5_000_000));

    assert_refused(&s, "capture --from-overlay", "limit of 5000000 lines");
}

#[test]
fn no_record_grows_beyond_the_limit() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "one", UNTESTED);
    let room = 4 * MIB as usize - s.read("fixes/0001-f.yaml").len();
    s.append("fixes/0001-f.yaml", &format!("#{}\n", "x".repeat(room - 2)));
    s.ok("apply");

    let cause = "the new fixes/0001-f.yaml is larger than the limit of 4 MiB";
    assert_refused(&s, "retire 1 --reason Gone", cause);
}

#[test]
fn standard_input_is_read_only_up_to_the_limit() {
    let s = Sandbox::new(&[("a", "a\n")]);

    let output = s.sh("fixstack pick - < /dev/zero 2>&1 || echo exit $?");

    assert_contains(
        &output,
        "standard input is larger than the limit of 128 MiB",
    );
    assert_contains(&output, "exit 2");
}

#[test]
fn a_large_stray_file_blocks_no_undo_or_redo() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.ok("apply");
    let patch = s.read("patches/1.patch");
    let edited = lines(&[(5, "one"), (20, "more")]);
    s.edit("a", &edited);
    grow(&s, ".fixstack/tree/earlier", 2 * MIB);
    s.ok("capture 1 -- a");
    grow(&s, ".fixstack/tree/core", 600 * MIB);

    s.ok("undo");
    assert_eq!(s.read("patches/1.patch"), patch);
    assert_eq!(s.tree("a"), edited);

    s.ok("redo");
    assert_contains(&s.read("patches/1.patch"), "+more");
    let stray = s.path(".fixstack/tree/core").metadata().unwrap();
    assert_eq!(stray.len(), 600 * MIB);
}
