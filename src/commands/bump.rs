//! `bump`: carries the stack to a new pin, all or nothing.

use std::path::PathBuf;

use crate::diagnostic::Diagnostic;
use crate::engine::bump::{self, BumpTarget};
use crate::engine::rebase::BumpTrial;
use crate::engine::rebase::{self, Accepted, Rebase, RebaseKind, RunOptions, pause};
use crate::engine::{Workspace, branches, in_place, plans};
use crate::evaluate::{Context, Result};
use crate::model::version;
use crate::output::{self, Output};
use crate::project::Files;
use crate::verify::build_options::BuildOptions;

#[derive(clap::Args)]
pub struct Args {
    /// A version, a revision, or a folder or archive for those sources; by default the pin that the
    /// manifest or the host has been moved to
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
    /// With --verify: add the results to fixstack.evidence.json, and show them in LOCAL_FIXES.md
    #[arg(long, conflicts_with_all = ["dry_run", "no_verify", "abort"])]
    record: bool,
    /// With --verify: prove in the tree and the build that were just verified, which saves a second
    /// full build
    #[arg(long, conflicts_with_all = ["dry_run", "no_verify", "abort"])]
    in_place: bool,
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

    /// How to verify before the pin moves, if the arguments ask for that.
    fn verification(&self) -> Option<BumpTrial> {
        let building = &self.building;
        let has_build = building.build.is_some() || building.symbols.is_some();
        let is_asked = self.verify || self.record || self.in_place || has_build;
        (is_asked && !self.no_verify).then(|| BumpTrial {
            building: building.clone(),
            records: self.record,
            is_in_place: self.in_place,
        })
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

    let files = Files::new(workspace.root());
    if in_place::has_lost_folder(&files) && !args.dry_run {
        let version = args.to.as_deref().and_then(version::guess);
        let followed = in_place::follow_version(&files, version)?;
        if !followed.0.is_empty() {
            plans::create(&workspace, &followed).commit("follow the patches' folder")?;
        }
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
        let target = BumpTarget {
            to: args.to.as_deref(),
            layer: args.layer.as_deref(),
            sha256: args.sha256.as_deref(),
            is_without_old_pin: args.without_old_pin,
        };
        bump::begin(&workspace, &target, args.verification(), args.dry_run)?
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
        ..RunOptions::default()
    };
    let run = rebase::run(rebase, &options)?;
    Ok(output::rebase::describe(
        &workspace,
        &run,
        report_file.as_deref(),
    )?)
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
