//! Finishes what `git merge` began, where both branches have changed the project.

mod numbers;
mod settle;

pub use self::settle::{Settled, settle};
