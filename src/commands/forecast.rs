//! `forecast`: where each layer and fix first breaks on the way to a revision.

use serde::Serialize;

use crate::diagnostic::listing;
use crate::diagnostic::{Diagnostic, count};
use crate::engine::Workspace;
use crate::evaluate::{Context, Result};
use crate::history::forecast::{Event, Forecast, ForecastRange};
use crate::history::requests::{NewsKind, UpstreamNews};
use crate::model::CommitId;
use crate::model::manifest::SOURCE;
use crate::output::drift;
use crate::output::pin_tags::PinTags;
use crate::output::table::table;
use crate::output::{Line, Output, styles};

#[derive(clap::Args)]
pub struct Args {
    /// A revision; by default the tip of the manifest's `branch`
    #[arg(value_name = "TO")]
    to: Option<String>,
    /// Follow this layer's fork, not the source
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Exit 1 if anything breaks on the way, or drifts
    #[arg(long)]
    strict: bool,
}

/// The tags of the forecast's commits, where they have any.
#[derive(Serialize)]
struct ForecastTags {
    from_tag: Option<String>,
    to_tag: Option<String>,
    last_clean_tag: Option<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let project = workspace.project()?;
    let horizon = ForecastRange {
        layer: args.layer.as_deref(),
        to: args.to.as_deref(),
    };
    let forecast = Forecast::new(workspace.evaluator()?, &project, &horizon)?;

    let pin_tags = PinTags::of_workspace(&workspace);
    let tag = |commit: &CommitId| pin_tags.tag(horizon.layer.unwrap_or(SOURCE), commit.as_str());
    let tags = ForecastTags {
        from_tag: tag(&forecast.from),
        to_tag: tag(&forecast.to),
        last_clean_tag: tag(&forecast.last_clean),
    };

    let mut output = Output::of_forecast(&project, &forecast).with_drift(&forecast.drift);
    if args.strict {
        output
            .errors
            .extend(forecast.events.iter().filter_map(breakage));
        output.errors.extend(drift::error(&forecast.drift));
    }
    let layer = args.layer.as_ref().map(|name| format!(" --layer {name}"));
    let command = format!(
        "fixstack drift {}{}",
        forecast.to.short(),
        layer.unwrap_or_default()
    );
    let lines = [
        drift::summary(&forecast.drift, &command),
        lines(&forecast, &tags, args),
    ]
    .concat();
    Ok(output
        .with_fields(&forecast)
        .with_fields(&tags)
        .with_lines(lines))
}

fn breakage(event: &Event) -> Option<Diagnostic> {
    let Event { item, commit, .. } = event;
    let message = format!("{item} breaks at {}: {}", commit.id, commit.subject);
    event
        .outcome
        .needs_a_person()
        .then(|| Diagnostic::finding(message))
}

fn news_line(news: &UpstreamNews) -> Line {
    let (id, commit) = (news.id, news.commit.short());
    let text = match (news.kind, &news.release) {
        (NewsKind::Merged, Some(tag)) => format!("was merged as {commit}, and is in {tag}"),
        (NewsKind::Merged, None) => format!("was merged as {commit}, and is in no release yet"),
        (NewsKind::Reverted, _) => format!("was reverted upstream in {commit}"),
        (NewsKind::Mended, _) => format!("was mended upstream: `fixstack pick {commit}`"),
        (NewsKind::Moved, _) => {
            format!("is behind its request, which has moved: `fixstack pick --refresh {id}`")
        }
    };
    Line::markup(&format!("fix {id} {text}"))
}

fn lines(forecast: &Forecast, tags: &ForecastTags, args: &Args) -> Vec<Line> {
    let name = |tag: &Option<String>, hash: &str| match tag {
        Some(tag) => Line::styled(styles::STRONG, tag),
        None => Line::commit(hash),
    };
    let from = name(&tags.from_tag, forecast.from.short());
    let to = name(&tags.to_tag, forecast.to.short());
    let commits = count(forecast.commits, "commit");
    let mut lines = vec![if tags.from_tag.is_some() || tags.to_tag.is_some() {
        from + " → " + to.clone() + ", " + commits
    } else {
        Line::from(commits) + " from " + from + " to " + to.clone()
    }];

    let mut rows = Vec::new();
    for event in &forecast.events {
        let commit = &event.commit;
        let is_told_as_error = args.strict && event.outcome.needs_a_person();
        let subject = if is_told_as_error {
            ""
        } else {
            &commit.subject
        };
        let distance = format!(" (+{}, {})", event.distance, commit.date);
        rows.push([
            format!("  {}", event.item).into(),
            Line::result(event.outcome),
            Line::from("at ") + Line::commit(commit.id.short()) + distance,
            subject.into(),
        ]);
    }
    lines.extend(table(rows));
    lines.extend(forecast.upstream.iter().map(news_line));

    let clean = forecast.clean_commits;
    if !forecast.unforeseen.is_empty() {
        lines.push(Line::markup(&format!(
            "the commits do not tell of fix {}, whose files a release makes: try `fixstack bump \
             VERSION --dry-run`",
            listing(&forecast.unforeseen)
        )));
    }
    if clean == forecast.commits && !forecast.unforeseen.is_empty() {
        lines.push(Line::from("no other fix would stop a bump to ") + to);
    } else if clean == forecast.commits {
        lines.push(Line::from("a bump to ") + to + " would not stop");
    } else {
        let pin = name(&tags.last_clean_tag, forecast.last_clean.as_str());
        lines.push(Line::from("the furthest clean pin is ") + pin + format!(" (+{clean})"));
    }
    lines
}
