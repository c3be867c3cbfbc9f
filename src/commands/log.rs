//! `log`: the operations that changed the project, newest first.

use jiff::Timestamp;
use serde::Serialize;

use crate::engine::Workspace;
use crate::engine::log::{self, OperationLog};
use crate::engine::operation::{Direction, Operation};
use crate::evaluate::{Context, Result};
use crate::output::pin_tags::PinTags;
use crate::output::table::table;
use crate::output::{Line, Output};
use crate::project::access;

#[derive(Serialize)]
struct LogEntry<'a> {
    id: u64,
    description: String,
    /// The time, in RFC 3339.
    time: String,
    /// The committed files that the operation changed.
    files: Vec<&'a str>,
}

pub fn run(context: &Context) -> Result<Output> {
    let root = log::find_root(&context.folder)?;
    let log = access::between_changes(&root, context.progress, &context.warnings, || {
        OperationLog::read(&root)
    })?;
    context.warnings.extend(log.damage());

    // The log is worth reading most when the project no longer opens.
    let tags = Workspace::to_read(context).map(|workspace| PinTags::of_workspace(&workspace));
    let tags = tags.unwrap_or_default();

    let next_undone = log.next(Direction::Undo).map(|operation| operation.id);
    let mut entries = Vec::new();
    let mut rows = Vec::new();
    for operation in log.operations().into_iter().rev() {
        let time = Timestamp::from_second(operation.time).unwrap_or_default();
        let entry = LogEntry::new(operation, time);

        let mark = if next_undone == Some(entry.id) {
            "*"
        } else {
            " "
        };
        rows.push([
            format!("{mark}{:>4}", entry.id).into(),
            time.strftime("%F %R UTC").to_string().into(),
            tags.add_to_labels(&entry.description).into(),
        ]);
        entries.push(entry);
    }

    let mut lines = table(rows);
    if entries.is_empty() {
        lines.push("no operation has changed the project yet".into());
    } else if next_undone.is_some() {
        lines.push(Line::markup("`fixstack undo` takes back the one marked *"));
    }
    Ok(Output::default()
        .with_detail("log", &entries)
        .with_lines(lines))
}

impl<'a> LogEntry<'a> {
    fn new(operation: &'a Operation, time: Timestamp) -> Self {
        let description = match operation.direction() {
            Some(direction) => format!("{direction}: {}", operation.description),
            None => operation.description.clone(),
        };
        Self {
            id: operation.id,
            description,
            time: time.to_string(),
            files: operation
                .files
                .iter()
                .map(|file| file.path.as_str())
                .collect(),
        }
    }
}
