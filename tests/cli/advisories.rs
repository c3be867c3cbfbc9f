//! The vulnerabilities that fixes mend, in LOCAL_FIXES.md and in OpenVEX.

use serde_json::Value;

use crate::support::*;

/// A project with a tested fix, a backport, and a fix with neither, for CVE-2025-1001 to 1003.
fn sandbox() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.sh("git -C ../up tag v1.0");
    s.write(
        "fixstack.yaml",
        "format: 1\nname: lib\nsource: {git: ../up, rev: 'v{version}', version: '1.0', purl: 'pkg:npm/@o/lib'}\n",
    );
    let test = tested("{name: t, run: grep -q mine a}");
    s.line_fix(
        1,
        "a",
        5,
        "mine",
        &format!("advisories: [CVE-2025-1001]\n{test}"),
    );
    s.commit(
        "Mend\n\nUnlike CVE-2025-9999.\n\nCVE: CVE-2025-1002",
        &[("a", &lines(&[(15, "up")]))],
    );
    s.ok("pick main");
    s.line_fix(3, "a", 25, "ours", UNTESTED);
    s.replace("patches/3.patch", "A header.", "CVE: CVE-2025-1003");
    s.ok("render");
    s
}

fn exported(s: &Sandbox) -> Value {
    s.ok("export --format openvex --out ../vex.json");
    serde_json::from_str(&s.read("../vex.json")).unwrap()
}

fn statuses(s: &Sandbox) -> Vec<String> {
    let document = exported(s);
    let statements = items(&document["statements"]).iter();
    statements
        .map(|it| it["status"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn advisories_come_from_records_and_trailers() {
    let s = sandbox();

    for number in 1001..=1003 {
        assert_contains(
            &s.read("LOCAL_FIXES.md"),
            &format!("Advisories: CVE-2025-{number}."),
        );
    }
    let document = exported(&s);
    assert_eq!(items(&document["statements"]).len(), 3);
    assert_eq!(
        document["statements"][0]["products"][0]["@id"],
        "pkg:npm/%40o/lib@1.0"
    );
}

#[test]
fn fixed_is_said_on_evidence() {
    let s = sandbox();
    assert_eq!(
        statuses(&s),
        ["under_investigation", "fixed", "under_investigation"]
    );

    s.ok("verify --prove --record");
    assert_eq!(statuses(&s)[0], "fixed");
    assert_contains(
        &exported(&s)["statements"][0]["status_notes"].to_string(),
        "proven",
    );

    s.ok("retire 1,2 --reason Slow");
    assert_eq!(statuses(&s), ["under_investigation"; 3]);
    s.exits(1, "verify --record");
    assert_eq!(statuses(&s)[0], "affected");
}

#[test]
fn a_fix_that_upstream_has_taken_stays_fixed() {
    let s = sandbox();
    s.sh("git -C ../up tag v1.1; fixstack bump 1.1");

    assert_eq!(statuses(&s)[1], "fixed");
}

#[test]
fn upstreams_change_is_not_fixed_once_its_old_code_is_back() {
    for undoing in [
        "fixstack new Back; sed -i.x 's/^up$/15/' .fixstack/tree/a; rm .fixstack/tree/a.x; fixstack capture",
        "git -C ../up tag v1.1; fixstack bump 1.1; fixstack bump 1.0 || fixstack bump --continue --accept 2",
    ] {
        let s = sandbox();
        s.sh(undoing);

        assert_contains(&s.tree("a"), "\n15\n");
        assert_eq!(statuses(&s)[1], "under_investigation", "{undoing}");
    }
}

#[test]
fn an_absorbed_fix_does_not_count_on_an_older_pin_that_has_other_code() {
    let s = sandbox();
    s.sh("git -C ../up tag v1.1; fixstack bump 1.1; git -C ../up checkout -q v1.0");
    s.commit("Old", &[("a", &lines(&[(15, "as it was long ago")]))]);

    s.sh("git -C ../up tag v0.9; fixstack bump 0.9");

    assert_eq!(statuses(&s)[1], "under_investigation");
}

#[test]
fn an_advisory_is_not_fixed_with_one_of_its_fixes_retired() {
    let s = sandbox();
    s.replace("patches/3.patch", "CVE-2025-1003", "CVE-2025-1002");

    s.ok("retire 3 --reason Slow");

    assert_eq!(statuses(&s)[1], "under_investigation");
}

#[test]
fn a_failure_that_has_gone_stale_does_not_turn_into_fixed() {
    let s = sandbox();
    s.sh(r"sed -i.x '/^untested/d' fixes/0002*.yaml; rm fixes/*.x
        echo 'tests: [{name: t, present: absent, in: [a]}]' >> $(echo fixes/0002*.yaml)");
    s.exits(1, "verify --record");
    assert_eq!(statuses(&s)[1], "affected");

    s.sh("fixstack new Other; echo more >> .fixstack/tree/a; fixstack capture");

    assert_eq!(statuses(&s)[1], "under_investigation");
}

#[test]
fn nothing_is_said_of_a_tree_that_the_host_does_not_build() {
    let s = sandbox();
    s.append("fixstack.yaml", "outputs: [{dir: vendor}]\n");
    s.sh("fixstack render; cp ../up/a vendor/a");

    s.exits(1, "export --format openvex").says("vendor/a");
}

#[test]
#[ignore = "needs FIXSTACK_OPENVEX_SCHEMA, the path of openvex/spec's openvex_json_schema.json"]
fn the_document_fits_the_schema_of_openvex() {
    let mut schemas = boon::Schemas::new();
    let mut compiler = boon::Compiler::new();
    compiler.enable_format_assertions();
    let file = std::env::var("FIXSTACK_OPENVEX_SCHEMA").unwrap();
    let schema = compiler.compile(&file, &mut schemas).unwrap();
    let s = sandbox();
    s.ok("retire 1 --reason Slow");
    s.exits(1, "verify --record");

    assert_eq!(statuses(&s), ["affected", "fixed", "under_investigation"]);
    schemas.validate(&exported(&s), schema).unwrap();
}

#[test]
fn a_backport_that_is_not_upstreams_code_any_more_is_not_fixed() {
    let edit = "sed 's/^up$/weaker/' .fixstack/tree/a > ../a; cp ../a .fixstack/tree/a";
    let by_a_later_fix = format!("fixstack new Later; {edit}; fixstack capture");
    let as_if_resolved = "sed -i.x 's/^+up$/+weaker/; /^  *seen:/d' patches/0002* fixes/0002*
        rm patches/*.x fixes/*.x; fixstack render";
    for change in [by_a_later_fix.as_str(), as_if_resolved] {
        let s = sandbox();
        s.sh(change);

        assert_eq!(statuses(&s)[1], "under_investigation", "{change}");
    }
}
