//! A project that a command has opened, to read or to change.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::{self, Context, Evaluation, Evaluator};
use crate::history::patch_base::BaseSearch;
use crate::model::evidence;
use crate::model::pins::Pins;
use crate::project::Index;
use crate::project::access::{self, ProjectLock};
use crate::project::rescue::{DisplacedFile, rescue};
use crate::project::{self, Changes, Files, LOCAL_FIXES_MD, Project, WORK};
use crate::stack::Stack;
use crate::sys::progress::Silent;
use crate::tree::TreePath;
use crate::worktree::repository::Repository;
use crate::worktree::{self, Worktree};
use crate::{limits, migrate};

/// The project and its sources are read on first use, since some commands must work while the
/// project does not load.
pub struct Workspace {
    pub context: Context,
    root: PathBuf,
    lock: OnceCell<ProjectLock>,
    index: OnceCell<Arc<Index>>,
    evaluator: OnceCell<Evaluator>,
    stored_project: RefCell<Option<Arc<Project>>>,
    project: RefCell<Option<Arc<Project>>>,
    /// The log entry that this command has made. Its later transactions join that entry.
    pub(super) logged: Cell<Option<u64>>,
}

impl Workspace {
    /// Opens the project beside any command that is at work on it, and writes nothing.
    pub fn to_read(context: &Context) -> Result<Self> {
        let workspace = Self::new(context, project::find_root(&context.folder)?);
        access::between_changes(&workspace.root, context.progress, &context.warnings, || {
            // Each file is read once, so reading these now keeps them in step with the records.
            // An error comes again where the file is needed.
            let project = workspace.stored_project()?;
            for file in [LOCAL_FIXES_MD, evidence::FILE, evidence::DRIFT_FILE] {
                _ = project.files.read(file, limits::LOCK_BYTES);
            }
            Ok(())
        })?;

        // If the lock is free, the proof that has the tree was killed.
        let warnings = &context.warnings;
        if worktree::is_under_proof(&workspace.tree_folder(), &workspace.work())
            && let Ok(_lock) =
                ProjectLock::acquire(&workspace.root, Duration::ZERO, &Silent, warnings)
        {
            workspace.put_back_after_proof()?;
        }
        Ok(workspace)
    }

    /// Takes the sole right to change the project.
    pub fn to_write(context: &Context) -> Result<Self> {
        Self::to_write_at(context, project::find_root(&context.folder)?)
    }

    /// The same as `to_write`, for a folder that need not have a manifest.
    pub fn to_write_at(context: &Context, root: PathBuf) -> Result<Self> {
        let patience = ProjectLock::PATIENCE;
        let lock = ProjectLock::acquire(&root, patience, context.progress, &context.warnings)?;
        let workspace = Self {
            lock: OnceCell::from(lock),
            ..Self::new(context, root)
        };
        workspace.put_back_after_proof()?;
        Ok(workspace)
    }

    /// Puts back what a killed proof had taken out of the tree. The caller holds the lock.
    fn put_back_after_proof(&self) -> Result<()> {
        if worktree::is_under_proof(&self.tree_folder(), &self.work()) {
            let displaced = self.worktree().put_back_after_proof()?;
            self.context
                .warn(Diagnostic::finding(worktree::PROOF_INTERRUPTED));
            self.context.warnings.extend(displaced);
        }
        Ok(())
    }

    fn new(context: &Context, root: PathBuf) -> Self {
        Self {
            context: context.clone(),
            root,
            lock: OnceCell::new(),
            index: OnceCell::new(),
            evaluator: OnceCell::new(),
            stored_project: RefCell::new(None),
            project: RefCell::new(None),
            logged: Cell::new(None),
        }
    }

    pub fn may_write(&self) -> bool {
        self.lock.get().is_some()
    }

    /// Takes the right to write if it can be had at once, and tells whether we have it.
    pub(super) fn try_to_write(&self) -> bool {
        let warnings = &self.context.warnings;
        if !self.may_write()
            && let Ok(lock) = ProjectLock::acquire(&self.root, Duration::ZERO, &Silent, warnings)
        {
            _ = self.lock.set(lock);
        }
        self.may_write()
    }

    /// Whether opening the project finished a change that an earlier run was killed in.
    pub fn has_recovered(&self) -> bool {
        self.lock.get().is_some_and(|lock| lock.has_recovered)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder for all that is not committed.
    pub fn work(&self) -> PathBuf {
        self.root.join(WORK)
    }

    pub fn tree_folder(&self) -> PathBuf {
        self.work().join("tree")
    }

    /// Where a bump writes its report, unless it is told another place.
    pub fn bump_report_file(&self) -> PathBuf {
        self.work().join("bump-report.md")
    }

    pub fn worktree(&self) -> Worktree {
        migrate::open_worktree(&self.tree_folder(), &self.work())
    }

    /// Keeps a copy of the user's files that are about to be replaced, and says where.
    pub(super) fn keep_copies(&self, files: &[DisplacedFile]) -> Result<()> {
        self.context.warnings.extend(rescue(&self.work(), files)?);
        Ok(())
    }

    pub fn index(&self) -> &Arc<Index> {
        self.index.get_or_init(|| Arc::new(Index::load(&self.root)))
    }

    pub fn evaluator(&self) -> Result<&Evaluator> {
        if let Some(evaluator) = self.evaluator.get() {
            return Ok(evaluator);
        }
        let evaluator = Evaluator::new(&self.context, &Files::new(&self.root))?;
        Ok(self.evaluator.get_or_init(|| evaluator))
    }

    /// The project as this command found it, or as its last transaction left it.
    pub fn project(&self) -> Result<Arc<Project>> {
        if let Some(project) = &*self.project.borrow() {
            return Ok(project.clone());
        }

        let stored = self.stored_project()?;
        let upgraded = migrate::upgrade(self.evaluator()?, &stored)?;
        let project = upgraded.map_or(stored, Arc::new);
        self.project.replace(Some(project.clone()));
        Ok(project)
    }

    /// The same as `project`, for a command that must not touch the source. Its lock may have
    /// format 1, so it is not to be evaluated.
    pub fn stored_project(&self) -> Result<Arc<Project>> {
        if let Some(project) = &*self.stored_project.borrow() {
            return Ok(project.clone());
        }

        self.load_with(&Changes::default())
    }

    /// Takes the project to be as these changes leave it. The next transaction stores them too.
    pub(super) fn load_with(&self, changes: &Changes) -> Result<Arc<Project>> {
        self.forget_project();
        let files = Files::with_index(&self.root, self.index().clone()).with(changes);
        let evaluator = match self.evaluator.get() {
            Some(evaluator) => evaluator,
            None => {
                // Read through the project's files, the machine file counts among its inputs.
                let evaluator = Evaluator::new(&self.context, &files)?;
                self.evaluator.get_or_init(|| evaluator)
            }
        };
        let project = Arc::new(migrate::load(files)?);
        evaluator.admit(&project)?;
        self.stored_project.replace(Some(project.clone()));
        Ok(project)
    }

    /// The changes that opening a project of format 1 has planned.
    pub(super) fn migration(&self) -> Changes {
        let project = self.project.borrow();
        let changes = project
            .as_ref()
            .map(|project| project.files.changes.clone());
        changes.unwrap_or_default()
    }

    /// Makes the next call of `project` read the disk again.
    pub(super) fn forget_project(&self) {
        self.stored_project.take();
        self.project.take();
    }

    /// The stack for the features in use, all of which must apply.
    pub fn evaluate(&self) -> evaluate::Result<Evaluation> {
        let project = self.project()?;
        self.evaluator()?.evaluate(&project, &self.context.features)
    }

    /// The search for the versions that a patch was written for, starting from this stack.
    pub(super) fn base_search<'a>(
        &'a self,
        pins: &Pins,
        stack: &'a Stack,
    ) -> Result<BaseSearch<'a>> {
        let sources = &self.evaluator()?.sources;
        Ok(BaseSearch {
            sources,
            view: sources.view(pins),
            stack,
            repository: Some(Repository::in_work_folder(&self.work())),
            pin: pins.source.commit(),
        })
    }

    /// The file that an argument names: from the tree's root, or as the shell finds it.
    pub fn tree_path(&self, argument: &Path) -> Result<TreePath> {
        TreePath::new(&self.way_from_tree_root(argument).to_string_lossy())
    }

    pub fn names_tree_root(&self, argument: &Path) -> bool {
        let way = self.way_from_tree_root(argument);
        way == Path::new("") || way == Path::new(".")
    }

    fn way_from_tree_root(&self, argument: &Path) -> PathBuf {
        // A link is meant itself, so only the folders above the last name are resolved.
        let full = match (argument.parent(), argument.file_name()) {
            (Some(folder), Some(name)) => self.context.path(folder).join(name),
            _ => self.context.path(argument),
        };
        let tree = self.context.path(&self.tree_folder());
        full.strip_prefix(tree).unwrap_or(argument).to_owned()
    }
}
