//! `init`: starts a project.

use std::path::PathBuf;

use itertools::Itertools;
use serde_json::json;

use crate::diagnostic::listing;
use crate::evaluate::{Context, Result};
use crate::import::init::{self, InitRequest, NewProject, PinCopy};
use crate::model::features;
use crate::model::overlay::Overlay;
use crate::model::rev_from::RevFrom;
use crate::output::{Line, Output};
use crate::tree::TreePath;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("source").args(["git", "archive", "path"])))]
pub struct Args {
    /// The source is this git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// The commit to pin; by default the repository's HEAD
    #[arg(long, requires = "git")]
    rev: Option<String>,
    /// The source is this tar, tar.gz, tar.bz2, tar.xz, tar.zst or zip file
    #[arg(long, value_name = "URL")]
    archive: Option<String>,
    /// The source is this folder
    #[arg(long, value_name = "DIR")]
    path: Option<String>,
    /// What `{version}` stands for in --archive, or in --rev, which is then `v{version}` by default
    #[arg(long, requires = "source", conflicts_with_all = ["path", "from", "dependency"])]
    version: Option<String>,
    /// Read that version from a file of the host, by a regular expression with one group
    #[arg(long, num_args = 2, value_names = ["FILE", "MATCH"], action = clap::ArgAction::Set, requires = "source")]
    #[arg(conflicts_with_all = ["path", "from", "dependency", "version"])]
    version_from: Vec<String>,
    /// The git repository that the archive was made from, for its history
    #[arg(long, value_name = "URL", conflicts_with_all = ["git", "path"])]
    repository: Option<String>,
    /// Only this folder of the source is the tree
    #[arg(long, value_name = "DIR")]
    subdir: Option<String>,
    /// Bring the repository's submodules into the tree
    #[arg(long, conflicts_with_all = ["archive", "path"])]
    submodules: bool,
    /// Take the source from a CMake file that declares it or from a submodule, and a fork from an
    /// overlay's UPSTREAM file; repeatable. Such a file in this folder is used unasked, and either
    /// leads to the other
    #[arg(long, value_name = "FILE", conflicts_with_all = ["archive", "path"])]
    from: Vec<PathBuf>,
    /// Which of the CMake file's dependencies is the source, if it declares several
    #[arg(long, value_name = "NAME", conflicts_with_all = ["archive", "path"])]
    dependency: Option<String>,
    /// A folder that the host's build copies over the source: `DIR[,feature=NAME][,prefix=DIR]`.
    /// Repeat it in the order of copying. With `--overlay patches --overlay
    /// patches-gpu,feature=gpu,prefix=src`, patches/ mirrors the tree, and patches-gpu/ goes to
    /// src/ in builds with the feature gpu
    #[arg(long = "overlay", value_name = "OVERLAY", value_parser = parse_overlay)]
    overlays: Vec<Overlay>,
    /// The project's name; by default the folder's
    #[arg(long)]
    name: Option<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let request = InitRequest {
        git: args.git.as_deref(),
        rev: args.rev.as_deref(),
        archive: args.archive.as_deref(),
        path: args.path.as_deref(),
        version: args.version.as_deref(),
        version_from: args
            .version_from
            .iter()
            .cloned()
            .collect_tuple()
            .map(|(file, pattern)| RevFrom { file, pattern }),
        repository: args.repository.as_deref(),
        subdir: args.subdir.as_deref(),
        has_submodules: args.submodules,
        from: &args.from,
        dependency: args.dependency.as_deref(),
        overlays: &args.overlays,
        name: args.name.as_deref(),
    };
    let NewProject {
        committed,
        pins,
        framework,
    } = init::create(context, &request)?;

    let next = if args.overlays.is_empty() {
        "next: `fixstack import` adopts existing fixes, and `fixstack new TITLE` begins one"
    } else {
        "next: `fixstack import overlay --history` makes records of what the overlays change"
    };
    let mut lines: Vec<Line> = pin_lines(&pins).into_iter().map(Line::from).collect();
    lines.extend(framework.map(|name| {
        Line::markup(&format!(
            "the source's tests seem to use {name}, so the manifest has that as its `suite`"
        ))
    }));
    lines.push(Line::markup(next));
    Ok(Output::of_commit(&committed)
        .with_detail("init", &json!({"pins": pins, "suite": framework}))
        .with_message(next)
        .with_lines(lines))
}

fn pin_lines(pins: &[PinCopy]) -> Vec<String> {
    let place = |pin: &PinCopy| format!("{}:{}", pin.file, pin.line);
    let mut lines = Vec::new();
    for pin in pins.iter().filter(|pin| pin.left.is_none()) {
        lines.push(format!("linked the pin at {}", place(pin)));
    }
    for reason in pins.iter().filter_map(|pin| pin.left).unique() {
        let left = pins.iter().filter(|pin| pin.left == Some(reason));
        lines.push(format!("left {}: {reason}", listing(left.map(place))));
    }

    lines
}

/// Reads the value of `--overlay`: `DIR[,feature=NAME]...[,prefix=DIR]`.
fn parse_overlay(value: &str) -> std::result::Result<Overlay, String> {
    const EXAMPLE: &str = "write it like `patches-gpu,feature=gpu,prefix=src`";

    let mut parts = value.split(',');
    let mut overlay = Overlay {
        dir: parts.next().unwrap_or_default().to_owned(),
        ..Overlay::default()
    };
    if overlay.dir.is_empty() {
        return Err(format!("the folder comes first; {EXAMPLE}"));
    }

    for part in parts {
        match part.split_once('=') {
            Some(("feature" | "features", name)) if features::is_name(name) => {
                overlay.features.0.push(name.to_owned());
            }
            Some(("prefix", folder))
                if overlay.prefix.is_none()
                    && TreePath::new(folder.trim_end_matches('/')).is_ok() =>
            {
                overlay.prefix = Some(folder.to_owned());
            }
            _ => return Err(format!("`{part}` is no feature or prefix; {EXAMPLE}")),
        }
    }
    Ok(overlay)
}
