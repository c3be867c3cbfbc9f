//! Merges two versions of a fix's diff by the code that they give. To git, any two changes to one diff
//! are close to each other.

use std::collections::BTreeSet;

use super::fix_version::{FixVersion, changed_lines, without_places};
use crate::diagnostic::Result;
use crate::engine::Workspace;
use crate::evaluate::features_including;
use crate::migrate;
use crate::patch::unified::{self, Patch};
use crate::stack::merge::Merger;
use crate::stack::step::Step;
use crate::text::Alignment;
use crate::text::merge::Merged;
use crate::tree::{Tree, TreePath};

/// A fix's diff in one commit.
struct DiffVersion<'a> {
    fix: &'a FixVersion,
    patch: Patch,
    /// The text below the header.
    body: Vec<u8>,
}

/// There is none if the sides' changes conflict. The versions are the base's, and those of the two sides.
pub(super) fn merged(workspace: &Workspace, versions: [&FixVersion; 3]) -> Result<Option<Vec<u8>>> {
    let [Some(base), Some(first), Some(second)] = versions.map(DiffVersion::of) else {
        return Ok(None);
    };
    let [old, own, other] = [&base, &first, &second].map(|it| &it.patch.header);
    let Ok(header) = Merged::new(old, own, other, Alignment::Histogram).into_clean_text() else {
        return Ok(None);
    };

    // A diff that is taken whole is then carried from the tree of its own branch.
    let body = if second.has_only_moved_from(&base) {
        Some(first.body)
    } else if first.has_only_moved_from(&base) {
        Some(second.body)
    } else {
        with_both_changes(workspace, [&base, &first, &second])?
    };
    Ok(body.map(|body| [header, body].concat()))
}

/// The diff from the merge of the trees before the fix to the merge of those after it.
fn with_both_changes(
    workspace: &Workspace,
    versions: [&DiffVersion<'_>; 3],
) -> Result<Option<Vec<u8>>> {
    let [base, first, second] = versions.map(|it| it.trees(workspace));
    let (Some(base), Some(first), Some(second)) = (base?, first?, second?) else {
        return Ok(None);
    };
    let paths: BTreeSet<&TreePath> = versions.iter().flat_map(|it| it.patch.paths()).collect();

    let mut merged = Vec::new();
    for (was, onto, other) in itertools::izip!(&base, &first, &second) {
        let change = was.diff(other).filtered(|path| paths.contains(path));
        let result = Merger::default().merge(&change, was, onto)?;
        if !result.conflicts.is_empty() {
            return Ok(None);
        }
        merged.push(onto.with(&result.delta));
    }

    let patch = &versions[1].patch;
    let diff = unified::write(&merged[0].diff(&merged[1]))?;
    let prefixes = patch.prefixes.as_ref().filter(|_| !diff.is_empty());
    let diff = prefixes.map(|it| it.put_into(&diff));
    Ok(diff.map(|diff| [&diff[..], &patch.signature].concat()))
}

impl<'a> DiffVersion<'a> {
    fn of(fix: &'a FixVersion) -> Option<Self> {
        let (file, content) = fix.diff()?;
        let strip = fix.record.strip.unwrap_or(1);
        let patch = Patch::parse(&file, &content.bytes, strip).ok()?;
        let body = content.bytes.strip_prefix(&patch.header[..])?.to_vec();
        Some(Self { fix, patch, body })
    }

    /// The code around a retired fix no longer matters.
    fn has_only_moved_from(&self, base: &Self) -> bool {
        without_places(&self.body) == without_places(&base.body)
            || (self.fix.record.retired.is_some()
                && changed_lines(&self.body) == changed_lines(&base.body))
    }

    /// The trees right before the fix and right after it, if the diff can be written anew from them.
    fn trees(&self, workspace: &Workspace) -> Result<Option<[Tree; 2]>> {
        let evaluator = workspace.evaluator()?;
        let record = &self.fix.record;
        let is_plain = record.directory.is_none() && self.patch.later_headers.is_empty();
        let project = migrate::open(evaluator, self.fix.files.as_ref().clone()).ok();
        let Some(project) = project.filter(|_| is_plain) else {
            return Ok(None);
        };
        let Some(lock) = &project.lock else {
            return Ok(None);
        };

        let id = self.fix.name.id;
        let fix = project.fix(id)?;
        let features = features_including(&project, &workspace.context.features, fix)?;
        let before = evaluator
            .stack(&project, &lock.pins(), &features)?
            .before(id);
        let step = project.revived(fix).map(|it| Step::new(&it, &before));
        let step = step.transpose()?.filter(|step| step.problems.is_empty());
        Ok(step.map(|step| [before.clone(), before.with(&step.delta)]))
    }
}
