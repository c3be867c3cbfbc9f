//! Applies a whole patch to a tree, or none of it.

use std::collections::BTreeMap;

use super::hunk::Hunk;
use super::place::{Placement, Target};
use super::{FilePatch, Patch, Relation};
use crate::diagnostic::{Diagnostic, Place, Result, listing};
use crate::text::lines;
use crate::tree::{Blob, Delta, Entry, Mode, Rope, Splice, Tree, TreePath, content, count_lines};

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

struct Run<'a> {
    patch: &'a Patch,
    tree: &'a Tree,
    strictness: Strictness,
    changed: BTreeMap<TreePath, Option<Entry>>,
    /// `changed` as it was when the present message began: renames and copies start from there.
    at_message: BTreeMap<TreePath, Option<Entry>>,
    applied: Applied,
    problems: Vec<(TreePath, Diagnostic)>,
    /// How many of the problems are changes that are already there, and how many changes fit.
    present: usize,
    fitting: usize,
}

impl Patch {
    /// The outer error is a patch that cannot be trusted, or a file that cannot be read.
    pub fn apply(&self, tree: &Tree, strictness: Strictness) -> Result<std::result::Result<Applied, Rejection>> {
        if let Some(doubt) = self.doubts.first().filter(|_| strictness == Strictness::Strict) {
            return Err(doubt.clone());
        }
        let mut run = Run {
            patch: self,
            tree,
            strictness,
            changed: BTreeMap::new(),
            at_message: BTreeMap::new(),
            applied: Applied { warnings: self.doubts.clone(), ..Applied::default() },
            problems: Vec::new(),
            present: 0,
            fitting: 0,
        };
        for message in self.files.chunk_by(|a, b| a.message == b.message) {
            run.at_message = run.changed.clone();
            message.iter().try_for_each(|file| run.file(file, message))?;
        }
        if !run.problems.is_empty() {
            return Ok(Err(Rejection {
                is_present: run.fitting == 0 && run.present == run.problems.len(),
                problems: run.problems,
            }));
        }
        run.applied.delta = run.changed.into_iter().map(|(path, after)| tree.change(&path, after)).collect();
        tree.check_room_for(&run.applied.delta).map_err(|error| error.in_file(&self.name))?;
        Ok(Ok(run.applied))
    }

    /// Whether some hunk's new side stands in the tree, so that finding it in another tree shows nothing.
    pub fn seems_applied_to(&self, tree: &Tree) -> Result<bool> {
        for file in &self.files {
            let text = content(file.old.as_ref().and_then(|old| tree.get(old)))?;
            if file.hunks.iter().any(|hunk| memchr::memmem::find(&text, &hunk.new.text).is_some()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether each hunk has context, and fits the tree in exactly one place.
    pub fn is_unambiguous_on(&self, tree: &Tree) -> Result<bool> {
        for file in &self.files {
            let Some(entry) = file.old.as_ref().and_then(|old| tree.get(old).or(tree.get(file.new.as_ref()?))) else {
                continue;
            };
            let rope = entry.blob.rope()?;
            let target = Target::new(rope);
            if !file.hunks.iter().all(|hunk| hunk.leading > 0 && hunk.trailing > 0 && target.places(hunk).len() == 1) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Run<'_> {
    fn get(&self, path: &str) -> Option<Entry> {
        self.changed.get(path).cloned().unwrap_or_else(|| self.tree.get(path).cloned())
    }

    fn problem(&self, line: usize, message: String) -> Diagnostic {
        Diagnostic::finding(message).at(Place::at(&self.patch.name, line, 1))
    }

    fn refuse(&mut self, path: &TreePath, problem: Diagnostic) {
        self.problems.push((path.clone(), problem));
    }

    fn already(&mut self, path: &TreePath, line: usize, what: &str) {
        self.present += 1;
        let problem = self.problem(line, format!("{what} is already in {path}"));
        self.refuse(path, problem.help("take that part out of the patch, or retire the fix"));
    }

    fn file(&mut self, file: &FilePatch, message: &[FilePatch]) -> Result<()> {
        let Some(mut path) = file.new.as_ref().or(file.old.as_ref()) else { return Ok(()) };
        if let Some(cut) = file
            .cut_name
            .as_ref()
            .filter(|cut| self.strictness == Strictness::Lax && file.old.is_none() && *cut != path)
        {
            self.applied.warnings.push(
                self.problem(file.line, format!("no tab follows the name, so the new file is {cut}, not {path}")),
            );
            path = cut;
        }
        let is_replaced =
            |name: &TreePath| message.iter().any(|other| other.new.as_ref() == Some(name) && other.old != other.new);
        let before = match (&file.old, file.relation) {
            (None, _) => self.get(path).filter(|_| !is_renamed_away(message, path)),
            (Some(old), Relation::Same) => {
                // Of two names that both exist, GNU patch takes the shorter.
                let rank = |name: &TreePath| (name.folders().count(), name.file_name().len(), name.len());
                let is_preferred = self.strictness == Strictness::Lax && rank(old) <= rank(path);
                if (self.get(path).is_none() || is_preferred) && self.get(old).is_some() {
                    path = old;
                }
                self.get(path)
            }
            (Some(old), relation) => {
                let earlier = self.at_message.get(old).cloned().unwrap_or_else(|| self.tree.get(old).cloned());
                let is_current =
                    self.get(old).zip(file.ids.as_ref()).is_some_and(|(entry, (id, _))| has_id(&entry, id));
                if !is_current && (relation == Relation::Copy || is_replaced(old)) {
                    earlier.or(self.get(old))
                } else {
                    self.get(old)
                }
            }
        };
        let Some(after) = self.new_entry(file, path, before, message)? else { return Ok(()) };
        if let Some(old) = file.old.as_ref().filter(|old| file.relation == Relation::Rename && !is_replaced(old)) {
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
        let only_adds =
            !file.hunks.is_empty() && file.hunks.iter().all(|hunk| hunk.old.lines == 0 && hunk.old.start == 0);
        let is_taken = file.relation != Relation::Same && self.get(path).is_some() && !is_renamed_away(message, path);

        let is_original = || before.as_ref().zip(file.ids.as_ref()).is_some_and(|(entry, (old, _))| has_id(entry, old));
        let problem = match &before {
            None if file.new.is_none() && self.is_folder_known(path) => {
                return Ok(self.present(path, file, "the deletion"));
            }
            None if is_taken && file.hunks.is_empty() => return Ok(self.present(path, file, "the rename")),
            None if file.old.is_some() && !only_adds => Some(self.missing(file, path)),
            Some(_) if is_taken => Some(self.exists(file, path)),
            Some(entry) if file.old.is_none() && entry.blob.rope()?.byte_count() > 0 => {
                let wanted = file
                    .binary
                    .as_ref()
                    .and_then(|binary| binary.apply(b""))
                    .unwrap_or_else(|| file.hunks.iter().flat_map(|hunk| hunk.new.text.clone()).collect());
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
                    self.problem(file.line, format!("{path} is not the binary file that the patch was made for"))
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
            (Some(binary), _) => Blob::new(binary.apply(&content(before.as_ref())?).ok_or_else(|| {
                Diagnostic::invalid("this binary patch is damaged")
                    .at(Place::at(&self.patch.name, file.line, 1))
                    .help("make it again with `git diff --binary`")
            })?),
            (None, Some(entry)) if file.hunks.is_empty() => entry.blob.clone(),
            (None, _) => {
                let empty = Rope::default();
                let rope = before.as_ref().map_or(Ok(&empty), |entry| entry.blob.rope())?;
                let Some(splices) = self.splices(path, &file.hunks, rope, &is_original) else { return Ok(None) };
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
            self.refuse(path, problem.help("get the whole patch; if you edited it, end its last line"));
            return Ok(None);
        }
        let is_empty = || blob.rope().map(|rope| rope.byte_count() == 0);
        if file.new.is_none() {
            if is_empty()? || (file.hunks.is_empty() && is_original()) {
                return Ok(Some(None));
            }
            let problem =
                self.problem(file.line, format!("{path} is to be deleted, but holds more than the patch expects"));
            self.refuse(path, problem.help("look at what was added, then make the patch again"));
            return Ok(None);
        }
        if self.strictness == Strictness::Lax && is_empty()? {
            self.applied.warnings.push(self.problem(file.line, format!("{path} would be empty, and is dropped")));
            return Ok(Some(None));
        }
        let mode = file.mode.or(before.map(|entry| entry.mode)).unwrap_or(Mode::File);
        Ok(Some(Some(Entry { mode, blob })))
    }

    fn present<T>(&mut self, path: &TreePath, file: &FilePatch, what: &str) -> Option<T> {
        self.already(path, file.line, what);
        None
    }

    /// A file missing from a folder that does not exist either points to a wrong `strip`.
    fn is_folder_known(&self, path: &TreePath) -> bool {
        path.folders().next().is_none_or(|top| self.tree.iter().any(|(other, _)| other.folders().next() == Some(top)))
    }

    fn exists(&self, file: &FilePatch, path: &TreePath) -> Diagnostic {
        self.problem(file.line, format!("{path} is to be created, but exists"))
            .help("make the patch again against this tree")
    }

    fn missing(&self, file: &FilePatch, path: &TreePath) -> Diagnostic {
        let name = file.old.as_ref().filter(|_| file.relation != Relation::Same).unwrap_or(path);
        let ends_alike = |a: &str, b: &str| a.strip_suffix(b).is_some_and(|front| front.ends_with('/'));
        let help = match self.tree.iter().find(|(other, _)| ends_alike(other, name) || ends_alike(name, other)) {
            Some((other, _)) => format!("if it means {other}, set `strip:` in the record"),
            None => "check the path, and that the layer or fix that adds the file comes first".to_owned(),
        };
        self.problem(file.line, format!("{name} does not exist")).help(help)
    }

    fn splices(
        &mut self,
        path: &TreePath,
        hunks: &[Hunk],
        rope: &Rope,
        is_original: &dyn Fn() -> bool,
    ) -> Option<Vec<Splice>> {
        let (target, known_problems) = (Target::new(rope), self.problems.len());
        let mut splices: Vec<(Splice, usize)> = Vec::new();
        let mut drift = 0;
        for (number, written) in (1..).zip(hunks) {
            let mut placement = target.place(written, is_original);
            // Line ends follow the file, whatever an editor or a checkout made of the patch's.
            let converted = (placement == Placement::Nowhere || (written.old.lines == 0 && !is_original()))
                .then(|| uniform_newline(target.whole()).map(|newline| written.with_newline(newline)))
                .flatten();
            let hunk = converted.as_ref().unwrap_or(written);
            if converted.is_some() {
                placement = target.place(hunk, is_original);
            }
            if self.strictness == Strictness::Lax {
                placement = self.nearest(&target, hunk, drift, placement, path);
            }
            let subject = format!("hunk {number}");
            match placement {
                Placement::At(line) => {
                    drift = line as isize - hunk.old.start as isize;
                    self.applied.moved |= drift != 0;
                    self.fitting += 1;
                    splices.push((hunk.splice(line), hunk.line));
                }
                Placement::AlreadyApplied => self.already(path, hunk.line, &subject),
                Placement::Ambiguous(places) => {
                    let problem = self
                        .problem(hunk.line, format!("{subject} is not at its line, and fits {path} in several places"));
                    let found = listing(places.iter().map(|line| format!("{path}:{}", line + 1)));
                    self.refuse(
                        path,
                        problem
                            .note(format!("found at {found}"))
                            .help("correct the line in its `@@` header, or give it more context"),
                    );
                }
                Placement::Nowhere => {
                    let help = if target.differs_in_white_space(hunk) {
                        "it matches but for white space, which mail or an editor may have changed: get the original patch"
                    } else {
                        "the file is not what the patch was made for: make the change again, with `fixstack edit` and `capture`"
                    };
                    let problem = self.problem(hunk.line, format!("{subject} matches nowhere in {path}"));
                    self.refuse(path, problem.help(help));
                }
            }
        }
        splices.sort_by_key(|(splice, _)| (splice.lines.start, splice.lines.end));
        if let Some(pair) = splices.windows(2).find(|pair| pair[0].0.lines.end > pair[1].0.lines.start) {
            let problem = self.problem(pair[1].1, format!("two hunks change the same lines of {path}"));
            self.refuse(path, problem.help("make the patch again"));
        }
        (self.problems.len() == known_problems).then(|| splices.into_iter().map(|(splice, _)| splice).collect())
    }

    /// GNU patch's choice: the match nearest to the stated line plus the last hunk's drift, the later of two as near.
    fn nearest(
        &mut self,
        target: &Target<'_>,
        hunk: &Hunk,
        drift: isize,
        strict: Placement,
        path: &TreePath,
    ) -> Placement {
        let expected = hunk.old.start.saturating_add_signed(drift);
        // GNU patch takes less context below than above to mean the end of the file.
        let last_place = (hunk.trailing < hunk.leading)
            .then(|| target.places(hunk).pop())
            .flatten()
            .filter(|line| line + hunk.old.lines == count_lines(target.whole()));
        let nearest = match target
            .place(&Hunk { old: super::hunk::Side { start: expected, ..hunk.old.clone() }, ..hunk.clone() }, &|| true)
        {
            _ if last_place.is_some() => last_place,
            Placement::At(line) if line == expected => Some(line),
            _ => target.places(hunk).into_iter().min_by_key(|line| (line.abs_diff(expected), *line < expected)),
        };
        let Some(line) = nearest.filter(|line| strict != Placement::At(*line)) else { return strict };
        let message = format!(
            "this hunk was placed at {path}:{} by nearness, which may not be the place that its author meant",
            line + 1
        );
        self.applied.warnings.push(self.problem(hunk.line, message));
        Placement::At(line)
    }
}

fn has_id(entry: &Entry, id: &str) -> bool {
    id.len() >= 7 && entry.blob.id().to_string().starts_with(id)
}

fn is_renamed_away(message: &[FilePatch], path: &TreePath) -> bool {
    message.iter().any(|other| other.relation == Relation::Rename && other.old.as_ref() == Some(path))
}

fn uniform_newline(text: &[u8]) -> Option<&'static str> {
    let is_lf = text.contains(&b'\n') && memchr::memmem::find(text, b"\r\n").is_none();
    if lines::is_crlf(text) { Some("\r\n") } else { is_lf.then_some("\n") }
}
