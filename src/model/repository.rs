//! The name of a hosted repository, which is the same however its URL is spelled.

use std::fmt;

use super::location::Location;

/// A repository on another machine, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RepositoryName {
    host: String,
    path: String,
}

impl RepositoryName {
    /// The repository at a URL, or at `user@host:path`. A path on this machine has no such name.
    pub fn of(location: &Location) -> Option<Self> {
        let (host, path) = location.host_and_path()?;
        let [host, path] = [host, &path].map(str::to_lowercase);

        let host = host.strip_prefix("www.").unwrap_or(&host);
        let path = path.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let path = path.trim_end_matches('/');
        if path.is_empty() {
            return None;
        }
        Some(Self {
            host: host.to_owned(),
            path: path.to_owned(),
        })
    }

    /// The name without its host: `owner/name`, with any further groups between the two.
    pub fn path(&self) -> &str {
        &self.path
    }
}

impl fmt::Display for RepositoryName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.host, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(url: &str) -> Option<String> {
        RepositoryName::of(&Location::new(url)).map(|name| name.to_string())
    }

    #[test]
    fn every_spelling_of_a_url_gives_one_name() {
        for url in [
            "https://example.org/owner/lib",
            "http://www.example.org/owner/lib/",
            "HTTPS://Example.org/Owner/Lib.git",
            "https://user:word@example.org:8443/owner/lib.git/",
            "git://example.org/owner/lib/.git",
            "ssh://git@example.org:22/owner/lib.git",
            "git+ssh://git@example.org/owner/lib",
            "git@example.org:owner/lib.git",
            "example.org:/owner/lib",
        ] {
            assert_eq!(name(url).as_deref(), Some("example.org/owner/lib"), "{url}");
        }
    }

    #[test]
    fn groups_and_addresses_are_kept() {
        let nested = RepositoryName::of(&Location::new("https://example.org/a/b/lib.git")).unwrap();
        assert_eq!(nested.path(), "a/b/lib");
        assert_eq!(name("git://[::1]:9418/lib").as_deref(), Some("[::1]/lib"));
        assert_eq!(name("ssh://git@[::1]/lib").as_deref(), Some("[::1]/lib"));
    }

    #[test]
    fn a_local_path_has_no_name() {
        for url in [
            "",
            "lib",
            "../lib",
            "/srv/a:b/lib",
            "./me@host:lib",
            "file:///srv/lib",
            "https://example.org",
            "https://example.org/",
        ] {
            assert_eq!(name(url), None, "{url}");
        }
    }
}
