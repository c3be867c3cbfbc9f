//! Where a repository, an archive or a folder is: a URL, `user@host:path`, or a path.
//!
//! A location may hold a password, a token or an absolute path of this machine, and none of those
//! may reach a lock, a package or a message. So a [`Location`] prints, serialises and compares in
//! its public form, and only the code that opens it asks for it as it was written:
//!
//! | Written | Public |
//! |---|---|
//! | `https://me:word@example.org:3000/o/lib.git` | `https://example.org:3000/o/lib.git` |
//! | `https://example.org/lib.tar?ref=v1&token=word` | `https://example.org/lib.tar?ref=v1` |
//! | `/home/me/src/lib` | `.../lib` |

use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use gix_url::{Scheme, Url};
use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::links::is_secret_parameter;
use crate::diagnostic::{Diagnostic, Result};
use crate::text::{encoding, fixed_regex};

/// Stands for the folders above the last name of an absolute path.
const ELIDED: &str = ".../";

/// The parameters by which forges and download pages name content. Any other may be a token.
const PUBLIC_PARAMETERS: &[&str] = &[
    "a", "at", "download", "file", "filename", "format", "h", "id", "name", "p", "path", "prefix",
    "raw", "ref", "rev", "sf", "sha", "tag", "v", "version",
];

#[derive(Clone, Default)]
pub struct Location {
    written: String,
    public: String,
    /// The URL, if the location is on another machine and can be parsed.
    url: Option<Box<Url>>,
    is_remote: bool,
}

impl Location {
    pub fn new(written: impl Into<String>) -> Self {
        let written = written.into();
        let parsed = gix_url::parse(written.as_str());
        let is_remote = match &parsed {
            Ok(url) => url.scheme != Scheme::File,
            Err(_) => written.contains(':'),
        };
        let mut location = Self {
            url: parsed.ok().filter(|_| is_remote).map(Box::new),
            is_remote,
            public: String::new(),
            written,
        };
        location.public = location.work_out_public_form();
        location
    }

    pub fn of_path(path: &Path) -> Self {
        Self::new(path.to_string_lossy())
    }

    /// The location with all its secrets: for git and curl, and for the manifest.
    pub fn as_written(&self) -> &str {
        &self.written
    }

    pub fn public(&self) -> &str {
        &self.public
    }

    /// The location for a command that a message suggests: a placeholder, if a part is not shown.
    pub fn as_argument<'a>(&'a self, placeholder: &'a str) -> &'a str {
        if self.public == self.written {
            &self.public
        } else {
            placeholder
        }
    }

    pub fn is_remote(&self) -> bool {
        self.is_remote
    }

    /// The path that the location names on this machine, as it is or as a `file://` URL.
    pub fn local_path(&self) -> Option<&str> {
        let path = self
            .written
            .strip_prefix("file://")
            .unwrap_or(&self.written);
        (!self.is_remote).then_some(path)
    }

    /// The host and the path of a location on another machine. It has no login.
    pub fn host_and_path(&self) -> Option<(&str, String)> {
        let url = self.url.as_ref()?;
        let path = encoding::lossy(url.path_query_fragment().path).into_owned();
        Some((url.host()?, path))
    }

    /// Whether the location is a URL with a login, or with a parameter that may be a token.
    pub fn has_secret(&self) -> bool {
        self.is_remote && self.public != self.written
    }

    pub fn has_login(&self) -> bool {
        self.without_login() != self.written
    }

    /// Whether both are written for the same place. The public forms of two paths may be equal
    /// although the paths are not.
    pub fn is_same_place(&self, other: &Self) -> bool {
        self == other && self.local_path() == other.local_path()
    }

    /// The same as `is_same_place`, but a final `.git` or `/` makes no difference.
    pub fn is_spelling_of(&self, other: &Self) -> bool {
        let bare = |it: &Self| Self::new(without_git_suffix(it.as_written()));
        bare(self).is_same_place(&bare(other))
    }

    /// The address of a hosted repository's pages. The port of SSH is not the web server's.
    pub fn web_address(&self) -> Option<String> {
        let address = match self.url.as_ref()?.scheme {
            Scheme::Http | Scheme::Https => self.public.clone(),
            _ => {
                let (host, path) = self.host_and_path()?;
                format!("https://{host}/{}", path.trim_start_matches('/'))
            }
        };
        Some(without_git_suffix(&address).to_owned())
    }

    /// The name that people know a repository by: `owner/name` for a URL, and `name` for a path.
    pub fn short_name(&self) -> String {
        let names = without_git_suffix(self.public_without_query()).split(['/', ':']);
        names.tail(if self.is_remote { 2 } else { 1 }).join("/")
    }

    /// The last name of the path.
    pub fn file_name(&self) -> &str {
        let mut names = self.public_without_query().rsplit('/');
        names.next().unwrap_or_default()
    }

    /// A location that was read in its public form, with the means to open it that `other` has:
    /// all of them if it is the same one, and else its login for the same server, or its folder.
    pub fn with_access_of(&self, other: &Self) -> Self {
        if self == other {
            return other.clone();
        }
        if let Some(name) = self.written.strip_prefix(ELIDED)
            && other.public.starts_with(ELIDED)
            && let Some(folder) = other
                .written
                .trim_end_matches('/')
                .strip_suffix(other.file_name())
        {
            return Self::new(format!("{folder}{name}"));
        }

        let (Some(own), Some(lender)) = (&self.url, &other.url) else {
            return self.clone();
        };
        let server = |url: &Url| (url.scheme.clone(), url.host.clone(), url.port);
        if self.written != self.public || server(own) != server(lender) {
            return self.clone();
        }
        let mut url = Url::clone(own);
        url.user.clone_from(&lender.user);
        url.password.clone_from(&lender.password);

        let address = url.to_bstring().to_string();
        let (address, query) = address.split_once('?').unwrap_or((&address, ""));
        let tokens = parameters(&other.written).filter(|it| !is_public_parameter(it));
        Self::new(with_query(address, query.split('&').chain(tokens)))
    }

    /// The URL without its user and password, and otherwise as it is written.
    fn without_login(&self) -> String {
        match &self.url {
            Some(url) if url.host.is_some() && !has_stray_at(url) => {
                let mut bare = Url::clone(url);
                bare.password = None;
                // The user of SSH is an account, and that of HTTP is often a token.
                if bare.scheme != Scheme::Ssh {
                    bare.user = None;
                }
                if bare == **url {
                    self.written.clone()
                } else {
                    bare.to_bstring().to_string()
                }
            }
            // No parser can tell where the password ends, so all goes that could be a part of it.
            _ => match self.written.rsplit_once('@').filter(|_| self.is_remote) {
                Some((front, rest)) => match front.split_once("://") {
                    Some((scheme, _)) => format!("{scheme}://{rest}"),
                    None => rest.to_owned(),
                },
                None => self.written.clone(),
            },
        }
    }

    /// Takes the secrets out of an error in which another program speaks of this location.
    pub fn hide_secrets_in(&self, error: Diagnostic) -> Diagnostic {
        let mut secrets: Vec<&str> = parameters(&self.written).collect();
        secrets.retain(|parameter| !is_public_parameter(parameter));
        if self.has_login()
            && let Some((front, _)) = self.written.rsplit_once('@')
        {
            let login = front.split_once("://").map_or(front, |(_, login)| login);
            secrets.extend(login.split([':', '/']));
        }
        // A shorter text is no secret, and would be found within ordinary words.
        secrets.retain(|secret| secret.len() > 3);

        error.reworded(|text| {
            let text = text.replace(&self.written, &self.public);
            secrets
                .iter()
                .fold(text, |text, secret| text.replace(secret, "***"))
        })
    }

    /// Refuses a location that another program could take for an option.
    pub fn check(&self) -> Result<()> {
        check_argument(&self.written).map_err(|error| self.hide_secrets_in(error))
    }

    fn work_out_public_form(&self) -> String {
        match self.local_path() {
            Some(path) if path.starts_with('/') => {
                let mut names = path
                    .split('/')
                    .filter(|name| !name.is_empty() && *name != ".git");
                format!("{ELIDED}{}", names.next_back().unwrap_or_default())
            }
            Some(_) => self.written.clone(),
            None => {
                let url = self.without_login();
                let address = url.split(['?', '#']).next().unwrap_or_default();
                with_query(
                    address,
                    parameters(&url).filter(|it| is_public_parameter(it)),
                )
            }
        }
    }

    fn public_without_query(&self) -> &str {
        match self.public.split_once('?').filter(|_| self.is_remote) {
            Some((address, _)) => address,
            None => &self.public,
        }
    }
}

/// Checks a revision or a location that goes to another program, which must never take it for an
/// option.
pub fn check_argument(value: &str) -> Result<()> {
    if value.is_empty() || value.starts_with('-') || value.contains(char::is_control) {
        let message = format!("{value:?} is neither a revision nor a location");
        return Err(Diagnostic::invalid(message)
            .help("it may not be empty or start with `-`; write a path as ./-name"));
    }
    Ok(())
}

/// Whether what has been parsed as the path is more likely the rest of a login, as in
/// `me:word@host:lib` and `https://me:wo/rd@host/lib`.
fn has_stray_at(url: &Url) -> bool {
    let has_odd_host = url
        .host
        .as_ref()
        .is_some_and(|it| it.contains(':') && !it.contains('['));
    let is_login_as_host = url.serialize_alternative_form && url.user.is_none();
    (has_odd_host || is_login_as_host) && url.path.contains(&b'@')
}

fn without_git_suffix(address: &str) -> &str {
    let address = address.trim_end_matches('/');
    address.trim_end_matches(".git").trim_end_matches('/')
}

/// Each `name=value` of a URL's query, as it is written. Gitweb separates them by semicolons.
fn parameters(url: &str) -> impl Iterator<Item = &str> {
    let without_fragment = url.split('#').next().unwrap_or_default();
    let query = without_fragment
        .split_once('?')
        .map_or("", |(_, query)| query);
    query.split('&').filter(|parameter| !parameter.is_empty())
}

/// Whether a parameter names content: by its name, or by a value such as `lib-1.2.tgz` or `v1.2`.
fn is_public_parameter(parameter: &str) -> bool {
    static RELEASE: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"^(?:v?\d+(?:\.\d+)+|.*\.(?:tar(?:\.\w+)?|t[gbx]z2?|zip))$"));

    parameter.split(';').all(|part| {
        let (name, value) = part.split_once('=').unwrap_or((part, part));
        PUBLIC_PARAMETERS.contains(&name) || (RELEASE.is_match(value) && !is_secret_parameter(part))
    })
}

fn with_query<'a>(address: &str, parameters: impl Iterator<Item = &'a str>) -> String {
    match parameters.filter(|it| !it.is_empty()).join("&").as_str() {
        "" => address.to_owned(),
        query => format!("{address}?{query}"),
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.public)
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.public.fmt(f)
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.public == other.public
    }
}

impl Eq for Location {}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.public)
    }
}

impl<'de> Deserialize<'de> for Location {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_public_form_has_no_secret_and_keeps_the_rest() {
        for (written, public) in [
            (
                "https://me:word@h.org:3000/o/Lib.git",
                "https://h.org:3000/o/Lib.git",
            ),
            ("https://word@h.org/a%20b", "https://h.org/a%20b"),
            ("http://me:w%40rd@[::1]:80/a", "http://[::1]:80/a"),
            ("https://me:w@rd@h.org/a", "https://h.org/a"),
            ("https://me:wo/rd@h.org/a", "https://h.org/a"),
            ("https://me:wo#rd@h.org/a", "https://h.org/a"),
            ("HTTPS://me:word@h.org/a", "HTTPS://h.org/a"),
            ("ftp://me:word@h.org/a.tar", "ftp://h.org/a.tar"),
            ("hg::https://me:word@h.org/a", "hg::https://h.org/a"),
            ("ssh://git:word@h.org:2222/a", "ssh://git@h.org:2222/a"),
            ("me:word@h.org:o/lib", "h.org:o/lib"),
            (
                "https://h.org/a.tar?ref=v1&private_token=word#x",
                "https://h.org/a.tar?ref=v1",
            ),
            ("https://h.org/a.tar?word", "https://h.org/a.tar"),
            ("/home/me/lib/.git/", ".../lib"),
            ("file:///home/me/lib-1.tar", ".../lib-1.tar"),
        ] {
            let location = Location::new(written);
            assert_eq!(location.to_string(), public);
            assert_eq!(serde_json::json!(location), public);
            assert_eq!(Location::new(public).to_string(), public);
        }

        for plain in [
            "https://Example.org:443/@scope/a.tgz",
            "https://h.org/?p=lib.git;a=snapshot;h=v1;sf=tgz",
            "git@h.org:o/lib.git",
            "../a:b/lib@2",
        ] {
            assert_eq!(Location::new(plain).to_string(), plain);
        }
    }

    #[test]
    fn access_is_lent_only_for_the_same_server_or_folder() {
        let lent = |public: &str, lender: &str| {
            let lent = Location::new(public).with_access_of(&Location::new(lender));
            lent.as_written().to_owned()
        };
        let lender = "https://me:word@h.org/lib-2.tar?ref=v2&key=k";

        let same_server = lent("https://h.org/lib-1.tar?ref=v1", lender);
        assert_eq!(same_server, "https://me:word@h.org/lib-1.tar?ref=v1&key=k");
        for other in [
            "https://g.org/a",
            "http://h.org/a",
            "https://h.org:8443/a",
            "../a",
        ] {
            assert_eq!(lent(other, lender), other);
        }
        assert_eq!(lent(".../lib-1.tar", "/srv/lib-2.tar"), "/srv/lib-1.tar");
    }

    #[test]
    fn pages_keep_the_port_of_http_only() {
        let pages = |written: &str| Location::new(written).web_address();
        assert_eq!(
            pages("http://me:w@h.org:3000/x/O/r.git/").unwrap(),
            "http://h.org:3000/x/O/r"
        );
        assert_eq!(
            pages("ssh://git@h.org:2222/O/r.git").unwrap(),
            "https://h.org/O/r"
        );
        assert_eq!(pages("/srv/r"), None);
    }
}
