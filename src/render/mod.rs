//! Pages and patches for people, from templates.

pub mod entry;
pub mod graph;
pub mod local_fixes;
pub mod mail;
mod markdown;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::limits;
use crate::text::encoding;
use crate::tree::short;

/// A page's built-in template. A project overrides it with a file of the same name.
#[derive(Clone, Copy)]
pub struct Template {
    pub file: &'static str,
    text: &'static str,
}

macro_rules! template {
    ($name:literal) => {
        Template {
            file: concat!("templates/", $name),
            text: include_str!(concat!("../../templates/", $name)),
        }
    };
}

pub const LOCAL_FIXES: Template = template!("LOCAL_FIXES.md.j2");
pub const BUMP_REPORT: Template = template!("bump-report.md.j2");
pub const PULL_REQUEST: Template = template!("pr.md.j2");
pub const EXPORT_CHECKLIST: Template = template!("export-README.md.j2");
pub const HTML_REPORT: Template = template!("report.html.j2");

impl Template {
    pub fn render(self, own_text: Option<&str>, context: &impl Serialize) -> Result<String> {
        let failed = |error: minijinja::Error| {
            let message = format!(
                "the template fails: {}{}",
                error.kind(),
                error
                    .detail()
                    .map_or(String::new(), |detail| format!(": {detail}"))
            );
            Diagnostic::invalid(message)
                .at(Place::at(self.file, error.line().unwrap_or(1), 1))
                .help("correct it, or delete it to use the built-in one")
        };
        let mut environment = Environment::new();
        environment.set_syntax(
            SyntaxConfig::builder()
                .trim_blocks(true)
                .lstrip_blocks(true)
                .keep_trailing_newline(true)
                .build()
                .map_err(failed)?,
        );
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        environment.set_fuel(Some(limits::TEMPLATE_STEPS));
        environment.set_auto_escape_callback(|name| {
            if name.contains(".html") {
                AutoEscape::Html
            } else {
                AutoEscape::None
            }
        });
        environment.add_filter("inline", markdown::inline);
        environment.add_filter("cell", markdown::cell);
        environment.add_filter("prose", markdown::prose);
        environment.add_filter("code", markdown::code);
        environment.add_filter("sentence", markdown::sentence);
        environment.add_filter("short", |hash: &str| short(hash).to_owned());
        environment.add_filter("counted", |number: usize, noun: &str| {
            crate::diagnostic::count(number, noun)
        });
        environment.add_test("paragraph", markdown::starts_with_paragraph);
        let text = encoding::decode(self.file, own_text.unwrap_or(self.text).as_bytes())?.text;
        let page = environment
            .render_named_str(self.file, &text, Serde(context))
            .map_err(failed)?;
        Ok(format!("{}\n", page.trim_end()))
    }
}
