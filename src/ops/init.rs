//! `init` and `schema`: starting a project.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::report::Report;
use super::workspace::{Claim, Settings};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::model::host::Host;
use crate::model::manifest::Manifest;
use crate::model::record::{Record, slug};
use crate::model::resolution;
use crate::model::yaml::Document;
use crate::model::yaml_edit::flow;
use crate::project::{Changes, FIXES, Files, HOST, MANIFEST, WORK, journal};
use crate::source::Sources;
use crate::sys::fs;
use crate::text::encoding;

#[derive(Default, clap::Args)]
#[command(group(clap::ArgGroup::new("source").args(["git", "archive", "path"])))]
pub struct Options {
    /// The source is this git repository
    #[arg(long, value_name = "URL")]
    pub git: Option<String>,
    /// The commit to pin; by default the repository's HEAD
    #[arg(long, requires = "git")]
    pub rev: Option<String>,
    /// The source is this tar.gz, tar.xz or zip file
    #[arg(long, value_name = "URL")]
    pub archive: Option<String>,
    /// The source is this folder
    #[arg(long, value_name = "DIR")]
    pub path: Option<String>,
    /// Take the fork and the pin from an overlay's UPSTREAM file; one in this folder is used unasked
    #[arg(long, value_name = "FILE", conflicts_with_all = ["archive", "path"])]
    pub from: Option<PathBuf>,
    /// The project's name; by default the folder's
    #[arg(long)]
    pub name: Option<String>,
}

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
        let schema = match self {
            Self::Record => generator.into_root_schema_for::<Record>(),
            Self::Manifest => generator.into_root_schema_for::<Manifest>(),
            Self::Host => generator.into_root_schema_for::<Host>(),
        };
        serde_json::to_string_pretty(&schema).unwrap_or_default() + "\n"
    }
}

/// The files that records and the manifest point editors to.
pub(super) fn schema_files() -> Changes {
    let mut changes = Changes::default();
    changes.write(format!("{FIXES}/schema/record.json"), Schema::Record.text());
    changes.write(
        format!("{FIXES}/schema/manifest.json"),
        Schema::Manifest.text(),
    );
    changes
}

pub fn init(settings: &Settings<'_>, options: &Options, report: &mut Report) -> Result<()> {
    let root = &settings.folder;
    let files = Files::new(root);
    if let Some(document) = files.yaml(MANIFEST)? {
        return Err(Diagnostic::invalid("this folder is a project already")
            .in_file(document.file)
            .help("edit the manifest, or start in another folder"));
    }
    let sources = Sources::new(
        root,
        &settings.cache,
        &settings.references,
        settings.is_offline,
        settings.progress,
    )?;
    let quoted = |text: &str| flow(&text.into());
    let upstream_file = options
        .from
        .as_ref()
        .map(|from| settings.path(from))
        .or_else(|| Some(root.join("UPSTREAM")).filter(|file| file.is_file()));
    let source = match (&options.git, &options.archive, &options.path, upstream_file) {
        (_, Some(archive), ..) => format!(
            "source:\n  archive: {}\n  sha256: {}\n",
            quoted(archive),
            quoted(&sources.archive_digest(archive)?)
        ),
        (_, _, Some(path), _) => sources
            .scan_folder(path)
            .map(|_| format!("source:\n  path: {}\n", quoted(path)))?,
        (.., Some(file)) => from_upstream_file(
            &if file.is_dir() {
                file.join("UPSTREAM")
            } else {
                file
            },
            options,
            settings,
            report,
        )?,
        (Some(git), ..) => format!(
            "source:\n  git: {}\n  rev: {}\n",
            quoted(git),
            quoted(&sources.resolve(git, options.rev.as_deref().unwrap_or("HEAD"), None)?)
        ),
        _ => {
            return Err(Diagnostic::invalid("the project needs a source")
                .help("give --git URL, --archive URL, --path DIR, or --from OVERLAY/UPSTREAM"));
        }
    };
    let name = options.name.clone().unwrap_or_else(|| {
        root.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    });
    let text = format!(
        "# yaml-language-server: $schema={FIXES}/schema/manifest.json\nformat: 1\nname: {}\n{source}",
        quoted(&name)
    );
    Manifest::read(&Document::new(MANIFEST, text.as_bytes())?)?;
    let mut changes = schema_files();
    changes.write(MANIFEST, text);
    // A patch that holds CRLF lines must not be converted on its way into version control.
    let exact = [
        "/patches/** -text".to_owned(),
        format!("/{}/** -text", resolution::FOLDER),
    ];
    for (file, lines) in [
        (".gitignore", [format!("/{WORK}"), format!("/{HOST}")]),
        (".gitattributes", exact),
    ] {
        let old = files.text(file)?.unwrap_or_default();
        let all = old.lines().chain(
            lines
                .iter()
                .map(String::as_str)
                .filter(|line| !old.contains(&line[1..])),
        );
        changes.write(file, all.flat_map(|line| [line, "\n"]).collect::<String>());
    }
    let _claim = Claim::at(root.clone(), settings, report)?;
    let files = Files::new(root).with(&changes);
    report.updated = files.changed()?.into_iter().map(str::to_owned).collect();
    journal::commit(&files, journal::Durability::Flushed)?;
    report
        .say("next: `fixstack import` adopts existing fixes, and `fixstack new TITLE` begins one");
    Ok(())
}

/// The source and the layer, from lines of `key: value` about a fork.
fn from_upstream_file(
    file: &Path,
    options: &Options,
    settings: &Settings<'_>,
    report: &mut Report,
) -> Result<String> {
    let text = encoding::decode(
        &file.to_string_lossy(),
        &fs::read_named(file, limits::YAML_BYTES)?,
    )?
    .text;
    let fields: BTreeMap<&str, &str> = text
        .lines()
        .filter_map(|line| line.split_once(':'))
        .map(|(key, value)| (key.trim(), value.trim()))
        .collect();
    let find = |fits: &dyn Fn(&str) -> bool| {
        fields
            .iter()
            .find(|(key, value)| fits(key) && !value.is_empty())
            .map(|(_, value)| *value)
    };
    let require = |name: &str| {
        find(&|key| key == name).ok_or_else(|| {
            Diagnostic::invalid(format!("the line `{name}: ...` is missing"))
                .in_file(file.display())
                .help("add it, or give --git and --rev")
        })
    };
    let quoted = |text: &str| flow(&text.into());
    let (fork, commit, base) = (
        require("source")?,
        require("commit")?,
        find(&|key| key.ends_with("merge_base")),
    );
    let Some(pin) = options
        .rev
        .as_deref()
        .or(find(&|key| {
            key.starts_with("retargeted") || key.ends_with("pin")
        }))
        .or(base)
    else {
        return Ok(format!(
            "source:\n  git: {}\n  rev: {}\n",
            quoted(fork),
            quoted(commit)
        ));
    };
    if options.git.is_none() {
        report.warnings.push(
            Diagnostic::finding(
                "UPSTREAM names only the fork, so the source's URL is the fork's too",
            )
            .in_file(MANIFEST)
            .help("set `source.git` to upstream's own URL"),
        );
    }
    // The fork counts only where the overlay has files.
    let overlay = file.parent().unwrap_or(Path::new("."));
    let files = fs::walk(overlay, &|folder| folder == WORK)?
        .into_iter()
        .filter(|path| !super::overlay::is_beside(path));
    let paths: BTreeSet<String> = files
        .map(|path| {
            path.folders().next().map_or(globset::escape(&path), |top| {
                format!("{}/**", globset::escape(top))
            })
        })
        .collect();
    let branch = find(&|key| key == "branch");
    let optional = [
        ("branch", branch.map(quoted)),
        ("base", base.map(quoted)),
        (
            "paths",
            (!paths.is_empty()).then(|| flow(&paths.into_iter().collect())),
        ),
    ];
    let when = (
        "when",
        (!settings.features.is_empty()).then(|| flow(&settings.features.iter().cloned().collect())),
    );
    let optional: String = optional
        .into_iter()
        .chain([when])
        .filter_map(|(key, value)| Some(format!("    {key}: {}\n", value?)))
        .collect();
    Ok(format!(
        "source:\n  git: {}\n  rev: {}\nlayers:\n  - name: {}\n    git: {}\n    rev: {}\n{optional}",
        quoted(options.git.as_deref().unwrap_or(fork)),
        quoted(pin),
        quoted(&slug(branch.unwrap_or("fork"))),
        quoted(fork),
        quoted(commit),
    ))
}
