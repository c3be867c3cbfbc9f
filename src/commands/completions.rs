//! `completions`: a completion script for a shell.

use crate::output::Output;
use crate::text::encoding;

#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(mut program: clap::Command, args: &Args) -> Output {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "fixstack", &mut script);
    Output::of_document(encoding::lossy(&script).into_owned())
}
