//! Each way in which the committed files disagree, or the host would build other code than the tree.

use super::{host_submodule, overlays};
use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::staleness;
use crate::overlay::WrongCopy;
use crate::project::Project;
use crate::source::Sources;

/// It needs neither the source nor the network.
pub fn of(project: &Project, sources: &Sources) -> Result<Vec<Diagnostic>> {
    let mut findings = staleness::findings(project, sources)?;
    findings.extend(host_submodule::finding(project));
    let copies = overlays::differences(project)?;
    findings.extend(copies.iter().map(WrongCopy::finding));
    Ok(findings)
}
