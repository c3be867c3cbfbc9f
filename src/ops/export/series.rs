//! The whole stack as a series that gives the tree from the pin.

use super::{ExportDetail, Format, LeftOut, Output, PackageSummary, Signature};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::lock::SourceKind;
use crate::model::patch_header::status_line;
use crate::ops::compute::Computed;
use crate::ops::report::Report;
use crate::ops::workspace::Workspace;
use crate::render::mail::Mail;
use crate::text::lines;
use crate::tree::{Delta, content};

pub fn series(
    workspace: &Workspace<'_>,
    computed: &Computed,
    format: Format,
    output: &mut Output,
    report: &mut Report,
) -> Result<ExportDetail> {
    let source = &computed.pins.source;
    let signature = Signature::new(
        workspace,
        (source.kind == SourceKind::Git).then_some(&source.pin),
    )?;
    let (mut detail, mut names) = (ExportDetail::default(), String::new());
    let mut add = |name: String, mail: &Mail<'_>, fixes: Vec<u32>| {
        if format == Format::Quilt && has_binary(mail.delta)? {
            report.warnings.push(
                Diagnostic::finding(format!(
                    "{name}.patch changes a binary file, which quilt cannot apply"
                ))
                .help("use --format git"),
            );
        }
        output.add(
            &format!("{name}.patch"),
            mail.to_bytes(format == Format::Git)?,
        )?;
        names += &format!("{name}.patch\n");
        detail.packages.push(PackageSummary {
            name,
            fixes,
            needs: Vec::new(),
            target: source.label(),
        });
        Ok::<_, Diagnostic>(())
    };
    for (index, step) in computed
        .stack
        .layers
        .iter()
        .enumerate()
        .filter(|(_, step)| !step.delta.is_empty())
    {
        let (name, title) = (
            format!("0000-{index}-{}", step.layer.name),
            format!("Layer {}", step.layer.name),
        );
        let message = computed
            .pins
            .layer(&step.layer.name)
            .map(|pin| format!("The change of {}.", pin.label()))
            .unwrap_or_default();
        add(
            name,
            &Mail {
                author: &signature.author,
                date: &signature.date,
                title: &title,
                message: &message,
                delta: &step.delta,
            },
            Vec::new(),
        )?;
    }
    let mut left_out = Vec::new();
    for step in &computed.stack.steps {
        let (fix, signature) = (&step.fix, signature.of(&step.fix)?);
        if step.delta.is_empty() {
            left_out.push(LeftOut {
                id: fix.id,
                title: fix.title(),
                reason: fix
                    .record
                    .retired
                    .clone()
                    .unwrap_or_else(|| "It changes nothing.".to_owned()),
            });
            continue;
        }
        let message = format!(
            "{}\n\n{}",
            fix.record.rationale.trim(),
            status_line(&fix.record.upstream).unwrap_or_default()
        );
        let mail = Mail {
            author: &signature.author,
            date: &signature.date,
            title: &fix.record.title,
            message: &message,
            delta: &step.delta,
        };
        add(
            fix.stem().replace(char::is_whitespace, "-"),
            &mail,
            vec![fix.id],
        )?;
    }
    if format == Format::Quilt {
        output.add("series", names)?;
    }
    Ok(ExportDetail { left_out, ..detail })
}

fn has_binary(delta: &Delta) -> Result<bool> {
    delta
        .iter()
        .flat_map(|change| [&change.before, &change.after])
        .try_fold(false, |found, entry| {
            Ok(found || lines::is_binary(&content(entry.as_ref())?))
        })
}
