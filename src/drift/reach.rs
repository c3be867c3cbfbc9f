//! Which declarations a usage can mean, as seen from its file.
//!
//! Without a compiler this is a generous guess. That errs on the quiet side, since a usage is
//! reported only if none of the declarations that it can mean fits it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::codebase::Codebase;
use super::declared::{Declared, FileDeclarations};
use super::fit::have_same_types;
use super::usage::Usage;
use crate::diagnostic::Result;
use crate::syntax::analysis::Analysis;
use crate::syntax::declarations::{Declaration, DeclarationKind, Form, Import};
use crate::syntax::lexer::Syntax;
use crate::syntax::mentions::{Access, Mention, Receiver};
use crate::syntax::outline::is_among;
use crate::text::lines;
use crate::tree::{TreePath, content};

/// Members of the languages' own types. On a value of an unknown type, they are taken for those.
const STANDARD_MEMBERS: &str = "add append as_ref as_str at back begin clear clone close collect \
    contains copy count data default emplace emplace_back empty end erase extend find first flush \
    fmt format front get index insert into is_empty items iter join keys last len length load lock \
    map max min name next open path pop push push_back read remove replace reserve reset resize \
    second size sort split store str swap take to_string update value values wait write";

/// How many modules are followed that only pass a name on.
const LONGEST_REEXPORT: usize = 3;

pub fn is_standard_member(name: &str) -> bool {
    is_among(name.as_bytes(), STANDARD_MEMBERS)
}

/// One file of a codebase, and all that it can see.
pub struct Viewpoint<'a> {
    codebase: &'a Codebase<'a>,
    path: &'a TreePath,
    pub syntax: Syntax,
    /// The file, and in the C family all that it includes.
    pub files: Vec<TreePath>,
    analyses: Vec<Arc<Analysis>>,
    declarations: Vec<Arc<FileDeclarations>>,
}

impl<'a> Viewpoint<'a> {
    pub fn new(codebase: &'a Codebase<'a>, path: &'a TreePath, syntax: Syntax) -> Result<Self> {
        let files = match syntax {
            Syntax::C => codebase.closure(path)?,
            _ => vec![path.clone()],
        };
        let analyses = files.iter().map(|file| codebase.analysis(file));
        let declarations = files.iter().map(|file| codebase.declarations(file));
        Ok(Self {
            codebase,
            path,
            syntax,
            analyses: analyses.collect::<Result<_>>()?,
            declarations: declarations.collect::<Result<_>>()?,
            files,
        })
    }

    pub fn named(&self, name: &str) -> Result<Vec<Arc<Declared>>> {
        if self.syntax != Syntax::C {
            return Ok(self.codebase.declaring(name, self.syntax)?.to_vec());
        }
        let named = self.declarations.iter().flat_map(|file| file.named(name));
        Ok(named.cloned().collect())
    }

    /// The declarations that the usage can mean, whatever its arguments.
    pub fn candidates(&self, usage: &Usage) -> Result<Vec<Arc<Declared>>> {
        let mut found = Vec::new();
        for declared in self.named(usage.name())? {
            if self.reaches(usage, &declared)? {
                found.push(declared);
            }
        }

        // A class stands for the constructors that it inherits or is given, if it has none itself.
        let is_call = matches!(usage, Usage::Mention(mention) if mention.call.is_some());
        if is_call && found.iter().any(|it| it.is_constructor()) {
            found.retain(|it| it.kind != DeclarationKind::Type);
        }
        Ok(found)
    }

    /// The candidates that the usage was written for, if the code is known to build.
    pub fn meant(&self, usage: &Usage) -> Result<Vec<Arc<Declared>>> {
        let mut found = self.candidates(usage)?;
        found.retain(|it| usage.has_shape_of(it));
        let is_best = |it: &Arc<Declared>| match usage {
            Usage::Mention(mention) => mention.call.is_some() == it.parameters.is_some(),
            Usage::Function(function) => have_same_types(function, it),
        };
        // A free function with other types is an overload, while a member must match some prototype.
        let must_be_best =
            matches!(usage, Usage::Function(it) if it.form != Form::OutOfLine && !it.is_member);
        if must_be_best || found.iter().any(is_best) {
            found.retain(is_best);
        }
        Ok(found)
    }

    /// The same as `Usage::survives`, where a type that has another name now keeps the old one too.
    pub fn survives(&self, usage: &Usage, old: &Declaration, new: &Declaration) -> bool {
        let respell = |old: &mut String, new: &String| {
            let [olds, news] = [&*old, new].map(|text| text.split(' ').collect::<Vec<_>>());
            let mut pairs = olds.iter().zip(&news);
            if olds.len() == news.len()
                && pairs.all(|(old, new)| {
                    old == new || self.is_alias(old, new) || self.is_alias(new, old)
                })
            {
                old.clone_from(new);
            }
        };

        let mut old = old.clone();
        respell(&mut old.value_type, &new.value_type);
        let parameters = old.parameters.iter_mut().flat_map(|it| &mut it.list);
        for (old, new) in parameters.zip(new.parameter_list()) {
            respell(&mut old.value_type, &new.value_type);
        }
        usage.survives(&old, new)
    }

    fn is_alias(&self, name: &str, target: &str) -> bool {
        let mut named = self.declarations.iter().flat_map(|file| file.named(name));
        named.any(|it| it.is_alias && it.bases.last().is_some_and(|base| base == target))
    }

    pub fn reaches(&self, usage: &Usage, declared: &Declared) -> Result<bool> {
        let function = match usage {
            Usage::Mention(_) if declared.form == Form::OutOfLine => return Ok(false),
            Usage::Mention(mention) => return self.names(mention, declared),
            Usage::Function(function) => function,
        };

        if let Some(class) = function.class() {
            let replaces = declared.is_virtual && declared.class() != Some(class);
            return Ok(replaces && self.has_member(class, declared)?);
        }
        let is_in_scope = declared.scope == function.scope
            || (!function.scope.is_empty() && declared.scope.ends_with(&function.scope));
        Ok(function.has_body()
            && !function.is_private
            && declared.form == Form::Prototype
            && is_in_scope)
    }

    fn names(&self, mention: &Mention, declared: &Declared) -> Result<bool> {
        let own_class = mention.scope.as_ref().and_then(|scope| scope.last());
        let own_class = own_class.map_or("", String::as_str);
        match (&mention.access, self.syntax) {
            (Access::Member { of, is_indirect }, _) => {
                self.is_member_of(of, *is_indirect, own_class, declared)
            }
            (Access::Bare, Syntax::C) => Ok(self.is_in_scope(mention, declared)
                || (!declared.is_constructor() && self.has_member(own_class, declared)?)),
            (Access::Bare, _) => self.is_imported(&mention.name, declared),
            (Access::Qualified(qualifiers), Syntax::C) => {
                let qualifiers = self.without_alias(qualifiers);
                Ok(scope_for_users(declared).ends_with(&qualifiers)
                    || self.has_member(&qualifiers[qualifiers.len() - 1], declared)?)
            }
            (Access::Qualified(qualifiers), _) => match qualifiers[qualifiers.len() - 1].as_str() {
                "Self" => self.has_member(own_class, declared),
                owner => self.is_in_owner(owner, declared),
            },
        }
    }

    fn is_in_scope(&self, mention: &Mention, declared: &Declaration) -> bool {
        let scope = scope_for_users(declared);
        let mut opened = self.analyses.iter().flat_map(|it| &it.interface().opened);
        match &mention.scope {
            Some(around) => {
                around.starts_with(scope)
                    || opened.any(|it| !it.is_empty() && scope.ends_with(&self.without_alias(it)))
            }
            None => !declared.is_member || declared.is_constructor(),
        }
    }

    fn without_alias(&self, qualifiers: &[String]) -> Vec<String> {
        let interfaces = self.analyses.iter().map(|it| it.interface());
        let mut aliases = interfaces.flat_map(|it| &it.namespace_aliases);
        match aliases.find(|(alias, names)| *alias == qualifiers[0] && !names.is_empty()) {
            Some((_, names)) => [names, &qualifiers[1..]].concat(),
            None => qualifiers.to_vec(),
        }
    }

    fn is_member_of(
        &self,
        receiver: &Receiver,
        is_indirect: bool,
        own_class: &str,
        declared: &Declared,
    ) -> Result<bool> {
        let is_standard = is_standard_member(&declared.name);
        let types = match receiver {
            Receiver::This => return self.has_member(own_class, declared),
            Receiver::Base => {
                let is_own = declared.class() == Some(own_class);
                return Ok(!is_own && self.has_member(own_class, declared)?);
            }
            Receiver::Named(name) if self.syntax == Syntax::Python && self.is_global(name) => {
                return self.is_in_owner(name, declared);
            }
            Receiver::Typed(written) => vec![written.clone()],
            Receiver::Named(name) | Receiver::ResultOf(name) => self.types_of(name)?,
            Receiver::Unknown => Vec::new(),
        };
        if !declared.is_member || declared.is_constructor() {
            return Ok(false);
        }

        // `vector<Tile>` has a `size` of its own, and gives a `Tile`'s only through `[]` or `->`.
        let names_that_count = if is_standard && !is_indirect {
            1
        } else {
            usize::MAX
        };
        for written in &types {
            let words = written.split(' ');
            let names = words.filter(|word| !is_among(word.as_bytes(), "const mut dyn impl & *"));
            for class in names.take(names_that_count) {
                if self.has_member(class, declared)? {
                    return Ok(true);
                }
            }
        }
        Ok(types.is_empty() && !is_standard && self.is_telling(declared)?)
    }

    /// Whether a member's name is reason enough to take a value of unknown type for one of its class.
    /// Any library may have a `render`, so that counts only in a file that names the class.
    fn is_telling(&self, member: &Declaration) -> Result<bool> {
        let name = &member.name;
        if member.kind != DeclarationKind::Function
            || name.contains(|c: char| c == '_' || c.is_uppercase())
        {
            return Ok(true);
        }
        let text = content(self.codebase.tree.get(self.path))?;
        let class = member.class().unwrap_or_default().as_bytes();
        Ok(lines::words(&text).any(|word| word == class))
    }

    /// The types that the values and functions of a name are declared to give. Empty if any is not
    /// known.
    fn types_of(&self, name: &str) -> Result<Vec<String>> {
        let mut types = Vec::new();
        for declared in self.named(name)? {
            let is_vague = |word: &str| matches!(word, "" | "$" | "auto" | "async" | "Self");
            if declared.kind == DeclarationKind::Type || declared.is_constructor() {
                types.push(declared.name.clone());
            } else if declared.value_type.split(' ').any(is_vague) {
                return Ok(Vec::new());
            } else {
                types.push(declared.value_type.clone());
            }
        }
        Ok(types)
    }

    /// Whether the declaration is a member of this class, or of one that it derives from.
    fn has_member(&self, class: &str, declared: &Declaration) -> Result<bool> {
        Ok(match declared.class() {
            Some(owner) => owner == class || self.ancestors(class)?.contains(owner),
            None => false,
        })
    }

    /// The names of a class's bases, and of theirs.
    pub fn ancestors(&self, class: &str) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        let mut open = vec![class.to_owned()];
        while let Some(name) = open.pop().filter(|name| !name.is_empty()) {
            for declared in self.named(&name)? {
                let bases = declared.bases.iter();
                open.extend(bases.filter(|base| found.insert((*base).clone())).cloned());
            }
        }
        Ok(found)
    }

    fn imports(&self) -> &[Import] {
        &self.analyses[0].interface().imports
    }

    /// Whether the file imports the name, or has a class of it.
    fn is_global(&self, name: &str) -> bool {
        let mut declared = self.declarations[0].named(name).iter();
        self.imports().iter().any(|import| import.alias == name)
            || declared.any(|it| it.kind == DeclarationKind::Type)
    }

    /// Whether `owner::name` or `owner.name` means the declaration, for a module or a class.
    fn is_in_owner(&self, written: &str, declared: &Declared) -> Result<bool> {
        let import = self.imports().iter().find(|it| it.alias == written);
        let owner = import.map_or(written, |import| &import.name);
        if declared.is_member && !declared.is_constructor() {
            return self.has_member(owner, declared);
        }
        self.is_in_module(owner, declared, 0)
    }

    fn is_imported(&self, name: &str, declared: &Declared) -> Result<bool> {
        if declared.is_member && !declared.is_constructor() {
            return Ok(false);
        }
        // A base class may be named through its module.
        let is_base = declared.is_constructor() && self.has_subclass_of(name);
        Ok(is_base
            || declared.path == *self.path
            || self.is_among_imports(self.imports(), name, declared, 0)?)
    }

    fn has_subclass_of(&self, class: &str) -> bool {
        let mut declared = self.declarations[0].all.iter();
        declared.any(|it| it.bases.iter().any(|base| base == class))
    }

    fn is_among_imports(
        &self,
        imports: &[Import],
        name: &str,
        declared: &Declared,
        depth: usize,
    ) -> Result<bool> {
        for import in imports {
            let has_name = import.name == name || import.name == Import::EVERYTHING;
            if has_name && self.is_in_module(&import.from, declared, depth)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a module or a package of this name holds the declaration, or passes it on.
    fn is_in_module(&self, module: &str, declared: &Declared, depth: usize) -> Result<bool> {
        let mut names_in_path = declared.path.split(['/', '.']);
        if matches!(module, "" | "crate" | "self" | "super")
            || names_in_path.any(|name| name == module)
            || declared.scope.iter().any(|name| name == module)
        {
            return Ok(true);
        }

        let extension = declared.path.extension();
        let mut files = (self.codebase).files_named(&format!("{module}.{extension}"));
        // A crate's name stands in no path.
        let is_crate = files.is_empty() && self.syntax == Syntax::Rust;
        if is_crate {
            files = self.codebase.files_named("lib.rs");
        }
        for file in files.iter().filter(|_| depth < LONGEST_REEXPORT) {
            let analysis = self.codebase.analysis(file)?;
            let imports = &analysis.interface().imports;
            if *file == declared.path
                || self.is_among_imports(imports, &declared.name, declared, depth + 1)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The scope that qualifies a name where it is used. A constructor goes by its class's.
fn scope_for_users(declaration: &Declaration) -> &[String] {
    let own = usize::from(declaration.is_constructor());
    &declaration.scope[..declaration.scope.len() - own]
}
