//! What a build that has passed is evidence for: which files it compiled, and whether it linked.
//!
//! A build on a machine without the backend's compiler passes too, and so does a static archive that
//! lacks a function. So a finding is closed only by what the build has left behind, or has named.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::ByteSlice;

use super::build::BuildReport;
use super::build_folder::BuildFolder;
use super::command_lines::{CompilerRun, compiler_runs, is_unconditional};
use super::compile::object_name;
use crate::diagnostic::Result;
use crate::drift::{self, CaughtBy, Finding};
use crate::syntax::lexer::{Syntax, is_header};
use crate::sys::fs;
use crate::tree::{Tree, TreePath, is_git_folder};

struct Coverage<'a> {
    tree: &'a Tree,
    /// Where the tree is written.
    folder: PathBuf,
    /// What is in the folders of the build and of the tree, and no file of the source.
    products: Vec<Product>,
    /// Those that the build has echoed, and those of its scripts that are sure to have run.
    runs: Vec<CompilerRun<'a>>,
    has_checked_symbols: bool,
}

struct Product {
    /// From the folder of the build, or from the tree's.
    name: TreePath,
    path: PathBuf,
    is_program: bool,
}

impl BuildFolder<'_> {
    /// The ids of the findings that would have failed this build of `tree`, which has passed.
    pub fn closed_by(
        &self,
        build: &BuildReport,
        tree: &Tree,
        findings: &[Finding],
    ) -> Result<Vec<String>> {
        if findings.iter().all(|it| it.caught_by == CaughtBy::Nothing) {
            return Ok(Vec::new());
        }
        let mut products = Vec::new();
        for folder in [self.products(), self.tree()] {
            let names = fs::walk(&folder, &is_git_folder)?.into_iter();
            let names = names.filter(|name| tree.get(name).is_none());
            products.extend(names.map(|name| Product::new(&folder, name)));
        }
        let scripts = self.setup.steps.iter().filter_map(|it| it.run.as_deref());
        let scripts = scripts.filter(|script| is_unconditional(script));
        // `make -n` echoes commands too, and makes nothing.
        let has_made_code = products
            .iter()
            .any(|it| it.is_program || it.name.extension() == "o");
        let echoed = build.steps.iter().filter(|_| has_made_code);
        let texts = scripts.chain(echoed.map(|step| &*step.printed));
        let runs = texts.flat_map(compiler_runs).collect();
        let coverage = Coverage {
            tree,
            folder: self.tree(),
            products,
            runs,
            has_checked_symbols: self.setup.steps.iter().any(|step| step.symbols.is_some()),
        };

        let mut closed = Vec::new();
        for finding in findings {
            let has_looked = match finding.caught_by {
                CaughtBy::Compiler => true,
                CaughtBy::Linker => coverage.has_linked(&finding.path),
                CaughtBy::Nothing => false,
            };
            if has_looked && coverage.has_compiled(finding)? {
                closed.push(finding.id());
            }
        }
        Ok(closed)
    }
}

impl Coverage<'_> {
    /// Whether the compiler has seen the finding's file, as the tree has it and its header now.
    fn has_compiled(&self, finding: &Finding) -> Result<bool> {
        let written = [&finding.path, &finding.upstream_path]
            .map(|it| modified(&self.folder.join(it.as_str())));
        let since = written.into_iter().max().flatten();
        if !is_header(&finding.path) {
            return Ok(self.has_compiled_unit(&finding.path, since));
        }

        let paths = self.tree.iter().map(|(path, _)| path);
        let units = paths.filter(|unit| is_unit(unit) && self.has_compiled_unit(unit, since));
        drift::is_included_by(self.tree, &finding.path, units)
    }

    /// A product that is older than `since` is left from another build.
    fn has_compiled_unit(&self, path: &TreePath, since: Option<SystemTime>) -> bool {
        let is_evidence = |it: &Product| self.is_made_of(it, path) && modified(&it.path) >= since;
        self.runs.iter().any(|run| run.names(path)) || self.products.iter().any(is_evidence)
    }

    /// Whether a product is the file's object, or lists it: rustc's `.d` files have the paths of its
    /// inputs, and a program has the bare names of its units.
    fn is_made_of(&self, product: &Product, source: &TreePath) -> bool {
        if product.name.extension() == "d" && source.extension() == "rs" {
            let inputs = std::fs::read(&product.path).unwrap_or_default();
            return inputs
                .fields()
                .any(|input| input.ends_with(source.as_bytes()));
        }
        if product.is_program {
            let mut paths = self.tree.iter().map(|(path, _)| path);
            let name = format!("\0{}\0", source.file_name());
            return !paths.any(|it| it != source && it.file_name() == source.file_name())
                && std::fs::read(&product.path).is_ok_and(|bytes| bytes.contains_str(name));
        }
        if product.name.file_name() == object_name(source) {
            return true;
        }
        let Some(name) = product.name.file_name().strip_suffix(".o") else {
            return false;
        };

        // Backends name their files alike, so the object is that of the source whose path is most
        // like its own.
        let may_be_source = |path: &TreePath| {
            let file = path.file_name();
            is_unit(path)
                && (file == name
                    || file.strip_suffix(path.extension()) == Some(&format!("{name}.")))
        };
        let likeness = |path: &TreePath| {
            let is_shared = |folder: &&str| product.name.split('/').any(|own| own == *folder);
            path.split('/').filter(is_shared).count()
        };
        let mut sources = self.tree.iter().map(|(path, _)| path);
        may_be_source(source)
            && !sources
                .any(|it| it != source && may_be_source(it) && likeness(it) >= likeness(source))
    }

    /// Whether the file has gone into a program. One that was linked against a library has taken only
    /// the members that it needs.
    fn has_linked(&self, path: &TreePath) -> bool {
        let is_library = |it: &Product| matches!(it.name.extension(), "a" | "so" | "dylib");
        let has_only_programs =
            self.products.iter().any(|it| it.is_program) && !self.products.iter().any(is_library);
        let takes_file = |run: &&CompilerRun<'_>| {
            let mut objects = self.products.iter().filter(|it| self.is_made_of(it, path));
            run.names(path) || objects.any(|object| run.may_take(&object.name))
        };

        // CMake does not echo its commands.
        let mut links = self.runs.iter().filter(|run| run.links()).peekable();
        let is_in_link = links.peek().is_none() || links.any(|run| takes_file(&run));
        self.has_checked_symbols || (has_only_programs && is_in_link)
    }
}

impl Product {
    fn new(folder: &Path, name: TreePath) -> Self {
        let path = folder.join(name.as_str());
        let is_executable = |it: std::fs::Metadata| it.permissions().mode() & 0o100 != 0;
        // CMake builds programs of its own to try the compiler.
        let is_program = matches!(name.extension(), "" | "out" | "exe")
            && !name.contains("CMakeFiles/")
            && path.metadata().is_ok_and(is_executable);
        Self {
            name,
            path,
            is_program,
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn is_unit(path: &TreePath) -> bool {
    matches!(Syntax::of(path, b""), Syntax::C | Syntax::Rust) && !is_header(path)
}
