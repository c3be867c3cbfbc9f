//! The built-in templates, and the environment in which any template runs.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use serde::Serialize;

use super::{entry, html, markdown};
use crate::diagnostic::{Diagnostic, Place, Result, count};
use crate::limits;
use crate::text::encoding;
use crate::tree::short;

/// A built-in template. A project overrides it with a file of the same name.
#[derive(Clone, Copy)]
pub struct Template {
    /// The path of the project's file that would override it.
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
pub const PACKAGE_NOTES: Template = template!("notes.md.j2");
pub const EXPORT_CHECKLIST: Template = template!("export-README.md.j2");
pub const HTML_REPORT: Template = template!("report.html.j2");

/// A value that is converted for templates once, however many pages and lists it is in.
#[derive(Clone, Serialize)]
pub struct SharedView(Value);

impl SharedView {
    pub fn new(view: &impl Serialize) -> Self {
        Self(Value::from(Serde(view)))
    }
}

impl Template {
    /// Renders the project's override if there is one, and else the built-in text. The result ends
    /// in exactly one newline.
    pub fn render(self, override_text: Option<&str>, context: &impl Serialize) -> Result<String> {
        let text = override_text.unwrap_or(self.text);
        let text = encoding::decode(self.file, text.as_bytes())?.text;

        let environment = environment().map_err(|error| self.explain(&error))?;
        let rendered = environment
            .render_named_str(self.file, &text, Serde(context))
            .map_err(|error| self.explain(&error))?;
        Ok(format!("{}\n", rendered.trim_end()))
    }

    fn explain(self, error: &minijinja::Error) -> Diagnostic {
        let message = match error.detail() {
            Some(detail) => format!("the template fails: {}: {detail}", error.kind()),
            None => format!("the template fails: {}", error.kind()),
        };
        Diagnostic::invalid(message)
            .at(Place::at(self.file, error.line().unwrap_or(1), 1))
            .help("correct it, or delete it to use the built-in one")
    }
}

/// The syntax, limits and filters that projects' own templates rely on too.
fn environment() -> std::result::Result<Environment<'static>, minijinja::Error> {
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build()?;

    let mut environment = Environment::new();
    environment.set_syntax(syntax);
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_fuel(Some(limits::TEMPLATE_STEPS));
    environment.set_auto_escape_callback(auto_escape);

    environment.add_filter("inline", markdown::inline);
    environment.add_filter("cell", markdown::cell);
    environment.add_filter("prose", markdown::prose);
    environment.add_filter("closed", markdown::closed);
    environment.add_filter("code", markdown::code);
    environment.add_filter("fenced", markdown::fenced);
    environment.add_filter("sentence", markdown::sentence);
    environment.add_filter("short", |hash: &str| short(hash).to_owned());
    environment.add_filter("counted", count);
    environment.add_test("paragraph", markdown::starts_with_paragraph);
    environment.add_test("ending_in_paragraph", markdown::ends_with_paragraph);
    environment.add_test("repeating", entry::repeats_title);

    let as_html =
        |render: fn(&str) -> String| move |text: &str| Value::from_safe_string(render(text));
    environment.add_filter("html_blocks", as_html(html::blocks));
    environment.add_filter("html_phrase", as_html(html::phrase));
    environment.add_filter("html_title", as_html(html::title));
    environment.add_filter("script_hash", as_html(html::script_hash));
    environment.add_test("web_address", html::is_web_address);
    Ok(environment)
}

/// HTML is escaped throughout. Markdown templates pick a filter for each value.
fn auto_escape(template_name: &str) -> AutoEscape {
    if template_name.contains(".html") {
        AutoEscape::Html
    } else {
        AutoEscape::None
    }
}
