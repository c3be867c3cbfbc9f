//! A seeded random walk over the changing commands, checked against a model after every step.

mod model;
mod walk;

use std::collections::BTreeSet;

use self::walk::{STEPS, Walk};

#[test]
fn random_commands_keep_the_project_equal_to_its_model() {
    let mut taken = BTreeSet::new();
    for seed in 1..=4 {
        let mut walk = Walk::new(seed);
        for _ in 0..40 {
            taken.insert(walk.step());
        }
    }

    let missed: Vec<_> = STEPS.iter().filter(|step| !taken.contains(step)).collect();
    assert!(missed.is_empty(), "no walk took {missed:?}");
}
