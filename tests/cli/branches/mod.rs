//! Two branches of a host that have each changed the project, after `git merge`.

mod absorbed;
mod one_fix;
mod stacks;

use crate::support::*;

/// What the user does with the generated files that git could not merge.
const KEPT: [&str; 3] = ["--ours", "--theirs", "--merge"];

/// A host on `main` with one fix of line 3, an overlay, and a branch `topic` at the same commit.
fn host() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.append("fixstack.yaml", "overlays: [{dir: copies}]\n");
    s.write(".gitignore", ".fixstack\n");
    s.sh("git init -q -b main");
    add_fix(&s, "First", 3);
    s.sh("git branch topic");
    s
}

/// Commits a fix that writes its title on a line.
fn add_fix(s: &Sandbox, title: &str, line: usize) {
    s.sh(&format!(
        "fixstack apply; fixstack new {title}
        sed '{line}s/.*/{title}/' .fixstack/tree/a > ../a; cp ../a .fixstack/tree/a
        fixstack capture; git add -A; git commit -qm {title}"
    ));
}

fn bump(s: &Sandbox) {
    s.sh("fixstack bump main; git add -A; git commit -qm Bump");
}

/// Merges `other` into `branch`, which must conflict.
fn merge(s: &Sandbox, branch: &str, other: &str, kept: &str) {
    s.sh(&format!(
        "git checkout -q {branch}
        if git merge {other}; then exit 1; fi
        git checkout {kept} fixstack.lock LOCAL_FIXES.md"
    ));
}

fn amend_first(s: &Sandbox, line: usize, text: &str) {
    s.sh(&format!(
        "fixstack apply; fixstack edit 1; sed '{line}s/.*/{text}/' .fixstack/tree/a > ../a
        cp ../a .fixstack/tree/a; fixstack capture; git commit -qam {text}"
    ));
}
