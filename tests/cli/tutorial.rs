//! The pages that a reader follows in a shell work as written, and show what is really printed.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::docs::committed;
use crate::support::*;

/// Follows each step's output, on a line with its exit code.
const END_OF_STEP: &str = "[end of step] ";

/// What a reader types, and what the page says is printed then.
struct Step {
    command: String,
    output: String,
}

impl Step {
    fn silent(command: &str) -> Self {
        Self {
            command: command.to_owned(),
            output: String::new(),
        }
    }

    fn shows_an_error(&self) -> bool {
        self.output.lines().any(|line| line.starts_with("error: "))
    }
}

/// An `sh` block is one step, which prints nothing. In a `console` block each line that starts with
/// `$ ` is a step, and the lines under it are its output.
fn steps(page: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut language = String::new();
    let mut block = String::new();
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                language = name.into_string();
                block.clear();
            }
            Event::Text(text) => block += &text,
            Event::End(TagEnd::CodeBlock) => match std::mem::take(&mut language).as_str() {
                "sh" => steps.push(Step::silent(&block)),
                "console" => steps.extend(console_steps(&block)),
                _ => {}
            },
            _ => {}
        }
    }
    steps
}

fn console_steps(block: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for line in block.split_inclusive('\n') {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push(Step::silent(command)),
            None => steps.last_mut().unwrap().output += line,
        }
    }
    steps
}

/// Types a page's steps into one shell. Each must print exactly what the page shows, on standard
/// output and error together, and exit 0, or 1 if the page shows an error.
fn follow(page: &str) -> Sandbox {
    let steps = steps(&committed(page));
    let mut script = "set +e; exec 2>&1\n".to_owned();
    for step in &steps {
        script += &format!("{}echo \"{END_OF_STEP}$?\"\n", step.command);
    }

    let s = Sandbox::empty();
    let shell = s.command("sh").args(["-c", &script]).output().unwrap();
    let printed = String::from_utf8(shell.stdout).unwrap();

    let mut rest = printed.as_str();
    for step in &steps {
        let (output, after) = rest.split_once(END_OF_STEP).expect(&step.command);
        let (code, after) = after.split_once('\n').unwrap();
        rest = after;

        let command = &step.command;
        assert!(output == step.output, "{page}: $ {command}{output}");
        let expected_code = if step.shows_an_error() { "1" } else { "0" };
        assert_eq!(code, expected_code, "{page}: $ {command}");
    }
    s
}

#[test]
fn the_tutorial_prints_what_it_shows() {
    let s = follow("docs/tutorial.md");

    assert_eq!(s.sh("sh pager/pages.sh 51"), "2");
    assert_eq!(s.snapshot("app/.fixstack/tree"), s.snapshot("pager"));
    assert_eq!(s.ok("-C app check").each("outcome"), "retired retired");
}

#[test]
fn the_adoption_of_an_overlay_prints_what_it_shows() {
    let s = follow("docs/adopting.md");

    let plan = s.read("host/overlay/src/plan.c");
    assert_eq!(plan.matches("/* upstream */").count(), 1);
    let page = s.read("host/LOCAL_FIXES.md");
    assert_contains(&page, "2. **Free the scratch buffer.**");
}
