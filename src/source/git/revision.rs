//! The parts of a revision such as `main~2`, and the refs that a name may stand for.

use crate::model::is_hash;

pub const BRANCHES: &str = "refs/heads/";
pub const TAGS: &str = "refs/tags/";

pub struct Revision<'a> {
    /// The name or hash at which the revision starts. Only this depends on the repository.
    pub base: &'a str,
    /// The way from there, such as `~2` or `^{}`.
    pub suffix: &'a str,
}

impl<'a> Revision<'a> {
    pub fn parse(text: &'a str) -> Self {
        let end = text.find(['~', '^']).unwrap_or(text.len());
        let (base, suffix) = text.split_at(end);
        Self {
            base: if base == "@" { "HEAD" } else { base },
            suffix,
        }
    }

    /// The hash that the base may be, or may end in as `git describe` writes it.
    pub fn hash(&self) -> Option<&'a str> {
        let hash = self.base.rsplit("-g").next()?;
        // Git takes as few as four digits for a hash.
        let is_hex = hash.len() >= 4 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hex.then_some(hash)
    }
}

/// Whether the revision is a commit's hash that is not abbreviated.
pub fn is_full_hash(rev: &str) -> bool {
    rev.len() == 40 && is_hash(rev)
}

/// The refs that a name may stand for in the repository that owns it, in git's order.
pub fn full_names(name: &str) -> Vec<String> {
    if name == "HEAD" || name.starts_with("refs/") {
        return vec![name.to_owned()];
    }
    vec![
        format!("refs/{name}"),
        format!("{TAGS}{name}"),
        format!("{BRANCHES}{name}"),
    ]
}

/// The ref of `remote` that a name such as `origin/main` tracks in a clone.
pub fn tracked_ref(name: &str, remote: &str) -> Option<String> {
    let name = name.strip_prefix("refs/").unwrap_or(name);
    let name = name.strip_prefix("remotes/").unwrap_or(name);
    let branch = name.strip_prefix(remote)?.strip_prefix('/')?;
    if branch == "HEAD" {
        return Some(branch.to_owned());
    }
    Some(format!("{BRANCHES}{branch}"))
}
