//! `import`: adopts fixes that another tool, or none, has kept so far.

mod overlay;
mod overlay_history;
mod series;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::compute::Computed;
use super::records::SCHEMA_HINT;
use super::report::{Detail, Report};
use super::workspace::{Settings, Workspace};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::lock::Pins;
use crate::model::record::{PatchSpec, Record, slug};
use crate::model::scalars::Strings;
use crate::model::upstream::Status;
use crate::model::{FixId, fix, yaml};
use crate::project::{Changes, FIXES};
use crate::stack::attribute::Basis;
use crate::tree::{Tree, TreePath};

#[derive(clap::Subcommand)]
pub enum Source {
    /// A quilt series, with DEP-3 or Yocto headers
    Quilt {
        /// The folder with the `series` file, or one that has it in debian/patches or patches
        #[arg(value_name = "DIR")]
        folder: PathBuf,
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
    Overlay {
        /// The overlay
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Its hand-written list of fixes, with entries like `3. **Title.** prose`
        #[arg(long, value_name = "FILE")]
        notes: Option<PathBuf>,
    },
}

#[derive(Default, Serialize)]
pub struct ImportDetail {
    pub imported: Vec<FixId>,
    pub statuses: BTreeMap<Status, usize>,
    /// For an overlay: where each hunk went, and on what grounds.
    pub hunks: Vec<HunkOwner>,
    /// Entries that were given no hunk.
    pub without_changes: Vec<FixId>,
    pub resolutions: Vec<TreePath>,
}

#[derive(Serialize)]
pub struct HunkOwner {
    pub path: TreePath,
    pub line: usize,
    pub fix: FixId,
    /// Null for a hunk that no entry explains.
    pub basis: Option<Basis>,
}

/// Records to be, and the tree that they must give.
struct Import<'a> {
    workspace: &'a Workspace<'a>,
    pins: Pins,
    changes: Changes,
    detail: ImportDetail,
}

pub fn import(settings: &Settings<'_>, source: &Source, report: &mut Report) -> Result<()> {
    let workspace = Workspace::to_write(settings, report)?;
    workspace.require_no_session()?;
    let pins = super::pins::settled(&workspace.project, &workspace.sources)?;
    let mut import = Import {
        workspace: &workspace,
        pins,
        changes: super::init::schema_files(),
        detail: ImportDetail::default(),
    };
    let wanted = match source {
        Source::Quilt { folder } => import.quilt(&settings.path(folder), report)?,
        Source::Git { repository, range } => import.git(repository, range, report)?,
        Source::Overlay { folder, notes } => import.overlay(
            &settings.path(folder),
            notes.as_ref().map(|notes| settings.path(notes)).as_deref(),
            report,
        )?,
    };
    import.finish(&wanted, report)
}

impl Import<'_> {
    /// The tree on which a series goes.
    fn top(&self, report: &mut Report) -> Result<Computed> {
        self.workspace.compute_for(
            &self.workspace.project,
            self.pins.clone(),
            &self.workspace.settings.features,
            report,
        )
    }

    /// Adds a record. With no patch, it only keeps its prose and its number.
    fn add(
        &mut self,
        id: FixId,
        name: &str,
        mut record: Record,
        patch: Option<Vec<u8>>,
    ) -> Result<()> {
        let stem = fix::stem(id, &slug(name));
        match patch {
            Some(patch) => {
                let file = self.workspace.project.spare_patch_file(&stem);
                self.changes.write(&file, patch);
                record.patch = PatchSpec::Diff(file);
            }
            None => self.detail.without_changes.push(id),
        }
        record.when = Strings(self.workspace.settings.features.iter().cloned().collect());
        record.untested = Some("Imported without a test.".to_owned());
        if record.rationale.trim().is_empty() {
            record.rationale.clone_from(&record.title);
        }
        self.changes.write(
            format!("{FIXES}/{stem}.yaml"),
            format!("{SCHEMA_HINT}{}", yaml::to_text(&record)?),
        );
        self.detail.imported.push(id);
        *self
            .detail
            .statuses
            .entry(record.upstream.status)
            .or_default() += usize::from(!record.unattributed);
        Ok(())
    }

    /// Applies the new records as any later run will, and keeps them only if they give the wanted tree.
    fn finish(mut self, wanted: &Tree, report: &mut Report) -> Result<()> {
        let workspace = self.workspace;
        let project = workspace.project.with(&self.changes)?;
        let computed =
            workspace.compute_for(&project, self.pins, &workspace.settings.features, report)?;
        if let Some(path) = computed.stack.tree.diff(wanted).paths().next() {
            return Err(Diagnostic::finding(format!(
                "the imported records would not give {path} as it should be, so nothing was imported"
            ))
            .help("please report this"));
        }
        workspace.commit_with_page(&project, &computed.lock, report)?;
        self.detail.statuses.retain(|_, count| *count > 0);
        report.detail = Some(Detail::Import(self.detail));
        Ok(())
    }
}
