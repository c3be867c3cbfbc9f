//! Finds the fixes that a merge brings a second time, since a squash or a pick had brought them before.
//!
//! The two have different numbers. Two branches may also give one title to different fixes, so only the
//! history tells: the twin that stays began as a version of the one that goes.

use bstr::ByteSlice;
use itertools::Itertools;

use super::patches::{changed_lines, without_places};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Workspace;
use crate::engine::host_repository::HostRepository;
use crate::engine::sides::Branch;
use crate::limits;
use crate::model::CommitId;
use crate::model::fix::Fix;
use crate::project::{Changes, Files};
use crate::text::lines;

/// The keys of a record that a new number may change.
const NUMBERED_KEYS: [&str; 3] = ["patch:", "needs:", "after:"];

/// A fix at one commit, without its number.
#[derive(PartialEq)]
struct FixContent {
    record: String,
    patches: Vec<u8>,
}

/// Removes each such fix under the number that the main branch has not given it. One that has changed
/// since is refused.
pub(super) fn without_twins(
    workspace: &Workspace,
    files: &Files,
    sides: &[Branch],
) -> Result<Changes> {
    let mut changes = Changes::default();
    let only_in = |side: &Branch, fix: &Fix| {
        !side.committed.exists(&fix.document.file) && files.exists(&fix.document.file)
    };
    for (one, other) in sides.iter().cartesian_product(sides) {
        for fix in one.project.fixes.iter().filter(|fix| only_in(other, fix)) {
            let mut later = other.project.fixes.iter().filter(|it| it.id > fix.id);
            if let Some(twin) = later.find(|it| it.slug == fix.slug && only_in(one, it))
                && let Some(host) = HostRepository::of(workspace.root())
            {
                let mut pair = [(one, &**fix), (other, &**twin)];
                if host.first_on_main(&[&fix.document.file, &twin.document.file])? == Some(0) {
                    pair.reverse();
                }
                changes.extend(without_first(workspace, &host, pair)?);
            }
        }
    }
    Ok(changes)
}

fn without_first(
    workspace: &Workspace,
    host: &HostRepository,
    pair: [(&Branch, &Fix); 2],
) -> Result<Changes> {
    let [(side, fix), (twins_side, twin)] = pair;
    let own = versions(workspace, host, &side.commit, fix)?;
    let twins = versions(workspace, host, &twins_side.commit, twin)?;

    // A rebase brings a fix's first version after its last one was squashed.
    let mut later = Vec::new();
    if let Some(tip) = host.tip_being_rebased()? {
        later = versions(workspace, host, &tip, fix)?;
        let now = later.iter().position(|it| Some(it) == own.first());
        later.truncate(now.unwrap_or(0));
    }

    let mut changes = Changes::default();
    if own
        .iter()
        .take(1)
        .chain(&later)
        .any(|it| twins.contains(it))
    {
        changes.remove(&fix.document.file);
        let kept = twin.patch_files();
        for file in fix.patch_files().iter().filter(|it| !kept.contains(it)) {
            changes.remove(file);
        }
    } else if let Some(first) = twins.last()
        && own.iter().any(|version| version.resembles(first))
    {
        let message = format!("{fix} came here before as {twin}, and the two differ");
        let help = "delete one's record, and its patch unless they share it; run `fixstack render`, \
            and amend the other with what it lacks. If they are two fixes, rename one's record";
        return Err(Diagnostic::finding(message)
            .in_file(&fix.document.file)
            .help(help));
    }
    Ok(changes)
}

/// What the fix has been up to this commit, newest first.
fn versions(
    workspace: &Workspace,
    host: &HostRepository,
    tip: &CommitId,
    fix: &Fix,
) -> Result<Vec<FixContent>> {
    let sources = &workspace.evaluator()?.sources;
    let mut files = fix.patch_files();
    files.push(fix.document.file.clone());

    let mut versions = Vec::new();
    for commit in host.changing(tip, &files)? {
        versions.extend(FixContent::of(&host.files_at(sources, &commit)?, fix));
    }
    Ok(versions)
}

impl FixContent {
    /// There is none where the fix cannot be read, or has no patch to be known by.
    fn of(files: &Files, fix: &Fix) -> Option<Self> {
        let document = files.yaml(&fix.document.file).ok()??;
        let is_numbered = |line: &str| NUMBERED_KEYS.iter().any(|key| line.starts_with(key));
        let lines = document.text.lines();
        let record = lines.filter(|line| !is_numbered(line)).join("\n");

        let read = |path: &str| files.require(path, limits::PATCH_BYTES);
        let then = Fix::new(fix.id, &fix.slug, document, &read).ok()?;
        let mut patches = Vec::new();
        for file in then.patch_files() {
            patches.extend(without_places(&read(&file).ok()?.bytes).join(&b'\n'));
        }
        (!patches.is_empty()).then_some(Self { record, patches })
    }

    /// Whether both make the same change at one place, although a merge may have changed lines close by.
    fn resembles(&self, other: &Self) -> bool {
        let is_telling = |line: &&[u8]| line.starts_with(b" ") && lines::has_word(line);
        let mut context = self.patches.lines().filter(is_telling);
        self.patches == other.patches
            || (changed_lines(&self.patches) == changed_lines(&other.patches)
                && context.any(|line| other.patches.lines().contains(&line)))
    }
}
