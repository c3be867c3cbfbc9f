//! What upstream changes under our lines without a conflict, from the bump to what closes it.

use serde_json::Value;

use crate::support::*;

const API: &str = "int scale(int n);\nstruct Add { void run(); };\n";
const ADD: &str = "#include \"api.h\"\nvoid Add::run() {}\n";
const GPU: &str = "#include \"api.h\"\nvoid Add::run() {}\nint twice() { return scale(2); }\n";
const BUILD_GPU: &str = "build:\n  - cc: {files: ['b/gpu/*.cpp', api.cpp], include: [.]}\n";

/// Upstream has two backends. A layer adds a third, which it has ported from one of them.
fn with_backend() -> Sandbox {
    let kernel = lines(&[]);
    let s = Sandbox::new(&[
        ("api.h", API),
        ("api.cpp", "int unused;\n"),
        ("b/cuda/add.cpp", ADD),
        ("b/cuda/kernel.cu", &kernel),
        ("b/none/add.cpp", ADD),
    ]);
    s.sh("git -C ../up checkout -q -b fork");
    let port = lines(&[(20, "hip")]);
    let fork = s.commit(
        "Fork",
        &[("b/gpu/add.cpp", GPU), ("b/gpu/kernel.hip", &port)],
    );
    s.sh("git -C ../up checkout -q main");
    let layer = format!("  - name: fork\n    git: ../up\n    rev: \"{fork}\"\n");
    let ported = "    ported-from: {b/gpu: b/cuda}\n";
    s.append("fixstack.yaml", &format!("layers:\n{layer}{ported}"));
    s.ok("render");
    s
}

fn change_scale(s: &Sandbox, parameters: &str) -> String {
    let api = API.replace("int n", parameters);
    s.commit("Change scale", &[("api.h", &api)])
}

/// Each finding as `KIND SYMBOL PATH:LINE`.
fn found(run: &Run) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let one = |it: &Value| {
        let [kind, symbol, path] = ["kind", "symbol", "path"].map(|key| text(&it[key]));
        format!("{kind} {symbol} {path}:{}", it["line"])
    };
    items(&run.json["drift"]).iter().map(one).collect()
}

#[test]
fn a_finding_leads_every_report_until_a_fix_deals_with_it() {
    let s = with_backend();
    s.commit(
        "Rename a parameter",
        &[("api.h", &API.replace("int n", "int m"))],
    );
    let culprit = change_scale(&s, "int n, int by");
    s.commit(
        "Later",
        &[("api.h", &API.replace("int n", "int n, int factor"))],
    );
    let expected = ["changed scale b/gpu/add.cpp:3"];

    s.ok("drift");
    let ahead = s.exits(1, "drift main");
    assert_eq!(found(&ahead), expected);
    let entry = &ahead.json["drift"][0];
    assert_eq!(entry["commit"], culprit);
    assert_eq!(entry["owner"], "layer fork");
    assert_eq!(entry["old"], "int scale(int n)");
    assert_eq!(entry["new"], "int scale(int n, int factor)");
    assert_eq!(found(&s.ok("forecast")), expected);
    s.exits(1, "forecast --strict");
    s.ok("check --strict");

    assert!(s.sh("fixstack bump main").starts_with("drift: 1 finding"));
    let report = s.read(".fixstack/bump-report.md");
    assert!(report.find("b/gpu/add.cpp:3").unwrap() < report.find("Merged").unwrap());
    assert_eq!(found(&s.exits(1, "drift")), expected);
    assert_eq!(found(&s.ok("status")), expected);
    s.ok("check").says("upstream has changed `scale`");
    s.exits(1, "check --strict")
        .says("upstream has changed `scale`");

    s.files_fix(
        1,
        &[("b/gpu/add.cpp", &GPU.replace("(2)", "(2, 1)"))],
        UNTESTED,
    );
    s.ok("render");
    s.ok("drift");
    // The gate needs no source.
    s.sh("mv ../up ../away; fixstack check --strict; mv ../away ../up");

    s.ok("drop 1");
    s.exits(1, "check --strict");
    s.ok("undo");
    s.commit("Unrelated", &[("notes", "x\n")]);
    assert_eq!(found(&s.ok("bump main")), [""; 0]);
    s.ok("drop 1");
    s.exits(1, "check --strict");
}

#[test]
fn a_finding_under_a_fix_outlasts_later_bumps() {
    let s = Sandbox::new(&[("api.h", API), ("a.cpp", ADD)]);
    s.diff_fix(1, "a.cpp", ADD, GPU, UNTESTED);
    s.ok("render");
    let culprit = change_scale(&s, "const char* n");
    s.ok("bump main");
    s.commit("Shift", &[("a.cpp", &format!("// new\n{ADD}"))]);

    let run = s.ok("bump main");
    assert_eq!(found(&run), ["changed scale a.cpp:4"]);
    assert_eq!(run.json["drift"][0]["commit"], culprit);
    assert_eq!(run.json["drift"][0]["owner"], "fix 1");

    s.append("fixstack.yaml", "harmless-drift: {scale: }\n");
    s.exits(2, "check").says("`scale` has no reason");
    s.replace("fixstack.yaml", "scale: ", "scale: It is never built.");
    s.ok("check --strict");
    s.ok("drift");
}

#[test]
fn a_fork_can_drift_under_a_fix() {
    let s = with_backend();
    let in_fork = |text: &str| {
        s.sh("git -C ../up checkout -q fork");
        let commit = s.commit("Pool", &[("b/gpu/pool.h", text)]);
        s.sh("git -C ../up checkout -q main");
        commit
    };
    in_fork("int take();\n");
    s.ok("bump fork --layer fork");
    s.files_fix(
        1,
        &[("b/gpu/own.cpp", "#include \"pool.h\"\nint n = take();\n")],
        UNTESTED,
    );
    s.ok("render");
    let culprit = in_fork("int borrow();\n");

    let expected = ["removed take b/gpu/own.cpp:2"];
    assert_eq!(found(&s.exits(1, "drift fork --layer fork")), expected);
    let run = s.ok("bump fork --layer fork");
    assert_eq!(found(&run), expected);
    assert_eq!(run.json["drift"][0]["commit"], culprit);
}

#[test]
fn a_build_closes_only_what_it_has_compiled_and_only_once_it_is_recorded() {
    let s = with_backend();
    change_scale(&s, "long n");
    s.ok("bump main");
    assert_contains(&s.read("LOCAL_FIXES.md"), "never been built");

    let skipped = "if false; then c++ -c b/gpu/add.cpp; fi";
    for build in [
        "true",
        skipped,
        "c++ -I. -c b/cuda/add.cpp -o $FIXSTACK_BUILD/add.o",
    ] {
        s.sh(&format!("fixstack verify --record --build '{build}'"));
        s.exits(1, "check --strict");
    }
    s.append("fixstack.yaml", BUILD_GPU);
    s.ok("verify");
    s.exits(1, "drift");

    s.write("fixstack.local.yaml", "name: gpu-box\n");
    s.ok("verify --record");
    s.ok("check --strict");
    s.ok("drift");
    assert_contains(&s.read("LOCAL_FIXES.md"), "gpu-box");

    s.commit("Unrelated", &[("notes", "x\n")]);
    assert_eq!(found(&s.ok("bump main")), [""; 0]);
    assert_contains(&s.read("LOCAL_FIXES.md"), "never been built");

    // The build's word is for our file as it compiled it.
    s.files_fix(
        1,
        &[("b/gpu/add.cpp", &format!("{GPU}int more;\n"))],
        UNTESTED,
    );
    s.ok("render");
    s.exits(1, "check --strict");
    s.ok("drop 1");

    // The object of the earlier build is still there.
    change_scale(&s, "long n, int by");
    assert_eq!(found(&s.ok("bump main")).len(), 1);
    s.ok("verify --record --build true");
    s.exits(1, "check --strict");
}

#[test]
fn an_archive_does_not_close_a_missing_definition_and_errors_name_their_commits() {
    let s = with_backend();
    s.append("fixstack.yaml", BUILD_GPU);
    let api = format!("{API}struct Sort {{ void run(); }};\n");
    let sorts = format!("{ADD}void Sort::run() {{}}\n");
    let user = "#include \"api.h\"\nvoid sort() { Sort().run(); }\n";
    let files = [
        ("api.h", &*api),
        ("api.cpp", user),
        ("b/cuda/add.cpp", &sorts),
        ("b/none/add.cpp", &sorts),
    ];
    let sort = s.commit("Add Sort", &files);

    let run = s.ok("bump main --verify --record --in-place");
    assert_eq!(found(&run)[0], "undefined Sort::run b/gpu/add.cpp:2");
    let evidence: Value = serde_json::from_str(&s.read("fixstack.evidence.json")).unwrap();
    assert_eq!(evidence["builds"][0]["result"], "passed");
    assert_eq!(evidence["builds"][0]["tree"], run.json["tree"]["digest"]);
    let unlinked = s.exits(1, "verify --symbols Sort");
    assert_eq!(unlinked.json["build"]["errors"][0]["likely_commit"], sort);

    let wider = s.commit("Widen", &[("api.h", &api.replace("int n", "int n, int m"))]);
    s.ok("bump main");
    let broken = s.exits(1, "verify");
    assert_eq!(broken.json["build"]["errors"][0]["likely_commit"], wider);
    s.exits(1, "verify --record");
    assert_contains(&s.read("LOCAL_FIXES.md"), "failed to build on");
}

#[test]
fn a_proof_does_not_stand_beside_an_unbuilt_tree_in_silence() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(
        1,
        "a",
        5,
        "five",
        &tested("{name: t, present: five, in: [a]}"),
    );

    let said = s.sh("fixstack verify --prove --record");
    assert_contains(&said, "1 proven; the tree was not built");
    assert_contains(&s.sh("fixstack list"), "the tree was not built");
    assert_contains(&s.read("LOCAL_FIXES.md"), "not built on any recorded host");

    s.ok("verify --record --build true");
    assert_lacks(&s.sh("fixstack list; cat LOCAL_FIXES.md"), "not built");
}

#[test]
fn a_commit_to_a_twin_stays_open_until_it_is_ported_or_excused() {
    let s = with_backend();
    let in_kernel = |subject, changes| s.commit(subject, &[("b/cuda/kernel.cu", &lines(changes))]);
    let fits = in_kernel("Fits", &[(5, "five")]);
    let clashes = in_kernel("Clashes", &[(5, "five"), (20, "cuda")]);
    let needless = in_kernel("Needless", &[(5, "five"), (20, "cuda"), (28, "x")]);
    s.commit("No twin", &[("b/cuda/other.cu", "x\n")]);
    let open = |run: Run| {
        let entries = items(&run.json["drift"]).iter();
        Vec::from_iter(entries.map(|it| it["commit"].as_str().unwrap().to_owned()))
    };

    let ahead = s.exits(1, "drift main");
    assert_eq!(
        found(&ahead)[0],
        "unported b/cuda/kernel.cu b/gpu/kernel.hip:1"
    );
    assert_contains(ahead.json["drift"][0]["hunks"].as_str().unwrap(), "+five");
    assert_eq!(open(s.ok("bump main")), [&*fits, &clashes, &needless]);

    s.ok(&format!("pick {fits}"));
    assert_eq!(
        s.tree("b/gpu/kernel.hip"),
        lines(&[(5, "five"), (20, "hip")])
    );
    assert_eq!(open(s.ok("status")), [&*clashes, &needless]);

    s.exits(1, &format!("pick {clashes}"));
    assert_contains(&s.tree("b/gpu/kernel.hip"), "<<<<<<<");
    s.edit("b/gpu/kernel.hip", &lines(&[(5, "five"), (20, "both")]));
    s.ok("pick --continue");
    assert_eq!(open(s.exits(1, "drift")), [&*needless]);

    let excuse = format!(
        "    not-ported: {{\"{}\": We have none.}}\n",
        &needless[..8]
    );
    s.append("fixstack.yaml", &excuse);
    s.ok("check --strict");
    s.ok("retire 1 2");
    assert_eq!(open(s.exits(1, "check --strict")), [fits, clashes]);
}

#[test]
fn a_commit_that_the_pin_lacks_goes_to_upstreams_file_and_to_its_twin() {
    let s = with_backend();
    let commit = s.commit("Mend", &[("b/cuda/kernel.cu", &lines(&[(5, "five")]))]);

    s.ok(&format!("pick {commit}"));
    assert_eq!(s.tree("b/cuda/kernel.cu"), lines(&[(5, "five")]));
    assert_eq!(found(&s.ok("bump main")), [""; 0]);
    assert_eq!(
        s.tree("b/gpu/kernel.hip"),
        lines(&[(5, "five"), (20, "hip")])
    );
}

#[test]
fn a_stopped_bump_shows_drift_and_not_its_own_conflicts() {
    let s = Sandbox::new(&[("api.h", API), ("a.cpp", GPU)]);
    let ours = GPU.replace("(2)", "(3)") + "\n\n\n\nint more = scale(4);\n";
    s.diff_fix(1, "a.cpp", GPU, &ours, UNTESTED);
    s.files_fix(
        2,
        &[("b.cpp", "#include \"api.h\"\nint b = scale(1);\n")],
        UNTESTED,
    );
    s.ok("render");
    s.write("../up/a.cpp", GPU.replace("(2)", "(2, 2)"));
    change_scale(&s, "int n, int by");

    let stopped = found(&s.exits(1, "bump main"));
    assert!(
        stopped.contains(&"changed scale b.cpp:2".to_owned()),
        "{stopped:?}"
    );
    assert!(
        !stopped.contains(&"changed scale a.cpp:3".to_owned()),
        "{stopped:?}"
    );
    assert_eq!(found(&s.exits(1, "drift")), stopped);
}

#[test]
fn a_header_counts_as_compiled_through_the_units_that_include_it() {
    let s = Sandbox::new(&[("api.h", API), ("cpu.cpp", ADD)]);
    let inline = "#include \"api.h\"\ninline int k() { return scale(1); }\n";
    s.files_fix(
        1,
        &[("k/k.h", inline), ("gpu.cpp", "#include \"k/k.h\"\n")],
        UNTESTED,
    );
    s.ok("render");
    change_scale(&s, "long n");
    s.ok("bump main");

    for (unit, code) in [("cpu.cpp", 1), ("gpu.cpp", 0)] {
        s.sh(&format!(
            "fixstack verify --record --build 'c++ -I. -fsyntax-only {unit}'"
        ));
        s.exits(code, "check --strict");
    }
}

#[test]
fn a_twin_is_followed_through_a_rename_and_a_wrong_folder_is_refused() {
    let s = with_backend();
    s.sh("git -C ../up mv b/cuda/kernel.cu b/cuda/renamed.cu");
    s.commit("Rename", &[]);
    let mend = s.commit("Mend", &[("b/cuda/renamed.cu", &lines(&[(5, "five")]))]);

    let run = s.ok("bump main");
    assert_eq!(
        found(&run),
        ["unported b/cuda/renamed.cu b/gpu/kernel.hip:1"]
    );
    s.ok(&format!("pick {mend}"));
    s.ok("check --strict");

    s.replace("fixstack.yaml", "b/cuda}", "b/cdua}");
    s.exits(2, "drift")
        .says("has a twin in upstream's `b/cdua`");
}

#[test]
fn a_folder_that_is_changed_in_place_is_compared_with_the_tree_that_was_written() {
    let s = Sandbox::empty();
    s.write("../lib/api.h", API);
    s.write("../lib/a.cpp", ADD);
    s.write(
        "fixstack.yaml",
        "format: 1\nname: p\nsource: {path: ../lib}\n",
    );
    s.diff_fix(1, "a.cpp", ADD, GPU, UNTESTED);
    s.ok("apply");
    s.replace("../lib/api.h", "int n", "int n, int by");

    let run = s.ok("bump");
    assert_eq!(found(&run), ["changed scale a.cpp:3"]);
    assert_eq!(run.json["drift"][0]["commit"], Value::Null);
}

#[test]
fn a_function_that_c_has_lost_stays_open_where_the_compiler_only_warns() {
    let s = Sandbox::new(&[
        ("api.h", "int plan(int n);\n"),
        ("cpu.c", "int main() {}\n"),
    ]);
    let calls = "#include \"api.h\"\nint main() { return plan(1); }\n";
    s.files_fix(1, &[("gpu.c", calls)], UNTESTED);
    s.ok("render");
    s.commit("Drop plan", &[("api.h", "int other(void);\n")]);
    s.ok("bump main");

    let build = "cd $FIXSTACK_BUILD; cc -std=c89 -c ../tree/gpu.c; cc -o p ../tree/cpu.c";
    let said = s.sh(&format!("fixstack verify --record --build '{build}' 2>&1"));
    assert_contains(&said, "drift stays open in gpu.c");
    s.exits(1, "check --strict");
}

#[test]
fn a_build_closes_no_line_that_it_has_passed_over() {
    let hidden = [
        "#ifdef GPU\nint k() { return scale(1); }\n#endif\n",
        "#define K scale(1)\n#ifdef GPU\nint k() { return K; }\n#endif\n",
        "template <class T>\nint k(T t) { return scale(t); }\n#ifdef GPU\nint n = k(1);\n#endif\n",
        "template <class T>\nint k(T t) { return ::scale(t); }\n#ifdef GPU\nint n = k(1);\n#endif\n",
    ];
    for code in hidden {
        let s = Sandbox::new(&[("api.h", API)]);
        let shared = format!("#include \"api.h\"\nint all() {{ return scale(0); }}\n{code}");
        s.files_fix(1, &[("shared.cpp", &shared)], UNTESTED);
        s.ok("render");
        change_scale(&s, "long n");
        assert_eq!(found(&s.ok("bump main")).len(), 2, "{code}");

        for (flags, exit) in [("", 1), ("-DGPU", 0)] {
            let build = format!("c++ {flags} -fsyntax-only shared.cpp");
            s.sh(&format!("fixstack verify --record --build '{build}'"));
            s.exits(exit, "check --strict");
            assert_eq!(s.read(".fixstack/tree/shared.cpp"), shared);
        }
    }
}

#[test]
fn a_missing_definition_is_closed_by_a_link_that_has_our_file() {
    let s = with_backend();
    let api = format!("{API}struct Sort {{ void run(); }};\n");
    let sorts = format!("{ADD}void Sort::run() {{}}\n");
    let main = "int scale(int n) { return n; }\nint main() {}\n";
    let backends = ["b/cuda/add.cpp", "b/none/add.cpp"].map(|path| (path, &*sorts));
    s.commit(
        "Add Sort",
        &[&backends[..], &[("api.h", &api), ("api.cpp", main)]].concat(),
    );
    s.ok("bump main");

    for (backend, is_open) in [("cuda", true), ("gpu", false)] {
        let link = format!("c++ -I. -o $FIXSTACK_BUILD/p api.cpp b/{backend}/add.cpp");
        let build = format!("c++ -I. -fsyntax-only b/gpu/add.cpp && {link}");
        s.sh(&format!("fixstack verify --record --build '{build}'"));
        let open = found(&s.ok("status"));
        assert_eq!(
            open[0].starts_with("undefined Sort::run"),
            is_open,
            "{open:?}"
        );
    }
}

#[test]
fn a_fork_that_is_behind_the_pin_is_looked_at_without_a_bump() {
    let s = with_backend();
    change_scale(&s, "int n, int by");
    let open = found(&s.ok("bump main"));

    s.sh("rm fixstack.drift.json");
    assert_contains(
        &s.exits(1, "check --strict").json.to_string(),
        "drift is not known",
    );
    s.ok("render");
    assert_eq!(found(&s.exits(1, "check --strict")), open);

    // So it is for a project that has never been locked.
    s.sh("rm fixstack.drift.json fixstack.lock");
    s.ok("render");
    assert_eq!(found(&s.exits(1, "check --strict")), open);
}

#[test]
fn a_build_that_fails_before_its_compiler_closes_nothing_and_a_silent_compiler_does() {
    let s = Sandbox::new(&[("api.h", API)]);
    let calls = "#include \"api.h\"\nint a = scale(0);\nint b = scale(1);\n";
    s.files_fix(1, &[("k.cpp", calls)], UNTESTED);
    s.ok("render");
    change_scale(&s, "long n");
    s.ok("bump main");

    for (build, exit) in [
        ("test $(wc -c < k.cpp) -lt 60", 1),
        ("c++ -fsyntax-only k.cpp 2>/dev/null", 0),
    ] {
        s.sh(&format!("fixstack verify --record --build '{build}'"));
        s.exits(exit, "check --strict");
    }
}

#[test]
fn a_merge_keeps_the_drift_of_both_branches() {
    for (on_side, after_merge) in [
        ("true", "render"),
        ("true", "apply"),
        ("fixstack bump main", "render"),
    ] {
        let s = Sandbox::new(&[("api.h", API)]);
        let calls = "#include \"api.h\"\nint a = scale(0);\n";
        s.files_fix(1, &[("j.cpp", calls)], UNTESTED);
        s.ok("render");
        s.sh("git init -q -b main; git add -A; git commit -qm base; git checkout -q -b side");
        s.files_fix(2, &[("k.cpp", calls)], UNTESTED);
        s.ok("render");
        change_scale(&s, "int n, int by");
        s.sh(&format!(
            "{on_side}; git add -A; git commit -qm fix; git checkout -q main"
        ));
        s.sh("fixstack bump main; git add -A; git commit -qm bump; git merge side || true");

        s.ok(after_merge);

        let both = ["changed scale j.cpp:2", "changed scale k.cpp:2"];
        assert_eq!(
            found(&s.exits(1, "check --strict")),
            both,
            "{on_side}, {after_merge}"
        );
    }
}

#[test]
fn a_fix_that_comes_by_a_squash_or_a_cherry_pick_brings_its_drift() {
    for bring in ["git merge --squash side", "git cherry-pick side"] {
        let s = Sandbox::new(&[("api.h", API)]);
        s.files_fix(1, &[("notes", "x\n")], UNTESTED);
        s.ok("render");
        s.sh("git init -q -b main; git add -A; git commit -qm base; git checkout -q -b side");
        s.files_fix(
            2,
            &[("k.cpp", "#include \"api.h\"\nint a = scale(0);\n")],
            UNTESTED,
        );
        s.ok("render");
        s.sh("git add -A; git commit -qm fix; git checkout -q main");
        change_scale(&s, "int n, int by");
        s.sh("fixstack bump main; git add -A; git commit -qm bump");
        s.sh(&format!(
            "{bring} || git checkout --ours LOCAL_FIXES.md; git commit -qam taken || true"
        ));

        s.exits(1, "check");
        s.ok("render");

        assert_eq!(
            found(&s.exits(1, "check --strict")),
            ["changed scale k.cpp:2"],
            "{bring}"
        );
    }
}

#[test]
fn a_fix_brings_its_drift_although_the_other_side_of_the_lock_is_kept() {
    let keep = "git checkout --ours fixstack.lock LOCAL_FIXES.md; git add -A";
    for bring in [
        "git merge --squash side; fixstack render".to_owned(),
        format!("git merge --squash side; {keep}; git commit -qm taken; fixstack renumber"),
        format!(
            "git merge --squash side; {keep}; git commit -qm taken; git branch -D side; \
             fixstack renumber"
        ),
        format!(
            "git checkout -q side; git rebase main; {keep}; \
             GIT_EDITOR=true git rebase --continue; fixstack renumber"
        ),
    ] {
        let s = Sandbox::new(&[("api.h", API)]);
        s.ok("render");
        s.sh("git init -q -b main; git add -A; git commit -qm base; git checkout -q -b side");
        let calls = "#include \"api.h\"\nint a = scale(0);\n";
        s.sh("fixstack new theirs");
        s.edit("k.cpp", calls);
        s.sh("fixstack capture --add k.cpp; git add -A; git commit -qm fix; git checkout -q main");
        change_scale(&s, "int n, int by");
        s.sh("fixstack apply; fixstack bump main; fixstack new ours");
        s.edit("notes", "x\n");
        s.sh("fixstack capture --add notes; git add -A; git commit -qm bump");

        s.sh(&format!(
            "set +e; {bring}; sed -i s/TODO/Why/ fixes/0*; fixstack render"
        ));

        let open = found(&s.exits(1, "check --strict"));
        assert_eq!(open, ["changed scale k.cpp:2"], "{bring}");
    }
}

#[test]
fn a_build_closes_nothing_that_its_compiler_lets_pass() {
    let [old_base, new_base] =
        ["int", "long"].map(|it| format!("struct B {{ virtual void f({it}); }};\n"));
    for (old, new, file, code) in [
        (
            "typedef int *A;\nvoid f(A a);\n",
            "typedef int *A;\ntypedef char *B;\nvoid f(B a);\n",
            "k.c",
            "void k(A a) { f(a); }",
        ),
        (
            &old_base,
            &new_base,
            "k.cpp",
            "struct K : B { virtual void f(int); };",
        ),
        (
            "void f(int);\n",
            "#ifndef GPU\nvoid f(long);\n#endif\n",
            "k.c",
            "void k(void) { f(1); }",
        ),
    ] {
        let s = Sandbox::new(&[("api.h", old)]);
        s.files_fix(
            1,
            &[(file, &format!("#include \"api.h\"\n{code}\n"))],
            UNTESTED,
        );
        s.ok("render");
        s.commit("Change", &[("api.h", new)]);
        s.ok("bump main");

        s.sh(&format!(
            "fixstack verify --record --build 'cc -fsyntax-only {file}' || true"
        ));

        assert_eq!(found(&s.exits(1, "check --strict")).len(), 1, "{code}");
    }
}
