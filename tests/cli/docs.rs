//! What the repository says of itself is true: generated files, examples and its own project.

use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::*;

const FIXED_TILES: &str = "int tiles(int n) { return (n + 7) / 8; }\n";

pub fn committed(file: &str) -> String {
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

    let verdict = output.lines().next();
    assert_eq!(
        verdict,
        Some("5 records, the lock and LOCAL_FIXES.md agree")
    );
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
        export npm_config_cache=$PWD/npm npm_config_update_notifier=false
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
fn the_page_on_hosts_works_as_written_for_python_a_bot_and_a_submodule() {
    let s = walk_through_hosts(&[
        "A Python package",
        "An update bot",
        "A submodule",
        "Several dependencies",
    ]);

    let output = s.read("output");
    assert_contains(&output, "LOUD\n");
    assert_contains(&output, "the pin has moved from 1.0 to 1.1");
    assert_contains(&output, "New in 1.1\n");
    assert_contains(&s.read("host/vendor/shout/shout.py"), "upper");
    assert_eq!(s.read("host/build/third/tiles.c"), FIXED_TILES);
}

#[test]
#[ignore = "needs npm"]
fn the_page_on_hosts_works_as_written_for_npm() {
    let s = walk_through_hosts(&["An npm package"]);

    assert!(s.read("output").ends_with("padded."));
}

#[test]
#[ignore = "needs cmake"]
fn the_page_on_hosts_works_as_written_for_cmake() {
    let s = walk_through_hosts(&["CMake"]);

    assert!(s.read("output").ends_with("tiles: 2"));
}

#[test]
fn the_readme_shows_a_record_of_the_example_and_what_verify_prints_for_it() {
    let readme = committed("README.md");
    let record = committed("example/project/fixes/0004-tile-count-round-up.yaml");
    assert_contains(&readme, &format!("```yaml\n{record}```"));

    let s = Sandbox::empty();
    s.sh(&format!(
        "cp -R '{REPOSITORY}/example/project/.' .
        cp -R '{REPOSITORY}/example/upstream/v1' upstream
        cd upstream; git init -q; git add .; git commit -qm 'Release 1'; git tag v1"
    ));
    let command = "fixstack verify --prove --only 4";
    let output = s.sh(command);

    assert_contains(&readme, &format!("```console\n$ {command}\n{output}\n```"));
}

/// The pages in docs/, by their paths from the repository's root.
fn manual_pages() -> Vec<String> {
    let entries = std::fs::read_dir(format!("{REPOSITORY}/docs")).unwrap();
    entries
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()))
        .filter(|path| path.ends_with(".md"))
        .collect()
}

/// The targets of a page's links and images.
fn link_targets(page: &str) -> Vec<String> {
    let target = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string())
        }
        _ => None,
    };
    let events = Parser::new_ext(page, Options::ENABLE_TABLES);
    events.filter_map(target).collect()
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    let mut heading = String::new();
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
                anchors.push(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

/// Whether a relative link on this page leads to a file, and to a heading if it names one.
fn link_resolves(page: &str, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let mut path = Path::new(REPOSITORY).join(page);
    if !file.is_empty() {
        path.set_file_name(file);
    }

    if anchor.is_empty() {
        return path.exists();
    }
    let text = std::fs::read_to_string(path).unwrap_or_default();
    anchors(&text).iter().any(|known| known == anchor)
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut pages = manual_pages();
    pages.extend(["README.md", "CHANGELOG.md"].map(str::to_owned));

    let mut broken = Vec::new();
    for page in pages {
        for target in link_targets(&committed(&page)) {
            if !target.contains("://") && !link_resolves(&page, &target) {
                broken.push(format!("{page}: {target}"));
            }
        }
    }

    assert!(broken.is_empty(), "{broken:#?}");
    assert!(!link_resolves("README.md", "docs/no-such-page.md"));
    assert!(!link_resolves("README.md", "docs/tree.md#no-such-heading"));
}

#[test]
fn the_readme_lists_every_page() {
    let readme = committed("README.md");
    let (_, table) = readme.split_once("## Documentation").unwrap();
    let listed = link_targets(table);

    for page in manual_pages() {
        assert!(listed.contains(&page), "README.md does not list {page}");
    }
}
