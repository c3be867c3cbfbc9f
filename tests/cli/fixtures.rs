//! The projects that many tests start from. Their commits have the same hashes everywhere.

use crate::support::*;

/// A project without fixes, whose upstream has the numbered `lines` in `a` and `b`.
pub fn no_fixes() -> Sandbox {
    Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[]))])
}

/// Two tested fixes: a candidate on line 5 of `a`, and a local one on line 5 of `b`.
pub fn two_fixes() -> Sandbox {
    let s = no_fixes();
    let candidate = "tests: [{name: runs, run: grep -q one a}]\nupstream: {status: candidate}\n";
    let local = "tests: [{name: reads, present: two}]\nupstream: {status: local, reason: ours}\n";
    s.line_fix(1, "a", 5, "one", candidate);
    s.line_fix(2, "b", 5, "two", local);
    s
}

/// The two fixes, with their lock, LOCAL_FIXES.md and tree up to date.
pub fn applied() -> Sandbox {
    let s = two_fixes();
    s.ok("render");
    s.ok("apply");
    s
}

/// The applied project, with a third fix that rewrites the line of fix 1.
pub fn with_dependent_fix() -> Sandbox {
    let s = two_fixes();
    let old = lines(&[(5, "one")]);
    let new = lines(&[(5, "one more")]);
    s.diff_fix(3, "a", &old, &new, &format!("needs: [1]\n{UNTESTED}"));
    s.ok("render");
    s.ok("apply");
    s
}

/// The applied project, with a layer `fork` that changes line 15 of `a`.
pub fn with_layer() -> Sandbox {
    let s = two_fixes();
    let base = s.sh("git -C ../up rev-parse HEAD");
    s.sh("git -C ../up checkout -q -b fork");
    let fork = s.commit("Fork", &[("a", &lines(&[(15, "fork")]))]);
    s.sh("git -C ../up checkout -q main");

    let layer = format!("{{name: fork, git: ../up, rev: '{fork}', base: '{base}'}}");
    s.append("fixstack.yaml", &format!("layers:\n  - {layer}\n"));
    s.ok("render");
    s.ok("apply");
    s
}

/// The applied project, after upstream has changed the line of fix 1.
pub fn with_upstream_clash() -> Sandbox {
    let s = applied();
    s.commit("Clash", &[("a", &lines(&[(5, "theirs")]))]);
    s
}

/// A bump that has stopped at the conflict of fix 1.
pub fn stopped_bump() -> Sandbox {
    let s = with_upstream_clash();
    s.exits(1, "bump main").says("conflict");
    s
}

/// A capture into fix 1 that has stopped at the conflict of fix 3.
pub fn stopped_capture() -> Sandbox {
    let s = with_dependent_fix();
    s.ok("edit 1");
    s.edit("a", &lines(&[(5, "uno")]));
    s.exits(1, "capture").says("conflict");
    s
}
