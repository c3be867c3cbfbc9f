//! Remembers which version of a package was sent, and says how the next one differs.
//!
//! The memory is the package's own folder. It has the patches that were sent until the fix is amended.
//! From then on it has the next version, and those patches lie in `sent-vN/`.

use std::collections::BTreeMap;
use std::path::Path;

use super::selection::Group;
use crate::diagnostic::Result;
use crate::history::marks::short_patch_id;
use crate::model::upstream::Status;
use crate::patch::unified::Patch;
use crate::render::range_diff::range_diff;
use crate::sys::fs;
use crate::tree::{Change, Delta, Entry, Mode, TreePath};

const SENT: &str = "sent-v";
const RANGE_DIFF: &str = "range-diff.txt";

/// The files of a package, by their names in its folder.
pub(super) type PackageFiles = Vec<(String, Entry)>;

/// The patches that the destination has seen.
pub(super) struct SentPatches {
    pub version: usize,
    pub files: PackageFiles,
}

impl SentPatches {
    /// None unless a member of the group is submitted, and `earlier` names the files of its package.
    pub fn read(group: &Group, folder: &Path, earlier: &[TreePath]) -> Result<Option<Self>> {
        let upstreams = || group.members.iter().map(|fix| &fix.record.upstream);
        if upstreams().all(|it| it.status != Status::Submitted) {
            return Ok(None);
        }

        let mut written = Self {
            version: 1,
            files: Vec::new(),
        };
        let mut set_aside = None;
        for path in earlier.iter().filter(|path| path.ends_with(".patch")) {
            let Some(entry) = fs::read_entry(&folder.join(path.as_str()))? else {
                continue;
            };
            let file = (path.file_name().to_owned(), entry);
            let parts: Vec<&str> = path.split('/').collect();
            if let [_, _] = parts[..] {
                written.files.push(file);
            } else if let Some(Ok(version)) = parts[1].strip_prefix(SENT).map(str::parse::<usize>) {
                written.version = version + 1;
                let sent = set_aside.get_or_insert(Self {
                    version,
                    files: Vec::new(),
                });
                sent.files.push(file);
            }
        }

        let ids = patch_ids(&written.files)?;
        let was_sent = upstreams().any(|it| it.sent.is_some() && ids.contains(&it.sent));
        if let Some(sent) = &set_aside
            && sent.are_like(&written.files)?
        {
            return Ok(set_aside);
        }
        Ok(set_aside
            .filter(|_| !was_sent)
            .or(Some(written).filter(|it| !it.files.is_empty())))
    }

    /// Whether these patches change the same lines. Their context and their prose do not count.
    pub fn are_like(&self, patches: &PackageFiles) -> Result<bool> {
        Ok(patch_ids(&self.files)? == patch_ids(patches)?)
    }

    /// The files that go beside these patches. A first version that still holds needs none.
    pub fn beside(&self, patches: &PackageFiles) -> Result<PackageFiles> {
        let mut files = Vec::new();
        if !self.are_like(patches)? {
            let text = range_diff(
                &hunks_of(&self.files)?,
                &hunks_of(patches)?,
                &BTreeMap::new(),
            )?;
            files.push((RANGE_DIFF.to_owned(), Entry::new(Mode::File, text)));
        } else if self.version == 1 {
            return Ok(files);
        }
        for (name, entry) in &self.files {
            files.push((format!("{SENT}{}/{name}", self.version), entry.clone()));
        }
        Ok(files)
    }
}

fn parsed(files: &PackageFiles) -> Result<Vec<Patch>> {
    let parse = |(name, entry): &(String, Entry)| Patch::parse(name, &entry.blob.bytes()?, 1);
    files.iter().map(parse).collect()
}

fn patch_ids(files: &PackageFiles) -> Result<Vec<Option<String>>> {
    Ok(parsed(files)?.iter().map(short_patch_id).collect())
}

/// A change of files that have only the lines of the patches' hunks. The tree that a sent patch was
/// made for may be long gone.
fn hunks_of(files: &PackageFiles) -> Result<Delta> {
    let mut texts: BTreeMap<TreePath, [Vec<u8>; 2]> = BTreeMap::new();
    for patch in parsed(files)? {
        for (path, [old, new]) in patch.sides() {
            let [before, after] = texts.entry(path.clone()).or_default();
            before.extend(old.concat());
            after.extend(new.concat());
        }
    }
    let changes = texts.into_iter().map(|(path, sides)| {
        let [before, after] = sides.map(|text| Some(Entry::new(Mode::File, text)));
        Change {
            path,
            before,
            after,
        }
    });
    Ok(changes.collect())
}
