//! `demo`: writes the built-in example, and runs the whole job on it.

use std::path::{Path, PathBuf};

use include_dir::{Dir, File, include_dir};
use serde::Serialize;

use crate::diagnostic::{self, Diagnostic};
use crate::evaluate::{Context, Result};
use crate::git::commands::Git;
use crate::model::features::Features;
use crate::model::verdict::Verdict;
use crate::output::{Answer, Output};
use crate::sys::fs;

static EXAMPLE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/example");

/// The one step that is meant to end with a finding.
const DRIFT: &str = "drift next";

const STEPS: [DemoStep; 6] = [
    DemoStep {
        purpose: "Apply four fixes to release 1 of a small C++ library, build it, and test them",
        command: "verify",
    },
    DemoStep {
        purpose: "Carry them to release 2",
        command: "bump v2",
    },
    DemoStep {
        purpose: "Prove that each fix is still needed: its tests must fail without it",
        command: "verify --prove --in-place --record",
    },
    DemoStep {
        purpose: "Look ahead: the next release would merge cleanly, and no longer compile",
        command: DRIFT,
    },
    DemoStep {
        purpose: "Package the candidates for upstream",
        command: "export --out packages",
    },
    DemoStep {
        purpose: "Put it all on one page",
        command: "report --html report.html",
    },
];

const RELEASES: [Release; 3] = [
    Release {
        tag: "v1",
        branch: "main",
        time: 1_767_225_600,
        subject: "Release 1",
    },
    Release {
        tag: "v2",
        branch: "main",
        time: 1_772_323_200,
        subject: "Release 2: round tile counts up (#7)",
    },
    Release {
        tag: "next",
        branch: "develop",
        time: 1_775_001_600,
        subject: "Rename Thread::total to grid_size (#9)",
    },
];

#[derive(clap::Args)]
pub struct Args {
    /// A new folder for it; by default a temporary one
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub struct DemoStep {
    pub purpose: &'static str,
    /// The command line, without the program's name.
    pub command: &'static str,
}

/// One of upstream's versions. With a fixed time its commit is the same everywhere.
struct Release {
    /// Also its folder in the example, which has the files that it adds or changes.
    tag: &'static str,
    branch: &'static str,
    time: u64,
    subject: &'static str,
}

#[derive(Serialize)]
struct DemoDetail {
    folder: String,
    steps: Vec<StepDetail>,
}

#[derive(Serialize)]
struct StepDetail {
    command: &'static str,
    report: serde_json::Value,
}

/// `run_step` runs a step's command line, and shows it to the user.
pub fn run(
    context: &Context,
    args: &Args,
    run_step: &dyn Fn(&Context, &DemoStep) -> Answer,
) -> Result<Output> {
    let folder = new_folder(context, args)?;
    write_example(&folder)?;
    let context = Context {
        folder: folder.clone(),
        references: Vec::new(),
        is_offline: true,
        is_locked: false,
        features: Features::new(),
        ..context.clone()
    };

    let mut output = Output::default();
    let mut steps = Vec::new();
    for step in &STEPS {
        let answer = run_step(&context, step);
        steps.push(StepDetail {
            command: step.command,
            report: serde_json::to_value(answer.envelope()).unwrap_or_default(),
        });

        let result = answer.output;
        if !result.errors.is_empty() && step.command != DRIFT {
            output.errors = result.errors;
            break;
        }
        if step.command.starts_with("verify") {
            if result.build.result == Verdict::NotRun {
                let reason = result.build.reason.unwrap_or_default();
                let error = Diagnostic::environment(format!("the demo cannot build: {reason}"));
                return Err(error.help("install a C++ compiler").into());
            }
            output.fixes = result.fixes;
            output.build = result.build;
            output.tree = result.tree;
        }
    }

    if output.errors.is_empty() {
        output = output.with_lines(vec![format!(
            "The project is in {}: read LOCAL_FIXES.md, fixes/ and packages/ there.",
            fs::shown(&folder)
        )]);
    }
    let folder = folder.display().to_string();
    Ok(output.with_detail("demo", &DemoDetail { folder, steps }))
}

fn new_folder(context: &Context, args: &Args) -> diagnostic::Result<PathBuf> {
    let Some(folder) = &args.folder else {
        let made = tempfile::Builder::new().prefix("fixstack-demo-").tempdir();
        let made =
            made.map_err(|error| fs::failed("create a folder in", &std::env::temp_dir(), &error))?;
        return Ok(context.path(&made.keep()));
    };

    let folder = context.path(folder);
    if !fs::is_empty_folder(&folder) {
        let error = Diagnostic::invalid(format!("{} is not empty", fs::shown(&folder)));
        return Err(error.help("name a new folder, or none to get a temporary one"));
    }
    Ok(folder)
}

fn write_example(folder: &Path) -> diagnostic::Result<()> {
    for file in all_files(&EXAMPLE) {
        if let Ok(path) = file.path().strip_prefix("project") {
            fs::write(&folder.join(path), file.contents())?;
        }
    }

    let stream: Vec<u8> = RELEASES.iter().flat_map(Release::as_fast_import).collect();
    Git::create_bare(&folder.join("upstream"))?.import(&stream)
}

fn all_files(folder: &Dir<'static>) -> Vec<&'static File<'static>> {
    folder
        .files()
        .chain(folder.dirs().flat_map(all_files))
        .collect()
}

impl Release {
    /// The release's commit and tag, as `git fast-import` reads them.
    fn as_fast_import(&self) -> Vec<u8> {
        let Self {
            tag,
            branch,
            time,
            subject,
        } = self;
        let mut stream = format!("commit refs/heads/{branch}\n").into_bytes();
        stream.extend(format!("committer tilekit <tilekit@example.org> {time} +0000\n").bytes());
        stream.extend(format!("data {}\n{subject}\n", subject.len()).bytes());
        if *branch != "main" {
            stream.extend(b"from refs/heads/main\n");
        }

        for file in all_files(&EXAMPLE) {
            if let Ok(path) = file.path().strip_prefix(format!("upstream/{tag}")) {
                let size = file.contents().len();
                stream.extend(format!("M 100644 inline {}\ndata {size}\n", path.display()).bytes());
                stream.extend(file.contents());
                stream.push(b'\n');
            }
        }

        stream.extend(format!("\nreset refs/tags/{tag}\nfrom refs/heads/{branch}\n\n").bytes());
        stream
    }
}
