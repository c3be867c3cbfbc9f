//! From the command line to a command, and from its answer to the terminal and the exit code.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{ColorChoice, CommandFactory, FromArgMatches, Parser, ValueEnum};

use super::cli::{Cli, Command, GROUPS};
use super::{
    apply, audit, bisect, blame, bump, capture, check, cmake, completions, demo, diff, drift, drop,
    edit, every_project, export, fold, forecast, import, init, link, list, log, man, mark, merge,
    move_hunks, new, outdated, overlay, pick, render, renumber, reorder, report, restore, retire,
    schema, show, status, undo, verify,
};
use crate::diagnostic::Diagnostic;
use crate::engine::operation::Direction;
use crate::evaluate::{Context, Result};
use crate::model::without_secrets;
use crate::output::{Answer, Line, Output, Pager, Screen, Terminal, help, styles, workflow};
use crate::project::{find_root, has_manifest, projects_in};
use crate::sys::fs;
use crate::sys::progress::{Progress, Silent};

static TERMINAL: OnceLock<Terminal> = OnceLock::new();

pub fn main() -> ExitCode {
    let cli = match parse() {
        Ok(cli) => cli,
        Err(error) => return usage_error(&error),
    };
    // As one of the workers, this thread takes part in parallel work, and need not be woken after it.
    _ = rayon::ThreadPoolBuilder::new()
        .use_current_thread()
        .build_global();

    let context = context(&cli);
    let mut answer = Answer::of(&context, |context| dispatch(&cli, context));

    let printed = if cli.json {
        print(answer.to_json().as_bytes())
    } else {
        print_text(&cli, &answer.output)
    };
    answer.output.errors.extend(printed.err());

    // These come last, so that they are in sight after a pager too.
    let problems = answer.problems(&Screen::of(&io::stderr(), cli.color));
    if cli.annotate || workflow::is_running() {
        print_aside(workflow::as_text(problems.as_bytes()));
    } else {
        print_aside(problems);
    }
    if cli.annotate {
        let root = if answer.output.is_of_several_projects() {
            context.folder.clone()
        } else {
            find_root(&context.folder).unwrap_or_default()
        };
        print_aside(answer.annotations(&root, &fs::absolute(Path::new("."))));
    }
    ExitCode::from(answer.exit_code())
}

fn parse() -> std::result::Result<Cli, clap::Error> {
    let colour = colour_argument();
    let screen = Screen::of(&io::stdout(), colour);
    let mut program = help::with_groups(Cli::command().color(colour), GROUPS, &screen);

    let matches = program.try_get_matches_from_mut(std::env::args_os())?;
    Cli::from_arg_matches(&matches).map_err(|error| error.format(&mut program))
}

/// The value of `--color`, which help and usage errors need before the arguments are parsed.
fn colour_argument() -> ColorChoice {
    let mut arguments = std::env::args_os()
        .map(|argument| argument.to_string_lossy().into_owned())
        .take_while(|argument| argument != "--");

    while let Some(argument) = arguments.next() {
        let value = match argument.split_once('=') {
            Some(("--color", value)) => value.to_owned(),
            None if argument == "--color" => arguments.next().unwrap_or_default(),
            _ => continue,
        };
        return ValueEnum::from_str(&value, false).unwrap_or_default();
    }
    ColorChoice::Auto
}

fn context(cli: &Cli) -> Context {
    let terminal = TERMINAL.get_or_init(|| Terminal::new(cli.color));
    // After `--json 2>&1`, a line of progress would spoil the JSON.
    let progress: &dyn Progress = if cli.json && terminal.shares_standard_output() {
        &Silent
    } else {
        terminal
    };
    let mut context = Context::new(cli.directory.as_deref().unwrap_or(Path::new(".")), progress);
    context.is_offline = cli.offline;
    context.is_locked = cli.locked;
    context.jobs = cli.jobs;
    context.features = cli
        .features
        .iter()
        .filter(|name| !name.is_empty())
        .cloned()
        .collect();

    // A reference is looked for where the shell's completion finds it, and then from -C.
    let mut references: Vec<PathBuf> = Vec::new();
    for clone in &cli.reference {
        if clone.exists() {
            references.push(fs::absolute(clone));
        } else {
            references.push(context.path(clone));
        }
    }
    context.references.splice(..0, references);
    context
}

fn dispatch(cli: &Cli, context: &Context) -> Result<Output> {
    if !context.folder.is_dir() && !matches!(cli.command, Command::Init(_)) {
        let error = Diagnostic::invalid(format!("{} is not a folder", fs::shown(&context.folder)));
        return Err(error.help("check the path after -C").into());
    }

    if cli.every_project && !cli.command.is_for_every_project() {
        let error = Diagnostic::invalid("this command works on one project");
        return Err(error
            .help("take --every-project out, and name the project with -C")
            .into());
    }
    if cli.command.is_for_every_project()
        && (cli.every_project || !has_manifest(&context.folder))
        && let roots = projects_in(&context.folder)
        && !roots.is_empty()
    {
        if let Command::Verify(args) = &cli.command {
            args.require_fit_for_every_project()?;
        }
        return Ok(every_project::run(context, &roots, |context| {
            in_one_project(cli, context)
        }));
    }

    let mut output = in_one_project(cli, context)?;
    if matches!(cli.command, Command::Check(_))
        && let Some(line) = every_project::others_below(&context.folder)
    {
        output.add_line(line);
    }
    Ok(output)
}

fn in_one_project(cli: &Cli, context: &Context) -> Result<Output> {
    match &cli.command {
        Command::Apply(args) => apply::run(context, args),
        Command::Audit(args) => audit::run(context, args),
        Command::Bisect(args) => bisect::run(context, args),
        Command::Blame(args) => blame::run(context, args),
        Command::Bump(args) => bump::run(context, args),
        Command::Capture(args) => capture::run(context, args),
        Command::Check(args) => check::run(context, args),
        Command::Cmake(args) => cmake::run(context, args),
        Command::Completions(args) => Ok(completions::run(Cli::command(), args)),
        Command::Demo(args) => demo::run(context, args, &|context, step| {
            demo_step(cli, context, step)
        }),
        Command::Diff(args) => diff::run(context, args),
        Command::Drift(args) => drift::run(context, args),
        Command::Drop(args) => drop::run(context, args),
        Command::Edit(args) => edit::run(context, args),
        Command::Export(args) => export::run(context, args),
        Command::Fold(args) => fold::run(context, args),
        Command::Forecast(args) => forecast::run(context, args),
        Command::Import(args) => import::run(context, args),
        Command::Init(args) => init::run(context, args),
        Command::List(args) => list::run(context, args),
        Command::Log => log::run(context),
        Command::Man(args) => Ok(man::run(&Cli::command(), args)),
        Command::Mark(args) => mark::run(context, args),
        Command::Merge(args) => merge::run(context, args),
        Command::Move(args) => move_hunks::run(context, args),
        Command::New(args) => new::run(context, args),
        Command::Outdated => outdated::run(context),
        Command::Overlay(args) => overlay::run(context, args),
        Command::Pick(args) => pick::run(context, args),
        Command::Redo => undo::run(context, Direction::Redo),
        Command::Render(args) => render::run(context, args),
        Command::Renumber(args) => renumber::run(context, args),
        Command::Reorder(args) => reorder::run(context, args),
        Command::Report(args) => report::run(context, args),
        Command::Restore(args) => restore::run(context, args),
        Command::Retire(args) => retire::run(context, args),
        Command::Schema(args) => Ok(schema::run(args)),
        Command::Show(args) => show::run(context, args),
        Command::Status => status::run(context),
        Command::Undo => undo::run(context, Direction::Undo),
        Command::Link(args) => link::run(context, args),
        Command::Verify(args) => verify::run(context, args),
    }
}

/// Runs one of the demo's command lines, and shows it as a terminal would.
fn demo_step(cli: &Cli, context: &Context, step: &demo::DemoStep) -> Answer {
    let screen = if cli.json {
        Screen::of(&io::stderr(), cli.color)
    } else {
        Screen::of(&io::stdout(), cli.color)
    };
    // A failure to print is reported with the demo's own output.
    let show = |text: &[u8]| {
        if cli.json {
            print_aside(text);
        } else {
            _ = print(text);
        }
    };
    let typed = Line::styled(styles::STRONG, format!("$ fixstack {}", step.command));
    let heading = Line::from(format!("# {}\n", step.purpose)) + typed;
    show(screen.line(&heading).as_bytes());

    let words = ["fixstack"].into_iter().chain(step.command.split(' '));
    let answer = match Cli::try_parse_from(words) {
        Ok(parsed) => Answer::of(context, |context| dispatch(&parsed, context)),
        Err(error) => Answer::of_error(as_diagnostic(&error)),
    };
    show(&answer.output.to_text(&screen));
    show(b"\n");
    answer
}

/// Even bad usage gives one JSON object, if that was asked for.
fn usage_error(error: &clap::Error) -> ExitCode {
    let text = error.to_string();
    match without_secrets(&text) {
        public if public != text && error.use_stderr() => print_aside(public),
        _ => _ = error.print(),
    }
    if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") {
        _ = print(Answer::of_error(as_diagnostic(error)).to_json().as_bytes());
    }
    ExitCode::from(error.exit_code() as u8)
}

fn as_diagnostic(error: &clap::Error) -> Diagnostic {
    let text = error.to_string();
    let first_line = text.lines().next().unwrap_or_default();
    Diagnostic::invalid(first_line.trim_start_matches("error: ")).help("see `fixstack --help`")
}

fn print_text(cli: &Cli, output: &Output) -> std::result::Result<(), Diagnostic> {
    let screen = Screen::of(&io::stdout(), cli.color);
    let text = output.to_text(&screen);
    if cli.annotate || (workflow::is_running() && !output.is_document()) {
        return print(&workflow::as_text(&text));
    }

    let wants_pager = !cli.no_pager && cli.command.is_paged() && screen.is_overflowed_by(&text);
    if wants_pager && Pager::of_user().is_some_and(|pager| pager.show(&text)) {
        return Ok(());
    }
    print(&text)
}

/// Prints to standard output. A reader that has gone, as `head` does, is no error of ours.
fn print(text: &[u8]) -> std::result::Result<(), Diagnostic> {
    let mut stdout = io::stdout();
    match stdout.write_all(text).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            let message = format!("cannot write to standard output: {error}");
            Err(Diagnostic::environment(message)
                .help("the command has run, and its output is lost: send it to a place with room"))
        }
        _ => Ok(()),
    }
}

/// Prints to standard error, where a failure has no place left to be told.
fn print_aside(text: impl AsRef<[u8]>) {
    _ = io::stderr().write_all(text.as_ref());
}
