//! `forecast`: where each layer and fix first breaks on the way to a revision.

use crate::diagnostic::{Diagnostic, count};
use crate::engine::Workspace;
use crate::evaluate::forecast::{Event, Forecast, Horizon};
use crate::evaluate::{Context, Result};
use crate::output::Output;
use crate::output::table::table;

#[derive(clap::Args)]
pub struct Args {
    /// A revision; by default the tip of the manifest's `branch`
    #[arg(value_name = "TO")]
    to: Option<String>,
    /// Follow this layer's fork, not the source
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Exit 1 if anything breaks on the way
    #[arg(long)]
    strict: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let project = workspace.project()?;
    let horizon = Horizon {
        layer: args.layer.as_deref(),
        to: args.to.as_deref(),
    };
    let forecast = Forecast::new(workspace.evaluator()?, &project, &horizon)?;

    let mut output = Output::of_forecast(&project, &forecast);
    if args.strict {
        output
            .errors
            .extend(forecast.events.iter().filter_map(breakage));
    }
    Ok(output.with_fields(&forecast).with_lines(lines(&forecast)))
}

fn breakage(event: &Event) -> Option<Diagnostic> {
    let Event { item, commit, .. } = event;
    let message = format!("{item} breaks at {}: {}", commit.id, commit.subject);
    event
        .outcome
        .needs_a_person()
        .then(|| Diagnostic::finding(message))
}

fn lines(forecast: &Forecast) -> Vec<String> {
    let from = forecast.from.short();
    let to = forecast.to.short();
    let mut lines = vec![format!(
        "{} from {from} to {to}",
        count(forecast.commits, "commit")
    )];

    let mut rows = Vec::new();
    for event in &forecast.events {
        let commit = &event.commit;
        rows.push([
            format!("  {}", event.item),
            event.outcome.to_string(),
            format!(
                "at {} (+{}, {})",
                commit.id.short(),
                event.distance,
                commit.date
            ),
            commit.subject.clone(),
        ]);
    }
    lines.extend(table(&rows));

    let clean = forecast.clean_commits;
    if clean == forecast.commits {
        lines.push(format!("a bump to {to} would not stop"));
    } else {
        lines.push(format!(
            "the furthest clean pin is {} (+{clean})",
            forecast.last_clean
        ));
    }
    lines
}
