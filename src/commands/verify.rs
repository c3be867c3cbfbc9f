//! `verify`: applies the stack, builds it, runs the tests, and renders LOCAL_FIXES.md.

use std::collections::BTreeSet;

use crate::diagnostic::Diagnostic;
use crate::engine::rebase::pause;
use crate::engine::verification::evidence::{HostResults, TestedTree};
use crate::engine::verification::tree_to_verify::{Prepared, TreeRequest};
use crate::engine::verification::{self, BuildIn, Plan};
use crate::engine::{Workspace, plans};
use crate::evaluate::{Context, Failure, Result};
use crate::model::evidence::Recipe;
use crate::model::{FixId, features};
use crate::output::Output;
use crate::output::run_summary::{ResultOptions, RunSummary, Shard};
use crate::project::Project;
use crate::stack::Stack;
use crate::verify::Trust;
use crate::verify::build_options::BuildOptions;
use crate::worktree::View;

#[derive(clap::Args)]
pub struct Args {
    /// Also take each fix out, leaving its tests, and see that they fail without it
    #[arg(long)]
    prove: bool,
    /// Prove in the tree and the build that were just verified, and restore both; this saves a
    /// second full build
    #[arg(long, requires = "prove")]
    in_place: bool,
    /// Test only these fixes; the whole stack is still applied
    #[arg(long, value_name = "N", value_delimiter = ',')]
    only: Vec<FixId>,
    /// Test only this share of the fixes, such as 2/3; `fixstack merge` joins the --json results
    #[arg(long, value_name = "I/N", conflicts_with = "only")]
    shard: Option<Shard>,
    /// Build and test the tree as it is, with the edits that are not captured; never recorded
    #[arg(long, conflicts_with_all = ["record", "prove", "shard"])]
    dirty: bool,
    /// Apply and test the stack only as far as fix N; 0 is the pin with its layers; never recorded
    #[arg(long, value_name = "N", conflicts_with_all = ["record", "shard"])]
    upto: Option<FixId>,
    /// Build from nothing: trust no earlier object
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    building: BuildOptions,
    #[command(flatten)]
    results: ResultOptions,
}

impl Args {
    /// Refuses the options that name one project's fixes, or one file for its results.
    pub fn require_fit_for_every_project(&self) -> Result<()> {
        if self.only.is_empty()
            && self.upto.is_none()
            && self.shard.is_none()
            && self.results.junit.is_none()
        {
            return Ok(());
        }
        let error = Diagnostic::invalid("--only, --upto, --shard and --junit are for one project");
        Err(error.help("name it with -C").into())
    }
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let project = workspace.project()?;
    pause::require_none(workspace.root())?;

    let description = if args.results.record {
        "verify --record"
    } else {
        "verify"
    };
    let request = TreeRequest {
        workspace: &workspace,
        is_dirty: args.dirty,
        upto: args.upto,
        tested: &args.only,
        description,
    };
    let view = request.view()?;
    check_only(&project, &view, &args.only)?;
    let Prepared {
        evaluation,
        committed,
    } = request.write(view)?;

    let host = workspace.evaluator()?.host_name();
    let selected = selected_fixes(&evaluation.stack, args);
    let plan = Plan {
        project: &project,
        evaluation: &evaluation,
        selected: &selected,
        proves: args.prove,
        trust: trust(args),
        building: &args.building,
    };
    let build_in = if args.in_place {
        BuildIn::WorkTreeWithProofs
    } else if args.dirty {
        BuildIn::EditedWorkTree
    } else {
        BuildIn::WorkTree
    };
    let verification = verification::run(&workspace, &plan, build_in)
        .map_err(|error| Failure::from(error).with_stack(&evaluation.stack))?;

    let run = RunSummary {
        hosts: vec![host.clone()],
        features: evaluation.features.clone(),
        stack: evaluation.stack.digest(),
        shard: args.shard,
        proved: args.prove,
        selected,
        unexplained: verification.unexplained,
    };
    let mut output = Output::of_stack(&evaluation.stack)
        .with_tree(committed.tree)
        .with_updated(committed.updated)
        .with_results(&verification.fixes);
    output.build = verification.build;
    if args.results.record && run.may_be_recorded() {
        let tree = TestedTree {
            tree: &evaluation.digest,
            stack: &run.stack,
        };
        let results = [HostResults {
            host,
            host_steps: Recipe::of_host(&workspace.evaluator()?.host),
            build: output.build.clone(),
            fixes: verification.fixes,
        }];
        let recorded = plans::record_evidence(&workspace, &project, tree, &results)
            .and_then(|transaction| transaction.commit(description));
        output = match recorded {
            Ok(recorded) => output.with_updated(recorded.updated),
            Err(failure) => output.with_errors(failure.errors),
        };
    }
    Ok(run.conclude(context, &project, &args.results, output)?)
}

fn trust(args: &Args) -> Trust {
    if args.fresh {
        Trust::Nothing
    } else if args.results.record {
        Trust::ForEvidence
    } else {
        Trust::Incremental
    }
}

fn check_only(project: &Project, view: &View, only: &[FixId]) -> Result<()> {
    for id in only {
        if !features::holds(&project.fix(*id)?.record.when, &view.features) {
            let error = Diagnostic::invalid(format!("fix {id} is for other features"));
            return Err(error.help("pass its `when` as --features").into());
        }
    }
    Ok(())
}

fn selected_fixes(stack: &Stack, args: &Args) -> BTreeSet<FixId> {
    if !args.only.is_empty() {
        return args.only.iter().copied().collect();
    }

    // Fixes with tests are dealt out first, so that each shard gets its share of the work.
    let mut fixes = stack.fixes();
    fixes.sort_by_key(|fix| fix.record.tests.is_empty());
    let Shard { index, count } = args.shard.unwrap_or(Shard { index: 1, count: 1 });
    fixes
        .iter()
        .skip(index - 1)
        .step_by(count)
        .map(|fix| fix.id)
        .collect()
}
