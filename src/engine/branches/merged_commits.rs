//! Each fix as the base and the two sides of the host's merge have it, under whatever number.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use serde_yaml::Value;

use super::fix_version::FixVersion;
use super::twins::TwinSearch;
use crate::diagnostic::Result;
use crate::engine::Workspace;
use crate::engine::host_repository::HostRepository;
use crate::model::CommitId;
use crate::project::{FIXES, Files};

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
        if let Some(commit) = commit.as_ref().filter(|_| is_settled)
            && host.has_records_of_one(commit, &commits)?
        {
            return Ok(None);
        }

        let sources = &workspace.evaluator()?.sources;
        let mut files = Vec::new();
        for commit in &commits {
            files.push(Arc::new(host.files_at(sources, commit)?));
        }
        let versions = commits.iter().zip(&files);
        let versions = versions.map(|(commit, files)| FixVersion::all_of(commit, files));
        let Some([Some(base), Some(ours), Some(theirs)]) = versions.collect_array() else {
            return Ok(None);
        };
        let committed = commit.map(|it| host.files_at(sources, &it)).transpose()?;
        let twins = TwinSearch {
            host: &host,
            sources,
        };
        Ok(Some(Self {
            fixes: paired(&twins, base, ours, theirs)?,
            host,
            files,
            committed,
        }))
    }

    /// The old and the new version of each record that one side has changed, and the other no longer has
    /// under that name. Git may have given that change to any new record, even of another project.
    pub fn homeless_changes(&self) -> Vec<[Value; 2]> {
        let [base, ours, theirs] = &self.files[..] else {
            return Vec::new();
        };
        let value = |files: &Files, file: &str| files.yaml(file).ok()??.parse::<Value>().ok();
        let records = base.changes.0.keys();
        let records = records.filter(|file| {
            Path::new(file)
                .parent()
                .is_some_and(|it| it.ends_with(FIXES))
        });

        let mut changes = Vec::new();
        for file in records.filter(|file| !self.is_in_all(file)) {
            for side in [ours, theirs] {
                changes.extend(value(base, file).zip(value(side, file)));
            }
        }
        for fix in &self.fixes {
            let renamed = fix.all().filter(|it| !base.exists(&it.name.file));
            let pairs = fix.base.iter().cartesian_product(renamed.collect_vec());
            changes.extend(
                pairs.filter_map(|(old, new)| {
                    old.document.parse().ok().zip(new.document.parse().ok())
                }),
            );
        }
        changes
            .into_iter()
            .filter(|(old, new)| old != new)
            .map(Into::into)
            .collect()
    }

    pub fn is_ours(&self, version: &FixVersion) -> bool {
        Arc::ptr_eq(&version.files, &self.files[1])
    }

    pub fn is_in_any(&self, file: &str) -> bool {
        self.files.iter().any(|it| it.exists(file))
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

fn paired(
    twins: &TwinSearch<'_>,
    base: Vec<FixVersion>,
    ours: Vec<FixVersion>,
    theirs: Vec<FixVersion>,
) -> Result<Vec<FixVersions>> {
    let (old_of_ours, new_of_ours) = heirs(&base, ours);
    let (old_of_theirs, mut new_of_theirs) = heirs(&base, theirs);

    let mut fixes = Vec::new();
    for (base, ours, theirs) in itertools::izip!(base, old_of_ours, old_of_theirs) {
        let base = Some(base);
        fixes.push(FixVersions { base, ours, theirs });
    }
    for ours in new_of_ours {
        let mut fix = FixVersions::default();
        if let Some(index) = new_of_theirs
            .iter()
            .position(|it| it.name.slug == ours.name.slug)
        {
            let theirs = &new_of_theirs[index];
            let has_same_name = ours.name.file == theirs.name.file;
            if !ours.is_same_as(theirs) {
                fix.base = twins.base_of(&ours, theirs)?;
            }
            if has_same_name || fix.base.is_some() {
                fix.theirs = Some(new_of_theirs.remove(index));
            }
        }
        fix.ours = Some(ours);
        fixes.push(fix);
    }
    fixes.extend(new_of_theirs.into_iter().map(|theirs| FixVersions {
        theirs: Some(theirs),
        ..FixVersions::default()
    }));
    Ok(fixes)
}

/// What a side has for each fix of the base, and then its new fixes.
fn heirs(
    base: &[FixVersion],
    mut side: Vec<FixVersion>,
) -> (Vec<Option<FixVersion>>, Vec<FixVersion>) {
    // From the surest sign to the weakest: a record may get another number, or be renamed by hand.
    let signs: [fn(&FixVersion, &FixVersion) -> bool; 5] = [
        |old, new| old.name.file == new.name.file,
        |old, new| old.name.slug == new.name.slug,
        |old, new| old.record.title == new.record.title,
        |old, new| {
            old.diff()
                .zip(new.diff())
                .is_some_and(|(old, new)| old.0 == new.0)
        },
        |old, new| new.has_lines_of(old),
    ];
    let mut found: Vec<Option<FixVersion>> = base.iter().map(|_| None).collect();
    for is_heir in signs {
        for (old, heir) in base.iter().zip(&mut found).filter(|it| it.1.is_none()) {
            let index = side.iter().position(|new| is_heir(old, new));
            *heir = index.map(|index| side.remove(index));
        }
    }
    (found, side)
}
