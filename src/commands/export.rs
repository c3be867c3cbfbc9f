//! `export`: packages for upstream, or the whole stack for another tool. It never pushes or posts.

use std::path::PathBuf;

use crate::diagnostic::{Diagnostic, count, listing};
use crate::engine::{Workspace, disagreements, plans};
use crate::evaluate::{Context, Failure, Result};
use crate::export::declared;
use crate::export::openvex::{self, VexStatement};
use crate::export::{self, Exported, PackageRequest, SeriesFormat};
use crate::model::FixId;
use crate::output::table::table;
use crate::output::{Line, Output};
use crate::overlay::ledger;
use crate::sys::fs;
use crate::verify::build_options::BuildOptions;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A folder for each candidate, made against its destination
    #[default]
    Packages,
    /// Every layer and fix as a quilt series on the pin
    Quilt,
    /// Every layer and fix as mails for `git am` on the pin
    Git,
    /// One OpenVEX document, which tells a scanner which advisories are fixed
    Openvex,
}

#[derive(clap::Args)]
pub struct Args {
    /// The fixes to export, with what they need; by default every candidate
    #[arg(value_name = "N")]
    ids: Vec<FixId>,
    /// The folder to write to, by default the manifest's `exports`; or the file for OpenVEX, by
    /// default standard output
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write nothing, and exit 1 if the folder is out of date
    #[arg(long, conflicts_with_all = ["force", "verify"])]
    check: bool,
    /// What to write
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Make the packages against this commit of the destination
    #[arg(long, value_name = "REV")]
    onto: Option<String>,
    /// Make one package of the named fixes
    #[arg(long, requires = "ids")]
    group: bool,
    /// Build and test each package on its destination
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    building: BuildOptions,
    /// Overwrite files that fixstack did not write, keeping a copy of each in .fixstack/rescued
    #[arg(long)]
    force: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let chooses = !args.ids.is_empty() || args.onto.is_some() || args.verify;
    if args.format != Format::Packages && chooses {
        let error = Diagnostic::invalid("this format is for the whole stack, on the pin");
        return Err(error
            .help("leave out the numbers, --onto and --verify")
            .into());
    }

    let series = match args.format {
        Format::Packages => None,
        Format::Quilt => Some(SeriesFormat::Quilt),
        Format::Git => Some(SeriesFormat::Git),
        Format::Openvex => return advisories(context, args),
    };

    let workspace = Workspace::to_write(context)?;
    let evaluation = workspace.evaluate()?;
    let project = workspace.project()?;
    let declared = declared::folder(&project);
    let usual = declared.clone().filter(|_| args.format == Format::Packages);
    let Some(folder) = args.out.as_ref().map(|out| context.path(out)).or(usual) else {
        let error = Diagnostic::invalid("there is no folder to export to");
        return Err(error
            .help("give --out DIR, or for packages set `exports: DIR` in fixstack.yaml")
            .into());
    };
    let is_declared = declared.is_some_and(|it| {
        fs::relative(project.root(), &it) == fs::relative(project.root(), &folder)
    });

    let mut output = Output::of_stack(&evaluation.stack);
    if !args.check {
        output = output.with_updated(plans::store_missing_lock(&workspace, &evaluation)?);
    }
    let exported = match series {
        None => {
            let verifies = args.verify || args.building.build.is_some();
            let request = PackageRequest {
                ids: &args.ids,
                is_group: args.group,
                onto: args.onto.as_deref(),
                verify: verifies.then_some(&args.building),
                folder: &folder,
                is_declared,
            };
            export::packages(&workspace, &evaluation, &request)
        }
        Some(format) => export::series(&workspace, &evaluation, format),
    };
    let mut exported = match exported {
        Ok(exported) => exported,
        Err(error) => return Ok(output.with_errors([error])),
    };
    output = output
        .with_results(&exported.results)
        .with_errors(exported.errors.clone());
    output.build = exported.build.clone();

    let owner = &project.manifest.name;
    exported.folder = fs::relative(&context.folder, &folder);
    if args.check {
        let differing = ledger::differing(&folder, owner, &exported.files, &exported.kept_files)?;
        if differing.is_empty() {
            return Ok(output.with_message(format!("{} is up to date", exported.folder)));
        }
        let error = Diagnostic::finding(format!("an export would change {}", listing(differing)));
        return Ok(output.with_errors([error
            .in_file(&exported.folder)
            .help("run `fixstack export`")]));
    }
    let rescue = args.force.then(|| workspace.work());
    let (files, kept) = (&exported.files, &exported.kept_files);
    let synced = match ledger::publish(&folder, owner, files, kept, rescue.as_deref()) {
        Ok(synced) => synced,
        Err(error) => return Ok(output.with_errors([error])),
    };
    output.written = synced.written;
    output.removed = synced.removed;
    context.warnings.extend(synced.warnings);

    Ok(output
        .with_detail("export", &exported)
        .with_lines(lines(&exported, args.format)))
}

fn advisories(context: &Context, args: &Args) -> Result<Output> {
    if args.check {
        let error =
            Diagnostic::invalid("an OpenVEX document has its time in it, and is not compared");
        return Err(error.help("leave out --check").into());
    }
    let workspace = Workspace::to_read(context)?;
    let project = workspace.project()?;

    // What is said of the tree holds for the host only while the host builds that tree.
    let evaluation = workspace.evaluate()?;
    Failure::unless_empty(disagreements::of_host(&project)?)?;

    let statements = openvex::statements(&workspace, &evaluation)?;
    let text = format!(
        "{:#}\n",
        openvex::document(&project, &evaluation, &statements)
    );
    let Some(file) = &args.out else {
        return Ok(Output::of_document(text).with_detail("advisories", &statements));
    };
    fs::write(&context.path(file), text.as_bytes())?;

    let row = |it: &VexStatement| {
        [
            format!("  {}", it.name),
            it.status.to_string(),
            it.evidence.clone(),
        ]
    };
    let mut lines = table(
        statements
            .iter()
            .map(|it| row(it).map(Line::from))
            .collect(),
    );
    lines.push(
        format!(
            "wrote {} to {}",
            count(statements.len(), "statement"),
            file.display()
        )
        .into(),
    );
    Ok(Output::default()
        .with_detail("advisories", &statements)
        .with_lines(lines))
}

fn lines(exported: &Exported, format: Format) -> Vec<Line> {
    let mut rows = Vec::new();
    for package in &exported.packages {
        let mut purpose = format!("for {}", package.target);
        if package.version > 1 {
            purpose += &format!(", as v{}", package.version);
        }
        if !package.needs.is_empty() {
            purpose += &format!(", after fix {}", listing(&package.needs));
        }
        rows.push([format!("  {}", package.name).into(), purpose.into()]);
    }

    for package in &exported.kept {
        let purpose = "kept from an earlier export";
        rows.push([format!("  {}", package.name).into(), purpose.into()]);
    }

    let mut lines = table(rows);
    for fix in &exported.left_out {
        lines.push(format!("  fix {} stays. {}", fix.id, fix.reason).into());
    }
    let noun = match format {
        Format::Packages => "package",
        _ => "patch",
    };
    let written = count(exported.packages.len(), noun);
    lines.push(format!("wrote {written} to {}", exported.folder).into());
    if let Some(command) = exported.apply_command {
        lines.push(Line::markup(&format!(
            "apply them with `{command}`, which keeps each title whole"
        )));
    }
    lines
}
