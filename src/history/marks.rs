//! The marks by which a fix and an upstream commit can be known to be one change.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::model::commit::Commit;
use crate::model::fix::Fix;
use crate::model::pull_request::PullRequest;
use crate::patch::unified::Patch;
use crate::presence::ChangedLines;
use crate::source::Sources;
use crate::text::{diff, encoding, excerpts, fixed_regex, lines};
use crate::tree::{Delta, Digest, Hasher, TreePath, content};

static CHERRY_PICKED: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"(?i)(?:cherry[ -]picked from(?: commit)?|\[ upstream commit) ([0-9a-f]{7,40})\b")
});
static CHANGE_ID: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?m)^\s*Change-Id: (I[0-9a-f]{8,})"));

pub struct FixMarks {
    /// The commits that the fix is, or was made from.
    pub hashes: Vec<String>,
    /// The commit that it was picked from.
    pub origin: Option<CommitId>,
    pub change_ids: Vec<String>,
    /// The request that its title ends in.
    pub numbered: Option<PullRequest>,
    /// The files of its diff, in order, and its patch id.
    pub patch: Option<(Vec<TreePath>, Digest)>,
}

impl FixMarks {
    pub fn of(fix: &Fix, sources: &Sources) -> Self {
        let record = &fix.record;
        let origin = record
            .origin
            .as_deref()
            .and_then(|it| it.strip_prefix("git:"));

        let mut message = record.rationale.clone();
        if let Some(patch) = fix.only_diff() {
            message += &format!("\n{}", encoding::lossy(&patch.header));
        }
        let made_from = origin.and_then(|hash| sources.commit(&CommitId::from_hex(hash)).ok());
        message += &format!("\n{}", made_from.unwrap_or_default().body);

        let named = record.upstream.hash().into_iter().chain(origin);
        let mut hashes: Vec<String> = named.map(str::to_owned).collect();
        hashes.extend(copied_commits(&message));
        let mailed = fix.only_diff().and_then(|it| CommitId::of_mail(&it.header));
        hashes.extend(mailed.iter().map(CommitId::to_string));
        Self {
            hashes,
            origin: origin.map(CommitId::from_hex).or(mailed),
            change_ids: captures(&CHANGE_ID, &message),
            numbered: PullRequest::of_subject(&fix.title()),
            patch: fix
                .only_diff()
                .and_then(|patch| patch_id(patch.sides().collect())),
        }
    }

    /// Whether the fix says which of upstream's changes it is.
    pub fn are_given(&self) -> bool {
        !self.hashes.is_empty() || !self.change_ids.is_empty() || self.numbered.is_some()
    }

    pub fn names(&self, commit: &Commit) -> bool {
        self.hashes.iter().any(|hash| commit.id.is_named_by(hash))
    }

    /// Whether the commit says that it is a copy of one of the fix's.
    pub fn is_copied_by(&self, commit: &Commit) -> bool {
        let is_own = |hash: &String| {
            let mut own = self.hashes.iter();
            own.any(|own| own.starts_with(hash.as_str()) || hash.starts_with(own.as_str()))
        };
        !self.hashes.is_empty() && copied_commits(&commit.body).iter().any(is_own)
    }

    pub fn shares_change_id(&self, commit: &Commit) -> bool {
        let is_own = |id: &String| self.change_ids.contains(id);
        !self.change_ids.is_empty() && captures(&CHANGE_ID, &commit.body).iter().any(is_own)
    }

    pub fn has_patch_id_of(&self, change: &Delta) -> Result<bool> {
        let Some((paths, id)) = &self.patch else {
            return Ok(false);
        };
        Ok(change.paths().eq(paths) && patch_id_of(change)?.as_ref() == Some(id))
    }
}

/// Whether a change adds or removes some line as the fix's diff does.
pub(super) fn shares_a_line(fix: &Fix, change: &Delta) -> bool {
    let mut files = fix.only_diff().into_iter().flat_map(Patch::sides);
    files.any(|(_, [old, new])| {
        let ours = ChangedLines::between(&old, &new);
        change.iter().any(|file| {
            let [before, after] =
                [&file.before, &file.after].map(|it| content(it.as_ref()).unwrap_or_default());
            let count = |text: &[u8], line: &[u8]| text.find_iter(line.trim_ascii()).count();
            let grows = |line: &&[u8], from: &[u8], to: &[u8]| {
                lines::has_word(line) && count(to, line) > count(from, line)
            };
            ours.added.iter().any(|line| grows(line, &before, &after))
                || ours.removed.iter().any(|line| grows(line, &after, &before))
        })
    })
}

fn patch_id_of(change: &Delta) -> Result<Option<Digest>> {
    Ok(with_sides(change, patch_id)?.map(|(_, id)| id))
}

/// Calls `work` with the lines around each file's changes, as a patch would have them.
fn with_sides<T>(change: &Delta, work: impl FnOnce(Vec<Sides<'_>>) -> T) -> Result<T> {
    let mut texts = Vec::new();
    for file in change {
        let sides = [
            content(file.before.as_ref())?,
            content(file.after.as_ref())?,
        ];
        texts.push((&file.path, sides));
    }
    let sides = texts.iter().map(|(path, [old, new])| {
        let mut sides = [Vec::new(), Vec::new()];
        for excerpt in excerpts::around_changes(old, new) {
            sides[0].extend(lines::split(&old[excerpt.old]));
            sides[1].extend(lines::split(&new[excerpt.new]));
        }
        (*path, sides)
    });
    Ok(work(sides.collect()))
}

/// The start of a diff's patch id. A diff that changes no word has none.
pub fn short_patch_id(patch: &Patch) -> Option<String> {
    let (_, id) = patch_id(patch.sides().collect())?;
    Some(id.short().to_owned())
}

/// What `upstream.seen` would hold if upstream had seen the fix as it is now.
pub fn version_of(fix: &Fix) -> String {
    let digest = match fix.only_diff() {
        Some(patch) => exact_id(patch.sides().collect()),
        None => fix.patch_digest.clone(),
    };
    digest.short().to_owned()
}

/// Whether the user has changed the fix since upstream saw it, with a command or by hand.
pub fn is_amended(fix: &Fix) -> bool {
    let seen = fix.record.upstream.seen.as_ref();
    seen.is_some_and(|seen| *seen != version_of(fix))
}

/// Whether a change has the very lines that the fix has now.
pub(super) fn is_present_version(fix: &Fix, change: &Delta) -> Result<bool> {
    Ok(with_sides(change, exact_id)?.short() == version_of(fix))
}

fn copied_commits(message: &str) -> Vec<String> {
    captures(&CHERRY_PICKED, message)
}

fn captures(pattern: &Regex, text: &str) -> Vec<String> {
    pattern
        .captures_iter(text)
        .map(|it| it[1].to_owned())
        .collect()
}

/// A file, with some of its lines before and after a change.
type Sides<'a> = (&'a TreePath, [Vec<&'a [u8]>; 2]);

/// The files of a change, and a digest of the lines that each gains and loses. Unlike git's patch
/// id, it is the same whatever the context, and however the diff was cut into hunks.
fn patch_id(mut files: Vec<Sides<'_>>) -> Option<(Vec<TreePath>, Digest)> {
    files.sort_by_key(|(path, _)| *path);
    let mut hasher = Hasher::default();
    let mut has_word = false;
    for (_, sides) in &files {
        let [old, new] = sides
            .each_ref()
            .map(|it| Vec::from_iter(it.iter().map(|line| line.trim_ascii())));
        let mut changed = ChangedLines::between(&old, &new).without_blanks();
        if changed.is_empty() {
            // A change that only moves lines is known by those.
            changed = ChangedLines::of(&old, &new, &diff::regions(&old, &new)).without_blanks();
        }
        has_word |= changed.has_word();
        for mut side in [changed.removed, changed.added] {
            side.sort_unstable();
            hasher.field(side.join(&b'\n'));
        }
    }
    let paths = files.into_iter().map(|(path, _)| path.clone());
    has_word.then(|| (paths.collect(), hasher.finish()))
}

/// A digest of the lines that each file loses and gains, in their order and with their indentation.
fn exact_id(mut files: Vec<Sides<'_>>) -> Digest {
    files.sort_by_key(|(path, _)| *path);
    let mut hasher = Hasher::default();
    for (_, sides) in &files {
        let [old, new] = sides
            .each_ref()
            .map(|it| Vec::from_iter(it.iter().map(|line| line.trim_ascii_end())));
        let changed = ChangedLines::of(&old, &new, &diff::regions(&old, &new)).without_blanks();
        hasher.field(changed.removed.join(&b'\n'));
        hasher.field(changed.added.join(&b'\n'));
    }
    hasher.finish()
}
