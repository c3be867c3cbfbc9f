//! The workflows in ci-examples/, as far as they can be tried without GitHub.

use serde_json::Value;

use crate::support::*;

fn text(name: &str) -> String {
    std::fs::read_to_string(format!("{REPOSITORY}/ci-examples/{name}.yml")).unwrap()
}

fn workflow(name: &str) -> Value {
    serde_yaml::from_str(&text(name)).unwrap()
}

/// Runs the steps of a job that call the program, for a project in a folder of the checkout.
fn run_job(s: &Sandbox, name: &str, job: &str, variables: &str) {
    for step in items(&workflow(name)["jobs"][job]["steps"]) {
        if let Some(script) = step["run"].as_str()
            && !script.contains("cargo install")
        {
            s.sh(&format!(
                "cd ..; mkdir -p temp
                export PROJECT=project RUNNER_TEMP=$PWD/temp GITHUB_STEP_SUMMARY=$PWD/summary
                {variables}
                {script}"
            ));
        }
    }
}

#[test]
fn the_workflows_need_nothing_that_a_forks_pull_request_lacks() {
    for name in ["gate", "sharded-verify", "forecast"] {
        for context in ["vars.", "secrets."] {
            assert_lacks(&text(name), &format!("{{ {context}"));
        }
    }

    // A required check that does not run on one of these blocks the merge for ever.
    for name in ["gate", "sharded-verify"] {
        let workflow = workflow(name);
        let triggers: Vec<&String> = workflow["on"].as_object().unwrap().keys().collect();
        assert_eq!(
            triggers,
            ["pull_request", "merge_group", "push", "workflow_dispatch"]
        );
    }
}

#[test]
fn the_workflows_commands_pass_on_a_sound_project() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(
        1,
        "a",
        5,
        "five",
        &tested("{name: spelt, present: five, in: a}"),
    );
    s.ok("render");

    run_job(&s, "gate", "gate", "");
    s.sh("rm ../temp/junit.xml");
    for shard in 1..=3 {
        run_job(
            &s,
            "sharded-verify",
            "shard",
            &format!("SHARD={shard} SHARDS=3"),
        );
    }
    run_job(&s, "sharded-verify", "merge", "");
    run_job(&s, "forecast", "forecast", "");

    assert_contains(&s.read("../temp/junit.xml"), "spelt");
    assert!(s.read("../summary").starts_with("## Forecast\n    "));
}
