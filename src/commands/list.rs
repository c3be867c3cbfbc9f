//! `list`: one line for each fix.

use crate::diagnostic::count;
use crate::engine::Workspace;
use crate::evaluate::{Context, Result};
use crate::output::Output;
use crate::output::table::table;

pub fn run(context: &Context) -> Result<Output> {
    let project = Workspace::to_read(context)?.project()?;
    let output = Output::of_project(&project);
    if output.fixes.is_empty() {
        let line = "no fixes yet: `fixstack new TITLE` begins one".to_owned();
        return Ok(output.with_lines(vec![line]));
    }

    let mut rows = Vec::new();
    for fix in &output.fixes {
        rows.push([
            format!("{:>3}", fix.id),
            fix.standing(),
            count(fix.files.len(), "file"),
            count(fix.tests.len(), "test"),
            fix.title.clone(),
        ]);
    }
    Ok(output.with_lines(table(&rows)))
}
