//! An open project, with its host and its sources.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::report::{Report, TreeReport};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::features::Features;
use crate::model::host::Host;
use crate::project::{self, Files, Project, WORK, journal};
use crate::source::Sources;
use crate::sys::fs;
use crate::sys::lock::FileLock;
use crate::sys::progress::Progress;
use crate::tree::{Digest, Tree};
use crate::worktree::{OnEdit, View, Worktree};

/// What every command is told.
#[derive(Clone)]
pub struct Settings<'a> {
    /// Where the search for the project starts, and relative arguments.
    pub folder: PathBuf,
    pub references: Vec<PathBuf>,
    pub cache: PathBuf,
    pub is_offline: bool,
    pub is_locked: bool,
    pub features: Features,
    pub jobs: usize,
    pub progress: &'a dyn Progress,
}

impl<'a> Settings<'a> {
    /// With the references and the cache that the environment names.
    pub fn new(folder: &Path, progress: &'a dyn Progress) -> Self {
        let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
        let references = variable("FIXSTACK_REFERENCE").unwrap_or_default();
        let home_cache = || variable("HOME").map(|home| Path::new(&home).join(".cache"));
        let folder = fs::absolute(folder);
        Self {
            references: std::env::split_paths(&references)
                .filter(|path| !path.as_os_str().is_empty())
                .map(|path| fs::absolute(&path))
                .collect(),
            cache: variable("XDG_CACHE_HOME")
                .map(PathBuf::from)
                .or_else(home_cache)
                .map_or(folder.join(WORK).join("cache"), |cache| {
                    fs::absolute(&cache.join("fixstack"))
                }),
            folder,
            is_offline: false,
            is_locked: false,
            features: Features::new(),
            jobs: 0,
            progress,
        }
    }

    pub fn path(&self, argument: &Path) -> PathBuf {
        fs::absolute(&self.folder.join(argument))
    }

    pub fn jobs(&self) -> usize {
        if self.jobs > 0 {
            self.jobs
        } else {
            std::thread::available_parallelism().map_or(1, usize::from)
        }
    }
}

/// The sole right to change a project, or its work folder.
pub struct Claim {
    pub root: PathBuf,
    /// It finished a change that an earlier run was killed in.
    pub has_recovered: bool,
    _lock: FileLock,
}

impl Claim {
    pub fn new(settings: &Settings<'_>, report: &mut Report) -> Result<Self> {
        Self::at(project::find_root(&settings.folder)?, settings, report)
    }

    pub fn at(root: PathBuf, settings: &Settings<'_>, report: &mut Report) -> Result<Self> {
        let work = root.join(WORK);
        let _lock = FileLock::acquire(
            &work.join("lock"),
            Duration::from_secs(20),
            settings.progress,
        )?;
        if !work.join(".gitignore").exists() {
            fs::write(&work.join(".gitignore"), b"*\n")?;
        }
        let has_recovered = journal::is_pending(&root);
        report.warnings.extend(journal::recover(&root)?);
        Ok(Self {
            root,
            has_recovered,
            _lock,
        })
    }
}

pub struct Workspace<'a> {
    pub settings: &'a Settings<'a>,
    pub project: Project,
    pub host: Host,
    pub sources: Sources<'a>,
    pub claim: Option<Claim>,
}

impl<'a> Workspace<'a> {
    /// Writes nothing, unless an interrupted change has to be finished first.
    pub fn to_read(settings: &'a Settings<'a>, report: &mut Report) -> Result<Self> {
        let root = project::find_root(&settings.folder)?;
        let claim = journal::is_pending(&root)
            .then(|| Claim::at(root.clone(), settings, report))
            .transpose()?;
        Self::load(settings, Files::new(&root), claim, report)
    }

    pub fn to_write(settings: &'a Settings<'a>, report: &mut Report) -> Result<Self> {
        let claim = Claim::new(settings, report)?;
        Self::load(settings, Files::new(&claim.root), Some(claim), report)
    }

    pub fn load(
        settings: &'a Settings<'a>,
        files: Files,
        claim: Option<Claim>,
        report: &mut Report,
    ) -> Result<Self> {
        let host = project::read_host(&files)?;
        let project = Project::load(files)?;
        project.check_features(&settings.features)?;
        report.warnings.extend(project.warnings.iter().cloned());
        let home = std::env::var("HOME").unwrap_or_default();
        let clones = host.clones.iter().map(|clone| {
            project.root().join(
                clone
                    .strip_prefix("~/")
                    .map_or(clone.clone(), |rest| format!("{home}/{rest}")),
            )
        });
        let references: Vec<PathBuf> = settings.references.iter().cloned().chain(clones).collect();
        let sources = Sources::new(
            project.root(),
            &settings.cache,
            &references,
            settings.is_offline,
            settings.progress,
        )?;
        Ok(Self {
            settings,
            project,
            host,
            sources,
            claim,
        })
    }

    pub fn root(&self) -> &Path {
        self.project.root()
    }

    pub fn work(&self) -> PathBuf {
        self.root().join(WORK)
    }

    pub fn worktree(&self) -> Worktree {
        Worktree::open(&self.work().join("tree"), &self.work())
    }

    /// The whole stack, for the features in use.
    pub fn view(&self) -> View {
        View {
            features: self.settings.features.clone(),
            ..View::default()
        }
    }

    pub fn sync(
        &self,
        worktree: &mut Worktree,
        (tree, digest): (&Tree, &Digest),
        view: &View,
        on_edit: OnEdit,
        report: &mut Report,
    ) -> Result<()> {
        report.add_sync(worktree.sync(tree, digest, view, on_edit)?);
        report.tree = Some(TreeReport {
            path: worktree.folder.display().to_string(),
            digest: digest.clone(),
        });
        Ok(())
    }

    /// While a bump waits for a person, the tree is theirs.
    pub fn require_no_session(&self) -> Result<()> {
        if !self.root().join(super::bump::SESSION).exists() {
            return Ok(());
        }
        Err(Diagnostic::finding("a bump or capture has stopped, and waits in the tree")
            .help("finish it with `fixstack bump --continue`, or drop it with `fixstack bump --abort`"))
    }

    pub fn host_name(&self) -> String {
        self.host
            .name
            .clone()
            .unwrap_or_else(|| format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH))
    }
}
