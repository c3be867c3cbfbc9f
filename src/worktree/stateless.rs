//! Takes in a folder that has files and no state, such as one that CI has restored from its cache.

use super::folder::{Origin, Worktree};
use super::plan::OnEdit;
use super::state::{HandEdits, Tracked};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::sys::{batch, fs};
use crate::tree::{Tree, TreePath};

const FOREIGN_FOLDER_REMEDY: &str = "name an empty or new folder; --force takes this one over, \
    and keeps a copy of each file that it replaces or removes";

/// What is to become of the files that the tree does not explain.
#[derive(Default)]
pub struct Takeover {
    /// The files to set aside, since an earlier version of the tree may have left them.
    pub leftovers: HandEdits,
    /// Names the files that stay.
    pub warning: Option<Diagnostic>,
}

impl Worktree {
    /// Makes up a state from `tree`, so that each file that differs from it counts as a hand edit.
    ///
    /// Someone else's folder is refused, unless it holds exactly the tree or `on_edit` rescues.
    pub(super) fn take_in(&mut self, tree: &Tree, on_edit: OnEdit) -> Result<Takeover> {
        let is_foreign = self.origin == Origin::Foreign;
        self.state.files = tree
            .iter()
            .filter(|(path, _)| self.stat(path).is_some_and(|stat| !stat.is_folder()))
            .map(|(path, entry)| (path.clone(), Tracked::unverified(entry)))
            .collect();
        let wanted = tree.iter().count();
        let present = self.state.files.len();

        if is_foreign && on_edit != OnEdit::Rescue {
            let is_exact =
                present == wanted && self.hand_edits()?.is_empty() && self.strays()?.is_empty();
            if !is_exact {
                self.state.files.clear();
                self.is_dirty = false;
                return Err(self.foreign_folder_error());
            }
        }
        batch::sweep(&self.folder, tree.iter().map(|(path, _)| path.as_str()));

        // A folder that has nothing of the tree is no version of it, and keeps its files. One that
        // has little may be either, and a mixture of two versions is as bad as an emptied folder.
        let strays = self.strays()?;
        let is_a_version = !is_foreign || 2 * present > wanted || present > strays.len();
        if !is_a_version && present > 0 {
            self.state.files.clear();
            self.is_dirty = false;
            return Err(self.doubtful_folder_error(&strays));
        }
        self.origin = Origin::Intact;
        self.is_dirty = true;

        let mut takeover = Takeover::default();
        if on_edit == OnEdit::Rescue && is_a_version {
            takeover.leftovers = self.as_leftovers(strays)?;
        } else if !strays.is_empty() {
            takeover.warning = Some(stray_warning(&strays, is_foreign));
        }
        Ok(takeover)
    }

    pub(super) fn as_leftovers(&self, strays: Vec<TreePath>) -> Result<HandEdits> {
        let mut leftovers = HandEdits::new();
        for path in strays {
            let found = self.read(&path)?.map(|entry| entry.version());
            leftovers.insert(path, found);
        }
        Ok(leftovers)
    }

    /// The files that we did not write, and that no build is known to have left.
    pub(super) fn strays(&self) -> Result<Vec<TreePath>> {
        cfg_select! {
            feature = "cli" => Ok(self.new_files()?.added),
            _ => Ok(self.untracked()?.into_iter().collect()),
        }
    }

    fn doubtful_folder_error(&self, strays: &[TreePath]) -> Diagnostic {
        let folder = fs::shown(&self.folder);
        let message = format!("{folder} may be a distant version of the tree, or something else");
        Diagnostic::finding(message)
            .note(format!("the tree lacks {}", listing(strays)))
            .help("empty the folder, or name another; nothing was written")
    }

    fn foreign_folder_error(&self) -> Diagnostic {
        let folder = fs::shown(&self.folder);
        let message = format!("{folder} is not empty, and fixstack did not fill it");
        Diagnostic::finding(message)
            .note("a folder from another checkout counts as such, unless it is just this tree")
            .help(FOREIGN_FOLDER_REMEDY)
    }
}

fn stray_warning(strays: &[TreePath], is_foreign: bool) -> Diagnostic {
    let cause = if is_foreign {
        "the folder was not empty"
    } else {
        "the tree's state was lost and has been rebuilt"
    };
    let message = format!("{cause}; these files are in no fix: {}", listing(strays));
    Diagnostic::finding(message).help("delete them, unless they are yours")
}
