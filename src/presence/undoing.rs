//! Finds, in one file, the upstream commits that a change takes back.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};

use bytes::Bytes;

use super::arrivals::{self, Arrivals, worded};
use super::fate::without;
use super::file_commit::FileCommit;
use crate::diagnostic::Result;
use crate::text::diff::{self, Region, likeness};
use crate::text::line_end::LineEnd;
use crate::text::lines::{self, is_binary};
use crate::tree::{Change, Entry, content};

/// The likeness, in percent, from which a new file is one that upstream deleted.
const SAME_FILE: usize = 50;

/// One layer's or fix's change to a file, within its stack.
pub struct OwnChange<'a> {
    pub change: &'a Change,
    /// The file as upstream has it, which may have taken a commit back itself.
    pub upstream: Option<&'a Entry>,
    /// The file with the whole stack, in which a later fix may have put a commit back.
    pub result: Option<&'a Entry>,
    /// The lines that the same layer or fix has brought into its other files.
    pub arrivals: &'a Arrivals,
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

    let mut versions = Vec::new();
    for FileCommit { change, .. } in history {
        versions.push([
            text_of(change.before.as_ref())?,
            text_of(change.after.as_ref())?,
        ]);
    }

    let mut undone = vec![Vec::new(); changes.len()];
    for (position, commit) in history.iter().enumerate() {
        let later = &versions[position + 1..];
        let upstream = UpstreamChange::new(&versions[position], later, commit.is_suspect);

        for (index, own) in changes.iter().enumerate() {
            let is_undone = match undoes_whole_file(own, &commit.change)? {
                Some(is_undone) => is_undone,
                None => auditors[index].undoes(&upstream),
            };
            if is_undone {
                undone[index].push(commit);
            }
        }
    }
    Ok(undone)
}

/// The answer for a change that has no lines to go by.
fn undoes_whole_file(own: &OwnChange<'_>, theirs: &Change) -> Result<Option<bool>> {
    let ours = own.change;
    // To delete a file, or to edit one, is not to undo the commit that added it.
    let (Some(old), Some(new)) = (&theirs.before, &ours.after) else {
        return Ok(Some(false));
    };

    let old_text = old.blob.bytes()?;
    if theirs.after.is_none() || ours.before.is_none() {
        let is_back = theirs.after.is_none()
            && ours.before.is_none()
            && own.upstream.is_none()
            && own.result.is_some();
        return Ok(Some(
            is_back && likeness(&old_text, &new.blob.bytes()?) >= SAME_FILE,
        ));
    }
    if is_binary(&old_text) {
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
    let text = content(entry)?;
    if text.contains(&b'\r') {
        return Ok(LineEnd::Lf.convert(&text).into());
    }
    Ok(text)
}

/// The versions of the file that an `OwnChange` names.
struct OwnTexts<'a> {
    before: Bytes,
    after: Bytes,
    upstream: Bytes,
    result: Bytes,
    arrivals: &'a Arrivals,
}

impl<'a> OwnTexts<'a> {
    fn read(own: &OwnChange<'a>) -> Result<Self> {
        Ok(Self {
            before: text_of(own.change.before.as_ref())?,
            after: text_of(own.change.after.as_ref())?,
            upstream: text_of(own.upstream)?,
            result: text_of(own.result)?,
            arrivals: own.arrivals,
        })
    }
}

/// One commit's change to the file, by lines.
struct UpstreamChange<'a> {
    before: Vec<&'a [u8]>,
    after: Vec<&'a [u8]>,
    regions: Vec<Region>,
    is_suspect: bool,
    /// The texts before and after each later commit.
    later: &'a [[Bytes; 2]],
}

impl<'a> UpstreamChange<'a> {
    fn new([before, after]: &'a [Bytes; 2], later: &'a [[Bytes; 2]], is_suspect: bool) -> Self {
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

    /// Those of the regions that upstream has never taken back. Old code that it has brought back
    /// itself goes, if at all, by a later commit, and that is the one to name.
    fn lasting<'r>(&self, mut regions: Vec<&'r Region>) -> Vec<&'r Region> {
        for [before, after] in self.later {
            if regions.is_empty() {
                break;
            }
            let before = lines::split(before);
            let after = lines::split(after);
            let before = SinceParent::new(self, &before);
            let after = SinceParent::new(self, &after);
            regions.retain(|region| !after.lacks(region) || before.lacks(region));
        }
        regions
    }
}

/// Holds one change against the file's commits, from the oldest on.
struct Auditor<'a> {
    before: Vec<&'a [u8]>,
    after: Vec<&'a [u8]>,
    upstream: Vec<&'a [u8]>,
    result: Vec<&'a [u8]>,
    hunks: Vec<Region>,
    added: HashSet<&'a [u8]>,
    dropped: HashSet<&'a [u8]>,
    arrivals: &'a Arrivals,
    /// The indexes of the hunks that go back to before some commit.
    going_back: BTreeSet<usize>,
}

impl<'a> Auditor<'a> {
    fn new(texts: &'a OwnTexts<'_>) -> Self {
        let before = lines::split(&texts.before);
        let after = lines::split(&texts.after);

        // Of two lines that change places, a diff may move either. Taken from the older order to
        // the newer, as a commit's is, it moves the one that the commit moved.
        let mut hunks = diff::regions(&after, &before);
        for hunk in &mut hunks {
            std::mem::swap(&mut hunk.old, &mut hunk.new);
        }
        let added = hunks.iter().flat_map(|hunk| &after[hunk.new.clone()]);

        Self {
            added: added.copied().collect(),
            dropped: arrivals::dropped(&before, &after),
            arrivals: texts.arrivals,
            upstream: lines::split(&texts.upstream),
            result: lines::split(&texts.result),
            before,
            after,
            hunks,
            going_back: BTreeSet::new(),
        }
    }

    fn undoes(&mut self, commit: &UpstreamChange<'_>) -> bool {
        let versions = [&self.after, &self.result, &self.before, &self.upstream];
        let [after, result, before, upstream] = versions.map(|text| SinceParent::new(commit, text));
        let drift = OnceCell::new();
        let mut lacking = Vec::new();
        let mut is_undone = false;

        for region in &commit.regions {
            let old = worded(&commit.before[region.old.clone()]);
            let new = worded(&commit.after[region.new.clone()]);
            let drops_new = !new.is_empty()
                && new
                    .iter()
                    .all(|line| self.dropped.contains(line.trim_ascii()))
                && !self.arrivals.has_most_of(&new);
            let could_be = drops_new || old.iter().any(|line| self.added.contains(line));

            if could_be
                && after.lacks(region)
                && result.lacks(region)
                && !before.lacks(region)
                && !upstream.lacks(region)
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
        for region in commit.lasting(lacking) {
            let was = diff::follow(&region.old, before.regions()).new;
            let is = diff::follow(&region.old, after.regions()).new;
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
        is_undone
    }

    fn hunks_where(&self, is_chosen: impl Fn(&Region) -> bool) -> Vec<usize> {
        let indexes = 0..self.hunks.len();
        indexes
            .filter(|index| is_chosen(&self.hunks[*index]))
            .collect()
    }
}

/// A later version of the file, held against the one before a commit.
struct SinceParent<'a> {
    commit: &'a UpstreamChange<'a>,
    text: &'a [&'a [u8]],
    /// Most commits are ruled out without this diff.
    regions: OnceCell<Vec<Region>>,
}

impl<'a> SinceParent<'a> {
    fn new(commit: &'a UpstreamChange<'a>, text: &'a [&'a [u8]]) -> Self {
        Self {
            commit,
            text,
            regions: OnceCell::new(),
        }
    }

    fn regions(&self) -> &[Region] {
        self.regions
            .get_or_init(|| diff::regions(&self.commit.before, self.text))
    }

    /// Whether the text is, at one of the commit's regions, as it was before the commit.
    fn lacks(&self, region: &Region) -> bool {
        let commit = self.commit;
        let touching = || {
            let regions = self.regions().iter();
            regions.filter(|other| diff::touches(&other.old, &region.old))
        };
        let mut instead = Vec::new();
        for other in touching() {
            instead.extend(worded(&self.text[other.new.clone()]));
        }

        let old = worded(&commit.before[region.old.clone()]);
        let new = without(&worded(&commit.after[region.new.clone()]), &old);
        let has_new = new.iter().any(|line| instead.contains(line));
        if old.is_empty() && !commit.is_suspect {
            return instead.is_empty();
        }

        // The first line of a call is not the old code if other arguments follow it.
        if is_fragment(&old) && !instead.is_empty() {
            return false;
        }
        let has_old = touching().all(|other| {
            let shared = diff::overlap(&other.old, &region.old);
            worded(&commit.before[shared]).is_empty()
        });
        has_old && !has_new
    }
}

/// Whether the lines open or close a parenthesis that they do not pair.
fn is_fragment(lines: &[&[u8]]) -> bool {
    let count = |sign: u8| {
        lines
            .concat()
            .into_iter()
            .filter(|byte| *byte == sign)
            .count()
    };
    count(b'(') != count(b')')
}
