//! Exports the whole stack as a series that gives the tree from the pin.

use super::exported::{Exported, PackageSummary, sortable};
use super::placeholder::Rationale;
use super::quilt_limits::QuiltLimits;
use super::request::SeriesFormat;
use super::signature::Signature;
use super::upstream;
use crate::diagnostic::Result;
use crate::engine::Workspace;
use crate::evaluate::{Context, Evaluation};
use crate::model::FixId;
use crate::model::status_fields::{self, StatusFields};
use crate::model::upstream::{Status, Upstream};
use crate::render::mail::{Mail, MailReader};
use crate::tree::Delta;

struct Series<'a> {
    context: &'a Context,
    reader: MailReader,
    /// What to warn of, if the series is for quilt.
    limits: Option<QuiltLimits>,
    /// The pin that the series applies to.
    target: String,
    patches: Vec<SeriesPatch>,
}

struct SeriesPatch {
    /// The name of its file, without the extension.
    name: String,
    fix: Option<FixId>,
    bytes: Vec<u8>,
}

pub fn series(
    workspace: &Workspace,
    evaluation: &Evaluation,
    format: SeriesFormat,
) -> Result<Exported> {
    let Evaluation { pins, stack, .. } = evaluation;
    let commit = pins.source.commit();
    let signature = Signature::new(workspace, commit.as_ref())?;
    let reader = if format == SeriesFormat::Quilt {
        MailReader::Patch
    } else {
        let steps = stack.steps.iter().filter(|step| !step.delta.is_empty());
        MailReader::git_for(steps.map(|step| step.fix.record.title.as_str()))
    };
    let sources = &workspace.evaluator()?.sources;
    let limits = (format == SeriesFormat::Quilt).then(|| QuiltLimits::new(sources, &pins.source));
    let mut series = Series {
        context: &workspace.context,
        reader,
        limits: limits.transpose()?,
        target: pins.source.label(),
        patches: Vec::new(),
    };
    let mut exported = Exported::default();

    for (index, step) in stack.layers.iter().enumerate() {
        let name = &step.layer.name;
        let Some(pin) = pins.layer(name).filter(|_| !step.delta.is_empty()) else {
            continue;
        };
        let title = format!("Layer {name}");
        let status = Upstream {
            reason: Some("the change of a fork".to_owned()),
            ..Upstream::with_status(Status::Local)
        };
        let message = series.message(&format!("The change of {}.", pin.label()), &status);
        let delta = upstream::for_series(sources, pins, format, &title, &step.delta)?;
        let mail = signature.mail(&title, &message, &delta);
        series.add(format!("0000-{index}-{name}"), &mail, &step.delta, None)?;
    }

    for step in &stack.steps {
        let fix = &step.fix;
        let record = &fix.record;
        let delta = upstream::for_series(sources, pins, format, fix, &step.delta)?;
        if delta.is_empty() {
            let reason = record.retired.as_deref().unwrap_or("It changes nothing.");
            exported.leave_out(fix, reason);
            continue;
        }

        // A series that lacked a fix would not give the tree, so only the placeholder stays behind.
        let rationale = Rationale::of(fix);
        if rationale.has_placeholder() {
            let message = format!("{fix} has a placeholder for a rationale, which is left out");
            workspace.context.warn(rationale.finding(message));
        }

        let message = series.message(&rationale.written(), &record.upstream);
        let signature = signature.for_fix(fix)?;
        let mail = signature.mail(&record.title, &message, &delta);
        series.add(
            fix.stem().replace(char::is_whitespace, "-"),
            &mail,
            &step.delta,
            Some(fix.id),
        )?;
    }

    if reader == MailReader::GitKeepingSubject {
        exported.apply_command = Some(reader.command());
    }
    series.write_into(&mut exported)?;
    Ok(exported)
}

impl Series<'_> {
    /// The prose, and then the status for Yocto and, in a quilt series, for Debian.
    fn message(&self, prose: &str, upstream: &Upstream) -> String {
        let fields = match self.reader {
            MailReader::Patch => StatusFields::YoctoAndDep3,
            MailReader::Git | MailReader::GitKeepingSubject => StatusFields::Yocto,
        };
        status_fields::append(prose, upstream, fields)
    }

    /// Adds a mail. `in_tree` is its change with the paths and line ends of the tree.
    fn add(
        &mut self,
        name: String,
        mail: &Mail<'_>,
        in_tree: &Delta,
        fix: Option<FixId>,
    ) -> Result<()> {
        if let Some(limits) = &self.limits {
            let warnings = limits.warnings(&format!("{name}.patch"), in_tree)?;
            self.context.warnings.extend(warnings);
        }

        let bytes = mail.to_bytes(self.reader)?;
        self.patches.push(SeriesPatch { name, fix, bytes });
        Ok(())
    }

    fn write_into(self, exported: &mut Exported) -> Result<()> {
        let patches = self.patches.iter();
        let mut names: Vec<String> = patches.map(|patch| patch.name.clone()).collect();
        if self.reader == MailReader::Patch {
            let lines = names.iter().map(|name| format!("{name}.patch\n"));
            exported.add_file("series", lines.collect::<String>())?;
        } else {
            names = sortable(names);
        }

        for (name, patch) in names.into_iter().zip(self.patches) {
            exported.add_file(&format!("{name}.patch"), patch.bytes)?;
            exported.packages.push(PackageSummary {
                version: 1,
                name,
                fixes: patch.fix.into_iter().collect(),
                needs: Vec::new(),
                target: self.target.clone(),
            });
        }
        Ok(())
    }
}
