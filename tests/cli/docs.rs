//! What the repository says of itself is true: generated files, examples and its own project.

use crate::support::*;

const FIXED_TILES: &str = "int tiles(int n) { return (n + 7) / 8; }\n";

fn committed(file: &str) -> String {
    let text = std::fs::read_to_string(format!("{REPOSITORY}/{file}")).unwrap();
    text.replace("\r\n", "\n")
}

fn output_of(arguments: &str) -> String {
    Sandbox::empty().sh(&format!("fixstack {arguments}"))
}

/// The `sh` code blocks of a Markdown page, as one script.
fn shell_blocks(page: &str) -> String {
    let mut script = String::new();
    for rest in page.split("```sh\n").skip(1) {
        let (block, _) = rest.split_once("```").unwrap();
        script += block;
    }
    script
}

#[test]
fn generated_files_are_up_to_date() {
    for (file, command) in [
        ("docs/commands.md", "man --markdown"),
        ("fixes/schema/record.json", "schema record"),
        ("fixes/schema/manifest.json", "schema manifest"),
    ] {
        let is_current = output_of(command) == committed(file).trim();
        assert!(is_current, "run `cargo run -- {command} > {file}`");
    }
}

#[test]
fn the_manual_page_and_completions_know_the_commands() {
    for command in [
        "man",
        "completions bash",
        "completions zsh",
        "completions fish",
    ] {
        assert!(output_of(command).contains("junit"), "{command}");
    }
}

#[test]
fn this_repositorys_own_project_passes_check() {
    let output = output_of(&format!("-C '{REPOSITORY}' --offline check"));

    assert_eq!(output, "5 records, the lock and LOCAL_FIXES.md agree");
}

#[test]
fn the_walk_from_an_overlay_to_a_first_bump_works_as_written() {
    let s = Sandbox::empty();

    s.sh(&shell_blocks(&committed("docs/adopting.md")));

    let plan = s.read("host/overlay/src/plan.c");
    assert_eq!(plan.matches("/* upstream */").count(), 1);
    let page = s.read("host/LOCAL_FIXES.md");
    assert_contains(&page, "2. **Free the scratch buffer.**");
}

/// Runs the commands of docs/hosts.md: the first section's, and then those under these headings.
fn walk_through_hosts(headings: &[&str]) -> Sandbox {
    let page = committed("docs/hosts.md");
    let sections: Vec<&str> = page.split("\n## ").collect();
    let mut script = shell_blocks(sections[0]);
    for heading in headings {
        let section = sections.iter().find(|text| text.starts_with(heading));
        script += &shell_blocks(section.unwrap());
    }

    // Cargo keeps to this repository's locked crates, and shares what it has compiled.
    let s = Sandbox::empty();
    let target = concat!(env!("CARGO_TARGET_TMPDIR"), "/..");
    let output = s.sh(&format!(
        "export FIXSTACK_CHECKOUT='{REPOSITORY}' CARGO_TARGET_DIR='{target}'
        export CARGO_NET_OFFLINE=true CARGO_PROFILE_DEV_DEBUG=false
        mkdir -p host; cp '{REPOSITORY}/Cargo.lock' host
        {script}"
    ));
    s.write("output", output);
    s
}

#[test]
fn the_page_on_hosts_works_as_written_for_an_overlay_and_for_cargo() {
    let s = walk_through_hosts(&[
        "A copied overlay",
        "A build script",
        "A crate under `[patch]`",
        "Several dependencies",
    ]);

    let output = s.read("output");
    assert_contains(&output, "tiles: 2\n");
    assert_contains(&output, "greeting: hello\n");
    assert_eq!(output.matches("1 record, the lock").count(), 3);
    assert_eq!(s.read("host/build/tiles/tiles.c"), FIXED_TILES);
}

#[test]
#[ignore = "needs cmake"]
fn the_page_on_hosts_works_as_written_for_cmake() {
    let s = walk_through_hosts(&["CMake"]);

    assert!(s.read("output").ends_with("tiles: 2"));
}
