//! `report`: one self-contained page about the stack.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::forecast::{self, ForecastDetail};
use super::report::Report;
use super::workspace::{Settings, Workspace};
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::patch::unified;
use crate::render::HTML_REPORT;
use crate::render::entry::EntryView;
use crate::render::graph::Graph;
use crate::stack::merge::Merger;
use crate::sys::fs;
use crate::text::encoding;

#[derive(clap::Args)]
pub struct Options {
    /// The page to write
    #[arg(long, value_name = "FILE")]
    pub html: PathBuf,
    /// Also draw the forecast up to this revision, or to the tip of the manifest's `branch`
    #[arg(long, value_name = "TO")]
    pub forecast: Option<Option<String>>,
}

#[derive(Serialize)]
struct Page<'a> {
    name: &'a str,
    source: String,
    layers: Vec<(&'a str, String)>,
    fixes: Vec<FixView>,
    graph: Graph,
    forecast: Option<ForecastDetail>,
}

#[derive(Serialize)]
struct FixView {
    #[serde(flatten)]
    entry: EntryView,
    diff: Vec<String>,
    added: usize,
    removed: usize,
}

pub fn report(settings: &Settings<'_>, options: &Options, report: &mut Report) -> Result<()> {
    let workspace = Workspace::to_read(settings, report)?;
    let (project, computed) = (&workspace.project, workspace.compute(report)?);
    workspace.create_missing_lock(&computed.lock, report)?;
    let (mut deltas, mut needs) = (BTreeMap::<FixId, _>::new(), BTreeMap::new());
    for features in project.combinations() {
        let stack = if features == settings.features {
            computed.stack.clone()
        } else {
            workspace.stack(project, &computed.pins, &features)?
        };
        needs.extend(stack.needs(&Merger::default())?);
        deltas.extend(
            stack
                .steps
                .into_iter()
                .map(|step| (step.fix.id, step.delta)),
        );
    }
    let view = |mut entry: EntryView| {
        let delta = deltas.remove(&entry.id).unwrap_or_default();
        let (added, removed) = unified::line_counts(&delta)?;
        entry.needs = needs
            .get(&entry.id)
            .into_iter()
            .flatten()
            .copied()
            .collect();
        Ok(FixView {
            entry,
            diff: encoding::lossy(&unified::write(&delta)?)
                .lines()
                .map(str::to_owned)
                .collect(),
            added,
            removed,
        })
    };
    let ahead = |to: &Option<String>| {
        forecast::look_ahead(
            &workspace,
            &forecast::Options {
                to: to.clone(),
                ..Default::default()
            },
            report,
        )
    };
    let page = Page {
        name: &project.manifest.name,
        source: computed.lock.source.label(),
        layers: computed
            .lock
            .layers
            .iter()
            .map(|layer| (layer.name.as_str(), layer.label()))
            .collect(),
        fixes: project
            .entries(&computed.lock)?
            .into_iter()
            .map(view)
            .collect::<Result<_>>()?,
        graph: Graph::new(&needs),
        forecast: options.forecast.as_ref().map(ahead).transpose()?,
    };
    fs::write(
        &settings.path(&options.html),
        project.render(HTML_REPORT, &page)?.as_bytes(),
    )?;
    report.say(format!("wrote {}", options.html.display()));
    Ok(())
}
