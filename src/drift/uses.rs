//! Finds the usages that fitted the upstream tree which they were written for, and do not fit now.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use bstr::ByteSlice;

use super::cause::{Condition, Lead, Suspect, SuspectAt};
use super::crossing::{Crossing, CrossingFile};
use super::declared::Declared;
use super::finding::{DriftKind, Finding, Watch};
use super::reach::is_standard_member;
use super::usage::Usage;
use crate::diagnostic::Result;
use crate::syntax::declarations::Interface;
use crate::syntax::lexer::Syntax;
use crate::tree::{TreePath, content};

impl Crossing<'_> {
    /// The file's includes of headers that upstream has deleted or renamed.
    pub fn lost_headers(&self, file: &CrossingFile<'_>) -> Result<Vec<SuspectAt>> {
        let analysis = self.then.analysis(file.path)?;
        let mut found = Vec::new();
        for import in &analysis.interface().imports {
            if file.then.syntax == Syntax::C
                && let Some(header) = self.then.header(&import.from, file.path)
                && self.delta.get(&header).is_some()
                && self.now.header(&import.from, file.path).is_none()
            {
                let watch = Watch::Include(import.from.clone());
                let paths = [&header, file.path];
                let finding = Finding {
                    old: Some(header.to_string()),
                    new: self.now.renames.get(&header).map(TreePath::to_string),
                    ..Finding::new(DriftKind::Removed, import.from.clone(), paths, watch)
                };
                let leads = vec![Lead {
                    path: header,
                    was_true: Condition::Exists,
                }];
                found.push((import.line..import.line + 1, Suspect { finding, leads }));
            }
        }
        Ok(found)
    }

    pub fn broken_usages(&self, file: &CrossingFile<'_>) -> Result<Vec<SuspectAt>> {
        let lapsed = self.lapsed_for(file)?;
        let names: HashSet<&str> = lapsed.iter().map(|it| it.name.as_str()).collect();
        if names.is_empty() {
            return Ok(Vec::new());
        }

        let mut found = Vec::new();
        for usage in Usage::all(&self.then, file.path, |name| names.contains(name))? {
            let meant = file.then.meant(&usage)?;
            let is_meant = |it: &&Arc<Declared>| meant.iter().any(|old| old.has_same_name(it));
            let of_upstream: Vec<&Arc<Declared>> = lapsed.iter().filter(is_meant).collect();
            let Some(first) = of_upstream.first() else {
                continue;
            };
            let candidates = file.now.candidates(&usage)?;
            let mut pairs = itertools::iproduct!(&meant, &candidates);
            if pairs.any(|(old, new)| file.now.survives(&usage, old, new)) {
                continue;
            }

            let is_gone = !candidates.iter().any(|it| it.has_same_name(first));
            if is_gone && self.may_come_from_elsewhere(file, first)? {
                continue;
            }

            let olds = meant.iter().filter(|old| old.has_same_name(first));
            let watch = Watch::Use {
                declarations: olds.map(|old| old.declaration.clone()).collect(),
                statements: BTreeSet::from([usage.fingerprint()]),
                arguments: usage.arguments().into_iter().collect(),
            };
            let paths = [&first.path, file.path];
            let finding = Finding::new(DriftKind::Changed, first.symbol(), paths, watch);
            let leads = self.leads(file, &usage, &of_upstream, &candidates)?;
            found.push((usage.lines(), Suspect { finding, leads }));
        }
        Ok(found)
    }

    /// Whether a name that is gone from the tree may still be had from outside it.
    fn may_come_from_elsewhere(&self, file: &CrossingFile<'_>, gone: &Declared) -> Result<bool> {
        if file.then.syntax == Syntax::C {
            // What only some platforms got from upstream, the others have of their own.
            let everywhere = self.then.portable_closure(file.path)?;
            let is_portable = !gone.is_for_some_platforms && everywhere.contains(&gone.path);
            return Ok(!is_portable && !gone.is_member);
        }
        if file.then.syntax == Syntax::Rust && gone.is_member {
            // Rust derives these, or has them for every type.
            return Ok(is_standard_member(&gone.name));
        }

        // Python's `__getattr__` may serve any member of a class, and the names that a module quotes.
        let module = self.now.analysis(&gone.path)?;
        let Interface {
            imports,
            declarations,
            ..
        } = module.interface();
        let mut fallbacks = declarations.iter().filter(|it| it.name == "__getattr__");
        let global = gone.class().unwrap_or(&gone.name);
        let text = content(self.now.tree.get(&gone.path))?;
        let is_quoted = ['"', '\'']
            .iter()
            .any(|it| text.contains_str(format!("{it}{global}{it}")));
        if fallbacks.any(|it| {
            if it.is_member {
                it.class() == gone.class()
            } else {
                is_quoted
            }
        }) {
            return Ok(true);
        }
        let is_imported = imports.iter().any(|import| import.alias == global);
        Ok(is_imported && file.now.named(global)?.is_empty())
    }

    /// Where to look for the commit that broke a usage of upstream's `lapsed` declarations.
    fn leads(
        &self,
        file: &CrossingFile<'_>,
        usage: &Usage,
        lapsed: &[&Arc<Declared>],
        candidates: &[Arc<Declared>],
    ) -> Result<Vec<Lead>> {
        let header = &lapsed[0].path;
        let olds: Vec<_> = lapsed.iter().map(|it| it.declaration.clone()).collect();
        let mut leads = self.dropped_includes(file, header)?;
        // The declaration may have moved to another file first, and changed there.
        let successors = candidates.iter().filter(|it| it.has_same_name(lapsed[0]));
        for path in successors.map(|it| &it.path).chain([self.renamed(header)]) {
            leads.push(Lead {
                path: path.clone(),
                was_true: Condition::Suits(Box::new(usage.clone()), olds.clone()),
            });
        }
        // A usage of a declaration that we have changed ourselves never suited upstream's.
        leads.push(Lead {
            path: self.renamed(header).clone(),
            was_true: Condition::Declares(olds),
        });
        Ok(leads)
    }

    /// The includes that once led from the file to a header which is still there, and out of sight.
    fn dropped_includes(&self, file: &CrossingFile<'_>, header: &TreePath) -> Result<Vec<Lead>> {
        let mut leads = Vec::new();
        let is_out_of_sight = file.now.syntax == Syntax::C
            && !file.now.files.contains(header)
            && self.now.tree.get(header).is_some();
        for includer in file.now.files.iter().filter(|_| is_out_of_sight) {
            for import in &self.then.analysis(includer)?.interface().imports {
                if let Some(included) = self.then.header(&import.from, includer)
                    && !file.now.files.contains(&included)
                    && self.then.closure(&included)?.contains(header)
                {
                    leads.push(Lead {
                        path: includer.clone(),
                        was_true: Condition::Includes(import.from.clone()),
                    });
                }
            }
        }
        Ok(leads)
    }
}
