//! Applies a whole patch to a tree, or none of it.

use std::collections::BTreeMap;

use super::place::Target;
use super::{FilePatch, Patch, Relation};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::tree::{Blob, Delta, Entry, Mode, Rope, Tree, TreePath, content};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    Strict,
    /// As dpkg-source: takes the nearest match, passes over doubts and drops empty files, with a warning each time.
    Lax,
}

#[derive(Debug, Default)]
pub struct Applied {
    pub delta: Delta,
    /// Some hunk stood at another line than stated.
    pub moved: bool,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct Rejection {
    /// The tree already holds the whole change.
    pub is_present: bool,
    /// One for each hunk or file that does not fit.
    pub problems: Vec<(TreePath, Diagnostic)>,
}

pub(super) struct Run<'a> {
    patch: &'a Patch,
    tree: &'a Tree,
    pub strictness: Strictness,
    changed: BTreeMap<TreePath, Option<Entry>>,
    /// `changed` as it was when the present message began: renames and copies start from there.
    at_message: BTreeMap<TreePath, Option<Entry>>,
    pub applied: Applied,
    pub problems: Vec<(TreePath, Diagnostic)>,
    /// How many of the problems are changes that are already there, and how many changes fit.
    present: usize,
    pub fitting: usize,
}

impl Patch {
    /// The outer error is a patch that cannot be trusted, or a file that cannot be read.
    pub fn apply(
        &self,
        tree: &Tree,
        strictness: Strictness,
    ) -> Result<std::result::Result<Applied, Rejection>> {
        if let Some(doubt) = self
            .doubts
            .first()
            .filter(|_| strictness == Strictness::Strict)
        {
            return Err(doubt.clone());
        }
        let mut run = Run {
            patch: self,
            tree,
            strictness,
            changed: BTreeMap::new(),
            at_message: BTreeMap::new(),
            applied: Applied {
                warnings: self.doubts.clone(),
                ..Applied::default()
            },
            problems: Vec::new(),
            present: 0,
            fitting: 0,
        };
        for message in self.files.chunk_by(|a, b| a.message == b.message) {
            run.at_message = run.changed.clone();
            message
                .iter()
                .try_for_each(|file| run.file(file, message))?;
        }
        if !run.problems.is_empty() {
            return Ok(Err(Rejection {
                is_present: run.fitting == 0 && run.present == run.problems.len(),
                problems: run.problems,
            }));
        }
        run.applied.delta = run
            .changed
            .into_iter()
            .map(|(path, after)| tree.change(&path, after))
            .collect();
        tree.check_room_for(&run.applied.delta)
            .map_err(|error| error.in_file(&self.name))?;
        Ok(Ok(run.applied))
    }

    /// Whether some hunk's new side stands in the tree, so that finding it in another tree shows nothing.
    pub fn seems_applied_to(&self, tree: &Tree) -> Result<bool> {
        for file in &self.files {
            let text = content(file.old.as_ref().and_then(|old| tree.get(old)))?;
            if file
                .hunks
                .iter()
                .any(|hunk| memchr::memmem::find(&text, &hunk.new.text).is_some())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether each hunk has context, and fits the tree in exactly one place.
    pub fn is_unambiguous_on(&self, tree: &Tree) -> Result<bool> {
        for file in &self.files {
            let Some(entry) = file
                .old
                .as_ref()
                .and_then(|old| tree.get(old).or(tree.get(file.new.as_ref()?)))
            else {
                continue;
            };
            let rope = entry.blob.rope()?;
            let target = Target::new(rope);
            if !file
                .hunks
                .iter()
                .all(|hunk| hunk.leading > 0 && hunk.trailing > 0 && target.places(hunk).len() == 1)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Run<'_> {
    fn get(&self, path: &str) -> Option<Entry> {
        self.changed
            .get(path)
            .cloned()
            .unwrap_or_else(|| self.tree.get(path).cloned())
    }

    pub fn problem(&self, line: usize, message: String) -> Diagnostic {
        Diagnostic::finding(message).at(Place::at(&self.patch.name, line, 1))
    }

    pub fn refuse(&mut self, path: &TreePath, problem: Diagnostic) {
        self.problems.push((path.clone(), problem));
    }

    pub fn already(&mut self, path: &TreePath, line: usize, what: &str) {
        self.present += 1;
        let problem = self.problem(line, format!("{what} is already in {path}"));
        self.refuse(
            path,
            problem.help("take that part out of the patch, or retire the fix"),
        );
    }

    fn file(&mut self, file: &FilePatch, message: &[FilePatch]) -> Result<()> {
        let Some(mut path) = file.new.as_ref().or(file.old.as_ref()) else {
            return Ok(());
        };
        if let Some(cut) = file
            .cut_name
            .as_ref()
            .filter(|cut| self.strictness == Strictness::Lax && file.old.is_none() && *cut != path)
        {
            self.applied.warnings.push(self.problem(
                file.line,
                format!("no tab follows the name, so the new file is {cut}, not {path}"),
            ));
            path = cut;
        }
        let is_replaced = |name: &TreePath| {
            message
                .iter()
                .any(|other| other.new.as_ref() == Some(name) && other.old != other.new)
        };
        let before = match (&file.old, file.relation) {
            (None, _) => self.get(path).filter(|_| !is_renamed_away(message, path)),
            (Some(old), Relation::Same) => {
                // Of two names that both exist, GNU patch takes the shorter.
                let rank =
                    |name: &TreePath| (name.folders().count(), name.file_name().len(), name.len());
                let is_preferred = self.strictness == Strictness::Lax && rank(old) <= rank(path);
                if (self.get(path).is_none() || is_preferred) && self.get(old).is_some() {
                    path = old;
                }
                self.get(path)
            }
            (Some(old), relation) => {
                let earlier = self
                    .at_message
                    .get(old)
                    .cloned()
                    .unwrap_or_else(|| self.tree.get(old).cloned());
                let is_current = self
                    .get(old)
                    .zip(file.ids.as_ref())
                    .is_some_and(|(entry, (id, _))| has_id(&entry, id));
                if !is_current && (relation == Relation::Copy || is_replaced(old)) {
                    earlier.or(self.get(old))
                } else {
                    self.get(old)
                }
            }
        };
        let Some(after) = self.new_entry(file, path, before, message)? else {
            return Ok(());
        };
        if let Some(old) = file
            .old
            .as_ref()
            .filter(|old| file.relation == Relation::Rename && !is_replaced(old))
        {
            self.changed.insert(old.clone(), None);
        }
        self.fitting += 1;
        self.changed.insert(path.clone(), after);
        Ok(())
    }

    /// What the file becomes, or none after noting why it cannot.
    fn new_entry(
        &mut self,
        file: &FilePatch,
        path: &TreePath,
        before: Option<Entry>,
        message: &[FilePatch],
    ) -> Result<Option<Option<Entry>>> {
        let only_adds = !file.hunks.is_empty()
            && file
                .hunks
                .iter()
                .all(|hunk| hunk.old.lines == 0 && hunk.old.start == 0);
        let is_taken = file.relation != Relation::Same
            && self.get(path).is_some()
            && !is_renamed_away(message, path);

        let is_original = || {
            before
                .as_ref()
                .zip(file.ids.as_ref())
                .is_some_and(|(entry, (old, _))| has_id(entry, old))
        };
        let problem = match &before {
            None if file.new.is_none() && self.is_folder_known(path) => {
                return Ok(self.present(path, file, "the deletion"));
            }
            None if is_taken && file.hunks.is_empty() => {
                return Ok(self.present(path, file, "the rename"));
            }
            None if file.old.is_some() && !only_adds => Some(self.missing(file, path)),
            Some(_) if is_taken => Some(self.exists(file, path)),
            Some(entry) if file.old.is_none() && entry.blob.rope()?.byte_count() > 0 => {
                let wanted = file
                    .binary
                    .as_ref()
                    .and_then(|binary| binary.apply(b""))
                    .unwrap_or_else(|| {
                        file.hunks
                            .iter()
                            .flat_map(|hunk| hunk.new.text.clone())
                            .collect()
                    });
                if entry.blob.bytes()? == wanted {
                    return Ok(self.present(path, file, "the new content"));
                }
                Some(self.exists(file, path))
            }
            Some(entry) if file.binary.is_some() && file.old.is_some() && !is_original() => {
                if file.ids.as_ref().is_some_and(|(_, new)| has_id(entry, new)) {
                    return Ok(self.present(path, file, "the new content"));
                }
                Some(
                    self.problem(
                        file.line,
                        format!("{path} is not the binary file that the patch was made for"),
                    )
                    .help("make the patch again"),
                )
            }
            _ => None,
        };
        if let Some(problem) = problem {
            self.refuse(path, problem);
            return Ok(None);
        }
        let blob = match (&file.binary, &before) {
            (Some(binary), _) => {
                Blob::new(binary.apply(&content(before.as_ref())?).ok_or_else(|| {
                    Diagnostic::invalid("this binary patch is damaged")
                        .at(Place::at(&self.patch.name, file.line, 1))
                        .help("make it again with `git diff --binary`")
                })?)
            }
            (None, Some(entry)) if file.hunks.is_empty() => entry.blob.clone(),
            (None, _) => {
                let empty = Rope::default();
                let rope = before
                    .as_ref()
                    .map_or(Ok(&empty), |entry| entry.blob.rope())?;
                let Some(splices) = self.splices(path, &file.hunks, rope, &is_original) else {
                    return Ok(None);
                };
                Blob::from_rope(rope.spliced(&splices))
            }
        };
        let is_other = |(_, id): &(String, String)| !blob.id().to_string().starts_with(id);
        if file.may_be_cut
            && file.new.is_some()
            && (before.is_none() || is_original())
            && file.ids.as_ref().is_some_and(is_other)
        {
            let problem = self.problem(
                file.line,
                format!("the patch ends in the middle of a line, and does not give the {path} that its `index` names"),
            );
            self.refuse(
                path,
                problem.help("get the whole patch; if you edited it, end its last line"),
            );
            return Ok(None);
        }
        let is_empty = || blob.rope().map(|rope| rope.byte_count() == 0);
        if file.new.is_none() {
            if is_empty()? || (file.hunks.is_empty() && is_original()) {
                return Ok(Some(None));
            }
            let problem = self.problem(
                file.line,
                format!("{path} is to be deleted, but holds more than the patch expects"),
            );
            self.refuse(
                path,
                problem.help("look at what was added, then make the patch again"),
            );
            return Ok(None);
        }
        if self.strictness == Strictness::Lax && is_empty()? {
            self.applied
                .warnings
                .push(self.problem(file.line, format!("{path} would be empty, and is dropped")));
            return Ok(Some(None));
        }
        let mode = file
            .mode
            .or(before.map(|entry| entry.mode))
            .unwrap_or(Mode::File);
        Ok(Some(Some(Entry { mode, blob })))
    }

    fn present<T>(&mut self, path: &TreePath, file: &FilePatch, what: &str) -> Option<T> {
        self.already(path, file.line, what);
        None
    }

    /// A file missing from a folder that does not exist either points to a wrong `strip`.
    fn is_folder_known(&self, path: &TreePath) -> bool {
        path.folders().next().is_none_or(|top| {
            self.tree
                .iter()
                .any(|(other, _)| other.folders().next() == Some(top))
        })
    }

    fn exists(&self, file: &FilePatch, path: &TreePath) -> Diagnostic {
        self.problem(file.line, format!("{path} is to be created, but exists"))
            .help("make the patch again against this tree")
    }

    fn missing(&self, file: &FilePatch, path: &TreePath) -> Diagnostic {
        let name = file
            .old
            .as_ref()
            .filter(|_| file.relation != Relation::Same)
            .unwrap_or(path);
        let ends_alike =
            |a: &str, b: &str| a.strip_suffix(b).is_some_and(|front| front.ends_with('/'));
        let help = match self
            .tree
            .iter()
            .find(|(other, _)| ends_alike(other, name) || ends_alike(name, other))
        {
            Some((other, _)) => format!("if it means {other}, set `strip:` in the record"),
            None => "check the path, and that the layer or fix that adds the file comes first"
                .to_owned(),
        };
        self.problem(file.line, format!("{name} does not exist"))
            .help(help)
    }
}

fn has_id(entry: &Entry, id: &str) -> bool {
    id.len() >= 7 && entry.blob.id().to_string().starts_with(id)
}

fn is_renamed_away(message: &[FilePatch], path: &TreePath) -> bool {
    message
        .iter()
        .any(|other| other.relation == Relation::Rename && other.old.as_ref() == Some(path))
}
