//! A tree as source code: which files a file includes, and what each declares.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bstr::ByteSlice;
use rayon::prelude::*;

use crate::diagnostic::Result;
use crate::stack::lines::may_name;
use crate::syntax::analysis::{Analyses, Analysis};
use crate::syntax::declarations::{self, Declaration, Interface, Macro, MacroCall};
use crate::syntax::lexer::Syntax;
use crate::syntax::outline::is_among;
use crate::tree::{Tree, TreePath};

/// How deep macros are expanded within macros, and how many calls in one file.
const DEEPEST_MACRO: usize = 4;
const MOST_EXPANSIONS: usize = 10_000;

/// A tree has headers of these names only to stand in for the system's, on platforms that lack them.
const SYSTEM_HEADERS: &str = "dirent getopt inttypes pthread stdatomic stdbool stddef stdint stdio \
    stdlib strings unistd";

pub struct Codebase<'a> {
    pub tree: Tree,
    analyses: &'a Analyses,
    /// Headers that upstream has renamed. An include of the old name counts as one of the new, so
    /// that it gives one finding, and not one for each declaration in the header.
    pub renames: BTreeMap<TreePath, TreePath>,
    by_file_name: OnceLock<HashMap<String, Vec<TreePath>>>,
    includes: Memo<TreePath, Vec<TreePath>>,
    files: Memo<TreePath, FileDeclarations>,
    declaring: Memo<(String, bool), Vec<Arc<Declared>>>,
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

impl<'a> Codebase<'a> {
    pub fn new(tree: &Tree, analyses: &'a Analyses) -> Self {
        Self {
            tree: tree.clone(),
            analyses,
            renames: BTreeMap::new(),
            by_file_name: OnceLock::new(),
            includes: Memo::default(),
            files: Memo::default(),
            declaring: Memo::default(),
        }
    }

    pub fn analyses(&self) -> &'a Analyses {
        self.analyses
    }

    pub fn analysis(&self, path: &TreePath) -> Result<Arc<Analysis>> {
        self.analyses.of(path, self.tree.get(path))
    }

    /// The files with this name, in whichever folder.
    pub fn files_named(&self, name: &str) -> &[TreePath] {
        let index = self.by_file_name.get_or_init(|| {
            let mut index: HashMap<String, Vec<TreePath>> = HashMap::new();
            for (path, _) in self.tree.iter() {
                let paths = index.entry(path.file_name().to_owned()).or_default();
                paths.push(path.clone());
            }
            index
        });
        index.get(name).map_or(&[], Vec::as_slice)
    }

    /// The header that a file includes by this name. The include path is not known, so of several
    /// it is the nearest.
    pub fn header(&self, name: &str, includer: &TreePath) -> Option<TreePath> {
        let stem = name.strip_suffix(".h").unwrap_or_default();
        let file_name = name
            .rsplit('/')
            .next()
            .filter(|_| !is_among(stem.as_bytes(), SYSTEM_HEADERS))?;
        nearest_header(name, includer, self.files_named(file_name).iter()).cloned()
    }

    /// The headers that a file includes itself.
    pub fn includes(&self, path: &TreePath) -> Result<Arc<Vec<TreePath>>> {
        self.includes.get_or_make(path, || {
            let analysis = self.analysis(path)?;
            let renamed = |name: &str| {
                let former = nearest_header(name, path, self.renames.keys())?;
                Some(self.renames[former].clone())
            };
            let imports = analysis.interface().imports.iter();
            let headers =
                imports.filter_map(|it| self.header(&it.from, path).or_else(|| renamed(&it.from)));
            Ok(headers.collect())
        })
    }

    /// A file of the C family, and all that it includes at any depth.
    pub fn closure(&self, path: &TreePath) -> Result<Vec<TreePath>> {
        let mut files = vec![path.clone()];
        let mut seen = HashSet::from([path.clone()]);
        let mut next = 0;
        while let Some(file) = files.get(next) {
            let headers = self.includes(file)?;
            files.extend(
                headers
                    .iter()
                    .filter(|it| seen.insert((*it).clone()))
                    .cloned(),
            );
            next += 1;
        }
        Ok(files)
    }

    /// The same as `closure`, without the headers that only some platforms include.
    pub fn portable_closure(&self, path: &TreePath) -> Result<HashSet<TreePath>> {
        let mut seen = HashSet::from([path.clone()]);
        let mut open = vec![path.clone()];
        while let Some(file) = open.pop() {
            let analysis = self.analysis(&file)?;
            let imports = analysis.interface().imports.iter();
            let portable = imports.filter(|import| !import.is_for_some_platforms);
            let headers = portable.filter_map(|import| self.header(&import.from, &file));
            open.extend(headers.filter(|header| seen.insert(header.clone())));
        }
        Ok(seen)
    }

    pub fn declarations(&self, path: &TreePath) -> Result<Arc<FileDeclarations>> {
        self.files.get_or_make(path, || {
            let analysis = self.analysis(path)?;
            let interface = analysis.interface();
            let mut all = interface.declarations.clone();
            if !interface.macro_calls.is_empty() {
                all.extend(self.expansions(path, &interface.macro_calls)?);
                all.sort_by_key(|declaration| declaration.lines.start);
            }

            let mut file = FileDeclarations::default();
            for declaration in all {
                let path = path.clone();
                let declared = Arc::new(Declared { path, declaration });
                let named = file.by_name.entry(declared.name.clone()).or_default();
                named.push(declared.clone());
                file.all.push(declared);
            }
            Ok(file)
        })
    }

    /// What a file's calls of macros declare.
    fn expansions(&self, path: &TreePath, calls: &[MacroCall]) -> Result<Vec<Declaration>> {
        let closure = self.closure(path)?;
        let analyses = closure.iter().map(|file| self.analysis(file));
        let analyses = analyses.collect::<Result<Vec<_>>>()?;
        // The file's own macros come last, and so replace those of its headers.
        let macros = analyses.iter().rev().flat_map(|it| &it.interface().macros);
        let macros: HashMap<&str, &Macro> = macros.map(|it| (it.name.as_str(), it)).collect();

        let mut declarations = Vec::new();
        let mut calls = calls.to_vec();
        for _ in 0..DEEPEST_MACRO {
            for call in std::mem::take(&mut calls).iter().take(MOST_EXPANSIONS) {
                if let Some(definition) = macros.get(call.name.as_str()) {
                    let expanded = Interface::of_expansion(call, &definition.expand(call));
                    declarations.extend(expanded.declarations);
                    calls.extend(expanded.macro_calls);
                }
            }
        }
        Ok(declarations)
    }

    /// Every declaration of a name in the tree's files of Python or of Rust.
    pub fn declaring(&self, name: &str, syntax: Syntax) -> Result<Arc<Vec<Arc<Declared>>>> {
        let key = (name.to_owned(), syntax == Syntax::Rust);
        self.declaring.get_or_make(&key, || {
            let files = self.tree.iter();
            let files: Vec<_> = files.filter(|it| syntax_of(it.0) == Some(syntax)).collect();
            let in_each = files.par_iter().map(|(path, entry)| {
                if !entry.blob.bytes()?.contains_str(name) {
                    return Ok(Vec::new());
                }
                Ok(self.declarations(path)?.named(name).to_vec())
            });
            Ok(in_each.collect::<Result<Vec<_>>>()?.concat())
        })
    }
}

/// Whether any of the units includes the header, at any depth.
pub fn is_included_by<'a>(
    tree: &Tree,
    header: &TreePath,
    units: impl Iterator<Item = &'a TreePath>,
) -> Result<bool> {
    let analyses = Analyses::default();
    let codebase = Codebase::new(tree, &analyses);
    for unit in units {
        if codebase.closure(unit)?.contains(header) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn nearest_header<'a>(
    name: &str,
    includer: &TreePath,
    candidates: impl Iterator<Item = &'a TreePath>,
) -> Option<&'a TreePath> {
    let mut beside: Vec<&str> = includer.split('/').collect();
    beside.pop();
    for part in name.split('/').filter(|part| *part != ".") {
        match part {
            ".." => _ = beside.pop(),
            _ => beside.push(part),
        }
    }
    let is_beside = |path: &TreePath| path.split('/').eq(beside.iter().copied());
    let shared_folders = |path: &TreePath| {
        let pairs = path.folders().zip(includer.folders());
        pairs.take_while(|(one, other)| one == other).count()
    };
    candidates
        .filter(|path| is_beside(path) || may_name(name.as_bytes(), path))
        .max_by_key(|path| {
            let shortness = std::cmp::Reverse(path.len());
            (is_beside(path), shared_folders(path), shortness)
        })
}

/// Answers that are worked out once, and shared between threads.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, V> Memo<K, V> {
    pub fn get_or_make(&self, key: &K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = known().get(key) {
            return Ok(value.clone());
        }
        let value = Arc::new(make()?);
        Ok(known().entry(key.clone()).or_insert(value).clone())
    }
}
