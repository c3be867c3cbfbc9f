//! What a bump without its old pins has to go by, and what it cannot vouch for.

use super::intent::Request;
use crate::diagnostic::{Diagnostic, listing};
use crate::model::resolution;
use crate::project::Project;
use crate::stack::carry::as_written::LostPin;

/// What the lock tells of the old pin, if the rebase has to do without that.
pub(super) fn of(request: &Request, began: &Project) -> Option<LostPin> {
    if !request.is_without_old_pin() {
        return None;
    }
    let locked = began.lock.iter().flat_map(|lock| &lock.fixes);
    Some(LostPin {
        removes: locked.map(|fix| (fix.id, fix.removes.clone())).collect(),
    })
}

pub(super) fn warnings(request: &Request, project: &Project) -> Vec<Diagnostic> {
    if !request.is_without_old_pin() {
        return Vec::new();
    }

    let message = "without the old pin, the records are applied as they are written";
    let mut warnings = vec![
        Diagnostic::finding(message)
            .note("nothing is merged, and upstream's commits are not searched for your fixes")
            .help("`fixstack verify --prove` shows whether each fix is still needed"),
    ];

    for (name, resolutions) in &project.resolutions {
        let [old, new] = [&request.old, &request.new].map(|pins| pins.layer(name));
        if old.map(|pin| &pin.commit) != new.map(|pin| &pin.commit) && !resolutions.is_empty() {
            let message = format!(
                "layer {name} keeps its resolutions of {}, which lack whatever the fork has \
                 changed there since",
                listing(resolutions.keys())
            );
            let warning = Diagnostic::finding(message).in_file(resolution::FOLDER);
            warnings
                .push(warning.help(
                    "delete a resolution, and run `fixstack bump` to resolve its file again",
                ));
        }
    }
    warnings
}
