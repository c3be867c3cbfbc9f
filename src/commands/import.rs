//! `import`: adopts fixes that another tool, or none, has kept so far.

use std::path::PathBuf;

use super::stack_edit::{self, StopOptions};
use crate::diagnostic::{count, listing};
use crate::engine::rebase::{Intent, RebaseKind};
use crate::engine::{Workspace, plans};
use crate::evaluate::{Context, Result};
use crate::import::overlay::{self, OverlayRequest, RecordsFor};
use crate::import::patch_folder::{self, PatchFolderRequest};
use crate::import::{Imported, Importer, commits, quilt};
use crate::model::FixId;
use crate::output::table::tally;
use crate::output::{Line, Output};
use crate::sys::fs;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, arg_required_else_help = true)]
pub struct Args {
    #[command(subcommand)]
    origin: Option<ImportFrom>,
    #[command(flatten)]
    stopped: StopOptions,
}

#[derive(clap::Subcommand)]
enum ImportFrom {
    /// A quilt series, with DEP-3 or Yocto headers
    Quilt {
        /// A folder of patches, with or without a `series` file, or one that has that in debian/patches or patches
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Patch files, which may stay where Yocto, Buildroot, Bazel or patch-package read them
    Patches {
        /// A folder of patches, or some of its files
        #[arg(value_name = "DIR", required = true)]
        paths: Vec<PathBuf>,
        /// Leave the files where they are, and keep them right for the build that reads them
        #[arg(long)]
        in_place: bool,
        /// How many folders to drop from their names; by default as many as fit the tree
        #[arg(short = 'p', long, value_name = "N")]
        strip: Option<usize>,
    },
    /// Commits of a git repository, one fix each
    Git {
        /// A local repository or a URL
        #[arg(value_name = "REPO")]
        repository: String,
        /// BASE..TIP, or a TIP whose base is the pin
        range: String,
    },
    /// A folder of whole files that is copied over the pin
    Overlay(OverlayArgs),
}

#[derive(clap::Args)]
struct OverlayArgs {
    /// The overlay; by default all that the manifest declares
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Its hand-written list of fixes, with entries like `3. **Title.** prose`
    #[arg(long, value_name = "FILE")]
    notes: Option<PathBuf>,
    /// Make a record of each commit of the host's repository whose change is still there
    #[arg(long)]
    history: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let first_id = workspace.project().map(|project| project.next_id());
    if let Some(output) = args.stopped.resume(&workspace, RebaseKind::Import)? {
        return match first_id {
            Ok(first_id) if !args.stopped.abort => with_picked(&workspace, first_id, output),
            _ => Ok(output),
        };
    }
    let Some(origin) = &args.origin else {
        return Err(stack_edit::missing_arguments("import quilt debian/patches"));
    };

    let project = workspace.project()?;
    let importer = Importer::new(workspace.evaluator()?, &project)?;
    let picks = match origin {
        ImportFrom::Quilt { folder } => quilt::picks(&importer, &context.path(folder))?,
        ImportFrom::Patches {
            paths,
            in_place,
            strip,
        } => {
            let request = PatchFolderRequest {
                paths,
                strip: *strip,
                is_in_place: *in_place,
            };
            patch_folder::picks(&importer, &request)?
        }
        ImportFrom::Git { repository, range } => commits::picks(&importer, repository, range)?,
        ImportFrom::Overlay(args) => {
            return import_overlay(&workspace, importer, args, &origin.name());
        }
    };
    let name = origin.name();
    let output = stack_edit::run(&workspace, Intent::Import { name, picks })?;
    with_picked(&workspace, project.next_id(), output)
}

fn import_overlay(
    workspace: &Workspace,
    mut importer: Importer<'_>,
    args: &OverlayArgs,
    name: &str,
) -> Result<Output> {
    let wanted = overlay::import(&mut importer, &args.request())?;
    let description = format!(
        "import {name}: {}",
        count(importer.imported.ids.len(), "record")
    );
    let committed =
        plans::append_fixes(workspace, &importer.changes, &wanted)?.commit(&description)?;
    importer.note_undone(wanted.keys())?;

    let imported = &importer.imported;
    Ok(Output::of_commit(&committed)
        .with_detail("import", imported)
        .with_lines(lines(imported)))
}

/// Adds the account of an import of commits or patches to its output, if it has finished.
fn with_picked(workspace: &Workspace, first_id: FixId, output: Output) -> Result<Output> {
    if !output.errors.is_empty() {
        return Ok(output);
    }
    let project = workspace.project()?;
    let mut importer = Importer::new(workspace.evaluator()?, &project)?;
    for fix in project.fixes.iter().filter(|fix| fix.id >= first_id) {
        importer.imported.add(fix.id, &fix.record, !fix.is_draft());
    }
    importer.note_undone([&workspace.context.features].into_iter())?;

    let imported = &importer.imported;
    Ok(output
        .with_detail("import", imported)
        .with_lines(lines(imported)))
}

impl OverlayArgs {
    fn request(&self) -> OverlayRequest<'_> {
        OverlayRequest {
            folder: self.folder.as_deref(),
            notes: self.notes.as_deref(),
            records_for: if self.history {
                RecordsFor::EntriesAndCommits
            } else {
                RecordsFor::Entries
            },
        }
    }
}

impl ImportFrom {
    fn name(&self) -> String {
        match self {
            Self::Quilt { folder } => format!("quilt {}", fs::shown(folder)),
            Self::Patches { paths, .. } => {
                format!(
                    "patches {}",
                    listing(paths.iter().map(|path| fs::shown(path)))
                )
            }
            Self::Git { range, .. } => format!("git {range}"),
            Self::Overlay(args) => match &args.folder {
                Some(folder) => format!("overlay {}", fs::shown(folder)),
                None => "overlays".to_owned(),
            },
        }
    }
}

fn lines(imported: &Imported) -> Vec<String> {
    if imported.ids.is_empty() && imported.resolutions.is_empty() {
        return vec!["nothing new to import".to_owned()];
    }

    let mut first = format!("imported {}", count(imported.ids.len(), "record"));
    if !imported.statuses.is_empty() {
        let statuses = imported.statuses.iter();
        first += &format!(
            ": {}",
            listing(statuses.map(|(status, count)| format!("{count} {status}")))
        );
    }
    let mut lines = vec![first];

    if !imported.hunks.is_empty() {
        let grounds = imported.hunks.iter().map(|hunk| match hunk.basis {
            Some(basis) => format!("by {basis}"),
            None => "unattributed".to_owned(),
        });
        lines.push(format!("hunks: {}", tally(grounds, Line::from)));
    }
    if !imported.resolutions.is_empty() {
        lines.push(format!(
            "conflict resolutions: {}",
            listing(&imported.resolutions)
        ));
    }
    if !imported.without_changes.is_empty() {
        lines.push(format!(
            "without a patch: fix {}",
            listing(&imported.without_changes)
        ));
    }
    lines
}
