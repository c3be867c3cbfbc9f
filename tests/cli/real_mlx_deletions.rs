//! Deletes each function of MLX's ROCm backend and Python package in turn.
//!
//! The functions are listed, and the results judged, without our outline: by Universal Ctags and by
//! Python's `ast`.
//!
//! ```sh
//! FIXSTACK_REFERENCE=/path/to/mlx cargo test --test cli real_mlx_deletions -- --ignored --nocapture
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use crate::support::*;

const FORK: &str = "75915908dfe5028335d318b10340313744fd3a8d";
/// The macros that ctags would take for the name of the function after them.
const MACROS: &str =
    "__launch_bounds__+,BINARY_GPU+,UNARY_GPU+,DEFINE_NAME+,DEFINE_DEFAULT_IS_EQUIVALENT+";

/// One edit. Its `count` is above 1 where no selector tells the functions apart.
#[derive(Deserialize)]
struct Deletion {
    selector: String,
    count: usize,
}

#[derive(Default)]
struct Tally {
    functions: usize,
    refused_functions: usize,
    refused: Vec<String>,
    wrong: Vec<String>,
}

impl Tally {
    fn add(
        &mut self,
        file: &str,
        deletions: &[Deletion],
        refused: &BTreeSet<usize>,
        is_wrong: impl Fn(usize) -> bool,
    ) {
        for (index, Deletion { selector, count }) in deletions.iter().enumerate() {
            self.functions += count;
            if refused.contains(&index) {
                self.refused_functions += count;
                self.refused.push(format!("{file}: {selector}"));
            } else if is_wrong(index) {
                self.wrong.push(format!("{file}: {selector}"));
            }
        }
    }

    fn assert_sound(&self, least_functions: usize) {
        let Self {
            functions,
            refused_functions,
            refused,
            wrong,
        } = self;
        println!("{functions} functions, {refused_functions} refused: {refused:#?}");

        assert!(wrong.is_empty(), "wrong results: {wrong:#?}");
        assert!(*functions >= least_functions);
        assert!(refused_functions * 50 <= *functions, "over 2% are refused");
    }
}

/// A sandbox that has this folder of the fork in `../mlx`.
fn with_fork(folder: &str) -> Sandbox {
    let reference =
        std::env::var("FIXSTACK_REFERENCE").expect("FIXSTACK_REFERENCE names a clone of MLX");
    let clone = std::fs::canonicalize(reference).expect("the clone exists");

    let s = Sandbox::empty();
    s.sh(&format!(
        "mkdir ../mlx; git -C '{}' archive {FORK} {folder} | tar -x -C ../mlx",
        clone.display()
    ));
    s
}

fn file_name(path: &str) -> &str {
    Path::new(path).file_name().unwrap().to_str().unwrap()
}

/// Makes each deletion in a copy of the file, `INDEX/NAME` of the tree, and returns the indices of
/// those that do not apply.
fn delete_each(s: &Sandbox, file: &str, deletions: &[Deletion]) -> BTreeSet<usize> {
    const FIRST_EDIT_LINE: usize = 5;

    let name = file_name(file);
    let text = s.read(file);
    s.sh("rm -rf ../copies .fixstack fixes fixstack.* LOCAL_FIXES.md");
    for index in 0..deletions.len() {
        s.write(&format!("../copies/{index}/{name}"), &text);
    }
    s.ok("init --path ../copies");

    let mut refused = BTreeSet::new();
    while refused.len() < deletions.len() {
        let mut edits = String::new();
        for (index, Deletion { selector, count }) in deletions.iter().enumerate() {
            let edit = json!({"file": format!("{index}/{name}"), "delete-function": selector, "count": count});
            let marker = if refused.contains(&index) { '#' } else { '-' };
            edits += &format!("  {marker} {edit}\n");
        }
        s.record(1, &format!("patch:\n{edits}{UNTESTED}"));

        let run = s.run("apply");
        if run.code == 0 {
            break;
        }
        assert_eq!(run.code, 1, "{}", run.stderr);
        for error in items(&run.json["errors"]) {
            let line = error["place"]["line"]
                .as_u64()
                .expect("the error names an edit");
            assert!(refused.insert(line as usize - FIRST_EDIT_LINE));
        }
    }
    refused
}

#[test]
#[ignore = "needs a clone of MLX in FIXSTACK_REFERENCE"]
fn each_python_function_is_deleted_rightly() {
    let s = with_fork("python/mlx");
    let judge = format!("python3 '{REPOSITORY}/tests/data/judge_deletions.py'");
    let mut tally = Tally::default();

    for file in s.sh("grep -rl --include='*.py' 'def ' ../mlx").lines() {
        let deletions: Vec<Deletion> =
            serde_json::from_str(&s.sh(&format!("{judge} {file}"))).unwrap();
        if deletions.is_empty() {
            continue;
        }
        let refused = delete_each(&s, file, &deletions);

        let wrong = s.sh(&format!("{judge} {file} .fixstack/tree"));
        let is_wrong = |index: usize| wrong.lines().any(|line| line == deletions[index].selector);
        tally.add(file, &deletions, &refused, is_wrong);
    }
    tally.assert_sound(400);
}

#[test]
#[ignore = "needs a clone of MLX in FIXSTACK_REFERENCE"]
fn each_rocm_function_is_deleted_rightly() {
    let s = with_fork("mlx/backend/rocm");
    let mut tally = Tally::default();

    for file in s.sh("find ../mlx -name '*.h*' -o -name '*.cpp'").lines() {
        let text = s.read(file);
        let lines: Vec<&str> = text.lines().collect();
        let mut deletions = Vec::new();
        let mut expected = Vec::new();
        for (selector, tags) in tags_by_selector(&s, file) {
            let doomed: Vec<Range<usize>> = tags.iter().map(|tag| tag.lines_in(&lines)).collect();
            let count = tags.len();
            deletions.push(Deletion { selector, count });
            expected.push(lines_outside(&lines, &doomed));
        }
        if deletions.is_empty() {
            continue;
        }
        let refused = delete_each(&s, file, &deletions);

        tally.add(file, &deletions, &refused, |index| {
            let result = s.tree(&format!("{index}/{}", file_name(file)));
            lines_outside(&result.lines().collect::<Vec<_>>(), &[]) != expected[index]
        });
    }
    tally.assert_sound(1200);
}

/// A function as ctags reports it. Lines count from 1.
#[derive(Deserialize)]
struct Tag {
    name: String,
    #[serde(default)]
    scope: String,
    signature: String,
    line: usize,
    end: usize,
}

impl Tag {
    fn selector(&self) -> String {
        let mut scopes = self.scope.rsplit("::");
        let owner = scopes
            .find(|scope| !scope.starts_with("__anon"))
            .unwrap_or_default();
        let name = self.name.replace("operator ()", "operator()");

        let mut depth = 0;
        let closer = self.signature.find(|sign| {
            depth += i32::from(sign == '(') - i32::from(sign == ')');
            depth == 0
        });
        let parameters = self.signature[..=closer.unwrap()].replace("...", "\\...");
        format!("{owner}::{name}{parameters}")
    }

    /// The indices of the function's lines: from below the last line that ends something else, and
    /// with the comment above.
    fn lines_in(&self, lines: &[&str]) -> Range<usize> {
        let is_comment = |line: &str| {
            ["//", "/*", "* ", "*/"]
                .iter()
                .any(|marker| line.trim_start().starts_with(marker))
        };
        let ends_something = |line: &str| {
            let code = line.split("//").next().unwrap().trim();
            let is_macro = MACROS
                .split(',')
                .skip(1)
                .any(|name| code.starts_with(name.trim_end_matches('+')));
            code.is_empty()
                || code.starts_with('#')
                || code.ends_with([';', '{', '}', ':'])
                || is_macro
        };

        let mut start = self.line - 1;
        // Specifiers may stand on a line of their own between `#if` and `#endif`.
        if let [.., opening, specifiers, "#endif"] = lines[..start]
            && opening.starts_with("#if")
            && !ends_something(specifiers)
        {
            start -= 3;
        }
        while start > 0 && !is_comment(lines[start - 1]) && !ends_something(lines[start - 1]) {
            start -= 1;
        }
        while start > 0 && (is_comment(lines[start - 1]) || lines[start - 1].trim() == "*") {
            start -= 1;
        }
        start..self.end
    }
}

/// The file's functions apart from its lambdas, which have no names.
fn tags_by_selector(s: &Sandbox, file: &str) -> BTreeMap<String, Vec<Tag>> {
    let output = s.sh(&format!(
        "$(command -v ctags-universal || echo ctags) --language-force=C++ --kinds-C++=f \
         --fields=+neS --output-format=json --sort=no -I {MACROS} -f - {file}"
    ));

    let mut groups: BTreeMap<String, Vec<Tag>> = BTreeMap::new();
    for line in output
        .lines()
        .filter(|line| !line.contains(r#""name": "__anon"#))
    {
        let tag: Tag = serde_json::from_str(line).unwrap();
        groups.entry(tag.selector()).or_default().push(tag);
    }
    groups
}

/// The lines that are not blank and lie in none of the ranges, as one text.
fn lines_outside(lines: &[&str], ranges: &[Range<usize>]) -> String {
    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        if !line.trim().is_empty() && !ranges.iter().any(|range| range.contains(&index)) {
            text.extend([line, "\n"]);
        }
    }
    text
}
