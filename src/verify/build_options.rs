//! The options with which a command line overrides how a tree is built.

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize, clap::Args)]
pub struct BuildOptions {
    /// Build with this shell command, in place of the steps in the manifest or machine file
    #[arg(long, value_name = "CMD")]
    pub build: Option<String>,
    /// After the build, fail on symbols under PREFIX that its static archives use and nowhere
    /// define
    #[arg(long, value_name = "PREFIX")]
    pub symbols: Option<String>,
}
