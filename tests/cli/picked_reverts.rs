//! Stacks that carry a commit and its revert, through a bump.

use crate::support::*;

#[test]
fn a_picked_revert_stays_while_the_fix_that_it_takes_back_does() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", "b\n")]);
    let change = s.commit("Change", &[("a", &lines(&[(5, "wrong")]))]);
    let revert = s.commit("Take it back", &[("a", &lines(&[]))]);
    s.sh(&format!(
        "fixstack pick {change}; echo ours >> .fixstack/tree/b; fixstack capture 1; fixstack pick {revert}"
    ));

    s.ok("bump main");

    assert_eq!(s.tree("a"), lines(&[]));
    assert_eq!(s.tree("b"), "b\nours\n");
}

#[test]
fn a_change_that_is_picked_again_after_its_revert_outlasts_both() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let fixed = lines(&[(5, "fixed")]);
    let change = s.commit("Change", &[("a", &fixed)]);
    let revert = s.commit("Take it back", &[("a", &lines(&[]))]);
    let again = s.commit("Once more", &[("a", &fixed)]);
    s.sh(&format!(
        "fixstack pick {change}; fixstack pick {revert}; fixstack pick {again}"
    ));

    s.ok(&format!("bump {revert}"));

    assert_eq!(s.tree("a"), fixed);
}

#[test]
fn a_revert_outlasts_what_it_reverts_and_then_lands_without_a_review() {
    let moved = lines(&[])
        .replacen('\n', "\nmoved\n", 20)
        .replacen("moved\n", "", 19);
    let first = format!("moved\n{}", lines(&[]));
    for changed in [moved, lines(&[(5, "wrong")])] {
        let s = Sandbox::new(&[("a", &first)]);
        let change = s.commit("Change", &[("a", &changed)]);
        let revert = s.commit("Take it back", &[("a", &first)]);
        s.sh(&format!("fixstack pick {change}; fixstack pick {revert}"));

        for pin in [change, revert] {
            s.ok(&format!("bump {pin}"));
            assert_eq!(s.tree("a"), first);
        }
    }
}
