//! Works out what a patch makes of one file, or notes why it cannot.

use super::hunks::HunkPlacer;
use super::outcome::Tally;
use super::search::Haystack;
use super::strictness::Strictness;
use crate::diagnostic::{Diagnostic, Result};
use crate::patch::unified::binary;
use crate::patch::unified::patch::{FilePatch, Relation};
use crate::tree::{Blob, Entry, Mode, Rope, Tree, TreePath, content};

/// One file's part of a patch, and the file that it meets.
pub struct FileApplier<'a> {
    pub file: &'a FilePatch,
    /// The path that is written or deleted.
    pub path: &'a TreePath,
    /// The version that the change starts from. For a rename or a copy, that is at the old path.
    pub before: Option<Entry>,
    /// Whether the file is renamed or copied to a path that another file has.
    pub is_destination_taken: bool,
    /// The tree before the whole patch.
    pub tree: &'a Tree,
    pub strictness: Strictness,
}

/// What becomes of a file.
pub enum FileOutcome {
    Written(Entry),
    Deleted,
    /// The change does not fit, and the tally says why.
    Rejected,
}

/// The reason that a file is not in a state to be changed.
enum Obstacle {
    /// The tree already has the change, which a message calls by this name.
    AlreadyPresent(&'static str),
    Mismatch(Diagnostic),
}

impl FileApplier<'_> {
    pub fn apply(&self, tally: &mut Tally<'_>) -> Result<FileOutcome> {
        let Self { file, path, .. } = *self;

        if let Some(obstacle) = self.obstacle()? {
            match obstacle {
                Obstacle::AlreadyPresent(what) => tally.reject_as_present(path, file.line, what),
                Obstacle::Mismatch(problem) => tally.reject(path, file.line, problem),
            }
            return Ok(FileOutcome::Rejected);
        }

        let Some(blob) = self.new_content(tally)? else {
            return Ok(FileOutcome::Rejected);
        };
        if let Some(problem) = self.problem_with_result(&blob)? {
            tally.reject(path, file.line, problem);
            return Ok(FileOutcome::Rejected);
        }

        if file.new.is_none() {
            return Ok(FileOutcome::Deleted);
        }
        if self.strictness == Strictness::Lax && is_empty(&blob)? {
            tally.warn(file.line, format!("{path} would be empty, and is dropped"));
            return Ok(FileOutcome::Deleted);
        }
        let old_mode = self.before.as_ref().map(|entry| entry.mode);
        let mode = file.mode.or(old_mode).unwrap_or(Mode::File);
        Ok(FileOutcome::Written(Entry { mode, blob }))
    }

    /// What stands in the way of the change, whatever its hunks say.
    fn obstacle(&self) -> Result<Option<Obstacle>> {
        let file = self.file;
        let Some(before) = &self.before else {
            return Ok(self.obstacle_for_absent_file());
        };
        if self.is_destination_taken {
            return Ok(Some(Obstacle::Mismatch(self.exists())));
        }

        if file.old.is_none() && !is_empty(&before.blob)? {
            if before.blob.bytes()? == self.content_of_created_file() {
                return Ok(Some(Obstacle::AlreadyPresent("the new content")));
            }
            return Ok(Some(Obstacle::Mismatch(self.exists())));
        }

        // A binary patch has no context, so only the ids can show that it fits.
        if file.binary.is_some() && file.old.is_some() && !self.is_original() {
            if let Some(index) = &file.index
                && has_id(before, &index.new_id)
            {
                return Ok(Some(Obstacle::AlreadyPresent("the new content")));
            }
            return Ok(Some(Obstacle::Mismatch(self.other_binary())));
        }
        Ok(None)
    }

    fn obstacle_for_absent_file(&self) -> Option<Obstacle> {
        let file = self.file;
        if file.new.is_none() && self.is_top_folder_known() {
            return Some(Obstacle::AlreadyPresent("the deletion"));
        }
        if self.is_destination_taken && file.hunks.is_empty() {
            return Some(Obstacle::AlreadyPresent("the rename"));
        }
        if file.old.is_some() && !self.starts_from_nothing() {
            return Some(Obstacle::Mismatch(self.missing()));
        }
        None
    }

    /// The file's content after the change, unless a hunk had to be rejected.
    fn new_content(&self, tally: &mut Tally<'_>) -> Result<Option<Blob>> {
        let file = self.file;
        if let Some(binary) = &file.binary {
            return match binary.apply(&content(self.before.as_ref())?) {
                Some(bytes) => Ok(Some(Blob::new(bytes))),
                None => Err(binary::damaged(tally.place(file.line))),
            };
        }

        let rope = match &self.before {
            Some(entry) if file.hunks.is_empty() => return Ok(Some(entry.blob.clone())),
            Some(entry) => entry.blob.rope()?,
            None => &Rope::default(),
        };
        let is_original = || self.is_original();
        let placer = HunkPlacer {
            path: self.path,
            haystack: Haystack::new(rope, &is_original),
            strictness: self.strictness,
        };
        let splices = placer.splices(&file.hunks, tally);
        Ok(splices.map(|splices| Blob::from_rope(rope.spliced(&splices))))
    }

    /// The problem, if the new content is not what the patch says that it should be.
    fn problem_with_result(&self, blob: &Blob) -> Result<Option<Diagnostic>> {
        let Self { file, path, .. } = *self;

        if file.new.is_none() {
            if is_empty(blob)? || (file.hunks.is_empty() && self.is_original()) {
                return Ok(None);
            }
            let message = format!("{path} is to be deleted, but holds more than the patch expects");
            let help = "look at what was added, then make the patch again";
            return Ok(Some(Diagnostic::finding(message).help(help)));
        }

        if file.may_be_cut
            && (self.before.is_none() || self.is_original())
            && let Some(index) = &file.index
            && !blob.id().to_string().starts_with(&index.new_id)
        {
            let message = format!(
                "the patch ends in the middle of a line, and does not give the {path} that its \
                 `index` names"
            );
            let help = "get the whole patch; if you edited it, end its last line";
            return Ok(Some(Diagnostic::finding(message).help(help)));
        }
        Ok(None)
    }

    /// Whether this is the very file that the patch was made from.
    fn is_original(&self) -> bool {
        self.before
            .as_ref()
            .is_some_and(|entry| is_original(self.file, entry))
    }

    /// Whether the hunks expect an empty file, which is how some tools write a creation.
    fn starts_from_nothing(&self) -> bool {
        let hunks = &self.file.hunks;
        !hunks.is_empty()
            && hunks
                .iter()
                .all(|hunk| hunk.old.lines == 0 && hunk.old.start == 0)
    }

    fn content_of_created_file(&self) -> Vec<u8> {
        if let Some(binary) = &self.file.binary
            && let Some(bytes) = binary.apply(b"")
        {
            return bytes;
        }
        let mut text = Vec::new();
        for hunk in &self.file.hunks {
            text.extend_from_slice(&hunk.new.text);
        }
        text
    }

    /// Whether the tree has the path's first folder. If not, a wrong `strip` is a likelier reason
    /// for a missing file than its deletion.
    fn is_top_folder_known(&self) -> bool {
        let Some(top) = self.path.folders().next() else {
            return true;
        };
        self.tree
            .iter()
            .any(|(other, _)| other.folders().next() == Some(top))
    }

    fn exists(&self) -> Diagnostic {
        Diagnostic::finding(format!("{} is to be created, but exists", self.path))
            .help("make the patch again against this tree")
    }

    fn other_binary(&self) -> Diagnostic {
        let path = self.path;
        let message = format!("{path} is not the binary file that the patch was made for");
        Diagnostic::finding(message).help("make the patch again")
    }

    fn missing(&self) -> Diagnostic {
        let name = match &self.file.old {
            Some(old) if self.file.relation != Relation::Same => old,
            _ => self.path,
        };
        let problem = Diagnostic::finding(format!("{name} does not exist"));

        for (other, _) in self.tree.iter() {
            if ends_with_path(other, name) || ends_with_path(name, other) {
                return problem.help(format!(
                    "if it means {other}, set `strip:` in the record, or `pick -p`"
                ));
            }
        }
        problem.help("check the path, and that the layer or fix that adds the file comes first")
    }
}

/// Whether the `index` line names this entry as the one that the patch was made from.
pub fn is_original(file: &FilePatch, entry: &Entry) -> bool {
    file.index
        .as_ref()
        .is_some_and(|index| has_id(entry, &index.old_id))
}

/// Whether an abbreviated id is the entry's, and is long enough to be trusted.
fn has_id(entry: &Entry, id: &str) -> bool {
    const LEAST_DIGITS: usize = 7;

    id.len() >= LEAST_DIGITS && entry.blob.id().to_string().starts_with(id)
}

fn is_empty(blob: &Blob) -> Result<bool> {
    Ok(blob.rope()?.byte_count() == 0)
}

/// Whether `path` is `tail` with more folders in front.
fn ends_with_path(path: &str, tail: &str) -> bool {
    path.strip_suffix(tail)
        .is_some_and(|front| front.ends_with('/'))
}
