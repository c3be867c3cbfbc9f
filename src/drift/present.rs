//! Whether a finding is still open in a stack, and on which lines.

use std::collections::BTreeSet;
use std::ops::Range;

use bstr::ByteSlice;
use rayon::prelude::*;

use super::codebase::Codebase;
use super::declared::DeclarationReader;
use super::declared::{Declared, syntax_of};
use super::finding::{CaughtBy, DriftKind, Finding, OwnLine, Watch};
use super::reach::Viewpoint;
use super::usage::Usage;
use crate::diagnostic::Result;
use crate::stack::{Item, Stack};
use crate::syntax::declarations::{Declaration, Form};
use crate::tree::{Tree, TreePath, content};

/// Our lines as they are now, and the tree that they are to be built in.
pub struct Present<'a> {
    stack: &'a Stack,
    /// The files that layers and fixes change.
    own_files: Vec<TreePath>,
    code: Codebase<'a>,
    pub(super) built: Codebase<'a>,
}

/// The layer or fix that wrote any of these lines. Of several, the latest kind counts.
pub(super) fn owner_of<'a>(owners: &'a [Option<Item>], lines: &Range<usize>) -> Option<&'a Item> {
    let owners = lines
        .clone()
        .filter_map(|line| owners.get(line - 1)?.as_ref());
    owners.max()
}

impl<'a> Present<'a> {
    /// `built` is the stack's own tree, or that of a bump which is still to be made.
    pub fn new(stack: &'a Stack, built: &Tree, reader: &'a DeclarationReader) -> Self {
        let delta = stack.pin.diff(&stack.tree);
        let changes = delta.iter().filter(|change| change.after.is_some());
        Self {
            stack,
            own_files: changes.map(|change| change.path.clone()).collect(),
            code: Codebase::new(&stack.tree, reader),
            built: Codebase::new(built, reader),
        }
    }

    /// Adds to each finding the lines on which it is open here. No line tells that of a port.
    pub fn locate(&self, findings: &mut [Finding]) -> Result<()> {
        findings.par_iter_mut().try_for_each(|finding| {
            for path in self.files_for(finding)? {
                let spans = self.spans(finding, path)?;
                if !spans.is_empty() {
                    finding.path = path.clone();
                    return self.add_lines(finding, &spans);
                }
            }
            Ok(())
        })
    }

    /// The file of a finding, or those that it may have been renamed to.
    fn files_for(&self, finding: &Finding) -> Result<Vec<&TreePath>> {
        if let Some(path) = self.own_files.iter().find(|path| **path == finding.path) {
            return Ok(vec![path]);
        }
        let name = match &finding.watch {
            Watch::Use { declarations, .. } => declarations.first().map_or("", |it| &it.name),
            Watch::Include(name) => name,
            Watch::Definition { beside, .. } => beside.rsplit([':', '.']).next().unwrap_or(beside),
            Watch::Port { .. } => return Ok(Vec::new()),
        };
        let mut files = self.own_files_with(name)?;
        files.retain(|path| syntax_of(path) == syntax_of(&finding.path));
        Ok(files)
    }

    fn own_files_with(&self, word: &str) -> Result<Vec<&TreePath>> {
        let mut files = Vec::new();
        for path in &self.own_files {
            if content(self.code.tree.get(path))?.contains_str(word) {
                files.push(path);
            }
        }
        Ok(files)
    }

    fn spans(&self, finding: &mut Finding, path: &TreePath) -> Result<Vec<Range<usize>>> {
        match &finding.watch.clone() {
            Watch::Use {
                declarations,
                statements,
                arguments,
            } => self.broken_usages(finding, path, declarations, statements, arguments),
            Watch::Include(name) => {
                let analysis = self.code.analysis(path)?;
                let is_lost = self.built.header(name, path).is_none();
                let imports = analysis.interface().imports.iter();
                let includes = imports.filter(|import| is_lost && import.from == *name);
                Ok(includes.map(|it| it.line..it.line + 1).collect())
            }
            Watch::Definition {
                declaration,
                scope,
                beside,
            } => {
                if !self.is_undefined(&finding.upstream_path, declaration, scope)? {
                    return Ok(Vec::new());
                }
                let file = self.code.declarations(path)?;
                let neighbour = file.all.iter().find(|it| it.symbol() == *beside);
                let stand_in = (*path == finding.path).then_some(1..2);
                let lines = neighbour.map(|it| it.lines.clone()).or(stand_in);
                Ok(Vec::from_iter(lines))
            }
            Watch::Port { .. } => Ok(Vec::new()),
        }
    }

    fn add_lines(&self, finding: &mut Finding, spans: &[Range<usize>]) -> Result<()> {
        let owners = self.stack.blame(&finding.path)?;
        if let Some(entry) = self.stack.tree.get(&finding.path) {
            finding.version = entry.blob.id().to_string();
        }
        let needs_owner = matches!(finding.watch, Watch::Use { .. } | Watch::Include(_));
        for lines in spans {
            let owner = owner_of(&owners, lines).cloned();
            let is_known = finding.lines.iter().any(|it| it.line == lines.start);
            if !is_known && (owner.is_some() || !needs_owner) {
                let line = lines.start;
                finding.lines.push(OwnLine { line, owner });
            }
        }
        finding.lines.sort();
        Ok(())
    }

    /// A usage that is as it was written must survive. One that has been rewritten since is taken to
    /// be right if it has the right number of arguments, and has moved those that have to move.
    fn broken_usages(
        &self,
        finding: &mut Finding,
        path: &TreePath,
        olds: &[Declaration],
        statements: &BTreeSet<String>,
        arguments: &BTreeSet<(usize, String)>,
    ) -> Result<Vec<Range<usize>>> {
        let (Some(syntax), Some(first)) = (syntax_of(path), olds.first()) else {
            return Ok(Vec::new());
        };
        let mut former = Declared {
            path: finding.upstream_path.clone(),
            declaration: first.clone(),
        };
        // Only what users of a declaration depend on is stored.
        former.declaration.form = Form::Prototype;
        former.declaration.is_virtual = true;
        let viewpoint = Viewpoint::new(&self.built, path, syntax)?;

        let mut spans = Vec::new();
        for usage in self.usages(path, &first.name)? {
            let is_as_written = statements.contains(&usage.fingerprint());
            let candidates = viewpoint.candidates(&usage)?;
            let successors = candidates.iter().filter(|it| it.has_same_name(first));
            let old = olds.iter().find(|old| usage.has_shape_of(old));
            let new = successors.min_by_key(|new| distance(old.unwrap_or(first), new));

            let is_broken = if is_as_written {
                let mut pairs = itertools::iproduct!(olds, &candidates);
                !pairs.any(|(old, new)| {
                    usage.has_shape_of(old) && viewpoint.survives(&usage, old, new)
                })
            } else {
                let own = usage.arguments();
                let has_stayed =
                    |index: &usize| own.get(*index).is_some_and(|it| arguments.contains(it));
                let is_in_old_order = |new: &Declaration| {
                    let moved = old
                        .map(|old| usage.moved_parameters(old, new))
                        .unwrap_or_default();
                    !moved.is_empty() && moved.iter().all(has_stayed)
                };
                let fitting = candidates.iter();
                let mut fitting =
                    fitting.filter(|new| usage.has_shape_of(new) && !is_in_old_order(new));
                (old.is_some() || new.is_some())
                    && viewpoint.reaches(&usage, &former)?
                    && !fitting.any(|new| usage.may_be_written_for(old.unwrap_or(first), new))
            };
            if !is_broken {
                continue;
            }

            let old = old.unwrap_or(first);
            let new = new.map(|new| &new.declaration);
            let earlier = if spans.is_empty() {
                CaughtBy::Compiler
            } else {
                finding.caught_by
            };
            finding.caught_by = earlier.max(usage.caught_by(path, old, new));
            finding.kind = new.map_or(DriftKind::Removed, |_| DriftKind::Changed);
            finding.old = Some(old.text.clone());
            finding.new = new.map(|new| new.text.clone());
            spans.push(match new {
                Some(new) if new.value_type != old.value_type => usage.lines_with_result(),
                _ => usage.lines(),
            });
        }
        Ok(spans)
    }

    /// A file's usages of a name. Those that a bump is to stop at are no drift, and are left out.
    fn usages(&self, path: &TreePath, name: &str) -> Result<Vec<Usage>> {
        let mut usages = Usage::all(&self.code, path, |it| it == name)?;
        if self.built.tree.get(path) != self.code.tree.get(path) {
            let merged = Usage::all(&self.built, path, |it| it == name)?;
            let merged: Vec<String> = merged.iter().map(Usage::fingerprint).collect();
            usages.retain(|usage| merged.contains(&usage.fingerprint()));
        }
        Ok(usages)
    }

    /// Whether upstream's file still has the declaration, and none of ours defines it in `scope`.
    fn is_undefined(
        &self,
        upstream_path: &TreePath,
        wanted: &Declaration,
        scope: &[String],
    ) -> Result<bool> {
        let of_upstream = self.built.declarations(upstream_path)?;
        let mut named = of_upstream.named(&wanted.name).iter();
        if !named.any(|it| it.has_same_name(wanted) && !it.has_body()) {
            return Ok(false);
        }

        let is_pure = scope != wanted.scope;
        for path in self.own_files.iter().filter(|it| syntax_of(it).is_some()) {
            let file = self.code.declarations(path)?;
            let is_defined = file.named(&wanted.name).iter().any(|own| {
                (own.scope == scope || (!own.scope.is_empty() && scope.ends_with(&own.scope)))
                    && own.has_same_shape(wanted)
                    && !own.is_private
                    && own.has_body()
                    || (is_pure && own.scope == scope)
            });
            if is_defined {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// How unlike two overloads are, so that a finding shows the one that has replaced the old.
fn distance(old: &Declaration, new: &Declaration) -> (bool, usize) {
    let [olds, news] = [old, new].map(Declaration::parameter_list);
    let shared = olds.iter().filter(|old| news.contains(old)).count();
    (
        old.kind != new.kind,
        olds.len().max(news.len()) - shared.min(news.len()),
    )
}
