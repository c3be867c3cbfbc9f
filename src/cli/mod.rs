//! Arguments, printing and exit codes. The only place that prints.

mod args;
pub mod build_script;
mod reference;
mod terminal;
mod text;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use self::terminal::Terminal;
use crate::diagnostic::{Diagnostic, Result};
use crate::ops::report::{Detail, Report};
use crate::ops::{self, Settings};
use crate::project::find_root;
use crate::sys::fs;

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage_error(&error),
    };
    let terminal = Terminal::new();
    let mut settings = Settings::new(
        cli.directory.as_deref().unwrap_or(Path::new(".")),
        &terminal,
    );
    let references = cli.reference.iter().map(|clone| {
        if clone.exists() {
            fs::absolute(clone)
        } else {
            settings.path(clone)
        }
    });
    settings.references = references
        .chain(settings.references.iter().cloned())
        .collect();
    settings.features = cli
        .features
        .iter()
        .filter(|name| !name.is_empty())
        .cloned()
        .collect();
    (settings.is_offline, settings.is_locked, settings.jobs) =
        (cli.offline, cli.locked, cli.jobs.unwrap_or(0));
    let report = Report::of(|report| dispatch(&cli, &settings, report));
    if cli.json {
        print_json(&report);
    } else {
        put(
            &mut std::io::stdout(),
            &text::describe(&cli.command, &report),
        );
    }
    put(&mut std::io::stderr(), &text::problems(&report));
    if cli.annotate {
        let root = find_root(&settings.folder).unwrap_or_default();
        put(
            &mut std::io::stderr(),
            &text::annotations(&report, &root, &fs::absolute(Path::new("."))),
        );
    }
    ExitCode::from(report.exit_code())
}

fn dispatch(cli: &Cli, settings: &Settings<'_>, report: &mut Report) -> Result<()> {
    if !settings.folder.is_dir() && !matches!(cli.command, Command::Init(_)) {
        return Err(
            Diagnostic::invalid(format!("{} is not a folder", settings.folder.display()))
                .help("check the path after -C"),
        );
    }
    let mut print = |text: String| {
        report.detail = Some(Detail::Text(text));
        Ok(())
    };
    match &cli.command {
        Command::Schema { kind } => print(kind.text()),
        Command::Completions { shell } => print(reference::completions(*shell)),
        Command::Man { markdown } => print(if *markdown {
            reference::markdown()
        } else {
            reference::man_page()
        }),
        Command::Demo { folder } => ops::demo::demo(
            settings,
            folder.as_deref(),
            &|purpose, command, step| show_demo_step(cli, purpose, command, step),
            report,
        ),
        Command::Init(options) => ops::init::init(settings, options, report),
        Command::Import { source } => ops::import::import(settings, source, report),
        Command::Apply(options) => ops::apply::apply(settings, options, report),
        Command::Verify(options) => ops::verify::verify(settings, options, report),
        Command::Merge(options) => ops::merge_results::merge(settings, options, report),
        Command::Render { check } => ops::check::render(settings, *check, report),
        Command::Check => ops::check::check(settings, report),
        Command::List => ops::read::list(settings, report),
        Command::Show { id, .. } => ops::read::show(settings, *id, report),
        Command::Status => ops::read::status(settings, report),
        Command::Blame { file } => ops::read::blame(settings, file, report),
        Command::Bump(options) => ops::bump::bump(settings, options, report),
        Command::Forecast(options) => ops::forecast::forecast(settings, options, report),
        Command::New(options) => ops::records::new(settings, options, report),
        Command::Edit { id } => ops::capture::edit(settings, *id, report),
        Command::Capture(options) => ops::capture::capture(settings, options, report),
        Command::Move(options) => ops::move_hunks::move_hunks(settings, options, report),
        Command::Mark(options) => ops::records::mark(settings, options, report),
        Command::Retire(options) => ops::records::retire(settings, options, report),
        Command::Renumber(options) => ops::renumber::renumber(settings, options, report),
        Command::Export(options) => ops::export::export(settings, options, report),
        Command::Overlay(options) => ops::overlay::overlay(settings, options, report),
        Command::Report(options) => ops::html::report(settings, options, report),
    }
}

fn show_demo_step(cli: &Cli, purpose: &str, command: &str, step: Option<&Report>) {
    let parsed = Cli::try_parse_from(
        [Cli::command().get_name()]
            .into_iter()
            .chain(command.split(' ')),
    );
    let text = match step.zip(parsed.ok()) {
        Some((report, parsed)) => text::describe(&parsed.command, report) + "\n",
        None => format!("# {purpose}\n$ fixstack {command}\n"),
    };
    if cli.json {
        put(&mut std::io::stderr(), &text)
    } else {
        put(&mut std::io::stdout(), &text)
    }
}

/// Even bad usage gives one JSON object, if that was asked for.
fn usage_error(error: &clap::Error) -> ExitCode {
    _ = error.print();
    if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") {
        let message = error
            .to_string()
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ")
            .to_owned();
        print_json(&Report::of(|_| {
            Err(Diagnostic::invalid(message.clone()).help("see `fixstack --help`"))
        }));
    }
    ExitCode::from(error.exit_code() as u8)
}

fn print_json(report: &Report) {
    put(
        &mut std::io::stdout(),
        &(serde_json::to_string_pretty(report).unwrap_or_default() + "\n"),
    );
}

/// A reader that has gone, as `head` does, is no error of ours.
fn put(stream: &mut dyn Write, text: &str) {
    _ = stream
        .write_all(text.as_bytes())
        .and_then(|()| stream.flush());
}
