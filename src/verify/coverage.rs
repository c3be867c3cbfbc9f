//! What a build that has passed is evidence for: which files it compiled, and whether it linked.
//!
//! A build on a machine without the backend's compiler passes too, and so does a static archive that
//! lacks a function. So a finding is closed only by what the build has left behind, or has named.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::build::BuildReport;
use super::build_folder::BuildFolder;
use super::compile::object_name;
use crate::diagnostic::Result;
use crate::drift::{CaughtBy, Finding};
use crate::syntax::lexer::{Syntax, is_header};
use crate::sys::fs;
use crate::tree::{PathFilter, Tree, TreePath, is_git_folder};

struct Coverage<'a> {
    tree: &'a Tree,
    /// What is in the folders of the build and of the tree, and no file of the source.
    products: Vec<Product>,
    /// The words of the build's commands and of their output.
    words: Vec<&'a str>,
    has_checked_symbols: bool,
}

struct Product {
    /// From the folder of the build, or from the tree's.
    name: TreePath,
    path: PathBuf,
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
            products.extend(
                names
                    .filter(|name| tree.get(name).is_none())
                    .map(|name| Product {
                        path: folder.join(name.as_str()),
                        name,
                    }),
            );
        }
        let scripts = self.setup.steps.iter().filter_map(|it| it.run.as_deref());
        let texts = scripts.chain(build.steps.iter().map(|step| &*step.printed));
        let words =
            texts.flat_map(|text| text.split(|c: char| c.is_whitespace() || "\"';".contains(c)));
        let coverage = Coverage {
            tree,
            products,
            words: words.collect(),
            has_checked_symbols: self.setup.steps.iter().any(|step| step.symbols.is_some()),
        };

        let closed = findings.iter().filter(|finding| match finding.caught_by {
            CaughtBy::Compiler => coverage.has_compiled(&finding.path),
            CaughtBy::Linker => coverage.has_compiled(&finding.path) && coverage.has_linked(),
            CaughtBy::Nothing => false,
        });
        Ok(closed.map(Finding::id).collect())
    }
}

impl Coverage<'_> {
    fn has_compiled(&self, path: &TreePath) -> bool {
        if is_header(path) {
            let folder = path.folders().last();
            let mut units = self.tree.iter().map(|(unit, _)| unit).filter(|unit| {
                is_unit(unit) && (unit.folders().last() == folder || !self.has_units_in(folder))
            });
            return units.any(|unit| self.has_compiled(unit));
        }

        let has_objects = self.products.iter().any(|it| it.name.extension() == "o");
        self.is_named(path)
            || self.products.iter().any(|it| self.is_made_of(it, path))
            // A silent script may go from the sources to a program in one step.
            || (!has_objects && !self.names_any_unit() && self.has_program())
    }

    fn has_units_in(&self, folder: Option<&str>) -> bool {
        let mut paths = self.tree.iter().map(|(path, _)| path);
        paths.any(|path| is_unit(path) && path.folders().last() == folder)
    }

    /// Whether a command or the output has the file, or a pattern for it.
    fn is_named(&self, path: &TreePath) -> bool {
        self.words.iter().any(|word| {
            let word = word.trim_start_matches("./");
            let word = word.rsplit_once("TREE/").map_or(word, |(_, below)| below);
            if word.contains('*') {
                let filter = PathFilter::new(&[word.to_owned()]);
                return word.contains('.') && filter.is_ok_and(|filter| filter.matches(path));
            }
            word.strip_suffix(path.as_str())
                .is_some_and(|above| above.is_empty() || above.ends_with('/'))
        })
    }

    fn names_any_unit(&self) -> bool {
        let is_source = |word: &&str| TreePath::new(word).is_ok_and(|path| is_unit(&path));
        self.words.iter().any(is_source)
    }

    /// Whether a product is the file's object, or a list of inputs that has it, as rustc leaves.
    fn is_made_of(&self, product: &Product, source: &TreePath) -> bool {
        if product.name.extension() == "d" && source.extension() == "rs" {
            let inputs = std::fs::read(&product.path).unwrap_or_default();
            return inputs
                .fields()
                .any(|input| input.ends_with(source.as_bytes()));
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

    /// A program that was linked against a static archive has taken only the members that it needs.
    fn has_linked(&self) -> bool {
        let has_archive = self.products.iter().any(|it| it.name.extension() == "a");
        self.has_checked_symbols || (self.has_program() && !has_archive)
    }

    fn has_program(&self) -> bool {
        self.products.iter().any(|Product { name, path }| {
            let is_executable = |it: std::fs::Metadata| it.permissions().mode() & 0o100 != 0;
            // CMake builds programs of its own to try the compiler.
            matches!(name.extension(), "" | "out" | "exe")
                && !name.contains("CMakeFiles/")
                && path.metadata().is_ok_and(is_executable)
        })
    }
}

fn is_unit(path: &TreePath) -> bool {
    matches!(Syntax::of(path, b""), Syntax::C | Syntax::Rust) && !is_header(path)
}
