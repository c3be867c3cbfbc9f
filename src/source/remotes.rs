//! What a repository's settings say of the repositories that it was fetched from.

use crate::diagnostic::Result;
use crate::model::repository::RepositoryName;
use crate::sys::git::Git;

/// The remotes of one repository.
pub struct Remotes {
    list: Vec<Remote>,
    rewrites: Vec<UrlRewrite>,
}

struct Remote {
    url: String,
}

/// One `url.<replacement>.insteadOf = <prefix>`.
struct UrlRewrite {
    prefix: String,
    replacement: String,
}

impl Remotes {
    pub fn of(git: &Git) -> Result<Self> {
        let mut remotes = Self {
            list: Vec::new(),
            rewrites: Vec::new(),
        };
        for setting in git.settings(r"^(remote|url)\.")? {
            if setting.subsection("remote", "url").is_some() {
                remotes.list.push(Remote { url: setting.value });
            } else if let Some(replacement) = setting.subsection("url", "insteadof") {
                remotes.rewrites.push(UrlRewrite {
                    replacement: replacement.to_owned(),
                    prefix: setting.value,
                });
            }
        }
        Ok(remotes)
    }

    /// The names of the remotes that are on other machines.
    pub fn names(&self) -> Vec<RepositoryName> {
        let mut names = Vec::new();
        for remote in &self.list {
            for url in [&remote.url, &self.rewritten(&remote.url)] {
                if let Some(name) = RepositoryName::of(url)
                    && !names.contains(&name)
                {
                    names.push(name);
                }
            }
        }
        names
    }

    /// The URL that git would use for this one. The longest prefix counts.
    fn rewritten(&self, url: &str) -> String {
        let rewrites = self.rewrites.iter();
        let matching = rewrites.filter(|rewrite| url.starts_with(&rewrite.prefix));
        match matching.max_by_key(|rewrite| rewrite.prefix.len()) {
            Some(rewrite) => format!("{}{}", rewrite.replacement, &url[rewrite.prefix.len()..]),
            None => url.to_owned(),
        }
    }
}
