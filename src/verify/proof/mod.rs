//! Takes a fix out, leaves its tests, and sees whether they fail on the defect.

mod experiment;
mod failure;
mod inline_tests;
mod prover;
mod report;
mod site;
mod subject;
mod taken_out;
mod verdict;

pub use self::prover::Prover;
pub use self::report::ProofReport;
pub use self::site::InPlace;
pub use self::subject::Subject;
