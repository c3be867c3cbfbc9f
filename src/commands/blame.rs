//! `blame`: who wrote each line of a file.

use std::path::PathBuf;

use serde::Serialize;

use crate::diagnostic::Diagnostic;
use crate::engine::{Workspace, plans};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::output::table::table;
use crate::output::{Line, Output, styles};
use crate::stack::Item;
use crate::text::{encoding, line_end, lines};
use crate::tree::TreePath;

#[derive(clap::Args)]
pub struct Args {
    /// A path from the tree's root
    file: PathBuf,
}

#[derive(Serialize)]
struct Blame {
    path: TreePath,
    lines: Vec<BlamedLine>,
}

#[derive(Serialize)]
struct BlamedLine {
    line: usize,
    /// `upstream`, `layer NAME` or `fix N`.
    owner: String,
    fix: Option<FixId>,
    text: String,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let evaluation = workspace.evaluate()?;
    let stack = &evaluation.stack;
    let updated = plans::store_missing_lock(&workspace, &evaluation)?;
    let output = Output::of_stack(stack).with_updated(updated);

    let path = workspace.tree_path(&args.file)?;
    let Some(entry) = stack.tree.get(&path) else {
        let error = Diagnostic::invalid(format!("the tree has no file {path}"));
        return Ok(output.with_errors([error.help("give the path from the tree's root")]));
    };

    let text = entry.blob.bytes()?;
    let mut lines = Vec::new();
    let mut rows = Vec::new();
    for (owner, text) in stack.blame(&path)?.into_iter().zip(lines::split(&text)) {
        let line = BlamedLine::new(lines.len() + 1, owner.as_ref(), text);
        rows.push(line.row(owner.as_ref()));
        lines.push(line);
    }

    Ok(output
        .with_detail("blame", &Blame { path, lines })
        .with_lines(table(rows)))
}

impl BlamedLine {
    fn new(number: usize, owner: Option<&Item>, text: &[u8]) -> Self {
        Self {
            line: number,
            owner: owner.map_or("upstream".to_owned(), Item::to_string),
            fix: match owner {
                Some(Item::Fix(id)) => Some(*id),
                _ => None,
            },
            text: encoding::lossy(line_end::chomp(text)).into_owned(),
        }
    }

    fn row(&self, owner: Option<&Item>) -> [Line; 3] {
        let style = match owner {
            Some(Item::Fix(_)) => styles::GOOD,
            Some(Item::Layer(_)) => styles::NOTABLE,
            None => styles::FAINT,
        };
        [
            Line::styled(style, &self.owner),
            Line::styled(styles::FAINT, format!("{:>5}", self.line)),
            self.text.as_str().into(),
        ]
    }
}
