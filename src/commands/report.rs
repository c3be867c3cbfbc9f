//! `report`: one self-contained HTML page about the stack.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;

use crate::diagnostic;
use crate::engine::{Workspace, plans};
use crate::evaluate::{Context, Evaluation, Evaluator, Result, lock};
use crate::history::forecast::{Forecast, ForecastRange};
use crate::model::FixId;
use crate::output::Output;
use crate::output::drift::{self, DriftEntry};
use crate::patch::unified::{self, LineCounts};
use crate::project::Project;
use crate::render::HTML_REPORT;
use crate::render::entry::EntryView;
use crate::render::graph::Graph;
use crate::render::verification::describe_builds;
use crate::stack::lines::dependencies::Dependencies;
use crate::sys::fs;
use crate::text::encoding;
use crate::tree::Delta;

#[derive(clap::Args)]
pub struct Args {
    /// The page to write
    #[arg(long, value_name = "FILE")]
    html: PathBuf,
    /// Also draw the forecast up to this revision, or to the tip of the manifest's `branch`
    #[arg(long, value_name = "TO")]
    forecast: Option<Option<String>>,
}

/// What the template is given.
#[derive(Serialize)]
struct PageView<'a> {
    name: &'a str,
    source: String,
    /// Each layer's name and pin.
    layers: Vec<[String; 2]>,
    /// Sentences that say where the tree was built, or that it never was.
    builds: Vec<String>,
    /// The open findings that the last bump left.
    drift: Vec<DriftEntry<'a>>,
    fixes: Vec<FixView>,
    graph: Graph,
    forecast: Option<Forecast>,
}

#[derive(Serialize)]
struct FixView {
    #[serde(flatten)]
    entry: EntryView,
    diff: Vec<String>,
    added: usize,
    removed: usize,
}

/// What the fixes do, and which need which, over all combinations of features.
#[derive(Default)]
struct Effects {
    deltas: BTreeMap<FixId, Delta>,
    needs: BTreeMap<FixId, BTreeSet<FixId>>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let evaluation = workspace.evaluate()?;
    write_page(&workspace, &evaluation, args)
        .map_err(|failure| failure.with_stack(&evaluation.stack))
}

fn write_page(workspace: &Workspace, evaluation: &Evaluation, args: &Args) -> Result<Output> {
    let project = workspace.project()?;
    let evaluator = workspace.evaluator()?;
    let lock = lock::for_evaluation(evaluator, &project, evaluation)?;
    let updated = plans::store_missing_lock(workspace, evaluation)?;

    let effects = Effects::new(evaluator, &project, evaluation)?;
    let order: Vec<FixId> = project.fixes.iter().map(|fix| fix.id).collect();
    let open = project.open_drift(project.stored_drift()?)?;
    let mut page = PageView {
        name: &project.manifest.name,
        source: lock.source.label(),
        layers: lock
            .layers
            .iter()
            .map(|layer| [layer.name.clone(), layer.label()])
            .collect(),
        builds: describe_builds(
            &project.evidence()?.unwrap_or_default(),
            &lock,
            &project.manifest,
        ),
        drift: open.iter().flat_map(drift::entries).collect(),
        fixes: Vec::new(),
        graph: Graph::new(&effects.needs, &order),
        forecast: None,
    };
    for entry in project.entries(&lock)? {
        page.fixes.push(effects.view(entry, &order)?);
    }
    if let Some(to) = &args.forecast {
        let horizon = ForecastRange {
            layer: None,
            to: to.as_deref(),
        };
        page.forecast = Some(Forecast::new(evaluator, &project, &horizon)?);
    }

    let html = project.render(HTML_REPORT, &page)?;
    fs::write(&workspace.context.path(&args.html), html.as_bytes())?;

    let output = match &page.forecast {
        Some(forecast) => Output::of_forecast(&project, forecast),
        None => Output::of_stack(&evaluation.stack),
    };
    Ok(output
        .with_updated(updated)
        .with_message(format!("wrote {}", args.html.display())))
}

impl Effects {
    fn new(
        evaluator: &Evaluator,
        project: &Project,
        evaluation: &Evaluation,
    ) -> diagnostic::Result<Self> {
        let mut effects = Self::default();
        for features in project.combinations() {
            let stack = if features == evaluation.features {
                evaluation.stack.clone()
            } else {
                evaluator.stack(project, &evaluation.pins, &features)?
            };

            effects.needs.extend(Dependencies::new(&stack)?.needs()?);
            for step in stack.steps {
                effects.deltas.insert(step.fix.id, step.delta);
            }
        }
        Ok(effects)
    }

    /// `order` is the order of application.
    fn view(&self, mut entry: EntryView, order: &[FixId]) -> diagnostic::Result<FixView> {
        let delta = self.deltas.get(&entry.id).cloned().unwrap_or_default();
        let LineCounts { added, removed } = unified::line_counts(&delta)?;
        let diff = unified::write(&delta)?;

        let needs = self.needs.get(&entry.id);
        entry.needs = order.to_vec();
        entry
            .needs
            .retain(|id| needs.is_some_and(|needs| needs.contains(id)));
        Ok(FixView {
            entry,
            diff: encoding::lossy(&diff).lines().map(str::to_owned).collect(),
            added,
            removed,
        })
    }
}
