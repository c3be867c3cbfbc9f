use std::path::Path;

use crate::support::*;

/// Each may import only from those before it. Up to `render` they are pure.
const GROUPS: &[&str] = &[
    "diagnostic",
    "limits",
    "tree",
    "text",
    "cxx",
    "patch",
    "model",
    "stack",
    "render",
    "sys",
    "project",
    "source",
    "worktree",
    "runner",
    "ops",
    "cli",
    "fuzzing",
];

#[test]
fn each_group_keeps_to_its_place() {
    let rank = |name: &str| {
        GROUPS
            .iter()
            .position(|group| *group == name)
            .unwrap_or_else(|| panic!("{name} is not a listed group"))
    };
    let import = regex::Regex::new(r"crate::(\w+)").unwrap();
    let root = Path::new(REPOSITORY).join("src");
    for file in snapshot(&root)
        .into_keys()
        .filter(|file| file != "lib.rs" && file != "main.rs")
    {
        let (text, own) = (
            std::fs::read_to_string(root.join(&file)).unwrap(),
            rank(file.split(['/', '.']).next().unwrap()),
        );
        assert!(
            !text.contains("crate::{"),
            "{file} hides its imports in braces"
        );
        for used in import.captures_iter(&text) {
            assert!(rank(&used[1]) <= own, "{file} imports {}", &used[1]);
        }
        let effects = [
            "std::fs",
            "std::process",
            "std::env",
            "std::time",
            "std::net",
            "::now(",
        ];
        assert!(
            own >= rank("sys") || !effects.iter().any(|effect| text.contains(effect)),
            "{file} is not pure"
        );
        assert!(
            own >= rank("cli")
                || !["println!", "print!", "io::stdout", "io::stderr"]
                    .iter()
                    .any(|call| text.contains(call)),
            "{file} prints"
        );
        assert!(
            file == "sys/git.rs" || !text.contains("Command::new(\"git\")"),
            "{file} runs git"
        );
    }
}
