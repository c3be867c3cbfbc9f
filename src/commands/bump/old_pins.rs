//! Makes sure that a bump has the pins that it merges from, and else names the way out.

use super::target::Target;
use crate::diagnostic::{Diagnostic, Kind, Result};
use crate::model::pins::{Pins, SourceKind};
use crate::project::Project;
use crate::source::Sources;

pub(super) fn require(
    project: &Project,
    sources: &Sources,
    old: &Pins,
    target: &Target<'_>,
) -> Result<()> {
    let found = sources.tree(&old.source);
    found.map_err(|error| with_way_out(error, old.source.kind, target))?;

    for layer in &old.layers {
        if project.layer(&layer.name).is_ok() {
            let found = sources.resolve(&layer.git, layer.commit.as_str(), None);
            found.map_err(|error| with_way_out(error, SourceKind::Git, target))?;
        }
    }
    Ok(())
}

fn with_way_out(error: Diagnostic, kind: SourceKind, target: &Target<'_>) -> Diagnostic {
    if error.retry || error.kind != Kind::Environment {
        return error;
    }

    let mut words = vec!["fixstack", "bump"];
    words.extend(target.to);
    words.extend(target.layer.into_iter().flat_map(|name| ["--layer", name]));
    words.extend(target.sha256.into_iter().flat_map(|sum| ["--sha256", sum]));
    words.push("--without-old-pin");
    let command = shlex::try_join(words).unwrap_or_default();

    let how = match kind {
        SourceKind::Git => error.help.as_deref().unwrap_or("get the old pin"),
        SourceKind::Archive => "put the old archive back",
        SourceKind::Path => "put the old folder back, and give the new one under another name",
    };
    let help = format!(
        "{how}; or run `{command}` if the old pin is gone for good, which applies the records as \
         they are written"
    );
    error.help(help)
}
