//! Each fix as the base and the two sides of the host's merge have it, under whatever number.

use std::sync::Arc;

use itertools::Itertools;

use super::patches::changed_lines;
use crate::diagnostic::Result;
use crate::engine::Workspace;
use crate::engine::host_repository::HostRepository;
use crate::engine::records::record_files::Records;
use crate::limits;
use crate::model::CommitId;
use crate::model::record::{PatchSpec, Record};
use crate::model::yaml::Document;
use crate::project::{Files, RecordFile};
use crate::tree::FileContent;

pub(super) struct MergedCommits {
    pub host: HostRepository,
    pub fixes: Vec<FixVersions>,
    /// The files of the base and of the sides.
    files: Vec<Arc<Files>>,
    /// The files of the merge's own commit, unless it is still under way.
    pub committed: Option<Files>,
}

#[derive(Default)]
pub(super) struct FixVersions {
    pub base: Option<FixVersion>,
    pub ours: Option<FixVersion>,
    pub theirs: Option<FixVersion>,
}

/// A fix in one commit.
pub(super) struct FixVersion {
    /// All that the commit has.
    pub files: Arc<Files>,
    pub name: RecordFile,
    pub document: Document,
    pub record: Record,
}

impl MergedCommits {
    /// The merge that is under way, or else the last one. That is passed over once it is settled,
    /// unless it is the newest commit and has joined changes to the records.
    pub fn of(workspace: &Workspace, is_settled: bool) -> Result<Option<Self>> {
        let Some(host) = HostRepository::of(workspace.root()) else {
            return Ok(None);
        };
        let (commit, merge) = match (host.merge_under_way()?, host.head()?) {
            (Some(merge), _) => (None, merge),
            (None, Some(head)) => match host.last_merge(&head)? {
                Some((commit, merge)) if !is_settled || commit == head => (Some(commit), merge),
                _ => return Ok(None),
            },
            (None, None) => return Ok(None),
        };
        let commits: Vec<CommitId> = merge.base.into_iter().chain(merge.sides).collect();
        if is_settled && commit.is_some() && !host.differ_in_records(&commits)? {
            return Ok(None);
        }

        let sources = &workspace.evaluator()?.sources;
        let mut files = Vec::new();
        for commit in &commits {
            files.push(Arc::new(host.files_at(sources, commit)?));
        }
        let versions = files.iter().map(fixes_in).collect_array();
        let Some([Some(base), Some(ours), Some(theirs)]) = versions else {
            return Ok(None);
        };
        let committed = commit.map(|it| host.files_at(sources, &it)).transpose()?;
        Ok(Some(Self {
            host,
            fixes: paired(base, ours, theirs),
            files,
            committed,
        }))
    }

    pub fn is_in_all(&self, file: &str) -> bool {
        self.files.iter().all(|it| it.exists(file))
    }
}

impl FixVersions {
    pub fn all(&self) -> impl Iterator<Item = &FixVersion> {
        [&self.base, &self.ours, &self.theirs].into_iter().flatten()
    }
}

impl FixVersion {
    pub fn content(&self, file: &str) -> Option<FileContent> {
        self.files.read(file, limits::PATCH_BYTES).ok()?
    }

    /// The name and the content of its patch, if that is one diff.
    pub fn diff(&self) -> Option<(String, FileContent)> {
        let PatchSpec::Diff(_) = self.record.patch else {
            return None;
        };
        let file = self.record.patch.files().pop()?;
        let content = self.content(&file)?;
        Some((file, content))
    }

    /// What the fix adds and removes, which a bump or a new number leaves as it is.
    pub fn change(&self) -> Vec<u8> {
        if let Some((_, diff)) = self.diff() {
            return changed_lines(&diff.bytes).join(&b'\n');
        }
        let mut all = serde_json::to_vec(&self.record.patch).unwrap_or_default();
        for file in self.record.patch.files() {
            all.extend(self.content(&file).iter().flat_map(|it| &it.bytes));
        }
        all
    }
}

/// There are none if a record cannot be read, since that fix would seem to be removed.
fn fixes_in(files: &Arc<Files>) -> Option<Vec<FixVersion>> {
    let records = Records::of(Files::clone(files)).ok()?;
    let documents = records.all.iter().map(|it| records.document(it).ok());
    let documents: Vec<Document> = documents.collect::<Option<_>>()?;
    let version = |(name, document)| {
        Some(FixVersion {
            files: files.clone(),
            name,
            record: Record::read(&document).ok()?,
            document,
        })
    };
    records
        .all
        .into_iter()
        .zip(documents)
        .map(version)
        .collect()
}

fn paired(
    base: Vec<FixVersion>,
    ours: Vec<FixVersion>,
    theirs: Vec<FixVersion>,
) -> Vec<FixVersions> {
    let (old_of_ours, new_of_ours) = heirs(&base, ours);
    let (old_of_theirs, mut new_of_theirs) = heirs(&base, theirs);

    let mut fixes = Vec::new();
    for (base, ours, theirs) in itertools::izip!(base, old_of_ours, old_of_theirs) {
        let base = Some(base);
        fixes.push(FixVersions { base, ours, theirs });
    }
    for ours in new_of_ours {
        let theirs = take(&mut new_of_theirs, |it| it.name.file == ours.name.file);
        let (base, ours) = (None, Some(ours));
        fixes.push(FixVersions { base, ours, theirs });
    }
    fixes.extend(new_of_theirs.into_iter().map(|theirs| FixVersions {
        theirs: Some(theirs),
        ..FixVersions::default()
    }));
    fixes
}

/// What a side has for each fix of the base, and then its new fixes.
fn heirs(
    base: &[FixVersion],
    mut side: Vec<FixVersion>,
) -> (Vec<Option<FixVersion>>, Vec<FixVersion>) {
    // From the surest sign to the weakest: a record may get another number, or be renamed by hand.
    let signs: [fn(&FixVersion, &FixVersion) -> bool; 3] = [
        |old, new| old.name.file == new.name.file,
        |old, new| old.name.slug == new.name.slug,
        |old, new| old.diff().is_some() && old.change() == new.change(),
    ];
    let mut found: Vec<Option<FixVersion>> = base.iter().map(|_| None).collect();
    for is_heir in signs {
        for (old, heir) in base.iter().zip(&mut found).filter(|it| it.1.is_none()) {
            *heir = take(&mut side, |new| is_heir(old, new));
        }
    }
    (found, side)
}

fn take(all: &mut Vec<FixVersion>, is_it: impl Fn(&FixVersion) -> bool) -> Option<FixVersion> {
    let index = all.iter().position(is_it)?;
    Some(all.remove(index))
}
