//! `demo`: writes the built-in example, and runs the whole job on it.

use std::path::{Path, PathBuf};

use include_dir::{Dir, File, include_dir};
use serde::Serialize;

use super::report::{Detail, Report};
use super::results::ResultOptions;
use super::workspace::Settings;
use super::{bump, export, html, verify};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::verdict::Verdict;
use crate::sys::fs;
use crate::sys::git::Git;

static EXAMPLE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/example");

/// Upstream's two versions: tag, time and subject. With fixed times the commits are the same everywhere.
const RELEASES: [(&str, u64, &str); 2] = [
    ("v1", 1_767_225_600, "Release 1"),
    ("v2", 1_772_323_200, "Release 2: round tile counts up (#7)"),
];

#[derive(Serialize)]
pub struct DemoDetail {
    pub folder: String,
    pub steps: Vec<DemoStep>,
}

#[derive(Serialize)]
pub struct DemoStep {
    pub command: &'static str,
    pub report: serde_json::Value,
}

type Work<'a> = &'a dyn Fn(&mut Report) -> Result<()>;

/// `show` is told each step's purpose and command before it runs, and its report afterwards.
pub fn demo(
    settings: &Settings<'_>,
    folder: Option<&Path>,
    show: &dyn Fn(&str, &str, Option<&Report>),
    report: &mut Report,
) -> Result<()> {
    let temporary = || {
        tempfile::Builder::new()
            .prefix("fixstack-demo-")
            .tempdir()
            .map(tempfile::TempDir::keep)
            .map_err(|error| fs::failed("create a folder in", &std::env::temp_dir(), &error))
    };
    let folder = settings.path(&folder.map_or_else(temporary, |folder| Ok(folder.to_owned()))?);
    if !fs::is_empty_folder(&folder) {
        return Err(
            Diagnostic::invalid(format!("{} is not empty", folder.display()))
                .help("name a new folder, or none to get a temporary one"),
        );
    }
    write_example(&folder)?;
    let settings = &Settings {
        folder: folder.clone(),
        references: Vec::new(),
        is_offline: true,
        is_locked: false,
        features: Default::default(),
        ..settings.clone()
    };
    let proving = verify::Options {
        prove: true,
        results: ResultOptions {
            record: true,
            ..Default::default()
        },
        ..Default::default()
    };
    let steps: [(&str, &str, Work<'_>); 5] = [
        (
            "Apply four fixes to release 1 of a small C++ library, build it, and run each fix's tests",
            "verify",
            &|report| verify::verify(settings, &Default::default(), report),
        ),
        ("Carry them to release 2", "bump v2", &|report| {
            bump::bump(
                settings,
                &bump::Options {
                    to: Some("v2".to_owned()),
                    ..Default::default()
                },
                report,
            )
        }),
        (
            "Prove that each fix is still needed: its tests must fail without it",
            "verify --prove --record",
            &|report| verify::verify(settings, &proving, report),
        ),
        (
            "Package the candidates for upstream",
            "export --out packages",
            &|report| {
                export::export(
                    settings,
                    &export::Options {
                        out: PathBuf::from("packages"),
                        ..Default::default()
                    },
                    report,
                )
            },
        ),
        (
            "Put it all on one page",
            "report --html report.html",
            &|report| {
                html::report(
                    settings,
                    &html::Options {
                        html: "report.html".into(),
                        forecast: None,
                    },
                    report,
                )
            },
        ),
    ];
    let mut detail = DemoDetail {
        folder: folder.display().to_string(),
        steps: Vec::new(),
    };
    for (purpose, command, work) in steps {
        show(purpose, command, None);
        let step = Report::of(work);
        show(purpose, command, Some(&step));
        detail.steps.push(DemoStep {
            command,
            report: serde_json::to_value(&step).unwrap_or_default(),
        });
        if !step.ok {
            report.errors = step.errors;
            break;
        }
        if command.starts_with("verify") {
            if step.build.result == Verdict::NotRun {
                return Err(Diagnostic::environment(format!(
                    "the demo cannot build: {}",
                    step.build.reason.unwrap_or_default()
                ))
                .help("install a C++ compiler"));
            }
            (report.fixes, report.build, report.tree) = (step.fixes, step.build, step.tree);
        }
    }
    report.detail = Some(Detail::Demo(detail));
    Ok(())
}

fn files_of(folder: &'static str) -> Vec<(&'static Path, &'static [u8])> {
    fn collect(folder: &Dir<'static>) -> Vec<&'static File<'static>> {
        folder
            .files()
            .chain(folder.dirs().flat_map(collect))
            .collect()
    }
    collect(&EXAMPLE)
        .into_iter()
        .filter_map(|file| Some((file.path().strip_prefix(folder).ok()?, file.contents())))
        .collect()
}

fn write_example(folder: &Path) -> Result<()> {
    files_of("project")
        .into_iter()
        .try_for_each(|(path, bytes)| fs::write(&folder.join(path), bytes))?;
    let mut stream = Vec::new();
    for ((tag, time, subject), source) in RELEASES.into_iter().zip(["upstream/v1", "upstream/v2"]) {
        stream.extend(format!("commit refs/heads/main\ncommitter tilekit <tilekit@example.org> {time} +0000\ndata {}\n{subject}\ndeleteall\n", subject.len()).bytes());
        for (path, bytes) in files_of(source) {
            stream.extend(
                [
                    format!("M 100644 inline {}\ndata {}\n", path.display(), bytes.len())
                        .as_bytes(),
                    bytes,
                    b"\n",
                ]
                .concat(),
            );
        }
        stream.extend(format!("\nreset refs/tags/{tag}\nfrom refs/heads/main\n\n").bytes());
    }
    Git::create_bare(&folder.join("upstream"))?.import(&stream)
}
