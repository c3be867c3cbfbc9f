//! `new`: begins a fix.

use crate::diagnostic::Diagnostic;
use crate::engine::edits::refuse_uncaptured;
use crate::engine::{Workspace, intent, schema};
use crate::evaluate::{Context, Result};
use crate::model::features::Features;
use crate::model::fix;
use crate::model::record::slug;
use crate::model::yaml_edit::{flow, quoted};
use crate::output::Output;
use crate::project::FIXES;
use crate::text::lines::one_line;

/// What follows the title in a new record.
const PLACEHOLDERS: &str = r#"rationale: |
  TODO: what is wrong, who meets it, and why this fix.
patch: []
# Link a test in its place, such as
#   tests: [{name: old-call-gone, absent: 'old_call\(', in: ["src/**"]}]
untested: No test has been written yet.
upstream:
  status: local
  reason: Not yet reviewed for upstream.
"#;

#[derive(clap::Args)]
pub struct Args {
    /// What the fix does, in a line
    title: String,
    /// The section of LOCAL_FIXES.md
    #[arg(long, value_name = "NAME")]
    section: Option<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let project = workspace.project()?;
    let title = one_line(&args.title);
    if title.is_empty() {
        let error = Diagnostic::invalid("the title is empty");
        return Err(error.help("say in a line what the fix does").into());
    }

    let mut changes = schema::files();
    let mut id = project.next_id();
    let mut file = format!("{FIXES}/{}.yaml", fix::stem(id, &slug(&title)));
    match project.fixes.last() {
        // The same command again, as after a kill, must not make a second record.
        Some(last) if last.is_draft() && last.record.title == title => {
            id = last.id;
            file.clone_from(&last.document.file);
        }
        _ => changes.write(
            &file,
            record(&title, args.section.as_deref(), &context.features),
        ),
    }
    refuse_uncaptured(&mut workspace.worktree(), id)?;

    let transaction = intent::begin_fix(&workspace, &changes, id)?;
    let committed = transaction.commit(&format!("new fix {id}: {title}"))?;
    Ok(Output::of_commit(&committed).with_message(format!(
        "fix {id} is {file}: write its rationale, edit .fixstack/tree, then run `fixstack capture`"
    )))
}

fn record(title: &str, section: Option<&str>, features: &Features) -> String {
    let mut text = schema::RECORD_HINT.to_owned();
    text += &format!("title: {}\n", quoted(title));
    if let Some(section) = section {
        text += &format!("section: {}\n", quoted(section));
    }
    if !features.is_empty() {
        text += &format!("when: {}\n", flow(&features.iter().cloned().collect()));
    }
    text + PLACEHOLDERS
}
