//! Finds the members that upstream now asks of our classes, by declaring them without a body in a
//! base class or a trait.

use std::collections::BTreeSet;

use super::cause::{Condition, Lead, Suspect, SuspectAt};
use super::crossing::{Crossing, CrossingFile};
use super::declared::{Declared, syntax_of};
use super::finding::{CaughtBy, DriftKind, Finding, Watch};
use crate::diagnostic::Result;
use crate::syntax::declarations::{DeclarationKind, Form};
use crate::syntax::lexer::Syntax;

pub fn pure_members(crossing: &Crossing<'_>, file: &CrossingFile<'_>) -> Result<Vec<SuspectAt>> {
    let declarations = crossing.then.declarations(file.path)?;
    let mut classes: Vec<&Declared> = declarations.all.iter().map(AsRef::as_ref).collect();
    // An alias has bases too, and can be given no member.
    classes.retain(|it| it.kind == DeclarationKind::Type && !it.bases.is_empty() && !it.is_alias);
    if classes.is_empty() {
        return Ok(Vec::new());
    }

    let mut found = Vec::new();
    for member in newly_pure(crossing, file)? {
        let named = file.now.named(&member.name)?;
        for class in &classes {
            let mut lineage = BTreeSet::from_iter(class.bases.iter().cloned());
            for base in &class.bases {
                lineage.extend(file.now.ancestors(base)?);
            }
            let is_in_lineage = |it: &Declared| it.class().is_some_and(|it| lineage.contains(it));
            let is_inherited = (named.iter()).any(|it| it.form != Form::Pure && is_in_lineage(it));
            if is_in_lineage(&member) && !is_inherited {
                found.push((class.lines.clone(), suspect(&member, class)));
            }
        }
    }
    Ok(found)
}

/// The members without a body that a file sees, and whose names had none such before.
fn newly_pure(crossing: &Crossing<'_>, file: &CrossingFile<'_>) -> Result<Vec<Declared>> {
    let mut found = Vec::new();
    for path in crossing.delta.paths() {
        let is_seen = match file.now.syntax {
            Syntax::C => file.now.files.contains(path),
            syntax => syntax_of(path) == Some(syntax),
        };
        if !is_seen {
            continue;
        }
        for member in &crossing.to.declarations(path)?.all {
            if member.form == Form::Pure {
                let before = file.then.named(&member.name)?;
                if !(before.iter()).any(|it| it.has_same_name(member) && it.form == Form::Pure) {
                    found.push(Declared::clone(member));
                }
            }
        }
    }
    Ok(found)
}

fn suspect(member: &Declared, class: &Declared) -> Suspect {
    let mut wanted = member.clone();
    wanted.declaration.scope = [&class.scope[..], std::slice::from_ref(&class.name)].concat();
    let watch = Watch::Definition {
        declaration: Box::new(member.declaration.clone()),
        scope: wanted.scope.clone(),
        beside: class.symbol(),
    };
    let paths = [&member.path, &class.path];
    let mut finding = Finding::new(DriftKind::Undefined, wanted.symbol(), paths, watch);
    finding.new = Some(member.text.clone());
    if syntax_of(&class.path) == Some(Syntax::Python) {
        finding.caught_by = CaughtBy::Nothing;
    }

    let leads = vec![Lead {
        path: member.path.clone(),
        was_true: Condition::Lacks(Box::new(member.declaration.clone())),
    }];
    Suspect { finding, leads }
}
