//! Each way in which the committed files disagree, or the host would build other code than the tree.

use super::{host_declaration, host_submodule, in_place, overlays};
use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::staleness;
use crate::overlay::WrongCopy;
use crate::project::Project;
use crate::source::Sources;

/// It needs neither the source nor the network.
pub fn of(project: &Project, sources: &Sources) -> Result<Vec<Diagnostic>> {
    let mut findings = staleness::findings(project, sources)?;
    findings.extend(of_host(project)?);
    Ok(findings)
}

/// Those in which the host's build would take other code.
pub fn of_host(project: &Project) -> Result<Vec<Diagnostic>> {
    let mut findings = Vec::from_iter(host_submodule::finding(project));
    findings.extend(host_declaration::finding(project));
    findings.extend(in_place::findings(project)?);
    let copies = overlays::differences(project)?;
    findings.extend(copies.iter().map(WrongCopy::finding));
    Ok(findings)
}
