//! The commands and their arguments.

use std::path::PathBuf;

use clap::{ColorChoice, Parser, Subcommand};

use super::{
    apply, audit, bisect, blame, bump, capture, check, cmake, completions, demo, diff, drift, drop,
    edit, export, fold, forecast, import, init, link, list, man, mark, merge, move_hunks, new,
    overlay, pick, render, renumber, reorder, report, restore, retire, schema, show, verify,
};
use crate::output::help::CommandGroup;
use crate::output::styles;

/// Carry local fixes on someone else's source: apply, test, prove, bump, export
#[derive(Parser)]
#[command(name = "fixstack", version, max_term_width = 110, after_help = EXIT_CODES)]
#[command(styles = styles::USAGE)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, help_heading = GLOBAL)]
    pub directory: Option<PathBuf>,
    /// Print one JSON object, on failure too
    #[arg(long, global = true, help_heading = GLOBAL)]
    pub json: bool,
    /// Never use the network
    #[arg(long, global = true, help_heading = GLOBAL)]
    pub offline: bool,
    /// Fail rather than change fixstack.lock
    #[arg(long, global = true, help_heading = GLOBAL)]
    pub locked: bool,
    /// A local git repository to read before the network; repeatable, also FIXSTACK_REFERENCE
    #[arg(long, value_name = "CLONE", global = true, help_heading = GLOBAL)]
    pub reference: Vec<PathBuf>,
    /// Switch on the layers and fixes whose `when` names these features
    #[arg(long, value_name = "A,B", value_delimiter = ',', global = true, help_heading = GLOBAL)]
    pub features: Vec<String>,
    /// How many compilers or tests run at once; by default one for each core
    #[arg(short, long, value_name = "N", global = true, help_heading = GLOBAL)]
    pub jobs: Option<usize>,
    /// For `status`, `check`, `verify` and `outdated`: also cover the projects below this one
    #[arg(long, global = true, help_heading = GLOBAL)]
    pub every_project: bool,
    /// Also print problems as GitHub Actions annotations
    #[arg(long, global = true, help_heading = GLOBAL)]
    pub annotate: bool,
    /// When to use colour; `auto` heeds NO_COLOR and CLICOLOR_FORCE
    #[arg(long, value_name = "WHEN", default_value = "auto", global = true, help_heading = GLOBAL)]
    pub color: ColorChoice,
    /// Print long output directly, not through FIXSTACK_PAGER, PAGER or `less`
    #[arg(long, global = true, help_heading = GLOBAL)]
    pub no_pager: bool,
}

const GLOBAL: &str = "Options of every command";
const EXIT_CODES: &str = "Exit codes: 0 fine; 1 a finding, such as a conflict, a failed test or a \
    hand edit; 2 bad usage or invalid input; 3 the environment, such as a source out of reach or \
    a busy project.";

/// The commands as `--help` lists them.
pub const GROUPS: &[CommandGroup] = &[
    CommandGroup {
        heading: "Start",
        commands: &["demo", "init", "import"],
    },
    CommandGroup {
        heading: "Look at the stack",
        commands: &["status", "list", "show", "diff", "blame", "log"],
    },
    CommandGroup {
        heading: "Write a fix",
        commands: &["new", "pick", "edit", "capture", "mark"],
    },
    CommandGroup {
        heading: "Rearrange the stack",
        commands: &[
            "reorder", "fold", "move", "retire", "restore", "drop", "renumber", "undo", "redo",
        ],
    },
    CommandGroup {
        heading: "Build and test",
        commands: &[
            "apply", "link", "verify", "bisect", "merge", "check", "render",
        ],
    },
    CommandGroup {
        heading: "Follow upstream",
        commands: &["outdated", "forecast", "drift", "bump", "audit"],
    },
    CommandGroup {
        heading: "Hand on",
        commands: &["export", "report", "overlay", "cmake"],
    },
    CommandGroup {
        heading: "Set up your tools",
        commands: &["completions", "schema", "man", "help"],
    },
];

#[derive(Subcommand)]
pub enum Command {
    /// Write the built-in example and run the whole job on it, offline
    Demo(demo::Args),
    /// Start a project in this folder
    Init(init::Args),
    /// Adopt an overlay, patch files or a range of commits
    Import(import::Args),
    /// Write the tree that the pin, the layers and the fixes give
    Apply(apply::Args),
    /// Find a fix's test among the cases of the source's suite
    Link(link::Args),
    /// Apply, build, run each fix's tests, and render LOCAL_FIXES.md
    Verify(verify::Args),
    /// Join the results of shards and machines into one
    Merge(merge::Args),
    /// Write LOCAL_FIXES.md, and bring the lock up to date
    Render(render::Args),
    /// Check, offline, that records, lock and LOCAL_FIXES.md agree
    Check(check::Args),
    /// List the fixes, with their recorded results and conflicts
    List(list::Args),
    /// Print a fix's record, and the diff that it makes
    Show(show::Args),
    /// Show the pins, the state of the tree, and what is left to do
    Status,
    /// Show who wrote each line of a file: upstream, a layer or a fix
    Blame(blame::Args),
    /// Carry the fixes to a new pin, all or nothing
    Bump(bump::Args),
    /// Show upstream's latest release, and what it does to the fixes
    Outdated,
    /// Find the commit at which each layer and fix would first break
    Forecast(forecast::Args),
    /// Find what upstream has changed under our lines without a conflict
    Drift(drift::Args),
    /// List the upstream commits that the stack undoes, or put one back
    Audit(audit::Args),
    /// Begin a fix
    New(new::Args),
    /// Show the tree as of a fix, to amend it
    Edit(edit::Args),
    /// Turn your edits of the tree into a fix's patch, and restack
    Capture(capture::Args),
    /// Find the fix or upstream commit that makes a command fail
    Bisect(bisect::Args),
    /// Print the edits of the tree that are not captured
    Diff(diff::Args),
    /// Bring in commits, pull requests or patch files as fixes
    Pick(pick::Args),
    /// Move a fix to another place in the stack; every number stays
    Reorder(reorder::Args),
    /// Join one fix to another, with its change, prose and tests
    Fold(fold::Args),
    /// Delete a fix: its record and its patch
    Drop(drop::Args),
    /// Apply a retired fix again
    Restore(restore::Args),
    /// Move hunks from one fix to another
    Move(move_hunks::Args),
    /// Set a fix's upstream status
    Mark(mark::Args),
    /// Stop applying a fix; its number, entry and tests stay
    Retire(retire::Args),
    /// Give a record another number, as when two branches took one
    Renumber(renumber::Args),
    /// List the operations that changed the project, newest first
    Log,
    /// Take back the last operation, in the committed files and tree
    Undo,
    /// Take back the last undo
    Redo,
    /// Package candidates for upstream; or write a series, or OpenVEX
    Export(export::Args),
    /// Write the overlays and outputs that the host's build takes
    Overlay(overlay::Args),
    /// Print the CMake module by which a host's build gets the tree
    Cmake(cmake::Args),
    /// Write one HTML page with each fix's status, evidence and diff
    Report(report::Args),
    /// Print a JSON Schema
    Schema(schema::Args),
    /// Print completions for a shell
    Completions(completions::Args),
    /// Print the manual page
    Man(man::Args),
}

impl Command {
    /// Whether the command covers every project below a folder that has no manifest.
    pub fn is_for_every_project(&self) -> bool {
        matches!(
            self,
            Self::Check(_) | Self::Outdated | Self::Status | Self::Verify(_)
        )
    }

    /// Whether long output goes through a pager. A command that does work never waits for a key.
    pub fn is_paged(&self) -> bool {
        matches!(
            self,
            Self::Audit(_)
                | Self::Blame(_)
                | Self::Cmake(_)
                | Self::Diff(_)
                | Self::Drift(_)
                | Self::Forecast(_)
                | Self::List(_)
                | Self::Log
                | Self::Man(_)
                | Self::Schema(_)
                | Self::Show(_)
                | Self::Status
        )
    }
}
