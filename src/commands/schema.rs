//! `schema`: the JSON Schema of one of a project's files.

use crate::engine::records::schema::Schema;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// Which file's
    #[arg(value_enum, default_value = "record")]
    kind: Schema,
}

pub fn run(args: &Args) -> Output {
    Output::of_document(args.kind.text())
}
