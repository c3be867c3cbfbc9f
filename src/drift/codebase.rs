//! A tree as source code: which files a file includes, and what each declares.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::declared::{DeclarationReader, Declared, FileDeclarations, UsedMacros, syntax_of};
use crate::diagnostic::Result;
use crate::memo::Memo;
use crate::stack::lines::may_name;
use crate::syntax::analysis::Analysis;
use crate::syntax::declarations::Macro;
use crate::syntax::lexer::Syntax;
use crate::syntax::outline::is_among;
use crate::tree::{Tree, TreePath};

/// A tree has headers of these names only to stand in for the system's, on platforms that lack them.
const SYSTEM_HEADERS: &str = "dirent getopt inttypes pthread stdatomic stdbool stddef stdint stdio \
    stdlib strings unistd";

pub struct Codebase<'a> {
    pub tree: Tree,
    reader: &'a DeclarationReader,
    /// Headers that upstream has renamed. An include of the old name counts as one of the new, so
    /// that it gives one finding, and not one for each declaration in the header.
    pub renames: BTreeMap<TreePath, TreePath>,
    by_file_name: OnceLock<HashMap<String, Vec<TreePath>>>,
    includes: Memo<TreePath, Arc<[TreePath]>>,
    files: Memo<TreePath, Arc<FileDeclarations>>,
    declaring: Memo<(String, bool), Arc<Vec<Arc<Declared>>>>,
}

impl<'a> Codebase<'a> {
    pub fn new(tree: &Tree, reader: &'a DeclarationReader) -> Self {
        Self {
            tree: tree.clone(),
            reader,
            renames: BTreeMap::new(),
            by_file_name: OnceLock::new(),
            includes: Memo::default(),
            files: Memo::default(),
            declaring: Memo::default(),
        }
    }

    pub fn reader(&self) -> &'a DeclarationReader {
        self.reader
    }

    pub fn analysis(&self, path: &TreePath) -> Result<Arc<Analysis>> {
        self.reader.analyses.of(path, self.tree.get(path))
    }

    /// The files with this name, in whichever folder.
    pub fn files_named(&self, name: &str) -> &[TreePath] {
        let index = self.by_file_name.get_or_init(|| {
            let mut index: HashMap<String, Vec<TreePath>> = HashMap::default();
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
    pub fn includes(&self, path: &TreePath) -> Result<Arc<[TreePath]>> {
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
        let mut seen = HashSet::from_iter([path.clone()]);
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
        let mut seen = HashSet::from_iter([path.clone()]);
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
        let read = || {
            self.reader
                .read(path, self.tree.get(path), self.used_macros(path)?)
        };
        self.files.get_or_make(path, read)
    }

    fn used_macros(&self, path: &TreePath) -> Result<UsedMacros> {
        let mut used = UsedMacros::new();
        let analysis = self.analysis(path)?;
        let calls = &analysis.interface().macro_calls;
        if calls.is_empty() {
            return Ok(used);
        }

        let closure = self.closure(path)?;
        let analyses = closure.iter().map(|file| self.analysis(file));
        let analyses = analyses.collect::<Result<Vec<_>>>()?;
        // The file's own macros come last, and so replace those of its headers.
        let macros = analyses.iter().rev().flat_map(|it| &it.interface().macros);
        let macros: HashMap<&str, &Macro> = macros.map(|it| (it.name.as_str(), it)).collect();

        let mut names: Vec<&String> = calls.iter().map(|call| &call.name).collect();
        while let Some(name) = names.pop() {
            if let Some(&definition) = macros.get(name.as_str())
                && !used.contains_key(name)
            {
                used.insert(name.clone(), definition.clone());
                names.extend(&definition.body);
            }
        }
        Ok(used)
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
            Ok(Arc::new(in_each.collect::<Result<Vec<_>>>()?.concat()))
        })
    }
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
