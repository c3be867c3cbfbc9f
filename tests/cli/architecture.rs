//! The rules of docs/architecture.md, checked on the source's syntax.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

use crate::support::*;

/// Each group may import only from those before it. Up to `render` they are pure.
const GROUPS: &[&str] = &[
    "diagnostic",
    "limits",
    "memo",
    "tree",
    "text",
    "syntax",
    "patch",
    "model",
    "presence",
    "stack",
    "drift",
    "render",
    "sys",
    "git",
    "project",
    "source",
    "worktree",
    "evaluate",
    "migrate",
    "host_build",
    "build_script",
    "overlay",
    "verify",
    "history",
    "engine",
    "import",
    "export",
    "output",
    "commands",
    "fuzzing",
];

/// The files in `commands/` that are no command: they know every command.
const DISPATCH: &[&str] = &["commands::cli", "commands::program"];

/// The file in `commands/` that all commands which can stop have in common.
const SHARED: &str = "commands::stack_edit";

#[test]
fn each_group_imports_only_from_those_before_it() {
    for (module, imports) in Crate::ours().imports() {
        for import in imports {
            assert!(rank(&import) <= rank(&module), "{module} imports {import}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    assert_eq!(Crate::ours().cycle(), None);
}

#[test]
fn no_command_imports_another() {
    assert_eq!(Crate::ours().imports_between_commands(), [""; 0]);
}

#[test]
fn no_function_takes_a_mutable_report() {
    assert_eq!(Crate::ours().mutable_reports(), [""; 0]);
}

#[test]
fn no_two_types_share_a_name() {
    let mut homes = BTreeMap::new();
    for (module, text) in sources() {
        if module.contains("tests") {
            continue;
        }
        for item in syn::parse_file(&text).unwrap().items {
            let name = match item {
                syn::Item::Struct(item) => item.ident.to_string(),
                syn::Item::Enum(item) => item.ident.to_string(),
                syn::Item::Type(item) => item.ident.to_string(),
                _ => continue,
            };
            if !["Args", "Result"].contains(&name.as_str()) {
                let other = homes.insert(name.clone(), module.clone());
                assert_eq!(other, None, "{module} has a type {name} too");
            }
        }
    }
}

#[test]
fn only_the_migration_asks_for_the_rules_of_format_1() {
    let implementations = ["patch::unified::apply", "stack::merge::file", "stack::part"];
    for (module, text) in sources() {
        let may_name_them = module.starts_with("migrate")
            || implementations.iter().any(|it| module.starts_with(it));
        assert!(may_name_them || !text.contains("::Format1"), "{module}");
    }
}

#[test]
fn effects_stay_in_their_places() {
    let impure = [
        "std::fs",
        "std::process",
        "std::env",
        "std::time",
        "std::net",
        "::now(",
    ];
    let printing = ["println!", "print!", "io::stdout", "io::stderr"];
    let printers = ["build_script", "output::terminal", "commands::program"];

    for (module, text) in sources() {
        let uses = |calls: &[&str]| calls.iter().any(|call| text.contains(call));
        let module = module.as_str();

        assert!(
            rank(module) >= rank("sys") || !uses(&impure),
            "{module} is not pure"
        );
        assert!(
            printers.contains(&module) || !uses(&printing),
            "{module} prints"
        );
        assert!(
            module == "git::program" || !uses(&["Command::new(\"git\")"]),
            "{module} runs git"
        );
        assert!(
            module == "engine::transaction" || !uses(&["journal::commit"]),
            "{module} changes a project without a transaction"
        );
    }
}

#[test]
fn the_checks_see_through_re_exports_and_module_paths() {
    let made_up = Crate::new([
        ("commands", ""),
        (
            "commands::one",
            "pub fn run(report: &mut Report) { super::two::run() }",
        ),
        (
            "commands::two",
            "use crate::engine; pub fn run() { engine::plan() }",
        ),
        ("engine", "mod plan; pub use self::plan::plan;"),
        (
            "engine::plan",
            "use crate::{commands::{two as other}}; pub fn plan() {}",
        ),
    ]);

    assert_eq!(
        made_up.cycle().unwrap(),
        "commands::two -> engine::plan -> commands::two"
    );
    assert_eq!(
        made_up.imports_between_commands(),
        ["commands::one imports commands::two"]
    );
    assert_eq!(made_up.mutable_reports(), ["commands::one::run"]);
}

fn rank(module: &str) -> usize {
    let group = module.split("::").next().unwrap();
    let rank = GROUPS.iter().position(|listed| *listed == group);
    rank.unwrap_or_else(|| panic!("{group} is not a listed group"))
}

/// The text of each module of the library, by its path, such as `engine::log`.
fn sources() -> BTreeMap<String, String> {
    let root = Path::new(REPOSITORY).join("src");
    let mut sources = BTreeMap::new();
    for file in snapshot(&root).into_keys() {
        let module = file.trim_end_matches(".rs").trim_end_matches("/mod");
        if file.ends_with(".rs") && module != "lib" && module != "main" {
            let text = std::fs::read_to_string(root.join(&file)).unwrap();
            sources.insert(module.replace('/', "::"), text);
        }
    }
    sources
}

/// What each module names.
struct Crate(BTreeMap<String, Names>);

/// What one file names, outside its unit tests. Paths are as it writes them.
#[derive(Default)]
struct Names {
    /// The path that each `use` gives a name to.
    imported: BTreeMap<String, String>,
    /// The paths that the file's own code imports or writes out. A re-export is not among them.
    used: BTreeSet<String>,
    /// The functions with a parameter of type `&mut ...Report` or `&mut Output`.
    with_mutable_report: Vec<String>,
}

impl Crate {
    fn ours() -> Self {
        let sources = sources();
        Self::new(
            sources
                .iter()
                .map(|(module, text)| (&module[..], &text[..])),
        )
    }

    fn new<'a>(sources: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut modules = BTreeMap::new();
        for (module, text) in sources {
            let mut names = Names::default();
            names.visit_file(&syn::parse_file(text).unwrap());
            modules.insert(module.to_owned(), names);
        }
        Self(modules)
    }

    /// For each module, the others whose items it uses.
    fn imports(&self) -> BTreeMap<String, BTreeSet<String>> {
        let mut imports = BTreeMap::new();
        for (module, names) in &self.0 {
            let homes = names.used.iter().filter_map(|path| self.home(module, path));
            imports.insert(
                module.clone(),
                homes.filter(|home| home != module).collect(),
            );
        }
        imports
    }

    /// The module that defines what `module` calls `path`, or None if another crate does.
    fn home(&self, module: &str, path: &str) -> Option<String> {
        let (first, rest) = path.split_once("::").unwrap_or((path, ""));
        let child = format!("{module}::{first}");
        let child = child.trim_start_matches("::");
        let parent = module.rsplit_once("::").map_or("", |(parent, _)| parent);
        let imported = self
            .0
            .get(module)
            .and_then(|names| names.imported.get(first));

        let next = match (first, imported) {
            ("crate", _) => "",
            ("self", _) => module,
            ("super", _) => parent,
            _ if self.0.contains_key(child) && (!rest.is_empty() || imported.is_none()) => child,
            (_, Some(full)) if full.split("::").next() != Some(first) => {
                return self.home(module, format!("{full}::{rest}").trim_end_matches(':'));
            }
            _ => return None,
        };
        self.home(next, rest)
            .or(Some(next.to_owned()).filter(|next| !next.is_empty()))
    }

    fn cycle(&self) -> Option<String> {
        fn search<'a>(
            imports: &'a BTreeMap<String, BTreeSet<String>>,
            trail: &[&'a str],
            cleared: &mut BTreeSet<&'a str>,
        ) -> Option<String> {
            let (module, earlier) = trail.split_last()?;
            if let Some(start) = earlier.iter().position(|own| own == module) {
                return Some(trail[start..].join(" -> "));
            }
            if cleared.contains(module) {
                return None;
            }
            for import in &imports[*module] {
                if let Some(cycle) = search(imports, &[trail, &[import]].concat(), cleared) {
                    return Some(cycle);
                }
            }
            cleared.insert(module);
            None
        }

        let imports = self.imports();
        let mut cleared = BTreeSet::new();
        imports
            .keys()
            .find_map(|module| search(&imports, &[module], &mut cleared))
    }

    fn imports_between_commands(&self) -> Vec<String> {
        let command = |module: &str| {
            let inner = module
                .strip_prefix("commands::")
                .filter(|_| module != SHARED)?;
            inner.split("::").next().map(str::to_owned)
        };

        let mut found = Vec::new();
        for (module, imports) in self.imports() {
            if command(&module).is_none() || DISPATCH.contains(&module.as_str()) {
                continue;
            }
            for import in imports {
                if command(&import).is_some() && command(&import) != command(&module) {
                    found.push(format!("{module} imports {import}"));
                }
            }
        }
        found
    }

    fn mutable_reports(&self) -> Vec<String> {
        let mut found = Vec::new();
        for (module, names) in &self.0 {
            let functions = names.with_mutable_report.iter();
            found.extend(functions.map(|function| format!("{module}::{function}")));
        }
        found
    }
}

impl Names {
    /// Notes the names that a `use` brings in, and returns their paths.
    fn import(&mut self, prefix: &str, tree: &syn::UseTree) -> Vec<String> {
        let (original, name) = match tree {
            syn::UseTree::Path(path) => {
                return self.import(&format!("{prefix}{}::", path.ident), &path.tree);
            }
            syn::UseTree::Group(group) => {
                let items = group.items.iter();
                return items.flat_map(|item| self.import(prefix, item)).collect();
            }
            syn::UseTree::Glob(_) => return vec![prefix.trim_end_matches(':').to_owned()],
            syn::UseTree::Name(name) => (&name.ident, &name.ident),
            syn::UseTree::Rename(rename) => (&rename.ident, &rename.rename),
        };

        let path = format!("{prefix}{original}").replace("::self", "");
        let name = match name.to_string() {
            name if name == "self" => path.rsplit("::").next().unwrap().to_owned(),
            name => name,
        };
        self.imported.insert(name, path.clone());
        vec![path]
    }
}

impl Visit<'_> for Names {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let paths = self.import("", &item.tree);
        if matches!(item.vis, syn::Visibility::Inherited) {
            self.used.extend(paths);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string());
        self.used.insert(segments.collect::<Vec<_>>().join("::"));
        visit::visit_path(self, path);
    }

    fn visit_signature(&mut self, signature: &syn::Signature) {
        for input in &signature.inputs {
            if let syn::FnArg::Typed(typed) = input
                && let syn::Type::Reference(reference) = &*typed.ty
                && let syn::Type::Path(target) = &*reference.elem
                && reference.mutability.is_some()
                && let name = target.path.segments.last().unwrap().ident.to_string()
                && (name.ends_with("Report") || name == "Output")
            {
                self.with_mutable_report.push(signature.ident.to_string());
            }
        }
        visit::visit_signature(self, signature);
    }
}
