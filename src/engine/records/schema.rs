//! The JSON schemas that a project keeps for editors.

use crate::model::host::Host;
use crate::model::manifest::Manifest;
use crate::model::record::Record;
use crate::model::schema_rules;
use crate::project::{Changes, FIXES};

/// The first line of a new record, which points an editor to the schema.
pub const RECORD_HINT: &str = "# yaml-language-server: $schema=schema/record.json\n";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Schema {
    /// fixes/NNNN-slug.yaml
    Record,
    /// fixstack.yaml
    Manifest,
    /// fixstack.local.yaml
    Host,
}

impl Schema {
    pub fn text(self) -> String {
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        let mut schema = match self {
            Self::Record => generator.into_root_schema_for::<Record>(),
            Self::Manifest => generator.into_root_schema_for::<Manifest>(),
            Self::Host => generator.into_root_schema_for::<Host>(),
        };
        schema_rules::complete(&mut schema);
        serde_json::to_string_pretty(&schema).unwrap_or_default() + "\n"
    }
}

/// The files that records and the manifest point editors to.
pub fn files() -> Changes {
    let mut changes = Changes::default();
    changes.write(format!("{FIXES}/schema/record.json"), Schema::Record.text());
    changes.write(
        format!("{FIXES}/schema/manifest.json"),
        Schema::Manifest.text(),
    );
    changes
}
