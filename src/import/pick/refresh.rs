//! Makes a fix that carries a pull request follow the request's present head.

use super::fitting::OfferFitter;
use super::offer::Offer;
use super::pull_request::RequestSearch;
use super::repository::RepositoryChoice;
use super::selection::{Picked, Skipped};
use crate::diagnostic::{self, Diagnostic};
use crate::engine::Workspace;
use crate::engine::rebase::{self, Intent, PickedFix, Rebase, RunOptions};
use crate::engine::records::draft::NewFixFiles;
use crate::evaluate::{Evaluation, Result};
use crate::history::marks::FixMarks;
use crate::model::fix::{Fix, Part};
use crate::model::{CommitId, FixId};
use crate::text::encoding;

/// Replaces the fix's patch, and carries the later fixes over it. Its prose and tests stay.
pub fn refresh(
    workspace: &Workspace,
    evaluation: &Evaluation,
    id: FixId,
    from: Option<&str>,
) -> Result<Picked> {
    let context = &workspace.context;
    let project = workspace.project()?;
    let sources = &workspace.evaluator()?.sources;
    let fix = project.fix(id)?;
    let upstream = &fix.record.upstream;
    let (
        Some(request),
        [
            Part::Diff {
                from: patch_file, ..
            },
        ],
    ) = (upstream.pull_request(), &fix.parts[..])
    else {
        let message = format!("{fix} is not a diff that carries a pull request");
        let help = format!("if it is, run `fixstack mark {id} submitted --url URL`");
        return Err(fix.document.invalid("upstream", message).help(help).into());
    };

    let layer = upstream
        .to
        .as_deref()
        .filter(|to| project.layer(to).is_ok());
    let repositories =
        RepositoryChoice::new(context, sources, &project, &evaluation.pins, from.or(layer))?;
    // The pages of a plain folder are named after it, and are at no server.
    let repository = if upstream.reference().contains("://") {
        repositories.of_request(&request)?
    } else {
        repositories.usual()?
    };
    let search = RequestSearch {
        sources,
        view: &sources.view(&evaluation.pins),
        repository: &repository,
        request: &request,
    };
    let mut offer = search.offer(context)?;
    if offer.record.origin == fix.record.origin {
        let skipped = Skipped {
            what: offer.label,
            reason: format!("{fix} has its head already"),
        };
        return Ok(Picked {
            run: None,
            skipped: vec![skipped],
        });
    }
    let fitter = OfferFitter {
        context,
        project: &project,
        sources,
        evaluation,
    };
    fitter.fit(&mut offer, |_| false)?;

    let old_head = fix
        .record
        .origin
        .as_deref()
        .and_then(|it| it.strip_prefix("git:"));
    let as_picked = old_head.and_then(|head| search.change_at(&CommitId::from_hex(head)).ok());
    if !FixMarks::of(fix, sources).has_patch_id_of(&as_picked.unwrap_or_default())? {
        let message = format!("{fix} may have had changes of your own, which the request replaces");
        context.warn(Diagnostic::finding(message).help("`fixstack undo` brings them back"));
    }

    let picked = PickedFix {
        files: NewFixFiles {
            id,
            record_file: fix.document.file.clone(),
            record: record_for(fix, &offer)?,
            patch_file: patch_file.to_string(),
            patch: offer.patch,
        },
        from: offer.from,
        is_refresh: true,
        in_place: None,
    };
    let rebase = Rebase::on_same_pins(workspace, &context.features, Intent::Pick(vec![picked]))?;
    Ok(Picked {
        run: Some(rebase::run(rebase, &RunOptions::default())?),
        skipped: Vec::new(),
    })
}

/// The fix's record, with where the request stands now.
fn record_for(fix: &Fix, offer: &Offer) -> diagnostic::Result<String> {
    let new = &offer.record;
    let mut document = fix.document.clone();
    document.set("origin", new.origin.clone().unwrap_or_default())?;
    document.set("upstream.status", new.upstream.status.to_string())?;
    document.set(
        "upstream.commit",
        new.upstream.commit.clone().unwrap_or_default(),
    )?;
    document.remove("strip")?;
    document.remove("directory")?;
    Ok(encoding::lossy(&document.to_bytes()).into_owned())
}
