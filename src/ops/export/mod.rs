//! `export`: packages for upstream, or the whole stack for another tool. Nothing is ever pushed or posted.

mod package;
mod selection;
mod series;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::report::{Detail, Report};
use super::verify::BuildOptions;
use super::workspace::{Settings, Workspace};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::model::commit::mail_date;
use crate::model::fix::Fix;
use crate::sys::{fs, git};
use crate::tree::{Entry, Mode, TreePath};
use crate::worktree::ledger;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A folder for each candidate, made against its destination
    #[default]
    Packages,
    /// Every layer and fix as a quilt series on the pin
    Quilt,
    /// Every layer and fix as mails for `git am` on the pin
    Git,
}

#[derive(Default, clap::Args)]
pub struct Options {
    /// The fixes to export, with what they need; by default every candidate
    #[arg(value_name = "N")]
    pub ids: Vec<FixId>,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Make the packages against this commit of the destination
    #[arg(long, value_name = "REV")]
    pub onto: Option<String>,
    /// Make one package of the named fixes
    #[arg(long, requires = "ids")]
    pub group: bool,
    /// Build and test each package on its destination
    #[arg(long)]
    pub verify: bool,
    #[command(flatten)]
    pub building: BuildOptions,
    /// Overwrite files that fixstack did not write, keeping a copy of each in .fixstack/rescued
    #[arg(long)]
    pub force: bool,
}

#[derive(Default, Serialize)]
pub struct ExportDetail {
    pub folder: String,
    /// In the order in which to submit them.
    pub packages: Vec<PackageSummary>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Serialize)]
pub struct PackageSummary {
    pub name: String,
    pub fixes: Vec<FixId>,
    pub needs: Vec<FixId>,
    pub target: String,
}

#[derive(Serialize)]
pub struct LeftOut {
    pub id: FixId,
    pub title: String,
    pub reason: String,
}

#[derive(Default)]
struct Output(BTreeMap<TreePath, Entry>);

impl Output {
    fn add(&mut self, path: &str, bytes: impl Into<bytes::Bytes>) -> Result<()> {
        self.0
            .insert(TreePath::new(path)?, Entry::new(Mode::File, bytes));
        Ok(())
    }
}

pub fn export(settings: &Settings<'_>, options: &Options, report: &mut Report) -> Result<()> {
    if options.format != Format::Packages
        && (!options.ids.is_empty() || options.onto.is_some() || options.verify)
    {
        return Err(Diagnostic::invalid(
            "--format quilt and git export the whole stack, on the pin",
        )
        .help("leave out the numbers, --onto and --verify"));
    }
    let workspace = Workspace::to_write(settings, report)?;
    let computed = workspace.compute(report)?;
    workspace.create_missing_lock(&computed.lock, report)?;
    let mut output = Output::default();
    let mut detail = match options.format {
        Format::Packages => package::packages(&workspace, &computed, options, &mut output, report)?,
        format => series::series(&workspace, &computed, format, &mut output, report)?,
    };
    let folder = settings.path(&options.out);
    report.add_sync(ledger::publish(
        &folder,
        &output.0,
        options.force.then(|| workspace.work()).as_deref(),
    )?);
    detail.folder = fs::relative(&settings.folder, &folder);
    report.detail = Some(Detail::Export(detail));
    Ok(())
}

/// Who signs exported patches, where a record does not say.
struct Signature {
    author: String,
    date: String,
}

impl Signature {
    /// The date is that of the commit, so that the same input gives the same bytes.
    fn new(workspace: &Workspace<'_>, commit: Option<&str>) -> Result<Self> {
        let author = workspace
            .project
            .manifest
            .author
            .clone()
            .or_else(|| git::user(workspace.root()));
        let date = commit.map_or_else(
            || mail_date("2000-01-01"),
            |commit| Ok(workspace.sources.commit(commit)?.committed),
        )?;
        Ok(Self {
            author: author.unwrap_or_else(|| "Unknown author <unknown@example.invalid>".to_owned()),
            date,
        })
    }

    fn of(&self, fix: &Fix) -> Result<Self> {
        let date = fix
            .record
            .date
            .as_deref()
            .map_or(Ok(self.date.clone()), mail_date)?;
        Ok(Self {
            author: fix
                .record
                .author
                .clone()
                .unwrap_or_else(|| self.author.clone()),
            date,
        })
    }
}
