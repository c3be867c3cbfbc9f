//! What every command is given: the global options, and the places that it reports to.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Result};
use crate::model::Location;
use crate::model::features::Features;
use crate::project::WORK;
use crate::source::{CacheFolders, Network, Sources};
use crate::sys::fs;
use crate::sys::progress::Progress;
use crate::sys::warnings::Warnings;

#[derive(Clone)]
pub struct Context {
    /// The folder in which relative arguments, and the search for the project, start.
    pub folder: PathBuf,
    /// Local git repositories to read before the network.
    pub references: Vec<PathBuf>,
    /// The user's cache, if the environment names a place for one.
    pub cache: Option<PathBuf>,
    /// The cache to fill if the user's cannot be written. By default it is in the work folder.
    pub spare_cache: Option<PathBuf>,
    pub is_offline: bool,
    /// Whether a lock that would have to change is an error.
    pub is_locked: bool,
    pub features: Features,
    /// How many compilers or tests run at once, if not one for each core.
    pub jobs: Option<usize>,
    pub progress: &'static dyn Progress,
    pub warnings: Arc<Warnings>,
}

impl Context {
    /// A context with no option set, and the references and the cache that the environment names.
    pub fn new(folder: &Path, progress: &'static dyn Progress) -> Self {
        let folder = fs::absolute(folder);
        Self {
            references: references_from_environment(),
            cache: users_cache(),
            spare_cache: None,
            folder,
            is_offline: false,
            is_locked: false,
            features: Features::new(),
            jobs: None,
            progress,
            warnings: Arc::default(),
        }
    }

    /// The same options, for another run with warnings of its own.
    pub fn for_another_run(&self) -> Self {
        Self {
            warnings: Arc::default(),
            ..self.clone()
        }
    }

    pub fn warn(&self, warning: Diagnostic) {
        self.warnings.push(warning);
    }

    /// The absolute path that an argument names.
    pub fn path(&self, argument: &Path) -> PathBuf {
        fs::absolute(&self.folder.join(argument))
    }

    /// The repository that an argument names. A path starts where other arguments do.
    pub fn location(&self, argument: &str) -> Location {
        let given = Location::new(argument);
        match given.local_path() {
            Some(path) => Location::of_path(&self.path(Path::new(path))),
            None => given,
        }
    }

    /// The sources that a project at `root` can reach. `clones` are searched after the references.
    pub fn sources(&self, root: &Path, clones: &[PathBuf]) -> Result<Sources> {
        let references = [&self.references, clones].concat();
        let network = if self.is_offline {
            Network::Offline
        } else {
            Network::Online
        };
        let spare = self.spare_cache.clone();
        let cache = CacheFolders {
            shared: self.cache.clone(),
            spare: spare.unwrap_or_else(|| root.join(WORK).join("cache")),
        };

        Sources::new(
            root,
            cache,
            &references,
            network,
            self.progress,
            &self.warnings,
        )
    }

    pub fn jobs(&self) -> usize {
        match self.jobs {
            Some(jobs) if jobs > 0 => jobs,
            _ => std::thread::available_parallelism().map_or(1, usize::from),
        }
    }
}

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn references_from_environment() -> Vec<PathBuf> {
    let list = variable("FIXSTACK_REFERENCE").unwrap_or_default();
    std::env::split_paths(&list)
        .filter(|path| !path.as_os_str().is_empty())
        .map(|path| fs::absolute(&path))
        .collect()
}

fn users_cache() -> Option<PathBuf> {
    let caches = match variable("XDG_CACHE_HOME") {
        Some(caches) => PathBuf::from(caches),
        None => Path::new(&variable("HOME")?).join(".cache"),
    };
    Some(fs::absolute(&caches.join("fixstack")))
}
