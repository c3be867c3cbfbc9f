//! Finds, in one file, the upstream commits that a change takes back.
//!
//! A fix that was copied from an older version of its file takes back whatever upstream did since. So
//! each commit of the file's history is held against the file without the fix and with it. A region
//! of the commit is undone if it is as before the commit with the fix, and not without it.
//!
//! The history may have thousands of versions, so only those of one or two commits are in memory.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use bytes::Bytes;
use foldhash::HashSet;
use itertools::{EitherOrBoth, Itertools};

use super::changed_lines::worded;
use super::later_text::LaterText;
use super::moved::{self, MovedLines};
use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::text::diff::{self, Region, likeness};
use crate::text::line_end::LineEnd;
use crate::text::lines::{self, is_binary};
use crate::text::rename;
use crate::tree::{Change, Delta, Entry, TreePath};

/// The likeness, in percent, from which a new file is one that upstream deleted.
const SAME_FILE: usize = 50;

/// What one upstream commit did to one file.
#[derive(Clone)]
pub struct FileCommit {
    pub commit: CommitId,
    /// For a file that the commit renamed, `before` is its version under the former name.
    pub change: Change,
    pub former_name: Option<TreePath>,
    /// Whether there is other cause to look at the commit. Lines that it added then count as undone
    /// even where a fix has its own lines in their place. Without such cause, that would report
    /// every fix that rewrites old code.
    pub is_suspect: bool,
}

impl FileCommit {
    /// `change` is one of `delta`, which is all that the commit changed.
    pub fn new(commit: &CommitId, delta: &Delta, change: &Change) -> Result<Self> {
        let mut change = change.clone();
        let mut former_name = None;
        if change.before.is_none() {
            former_name = rename::successor(&delta.backwards(), &change.path)?;
        }
        if let Some(deletion) = former_name.as_ref().and_then(|name| delta.get(name)) {
            change.before.clone_from(&deletion.before);
        }

        Ok(Self {
            commit: commit.clone(),
            change,
            former_name,
            is_suspect: false,
        })
    }
}

/// One layer's or fix's change to a file, within its stack.
pub struct OwnChange<'a> {
    pub change: &'a Change,
    /// The file as upstream has it, which may have taken a commit back itself.
    pub upstream: Option<&'a Entry>,
    /// The file with the whole stack, in which a later fix may have put a commit back.
    pub result: Option<&'a Entry>,
    /// The lines that the same layer or fix has brought into its other files.
    pub moved: &'a MovedLines,
}

/// For each of the changes, the commits that it undoes. `history` is oldest first.
pub fn undone_commits<'h>(
    changes: &[OwnChange<'_>],
    history: &'h [FileCommit],
) -> Result<Vec<Vec<&'h FileCommit>>> {
    // To change a file is not to undo the commit that added it.
    if history.iter().all(|commit| commit.change.before.is_none()) {
        return Ok(vec![Vec::new(); changes.len()]);
    }

    let mut texts = Vec::new();
    for own in changes {
        texts.push(OwnTexts::read(own)?);
    }
    let mut auditors: Vec<Auditor<'_>> = texts.iter().map(Auditor::new).collect();

    let mut undone = vec![Vec::new(); changes.len()];
    let mut reader = HistoryReader::default();
    for (position, commit) in history.iter().enumerate() {
        let versions = reader.read(commit)?;
        let upstream = CommitLines::new(&versions, &history[position + 1..], commit.is_suspect);

        for (index, own) in changes.iter().enumerate() {
            let is_undone = match undoes_whole_file(own, &commit.change, &versions[0])? {
                Some(is_undone) => is_undone,
                None => auditors[index].undoes(&upstream)?,
            };
            if is_undone {
                undone[index].push(commit);
            }
        }
    }
    Ok(undone)
}

/// The answer for a commit that has no lines to go by: one that adds or deletes the file, or changes
/// a binary one. `old_text` is the file before the commit.
fn undoes_whole_file(
    own: &OwnChange<'_>,
    theirs: &Change,
    old_text: &[u8],
) -> Result<Option<bool>> {
    let ours = own.change;
    // To delete a file, or to edit one, is not to undo the commit that added it.
    let (Some(old), Some(new)) = (&theirs.before, &ours.after) else {
        return Ok(Some(false));
    };

    if theirs.after.is_none() || ours.before.is_none() {
        let is_back = theirs.after.is_none()
            && ours.before.is_none()
            && own.upstream.is_none()
            && own.result.is_some();
        return Ok(Some(
            is_back && likeness(old_text, &new.blob.bytes()?) >= SAME_FILE,
        ));
    }
    if is_binary(old_text) {
        let has_old = |entry: Option<&Entry>| entry.is_some_and(|entry| entry.blob == old.blob);
        return Ok(Some(
            has_old(Some(new))
                && has_old(own.result)
                && !has_old(own.upstream)
                && !has_old(theirs.after.as_ref()),
        ));
    }
    Ok(None)
}

/// A file's text with LF ends, so that a copy with other line ends is still the same code.
fn text_of(entry: Option<&Entry>) -> Result<Bytes> {
    let Some(entry) = entry else {
        return Ok(Bytes::new());
    };
    let text = entry.blob.read_once()?;
    if text.contains(&b'\r') {
        return Ok(LineEnd::Lf.convert(&text).into());
    }
    Ok(text)
}

/// Reads the versions of a file commit by commit, and keeps only the last.
#[derive(Default)]
struct HistoryReader<'h> {
    last: Option<&'h Entry>,
    last_text: Bytes,
}

impl<'h> HistoryReader<'h> {
    /// The texts before and after a commit. Most commits start from what the one before left.
    fn read(&mut self, commit: &'h FileCommit) -> Result<[Bytes; 2]> {
        let Change { before, after, .. } = &commit.change;
        let old_text = if before.as_ref() == self.last {
            self.last_text.clone()
        } else {
            text_of(before.as_ref())?
        };
        self.last_text = text_of(after.as_ref())?;
        self.last = after.as_ref();
        Ok([old_text, self.last_text.clone()])
    }
}

/// The versions of the file that an `OwnChange` names.
struct OwnTexts<'a> {
    before: Bytes,
    after: Bytes,
    upstream: Bytes,
    result: Bytes,
    moved: &'a MovedLines,
}

impl<'a> OwnTexts<'a> {
    fn read(own: &OwnChange<'a>) -> Result<Self> {
        Ok(Self {
            before: text_of(own.change.before.as_ref())?,
            after: text_of(own.change.after.as_ref())?,
            upstream: text_of(own.upstream)?,
            result: text_of(own.result)?,
            moved: own.moved,
        })
    }
}

/// One commit's change to the file, by lines.
struct CommitLines<'a> {
    before: Vec<&'a [u8]>,
    after: Vec<&'a [u8]>,
    regions: Vec<Region>,
    is_suspect: bool,
    /// The file's commits after this one.
    later: &'a [FileCommit],
}

impl<'a> CommitLines<'a> {
    fn new([before, after]: &'a [Bytes; 2], later: &'a [FileCommit], is_suspect: bool) -> Self {
        let before = lines::split(before);
        let after = lines::split(after);
        Self {
            regions: diff::regions(&before, &after),
            before,
            after,
            is_suspect,
            later,
        }
    }

    /// Holds the commit against another version of the file.
    fn against<'t>(&'t self, text: &'t [&'t [u8]]) -> LaterText<'t> {
        LaterText::new(&self.before, &self.after, text)
    }

    /// Whether a version of the file lacks one of the commit's regions.
    fn is_lacking(&self, region: &Region, text: &LaterText<'_>) -> bool {
        let only_adds = worded(&self.before[region.old.clone()]).is_empty();
        if only_adds && !self.is_suspect {
            return text.lines_instead(region).is_empty();
        }
        text.is_as_before(region)
    }

    /// Leaves out the regions that upstream itself has taken back at some time. If their old code
    /// is gone again, a later commit removed it, and that is the commit to name.
    fn lasting<'r>(&self, mut regions: Vec<&'r Region>) -> Result<Vec<&'r Region>> {
        let mut reader = HistoryReader::default();
        for commit in self.later {
            if regions.is_empty() {
                break;
            }
            let texts = reader.read(commit)?;
            let texts = texts.each_ref().map(|text| lines::split(text));
            let [before, after] = texts.each_ref().map(|text| self.against(text));
            regions.retain(|it| !self.is_lacking(it, &after) || self.is_lacking(it, &before));
        }
        Ok(regions)
    }
}

/// Holds one change against the file's commits, from the oldest on.
struct Auditor<'a> {
    before: Vec<&'a [u8]>,
    after: Vec<&'a [u8]>,
    upstream: Vec<&'a [u8]>,
    result: Vec<&'a [u8]>,
    hunks: Vec<Region>,
    lines_after: HashSet<&'a [u8]>,
    added: HashSet<&'a [u8]>,
    dropped: HashSet<&'a [u8]>,
    moved: &'a MovedLines,
    /// The indexes of the hunks that go back to before some commit.
    going_back: BTreeSet<usize>,
}

impl<'a> Auditor<'a> {
    fn new(texts: &'a OwnTexts<'_>) -> Self {
        let before = lines::split(&texts.before);
        let after = lines::split(&texts.after);

        // When two lines change places, a diff may move either of them. A diff in the commit's
        // direction moves the same line as the commit did, so it is taken backwards and turned round.
        let mut hunks = diff::regions(&after, &before);
        for hunk in &mut hunks {
            std::mem::swap(&mut hunk.old, &mut hunk.new);
        }
        let added = hunks.iter().flat_map(|hunk| &after[hunk.new.clone()]);

        Self {
            lines_after: after.iter().copied().collect(),
            added: added.copied().collect(),
            dropped: moved::dropped(&before, &after),
            moved: texts.moved,
            upstream: lines::split(&texts.upstream),
            result: lines::split(&texts.result),
            before,
            after,
            hunks,
            going_back: BTreeSet::new(),
        }
    }

    fn undoes(&mut self, commit: &CommitLines<'_>) -> Result<bool> {
        let versions = [&self.after, &self.result, &self.before, &self.upstream];
        let [after, result, before, upstream] = versions.map(|text| commit.against(text));
        let drift = OnceCell::new();
        let mut lacking = Vec::new();
        let mut is_undone = false;

        for region in &commit.regions {
            let old = worded(&commit.before[region.old.clone()]);
            let new = worded(&commit.after[region.new.clone()]);
            let is_reworded = || old.is_empty() && new.iter().all(|line| self.rewords(line));
            let drops_new = !new.is_empty()
                && new
                    .iter()
                    .all(|line| self.dropped.contains(line.trim_ascii()))
                && !self.moved.has_most_of(&new)
                && !is_reworded();
            let could_be = drops_new || old.iter().any(|line| self.added.contains(line));

            // A diff of two distant versions is costly, and this rules out most regions without one.
            let has_old = old.iter().all(|line| self.lines_after.contains(line));
            if could_be
                && has_old
                && commit.is_lacking(region, &after)
                && commit.is_lacking(region, &result)
                && !commit.is_lacking(region, &before)
                && !commit.is_lacking(region, &upstream)
            {
                lacking.push(region);
            } else if drops_new && !self.going_back.is_empty() {
                // A hunk that goes back past an earlier commit takes the later ones with it.
                let drift = drift.get_or_init(|| diff::regions(&commit.after, &self.before));
                let place = diff::follow(&region.new, drift).new;
                let mut hunks = self.going_back.iter().map(|index| &self.hunks[*index]);
                is_undone |= hunks.any(|hunk| !diff::overlap(&hunk.old, &place).is_empty());
            }
        }

        let mut found = BTreeSet::new();
        for region in commit.lasting(lacking)? {
            let was = before.place_of_old(region);
            let is = after.place_of_old(region);
            // A hunk that only adds leaves upstream's lines standing, however much it looks like
            // those that they replaced.
            let must_remove = !worded(&commit.after[region.new.clone()]).is_empty()
                && !worded(&self.before[was]).is_empty();
            found.extend(self.hunks_where(|hunk| {
                diff::touches(&hunk.new, &is) && !(must_remove && hunk.old.is_empty())
            }));
        }

        is_undone |= !found.is_empty();
        self.going_back.extend(found);
        Ok(is_undone)
    }

    /// Whether the change has only exchanged a word of this line, as it has in another one.
    fn rewords(&self, line: &[u8]) -> bool {
        let exchanges = |old: &'a [u8]| {
            self.added
                .iter()
                .filter_map(move |new| exchanged_word(old, new))
        };
        let Some(own) = self.dropped.get(line.trim_ascii()) else {
            return false;
        };
        exchanges(own).any(|exchange| {
            let mut others = self.dropped.iter().filter(|other| *other != own);
            others.any(|other| exchanges(other).any(|it| it == exchange))
        })
    }

    fn hunks_where(&self, is_chosen: impl Fn(&Region) -> bool) -> Vec<usize> {
        let indexes = 0..self.hunks.len();
        indexes
            .filter(|index| is_chosen(&self.hunks[*index]))
            .collect()
    }
}

/// The old and the new word, if two lines differ in just one.
fn exchanged_word<'a>(old: &'a [u8], new: &'a [u8]) -> Option<EitherOrBoth<&'a [u8]>> {
    let pairs = lines::words(old).zip_longest(lines::words(new));
    let mut unequal = pairs.filter(|pair| !matches!(pair, EitherOrBoth::Both(a, b) if a == b));
    unequal
        .next()
        .filter(|pair| pair.is_both() && unequal.next().is_none())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::tree::{Blob, BlobId, BlobStore, Mode};

    /// A store that counts how many of its texts are in memory at once.
    #[derive(Default)]
    struct CountingStore {
        texts: Vec<String>,
        /// Each text that is in memory holds a reference to this.
        held: Arc<()>,
        most_held: AtomicUsize,
    }

    struct HeldText {
        text: String,
        _held: Arc<()>,
    }

    impl AsRef<[u8]> for HeldText {
        fn as_ref(&self) -> &[u8] {
            self.text.as_bytes()
        }
    }

    impl BlobStore for CountingStore {
        fn read(&self, id: BlobId) -> Result<Bytes> {
            let held = Arc::strong_count(&self.held);
            self.most_held.fetch_max(held, Ordering::Relaxed);
            let text = self.texts.iter().find(|text| id_of(text) == id).unwrap();
            Ok(Bytes::from_owner(HeldText {
                text: text.clone(),
                _held: self.held.clone(),
            }))
        }
    }

    fn id_of(text: &str) -> BlobId {
        Blob::new(text.to_owned()).id()
    }

    fn change(before: &Entry, after: &Entry) -> Change {
        Change {
            path: TreePath::new("a").unwrap(),
            before: Some(before.clone()),
            after: Some(after.clone()),
        }
    }

    /// The positions of the commits that a fix to `fixed` undoes, among those that lead from each
    /// of the store's texts to the next.
    fn undone(store: &Arc<CountingStore>, fixed: &str) -> Vec<usize> {
        let stored = |text: &String| Entry {
            mode: Mode::File,
            blob: Blob::stored(id_of(text), store.clone()),
        };
        let versions: Vec<Entry> = store.texts.iter().map(stored).collect();
        let commits = versions.windows(2).map(|pair| FileCommit {
            commit: CommitId::default(),
            change: change(&pair[0], &pair[1]),
            former_name: None,
            is_suspect: false,
        });
        let history: Vec<FileCommit> = commits.collect();

        let pinned = versions.last().unwrap();
        let fixed = Entry::new(Mode::File, fixed.to_owned());
        let own = OwnChange {
            change: &change(pinned, &fixed),
            upstream: Some(pinned),
            result: Some(&fixed),
            moved: &MovedLines::of(&Delta::default()).unwrap(),
        };
        let found = undone_commits(&[own], &history).unwrap().remove(0);
        let is_found = |at: &usize| found.iter().any(|it| std::ptr::eq(*it, &history[*at]));
        (0..history.len()).filter(is_found).collect()
    }

    fn store_of(texts: impl IntoIterator<Item = impl Into<String>>) -> Arc<CountingStore> {
        Arc::new(CountingStore {
            texts: texts.into_iter().map(Into::into).collect(),
            ..CountingStore::default()
        })
    }

    #[test]
    fn old_code_undoes_a_commit_and_new_code_does_not() {
        let store = store_of(["a\nbug\nz\n", "a\nfix\nz\n"]);

        assert_eq!(undone(&store, "a\nbug\nz\n"), [0]);
        assert_eq!(undone(&store, "a\nbetter\nz\n"), [0; 0]);
    }

    #[test]
    fn of_a_commit_that_was_reverted_and_made_again_only_the_second_is_undone() {
        let store = store_of(["a\nbug\nz\n", "a\nfix\nz\n", "a\nbug\nz\n", "a\nfix\nz\n"]);

        assert_eq!(undone(&store, "a\nbug\nz\n"), [2]);
    }

    #[test]
    fn a_longer_history_needs_no_more_texts_in_memory() {
        let most_held = |commits: usize| {
            let later = (0..commits).map(|number| format!("fix\nb\nc\nversion {number}\n"));
            let store = store_of(
                ["bug\nb\nc\nversion 0\n".to_owned()]
                    .into_iter()
                    .chain(later),
            );
            let fixed = format!("bug\nb\nc\nversion {}\n", commits - 1);

            assert_eq!(undone(&store, &fixed), [0]);
            store.most_held.load(Ordering::Relaxed)
        };

        assert_eq!(most_held(100), most_held(10));
    }
}
