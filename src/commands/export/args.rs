//! The arguments of `export`.

use std::path::PathBuf;

use crate::model::FixId;
use crate::verify::build_options::BuildOptions;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    /// A folder for each candidate, made against its destination
    #[default]
    Packages,
    /// Every layer and fix as a quilt series on the pin
    Quilt,
    /// Every layer and fix as mails for `git am` on the pin
    Git,
}

#[derive(clap::Args)]
pub struct Args {
    /// The fixes to export, with what they need; by default every candidate
    #[arg(value_name = "N")]
    pub(super) ids: Vec<FixId>,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    pub(super) out: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: Format,
    /// Make the packages against this commit of the destination
    #[arg(long, value_name = "REV")]
    pub(super) onto: Option<String>,
    /// Make one package of the named fixes
    #[arg(long, requires = "ids")]
    pub(super) group: bool,
    /// Build and test each package on its destination
    #[arg(long)]
    pub(super) verify: bool,
    #[command(flatten)]
    pub(super) building: BuildOptions,
    /// Overwrite files that fixstack did not write, keeping a copy of each in .fixstack/rescued
    #[arg(long)]
    pub(super) force: bool,
}
