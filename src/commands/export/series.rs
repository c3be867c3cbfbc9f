//! Exports the whole stack as a series that gives the tree from the pin.

use super::args::Format;
use super::exported::{Exported, PackageSummary};
use super::signature::Signature;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Workspace;
use crate::evaluate::{Context, Evaluation};
use crate::model::FixId;
use crate::model::patch_header::status_line;
use crate::render::mail::{Mail, MailReader};
use crate::text::lines;
use crate::tree::{Delta, content};

struct Series<'a> {
    context: &'a Context,
    format: Format,
    /// The pin that the series applies to.
    target: String,
    exported: Exported,
}

pub(super) fn export(
    workspace: &Workspace,
    evaluation: &Evaluation,
    format: Format,
) -> Result<Exported> {
    let Evaluation { pins, stack, .. } = evaluation;
    let commit = pins.source.commit();
    let signature = Signature::new(workspace, commit.as_ref())?;
    let mut series = Series {
        context: &workspace.context,
        format,
        target: pins.source.label(),
        exported: Exported::default(),
    };

    for (index, step) in stack.layers.iter().enumerate() {
        let name = &step.layer.name;
        let Some(pin) = pins.layer(name).filter(|_| !step.delta.is_empty()) else {
            continue;
        };
        let title = format!("Layer {name}");
        let message = format!("The change of {}.", pin.label());
        let mail = signature.mail(&title, &message, &step.delta);
        series.add(format!("0000-{index}-{name}"), &mail, None)?;
    }

    for step in &stack.steps {
        let fix = &step.fix;
        let record = &fix.record;
        if step.delta.is_empty() {
            let reason = record.retired.as_deref().unwrap_or("It changes nothing.");
            series.exported.leave_out(fix, reason);
            continue;
        }
        let status = status_line(&record.upstream).unwrap_or_default();
        let message = format!("{}\n\n{status}", record.rationale.trim());
        let signature = signature.for_fix(fix)?;
        let mail = signature.mail(&record.title, &message, &step.delta);
        series.add(
            fix.stem().replace(char::is_whitespace, "-"),
            &mail,
            Some(fix.id),
        )?;
    }

    let mut exported = series.exported;
    if format == Format::Quilt {
        let names = exported
            .packages
            .iter()
            .map(|patch| format!("{}.patch\n", patch.name));
        exported.add_file("series", names.collect::<String>())?;
    }
    Ok(exported)
}

impl Series<'_> {
    fn add(&mut self, name: String, mail: &Mail<'_>, fix: Option<FixId>) -> Result<()> {
        let file = format!("{name}.patch");
        if self.format == Format::Quilt && has_binary(mail.delta)? {
            let message = format!("{file} changes a binary file, which quilt cannot apply");
            self.context
                .warn(Diagnostic::finding(message).help("use --format git"));
        }

        let reader = if self.format == Format::Git {
            MailReader::Git
        } else {
            MailReader::Patch
        };
        self.exported.add_file(&file, mail.to_bytes(reader)?)?;
        self.exported.packages.push(PackageSummary {
            name,
            fixes: fix.into_iter().collect(),
            needs: Vec::new(),
            target: self.target.clone(),
        });
        Ok(())
    }
}

fn has_binary(delta: &Delta) -> Result<bool> {
    for entry in delta
        .iter()
        .flat_map(|change| [&change.before, &change.after])
    {
        if lines::is_binary(&content(entry.as_ref())?) {
            return Ok(true);
        }
    }
    Ok(false)
}
