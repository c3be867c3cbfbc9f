//! `diff`.

use crate::diagnostic::Diagnostic;
use crate::evaluate::{Context, Result};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_context: &Context, _args: &Args) -> Result<Output> {
    Err(Diagnostic::invalid("`diff` is not built yet").into())
}
