//! The picture of a bump in the docs is what the program prints.

use anstyle::{AnsiColor, RgbColor};
use anstyle_svg::Palette;

use super::pty::*;
use crate::support::*;

const PICTURE: &str = "docs/bump.svg";
const KERNEL: &str = "tilekit/elementwise.cpp";

/// The example, whose upstream has also changed a line of fix 2 before its second release.
fn example() -> Sandbox {
    let s = Sandbox::empty();
    let copy = |from: &str, to: &str| s.sh(&format!("cp -R '{REPOSITORY}/example/{from}/.' {to}"));
    copy("project", ".");
    s.sh("git init -q -b main ../up");
    s.replace("fixstack.yaml", "git: upstream", "git: ../up");
    s.replace("fixstack.yaml", "rev: v1", "rev: v1.0");

    copy("upstream/v1", "../up");
    s.commit("Release 1.0", &[]);
    s.sh("git -C ../up tag v1.0");
    copy("upstream/v2", "../up");
    s.commit("Round tile counts up (#7)", &[]);
    s.replace(
        &format!("../up/{KERNEL}"),
        "const std::size_t i = thread.index();",
        "const auto i = thread.index();",
    );
    s.commit("Use auto", &[]);
    s.sh("git -C ../up tag v1.1");

    s.ok("render");
    s.ok("apply");
    s
}

/// The library's own palettes are too dark to read on black.
fn palette() -> Palette {
    let mut palette = anstyle_svg::WIN10_CONSOLE;
    for (name, colour) in [
        (AnsiColor::Red, RgbColor(255, 110, 105)),
        (AnsiColor::Green, RgbColor(110, 210, 120)),
        (AnsiColor::Yellow, RgbColor(230, 195, 90)),
        (AnsiColor::Blue, RgbColor(110, 160, 255)),
        (AnsiColor::Magenta, RgbColor(205, 150, 235)),
        (AnsiColor::Cyan, RgbColor(90, 200, 215)),
    ] {
        palette.0[name as usize] = colour;
    }
    palette
}

#[test]
fn the_picture_of_a_bump_is_current() {
    let s = example();
    let typed = |arguments: &str| {
        let shown = on_terminal(&s, arguments).lasting();
        format!("\x1b[1m$ fixstack {arguments}\x1b[0m\n{shown}")
    };

    let mut screen = typed("bump v1.1");
    let resolved = regex::Regex::new(r"(?s)<<<<<<<.*=======\n(.*)>>>>>>>[^\n]*\n").unwrap();
    s.edit(KERNEL, &resolved.replace(&s.tree(KERNEL), "$1"));
    screen += &format!("\n\x1b[1m$ $EDITOR .fixstack/tree/{KERNEL}\x1b[0m\n");
    screen += &typed("bump --continue");
    s.ok("check");

    let svg = anstyle_svg::Term::new()
        .palette(palette())
        .render_svg(screen.trim_end());
    let file = format!("{REPOSITORY}/{PICTURE}");
    if std::env::var_os("FIXSTACK_REDRAW").is_some() {
        std::fs::write(&file, &svg).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap().replace("\r\n", "\n") == svg,
        "{PICTURE} is out of date: run `FIXSTACK_REDRAW=1 cargo test --test cli picture`"
    );
}
