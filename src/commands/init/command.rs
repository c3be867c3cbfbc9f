//! The arguments of `init`, and the files that it writes.

use std::path::PathBuf;

use super::upstream_file::UpstreamFile;
use crate::diagnostic::{self, Diagnostic};
use crate::engine::{Workspace, intent, schema};
use crate::evaluate::{Context, Result};
use crate::model::manifest::Manifest;
use crate::model::resolution;
use crate::model::yaml::Document;
use crate::model::yaml_edit::quoted;
use crate::output::Output;
use crate::project::{FIXES, Files, HOST, MANIFEST, WORK};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("source").args(["git", "archive", "path"])))]
pub struct Args {
    /// The source is this git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// The commit to pin; by default the repository's HEAD
    #[arg(long, requires = "git")]
    rev: Option<String>,
    /// The source is this tar.gz, tar.xz or zip file
    #[arg(long, value_name = "URL")]
    archive: Option<String>,
    /// The source is this folder
    #[arg(long, value_name = "DIR")]
    path: Option<String>,
    /// Take the fork and the pin from an overlay's UPSTREAM file; one in this folder is used
    /// unasked
    #[arg(long, value_name = "FILE", conflicts_with_all = ["archive", "path"])]
    from: Option<PathBuf>,
    /// The project's name; by default the folder's
    #[arg(long)]
    name: Option<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let root = &context.folder;
    let files = Files::new(root);
    if let Some(document) = files.yaml(MANIFEST)? {
        let error = Diagnostic::invalid("this folder is a project already").in_file(document.file);
        return Err(error
            .help("edit the manifest, or start in another folder")
            .into());
    }

    let mut changes = schema::files();
    changes.write(MANIFEST, manifest(context, args)?);

    let ignored = [format!("/{WORK}"), format!("/{HOST}")];
    changes.write(".gitignore", with_lines(&files, ".gitignore", &ignored)?);

    // A patch that holds CRLF lines must not be converted on its way into version control.
    let exact = ["patches", resolution::FOLDER].map(|folder| format!("/{folder}/** -text"));
    changes.write(
        ".gitattributes",
        with_lines(&files, ".gitattributes", &exact)?,
    );

    let workspace = Workspace::to_write_at(context, root.clone())?;
    let committed = intent::create(&workspace, &changes).commit("init")?;
    Ok(Output::of_commit(&committed).with_message(
        "next: `fixstack import` adopts existing fixes, and `fixstack new TITLE` begins one",
    ))
}

fn manifest(context: &Context, args: &Args) -> diagnostic::Result<String> {
    let folder_name = context
        .folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let name = args.name.as_deref().unwrap_or(&folder_name);

    let mut text = format!("# yaml-language-server: $schema={FIXES}/schema/manifest.json\n");
    text += &format!("format: 1\nname: {}\n", quoted(name));
    text += &source_and_layers(context, args)?;

    Manifest::read(&Document::new(MANIFEST, text.as_bytes())?)?;
    Ok(text)
}

fn source_and_layers(context: &Context, args: &Args) -> diagnostic::Result<String> {
    let sources = context.sources(&context.folder, &[])?;

    if let Some(archive) = &args.archive {
        let sum = quoted(sources.archive_digest(archive)?.as_str());
        return Ok(format!(
            "source:\n  archive: {}\n  sha256: {sum}\n",
            quoted(archive)
        ));
    }
    if let Some(path) = &args.path {
        sources.scan_folder(path)?;
        return Ok(format!("source:\n  path: {}\n", quoted(path)));
    }
    if let Some(file) = upstream_file(context, args) {
        let upstream = UpstreamFile::read(file)?;
        return upstream.as_manifest(context, args.git.as_deref(), args.rev.as_deref());
    }
    if let Some(git) = &args.git {
        let commit = sources.resolve(git, args.rev.as_deref().unwrap_or("HEAD"), None)?;
        return Ok(format!(
            "source:\n  git: {}\n  rev: {}\n",
            quoted(git),
            quoted(commit.as_str())
        ));
    }

    Err(Diagnostic::invalid("the project needs a source")
        .help("give --git URL, --archive URL, --path DIR, or --from OVERLAY/UPSTREAM"))
}

fn upstream_file(context: &Context, args: &Args) -> Option<PathBuf> {
    let Some(from) = &args.from else {
        return Some(context.folder.join("UPSTREAM")).filter(|file| file.is_file());
    };
    let path = context.path(from);
    if path.is_dir() {
        return Some(path.join("UPSTREAM"));
    }
    Some(path)
}

/// One of git's lists of patterns, with those of these lines added that it lacks. Each line starts
/// with a slash, and the same line without it will do.
fn with_lines(files: &Files, file: &str, lines: &[String]) -> diagnostic::Result<String> {
    let old = files.text(file)?.unwrap_or_default();
    let mut text: String = old.lines().flat_map(|line| [line, "\n"]).collect();
    for line in lines {
        if !old.contains(line.trim_start_matches('/')) {
            text += &format!("{line}\n");
        }
    }
    Ok(text)
}
