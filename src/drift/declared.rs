//! What a version of a file declares, with its macros expanded.
//!
//! Most files are the same in the old tree and the new, with our lines and without. So a
//! [`DeclarationReader`] reads each version once for all of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use crate::diagnostic::Result;
use crate::memo::Memo;
use crate::syntax::analysis::Analyses;
use crate::syntax::declarations::{self, Declaration, Interface, Macro};
use crate::syntax::lexer::Syntax;
use crate::tree::{BlobId, Entry, TreePath};

/// How deep macros are expanded within macros, and how many calls in one file.
const DEEPEST_MACRO: usize = 4;
const MOST_EXPANSIONS: usize = 10_000;

/// The macros that a file calls, and those that they call, by name.
pub type UsedMacros = BTreeMap<String, Macro>;

#[derive(Default)]
pub struct DeclarationReader {
    pub analyses: Analyses,
    files: Memo<(TreePath, Option<BlobId>, UsedMacros), Arc<FileDeclarations>>,
}

/// A declaration, and the file that has it.
#[derive(Clone, Debug)]
pub struct Declared {
    pub path: TreePath,
    pub declaration: Declaration,
}

/// What a file declares, with its macros expanded.
#[derive(Default)]
pub struct FileDeclarations {
    pub all: Vec<Arc<Declared>>,
    by_name: HashMap<String, Vec<Arc<Declared>>>,
}

impl std::ops::Deref for Declared {
    type Target = Declaration;

    fn deref(&self) -> &Declaration {
        &self.declaration
    }
}

impl Declared {
    /// The qualified name, as its language writes it.
    pub fn symbol(&self) -> String {
        match syntax_of(&self.path) {
            Some(Syntax::Python) if self.is_constructor() => self.scope.join(".") + ".__init__",
            Some(Syntax::Python) => self.qualified_name("."),
            _ => self.qualified_name("::"),
        }
    }
}

impl FileDeclarations {
    pub fn named(&self, name: &str) -> &[Arc<Declared>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }
}

/// The language of a file, if its declarations are read.
pub fn syntax_of(path: &TreePath) -> Option<Syntax> {
    Some(Syntax::of(path, b"")).filter(|syntax| declarations::is_read(*syntax))
}

impl DeclarationReader {
    pub fn read(
        &self,
        path: &TreePath,
        entry: Option<&Entry>,
        macros: UsedMacros,
    ) -> Result<Arc<FileDeclarations>> {
        let key = (path.clone(), entry.map(|entry| entry.blob.id()), macros);
        self.files.get_or_make(&key, || {
            let analysis = self.analyses.of(path, entry)?;
            let mut file = FileDeclarations::default();
            for declaration in with_expansions(analysis.interface(), &key.2) {
                let path = path.clone();
                let declared = Arc::new(Declared { path, declaration });
                let named = file.by_name.entry(declared.name.clone()).or_default();
                named.push(declared.clone());
                file.all.push(declared);
            }
            Ok(Arc::new(file))
        })
    }
}

/// A file's declarations and those that its calls of macros make, in the order of their lines.
fn with_expansions(interface: &Interface, macros: &UsedMacros) -> Vec<Declaration> {
    let mut declarations = interface.declarations.clone();
    let mut calls = interface.macro_calls.clone();
    for _ in 0..DEEPEST_MACRO {
        for call in std::mem::take(&mut calls).iter().take(MOST_EXPANSIONS) {
            if let Some(definition) = macros.get(&call.name) {
                let expanded = Interface::of_expansion(call, &definition.expand(call));
                declarations.extend(expanded.declarations);
                calls.extend(expanded.macro_calls);
            }
        }
    }
    declarations.sort_by_key(|declaration| declaration.lines.start);
    declarations
}
