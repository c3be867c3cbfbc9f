use crate::support::*;

fn committed(file: &str) -> String {
    std::fs::read_to_string(format!("{REPOSITORY}/{file}"))
        .unwrap()
        .replace("\r\n", "\n")
}

#[test]
fn generated_files_are_up_to_date() {
    for (file, command) in [
        ("docs/commands.md", "man --markdown"),
        ("fixes/schema/record.json", "schema record"),
        ("fixes/schema/manifest.json", "schema manifest"),
    ] {
        assert!(
            Sandbox::empty().sh(&format!("fixstack {command}")) == committed(file).trim(),
            "run `cargo run -- {command} > {file}`"
        );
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
        assert!(
            Sandbox::empty()
                .sh(&format!("fixstack {command}"))
                .contains("junit"),
            "{command}"
        );
    }
}

#[test]
fn this_repositorys_own_project_passes_check() {
    assert_eq!(
        Sandbox::empty().sh(&format!("fixstack -C '{REPOSITORY}' --offline check")),
        "5 records, the lock and LOCAL_FIXES.md agree"
    );
}

#[test]
fn the_walk_from_an_overlay_to_a_first_bump_works_as_written() {
    let page = committed("docs/adopting.md");
    let script: String = page
        .split("```sh\n")
        .skip(1)
        .map(|block| block.split("```").next().unwrap())
        .collect();
    let s = Sandbox::empty();
    s.sh(&script);
    assert_eq!(
        s.read("host/overlay/src/plan.c")
            .matches("/* upstream */")
            .count(),
        1
    );
    assert!(
        s.read("host/LOCAL_FIXES.md")
            .contains("2. **Free the scratch buffer.**")
    );
}
