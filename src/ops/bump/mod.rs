//! `bump`: carries the stack to a new pin, as one transaction. `capture` restacks the same way.

mod account;
mod finish;
mod pass;
mod resume;
mod session;
mod target;

use std::path::PathBuf;

pub use self::account::BumpDetail;
pub(super) use self::pass::{Journey, journeys};
pub(super) use self::resume::fold_edits;
pub(super) use self::session::{Amended, Goal, SESSION, Session, waiting};
pub(super) use self::target::new_pins;
use super::pins;
use super::report::Report;
use super::verify::BuildOptions;
use super::workspace::{Claim, Settings, Workspace};
use crate::diagnostic::{Diagnostic, Result};
use crate::project::{Files, WORK};
use crate::sys::batch::{Batch, Owner};
use crate::sys::fs;
use crate::worktree::{OnEdit, View, Worktree};

#[derive(Default, clap::Args)]
pub struct Options {
    /// A revision, or a folder or archive for those sources; by default the manifest's new pin
    #[arg(value_name = "TO")]
    pub to: Option<String>,
    /// Move this layer's fork, not the source
    #[arg(long, value_name = "NAME")]
    pub layer: Option<String>,
    /// The checksum that the archive TO must have
    #[arg(long, value_name = "SUM", requires = "to")]
    pub sha256: Option<String>,
    /// Report every outcome, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Build, test and prove before the pin moves
    #[arg(long)]
    pub verify: bool,
    /// With --continue: finish without the --verify that the bump began with
    #[arg(long, conflicts_with = "verify")]
    pub no_verify: bool,
    #[command(flatten)]
    pub building: BuildOptions,
    /// Write the report here, not to .fixstack/bump-report.md
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Go on with a stopped bump, taking your edits in the tree as the resolution
    #[arg(long = "continue", conflicts_with_all = ["to", "layer", "dry_run"])]
    pub resume: bool,
    /// Go on, and take this fix or layer as the tree shows it: for `review`, and conflicts without markers
    #[arg(long, value_name = "N|LAYER", value_delimiter = ',', conflicts_with_all = ["to", "layer", "dry_run"])]
    pub accept: Vec<String>,
    /// Drop a stopped bump, and put the tree back
    #[arg(long, conflicts_with_all = ["to", "layer", "dry_run", "resume", "accept", "verify"])]
    pub abort: bool,
}

pub fn bump(settings: &Settings<'_>, options: &Options, report: &mut Report) -> Result<()> {
    if options.abort {
        return abort(settings, report);
    }
    let workspace = if options.dry_run && !options.verify {
        Workspace::to_read(settings, report)?
    } else {
        Workspace::to_write(settings, report)?
    };
    let stopped = if options.dry_run {
        None
    } else {
        Session::load(workspace.root())?
    };
    let resumes = options.resume || !options.accept.is_empty();
    let verify =
        (options.verify || options.building.build.is_some() || options.building.symbols.is_some())
            .then(|| options.building.clone());
    let mut session = match (stopped, resumes) {
        (Some(session), true) => session,
        (None, true)
            if workspace
                .claim
                .as_ref()
                .is_some_and(|claim| claim.has_recovered) =>
        {
            report.say("the interrupted bump has been finished");
            return Ok(());
        }
        (None, true) => {
            return Err(Diagnostic::invalid("no bump has stopped")
                .help("start one with `fixstack bump REVISION`"));
        }
        (stopped, false) => {
            let old = pins::locked(&workspace.project, &workspace.sources)?;
            let new = new_pins(
                &workspace,
                &old,
                options.to.as_deref(),
                options.layer.as_deref(),
                options.sha256.as_deref(),
                report,
            )?;
            match stopped {
                // The same command again is how one recovers from a kill.
                Some(session) if session.goal.new == new => session,
                Some(_) => return workspace.require_no_session(),
                None => Session::new(
                    &workspace.project,
                    Goal {
                        old,
                        new,
                        features: settings.features.clone(),
                        verify: None,
                        amended: None,
                    },
                ),
            }
        }
    };
    if !resumes || verify.is_some() || options.no_verify {
        session.goal.verify = verify.filter(|_| !options.no_verify);
    }
    carry_on(&workspace, session, options, report)
}

/// Takes in what the user has settled, carries the stack, and either stops for them again or finishes.
pub(super) fn carry_on(
    workspace: &Workspace<'_>,
    mut session: Session,
    options: &Options,
    report: &mut Report,
) -> Result<()> {
    let mut worktree = workspace.worktree();
    let leftovers = if session.is_saved {
        resume::take_resolutions(
            workspace,
            &mut session,
            &mut worktree,
            &options.accept,
            report,
        )?
    } else {
        Vec::new()
    };
    let pass = pass::Pass::new(workspace, &session)?;
    pass.describe(report)?;
    let mut account = account::Account::new(workspace, &session, &pass, options)?;
    let result = if !leftovers.is_empty() {
        report.stop_at(leftovers)
    } else if pass.needs_a_person() {
        if !options.dry_run {
            resume::hand_over(workspace, &mut session, &pass, &mut worktree, report)?;
        }
        let command = if session.goal.amended.is_some() {
            "capture"
        } else {
            "bump"
        };
        report.stop_at(pass.findings(report, (!options.dry_run).then_some(command)))
    } else {
        finish::finish(
            workspace,
            &mut session,
            &pass,
            &mut worktree,
            &mut account,
            report,
        )
    };
    account.close(workspace, result.is_ok(), report);
    result
}

pub(super) fn abort(settings: &Settings<'_>, report: &mut Report) -> Result<()> {
    let claim = Claim::new(settings, report)?;
    let (file, work) = (claim.root.join(SESSION), claim.root.join(WORK));
    if !file.exists() {
        return Err(Diagnostic::invalid("no bump has stopped").help("there is nothing to drop"));
    }
    let session = Session::load(&claim.root).ok().flatten();
    let mut worktree = Worktree::open(&work.join("tree"), &work);
    let mut restore = |report: &mut Report| {
        let workspace = Workspace::load(settings, Files::new(&claim.root), None, report)?;
        let amended = session
            .as_ref()
            .and_then(|session| session.goal.amended.as_ref());
        let features = session
            .as_ref()
            .map_or(&settings.features, |session| &session.goal.features);
        let view = amended.map_or_else(
            || View {
                features: features.clone(),
                ..View::default()
            },
            |amended| amended.view.clone(),
        );
        let stack = workspace.stack(
            &workspace.project,
            &pins::locked(&workspace.project, &workspace.sources)?,
            &view.features,
        )?;
        let tree = view
            .upto
            .map_or(stack.tree.clone(), |upto| stack.before(upto + 1));
        workspace.sync(
            &mut worktree,
            (&tree, &tree.digest()),
            &view,
            OnEdit::Rescue,
            report,
        )
    };
    // Whatever is wrong with the project or the source, the user must be able to get out of the bump.
    if let Err(error) = restore(report) {
        report
            .warnings
            .push(error.about("the tree could not be put back"));
    }
    if let Some(session) = &session {
        report.warnings.extend(session.rescue_decisions(&work)?);
        let edits = session.captured_edits();
        Batch {
            root: &worktree.folder,
            files: edits
                .iter()
                .map(|(path, entry)| (path.as_str(), entry.as_ref()))
                .collect(),
            owner: Owner::Us,
        }
        .write()?;
    }
    fs::remove(&file)?;
    report
        .say("dropped: the pin has not moved; records that you changed meanwhile stay as they are");
    Ok(())
}
