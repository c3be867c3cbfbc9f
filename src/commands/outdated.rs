//! `outdated`: upstream's latest release, and what it means for the fixes.

use itertools::Itertools;

use crate::diagnostic::listing;
use crate::engine::Workspace;
use crate::engine::bump::{self, Outdated};
use crate::evaluate::{Context, Result};
use crate::output::{Line, Output, styles};
use crate::stack::Item;

pub fn run(context: &Context) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let outdated = bump::outdated(&workspace)?;

    let mut output = Output::of_project(&*workspace.project()?);
    for fix in &mut output.fixes {
        fix.outcome = outdated
            .outcomes
            .get(&Item::Fix(fix.id))
            .copied()
            .or(fix.outcome);
    }
    for layer in &mut output.layers {
        layer.outcome = outdated
            .outcomes
            .get(&Item::Layer(layer.name.clone()))
            .copied();
    }

    let cells = [versions(&outdated), effect(&outdated)];
    let mut lines = cells
        .iter()
        .filter(|it| !it.to_string().is_empty())
        .cloned()
        .collect_vec();
    lines.extend(
        outdated
            .target
            .iter()
            .map(|to| Line::markup(&format!("next: `fixstack bump {to}`"))),
    );
    Ok(output
        .with_detail("outdated", &outdated)
        .with_lines(lines)
        .with_row(cells))
}

fn versions(outdated: &Outdated) -> Line {
    let pinned = outdated.version.as_deref().unwrap_or("the pin");
    match (&outdated.latest, &outdated.target) {
        (Some(latest), Some(_)) => {
            Line::from(format!("{pinned} → ")) + Line::styled(styles::STRONG, latest)
        }
        (Some(latest), None) if latest == pinned => {
            Line::styled(styles::GOOD, format!("{pinned} is the latest"))
        }
        (Some(latest), None) => format!("{pinned} is past the latest release, {latest}").into(),
        (None, _) => Line::styled(
            styles::DOUBTFUL,
            format!("{pinned}; the latest is not known"),
        ),
    }
}

fn effect(outdated: &Outdated) -> Line {
    if outdated.target.is_none() {
        return Line::from("");
    }
    let stopped = outdated
        .outcomes
        .iter()
        .filter(|(_, it)| it.needs_a_person());
    let stopped = stopped.map(|(item, _)| item).collect_vec();

    let mut line = Line::from("");
    if !outdated.absorbed.is_empty() {
        line += format!("upstream has taken fix {}; ", listing(&outdated.absorbed));
    }
    if !outdated.unforeseen.is_empty() {
        line += format!("fix {} could not be tried; ", listing(&outdated.unforeseen));
        if stopped.is_empty() {
            return line + "no other would stop a bump";
        }
    }
    if stopped.is_empty() {
        return line + "a bump would not stop";
    }
    line + Line::styled(
        styles::BAD,
        format!("a bump would stop at {}", listing(stopped)),
    )
}
