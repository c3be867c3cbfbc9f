//! The program's `--help`, with its commands grouped by task. Clap itself has one list only.

use clap::Command;

use super::line::Line;
use super::screen::Screen;
use super::styles::{self, paint};

pub struct CommandGroup {
    pub heading: &'static str,
    pub commands: &'static [&'static str],
}

/// Gives the program a help page that lists these groups.
pub fn with_groups(program: Command, groups: &[CommandGroup], screen: &Screen) -> Command {
    let heading = |text: &str| paint(*styles::USAGE.get_header(), &format!("{text}:"));
    let names = groups.iter().flat_map(|group| group.commands);
    let width = names.map(|name| name.len()).max().unwrap_or(0);

    let mut page = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for group in groups {
        page += &format!("\n{}\n", heading(group.heading));
        for name in group.commands {
            let about = program.find_subcommand(name).and_then(Command::get_about);
            let about = about.map_or(
                "Print the help of a command".to_owned(),
                ToString::to_string,
            );
            let name = Line::styled(*styles::USAGE.get_literal(), name).padded(width);
            page += &screen.line(&Line::row([Line::from("  ") + name, about.into()]));
        }
    }
    page += &format!("\n{}\n{{options}}{{after-help}}", heading("Options"));
    program.help_template(page)
}
