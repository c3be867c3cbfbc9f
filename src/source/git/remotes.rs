//! What a repository's settings say of the repositories that it was fetched from.

use std::path::{Path, PathBuf};

use super::revision::BRANCHES;
use crate::diagnostic::Result;
use crate::git::commands::Git;
use crate::model::Location;
use crate::model::repository::RepositoryName;
use crate::sys::fs;

/// The remotes of one repository.
pub struct Remotes {
    pub list: Vec<Remote>,
    rewrites: Vec<UrlRewrite>,
    /// The folder at which a remote's relative path starts.
    top: PathBuf,
}

pub struct Remote {
    pub name: String,
    pub url: Location,
    refspecs: Vec<String>,
}

/// One `url.<replacement>.insteadOf = <prefix>`.
struct UrlRewrite {
    prefix: String,
    replacement: String,
}

/// What a URL or a path points at, apart from its spelling.
#[derive(PartialEq)]
enum Address {
    Hosted(RepositoryName),
    Local(PathBuf),
}

impl Remotes {
    pub fn of(git: &Git) -> Result<Self> {
        let settings = git.settings(r"^(remote|url)\.")?;
        let mut remotes = Self {
            list: Vec::new(),
            rewrites: Vec::new(),
            top: without_dot_git(&git.folder).to_owned(),
        };

        for setting in &settings {
            if let Some(replacement) = setting.subsection("url", "insteadof") {
                remotes.rewrites.push(UrlRewrite {
                    prefix: setting.value.clone(),
                    replacement: replacement.to_owned(),
                });
            }
            // Git fetches from a remote's first URL. Any further ones are only pushed to.
            if let Some(name) = setting.subsection("remote", "url")
                && remotes.list.iter().all(|remote| remote.name != name)
            {
                let refspecs = settings
                    .iter()
                    .filter(|other| other.subsection("remote", "fetch") == Some(name));
                remotes.list.push(Remote {
                    name: name.to_owned(),
                    url: Location::new(&setting.value),
                    refspecs: refspecs.map(|other| other.value.clone()).collect(),
                });
            }
        }
        Ok(remotes)
    }

    /// The remotes that are on other machines, as they are written and as git would rewrite them.
    pub fn hosted(&self) -> Vec<Location> {
        let urls = self.list.iter().map(|remote| &remote.url);
        let spellings = urls.flat_map(|url| [url.clone(), self.rewritten(url)]);
        spellings.filter(Location::is_remote).collect()
    }

    /// Where each remote is. A relative path is made absolute.
    pub fn urls(&self) -> Vec<Location> {
        let url = |remote: &Remote| match remote.url.local_path() {
            Some(path) => Location::of_path(&fs::absolute(&self.top.join(path))),
            None => remote.url.clone(),
        };
        self.list.iter().map(url).collect()
    }

    /// The folders of the remotes that are on this machine.
    pub fn folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for address in self.addresses_of_all() {
            if let Address::Local(folder) = address {
                folders.push(folder);
            }
        }
        folders
    }

    /// The remotes that are the repository at `location`, which starts at `root` if it is relative.
    pub fn at(&self, location: &Location, root: &Path) -> Vec<&Remote> {
        let wanted = self.addresses(location, root);
        let is_wanted = |remote: &&Remote| {
            let addresses = self.addresses(&remote.url, &self.top);
            addresses.iter().any(|address| wanted.contains(address))
        };
        self.list.iter().filter(is_wanted).collect()
    }

    /// Whether git is told to use this very repository in place of `location`.
    pub fn stands_in_for(&self, location: &Location, root: &Path) -> bool {
        let own = Address::Local(real_folder(&self.top));
        self.addresses(location, root).contains(&own)
    }

    fn addresses_of_all(&self) -> impl Iterator<Item = Address> {
        let remotes = self.list.iter();
        remotes.flat_map(|remote| self.addresses(&remote.url, &self.top))
    }

    /// What a URL points at as it is written, and as git would rewrite it.
    fn addresses(&self, url: &Location, start: &Path) -> Vec<Address> {
        let address = |url: &Location| match url.local_path() {
            Some(path) => Some(Address::Local(real_folder(&start.join(path)))),
            None => RepositoryName::of(url).map(Address::Hosted),
        };
        let both = [address(url), address(&self.rewritten(url))];
        both.into_iter().flatten().collect()
    }

    /// The URL that git would use for this one. The longest prefix counts.
    fn rewritten(&self, url: &Location) -> Location {
        let url = url.as_written();
        let rewrites = self.rewrites.iter();
        let matching = rewrites.filter(|rewrite| url.starts_with(&rewrite.prefix));
        Location::new(match matching.max_by_key(|rewrite| rewrite.prefix.len()) {
            Some(rewrite) => format!("{}{}", rewrite.replacement, &url[rewrite.prefix.len()..]),
            None => url.to_owned(),
        })
    }
}

impl Remote {
    /// The refs in which the clone keeps one of this remote's.
    pub fn tracking_refs(&self, name: &str) -> Vec<String> {
        if name == "HEAD" {
            let branch = format!("{BRANCHES}any");
            let is_mirrored = self.tracking_refs(&branch).contains(&branch);
            let own_head = is_mirrored.then(|| name.to_owned());
            let remote_head = format!("refs/remotes/{}/HEAD", self.name);
            return [remote_head].into_iter().chain(own_head).collect();
        }
        // `git clone --bare` writes no refspec, and copies each branch to its own name.
        if self.refspecs.is_empty() {
            return vec![name.to_owned()];
        }
        let refspecs = self.refspecs.iter();
        refspecs
            .filter_map(|refspec| destination(refspec, name))
            .collect()
    }
}

/// The ref to which a refspec fetches `name`, if it covers that.
fn destination(refspec: &str, name: &str) -> Option<String> {
    let (from, to) = refspec.trim_start_matches('+').split_once(':')?;
    let Some((prefix, suffix)) = from.split_once('*') else {
        return (from == name).then(|| to.to_owned());
    };
    let matched = name.strip_prefix(prefix)?.strip_suffix(suffix)?;
    Some(to.replacen('*', matched, 1))
}

/// A repository's top folder, with links followed if it exists.
fn real_folder(path: &Path) -> PathBuf {
    let real = path.canonicalize().unwrap_or_else(|_| fs::absolute(path));
    without_dot_git(&real).to_owned()
}

fn without_dot_git(folder: &Path) -> &Path {
    match folder.parent() {
        Some(top) if folder.ends_with(".git") => top,
        _ => folder,
    }
}
