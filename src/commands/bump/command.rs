//! The arguments of `bump`, and whether it begins, resumes or drops a rebase.

use std::path::PathBuf;

use super::target::{self, Target};
use super::{old_pins, recompressed};
use crate::diagnostic::Diagnostic;
use crate::engine::overlays::{self, Difference};
use crate::engine::rebase::{
    self, Accepted, Intent, Rebase, RebaseKind, Request, RunOptions, pause,
};
use crate::engine::{OnEditedCopy, Workspace, branches};
use crate::evaluate::{Context, Failure, Result, pins};
use crate::output::{self, Output};
use crate::verify::build_options::BuildOptions;

#[derive(clap::Args)]
pub struct Args {
    /// A revision, or a folder or archive for those sources; by default the manifest's new pin
    #[arg(value_name = "TO")]
    to: Option<String>,
    /// Move this layer's fork, not the source
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// The checksum that the archive TO must have
    #[arg(long, value_name = "SUM", requires = "to")]
    sha256: Option<String>,
    /// Apply the records as they are written, since the old pin cannot be had any more
    #[arg(long, conflicts_with_all = ["resume", "accept", "abort"])]
    without_old_pin: bool,
    /// Report every outcome, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Build, test and prove before the pin moves
    #[arg(long)]
    verify: bool,
    /// With --continue: finish without the --verify that the bump began with
    #[arg(long, conflicts_with = "verify")]
    no_verify: bool,
    #[command(flatten)]
    building: BuildOptions,
    /// Write the report here, not to .fixstack/bump-report.md
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Go on with a stopped bump, taking your edits in the tree as the resolution
    #[arg(long = "continue", conflicts_with_all = ["to", "layer", "dry_run"])]
    resume: bool,
    /// Go on, and take this fix or layer as the tree shows it: for `review`, and conflicts without
    /// markers
    #[arg(long, value_name = "N|LAYER", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["to", "layer", "dry_run"])]
    accept: Vec<String>,
    /// Drop a stopped bump, and put the tree back
    #[arg(long, conflicts_with_all = ["to", "layer", "dry_run", "resume", "accept", "verify"])]
    abort: bool,
}

impl Args {
    fn resumes(&self) -> bool {
        self.resume || !self.accept.is_empty()
    }

    /// How to build before the pin moves, if the arguments ask for that.
    fn verification(&self) -> Option<BuildOptions> {
        let building = &self.building;
        let is_asked = self.verify || building.build.is_some() || building.symbols.is_some();
        (is_asked && !self.no_verify).then(|| building.clone())
    }
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = if args.dry_run && args.verification().is_none() {
        Workspace::to_read(context)?
    } else {
        Workspace::to_write(context)?
    };
    if args.abort {
        let tree = rebase::abort(&workspace, RebaseKind::Bump)?;
        return Ok(output::rebase::aborted(RebaseKind::Bump, tree));
    }
    if args.resumes() && workspace.has_recovered() && !pause::exists(workspace.root()) {
        return Ok(Output::default().with_message("the interrupted bump has been finished"));
    }

    let is_plain = args.to.is_none() && !args.dry_run && args.verification().is_none();
    if is_plain
        && !args.without_old_pin
        && !args.resumes()
        && let Some(settled) = branches::settle(&workspace)?
    {
        return Ok(output::rebase::settled(&workspace, &settled)?);
    }

    let mut rebase = if args.resumes() {
        resume(&workspace, args)?
    } else {
        begin(&workspace, args)?
    };
    if args.verification().is_some() || args.no_verify {
        rebase.set_verify(args.verification());
    }
    let report_file = match &args.report {
        Some(file) => Some(context.path(file)),
        None if args.dry_run || rebase.command() != RebaseKind::Bump => None,
        None => Some(workspace.bump_report_file()),
    };

    let options = RunOptions {
        accepted: Accepted {
            items: &args.accept,
            paths: None,
        },
        is_dry_run: args.dry_run,
    };
    let run = rebase::run(rebase, &options)?;
    Ok(output::rebase::describe(
        &workspace,
        &run,
        report_file.as_deref(),
    )?)
}

fn begin<'a>(workspace: &'a Workspace, args: &Args) -> Result<Rebase<'a>> {
    let project = workspace.project()?;
    let paused = if args.dry_run {
        None
    } else {
        pause::load(workspace.root())?
    };

    let mut old = pins::locked(&project, &workspace.evaluator()?.sources)?;
    let target = Target {
        to: args.to.as_deref(),
        layer: args.layer.as_deref(),
        sha256: args.sha256.as_deref(),
        is_without_old_pin: args.without_old_pin,
    };
    if !args.without_old_pin && paused.is_none() {
        old = recompressed::old_pins(workspace, old, &target)?;
        old_pins::require(&project, &workspace.evaluator()?.sources, &old, &target)?;
    }
    let new = target::new_pins(workspace, &old, &target)?;

    // The same command again is how one recovers from a kill.
    if let Some(state) = paused {
        if state.request.command() != RebaseKind::Bump || state.request.new != new {
            return Err(pause::in_the_way(state.request.command()).into());
        }
        let mut rebase = rebase::resume(workspace, state)?;
        rebase.set_verify(args.verification());
        return Ok(rebase);
    }

    // The bump would carry the records, and leave an edited copy behind on the old pin. Once the
    // pin has been moved by hand, no capture can take that edit any more.
    let has_moved = pins::has_moved(&project, &workspace.evaluator()?.sources);
    if !args.dry_run && new != old && !has_moved {
        let differences = overlays::differences(&project)?;
        let hand_made = differences.iter().filter(|found| found.is_hand_made());
        Failure::unless_empty(hand_made.map(Difference::finding).collect())?;
    }

    let request = Request {
        old,
        new,
        features: workspace.context.features.clone(),
        intent: Intent::Bump {
            verify: args.verification(),
            is_without_old_pin: args.without_old_pin,
        },
    };
    let mut rebase = Rebase::new(workspace, request)?;
    if has_moved {
        rebase.on_edited_copy = OnEditedCopy::Yield;
    }
    Ok(rebase)
}

fn resume<'a>(workspace: &'a Workspace, args: &Args) -> Result<Rebase<'a>> {
    let Some(state) = pause::load(workspace.root())? else {
        let error = Diagnostic::invalid("no bump has stopped");
        return Err(error.help("start one with `fixstack bump REVISION`").into());
    };

    // Scripts may settle a capture's conflict with `bump --accept`, which names what it means.
    if args.accept.is_empty() {
        pause::require_owner(&state, RebaseKind::Bump)?;
    }
    Ok(rebase::resume(workspace, state)?)
}
