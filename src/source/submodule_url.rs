//! The URLs in a `.gitmodules`. They are someone else's text, so only plain ones reach git.

use super::location::{is_remote, local_path};

const SCHEMES: [&str; 7] = ["https", "http", "git", "ssh", "git+ssh", "ssh+git", "file"];

/// Why git must not be given this URL, if it must not.
pub fn objection(url: &str) -> Option<&'static str> {
    if url.is_empty() {
        return Some("is empty");
    }
    if url.contains(char::is_control) || url.to_lowercase().contains("%0a") {
        return Some("holds a control character");
    }

    let mut address = url;
    if is_remote(url)
        && let Some((scheme, rest)) = url.split_once(':')
    {
        let after_slashes = rest.strip_prefix("//");
        let names_a_helper = rest.starts_with(':') && !scheme.contains('[');
        if names_a_helper || (after_slashes.is_some() && !SCHEMES.contains(&scheme)) {
            return Some("would have git run another program");
        }
        address = after_slashes.unwrap_or(url);
    }

    let authority = address.split('/').next().unwrap_or_default();
    let mut parts = authority.split(['@', '[', ':']);
    let is_option = |part: &str| part.starts_with('-') || part.to_lowercase().starts_with("%2d");
    parts
        .any(is_option)
        .then_some("would be taken for an option")
}

/// The place that `url` names for a repository at `parent`. A repository on another machine cannot
/// name a folder of this one.
pub fn resolve(parent: &str, url: &str) -> Option<String> {
    let is_relative = url.starts_with("./") || url.starts_with("../");
    let resolved = if is_relative || (!is_remote(url) && !url.starts_with('/')) {
        join(parent, url)?
    } else {
        url.to_owned()
    };

    let leaves_its_machine = local_path(parent).is_none() && local_path(&resolved).is_some();
    (!leaves_its_machine && objection(&resolved).is_none()).then_some(resolved)
}

/// Follows a relative path from a location. It cannot change the host.
fn join(parent: &str, path: &str) -> Option<String> {
    let host_end = match parent.split_once("://") {
        Some((scheme, rest)) => scheme.len() + 3 + rest.find('/').map_or(rest.len(), |at| at + 1),
        None if is_remote(parent) => parent.find(':')? + 1,
        None => 0,
    };
    let (host, folder) = parent.split_at(host_end);
    let root = if folder.starts_with('/') { "/" } else { "" };

    let mut names = Vec::new();
    for name in folder.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => _ = names.pop(),
            ".." if !host.is_empty() => return None,
            _ => names.push(name),
        }
    }
    let slash = if host.is_empty() || host.ends_with(['/', ':']) {
        ""
    } else {
        "/"
    };
    Some(format!("{host}{slash}{root}{}", names.join("/")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_urls_start_at_the_parent() {
        for (parent, url, resolved) in [
            ("https://h/a/b.git", "../c", Some("https://h/a/c")),
            ("https://h/a/b/", "../../x/c", Some("https://h/x/c")),
            ("https://h/a", "./c", Some("https://h/a/c")),
            ("git@h:a/b", "../../x/c", Some("git@h:x/c")),
            ("file:///srv/b", "../c", Some("file:///srv/c")),
            ("../up", "../../c", Some("../../c")),
            ("/srv/b", "/other/c", Some("/other/c")),
            ("https://h/a", "../../other/c", None),
            ("https://h/a", "/home/c", None),
            ("https://h/a", "file:///home/c", None),
            ("up", "../-c", None),
        ] {
            assert_eq!(resolve(parent, url).as_deref(), resolved, "{parent} {url}");
        }
    }

    #[test]
    fn only_plain_urls_pass() {
        for url in [
            "-u./x",
            "ext::x",
            "fd::3",
            "x://h/a",
            "ssh://-o/a",
            "me@-o:a",
            "../a%0Ab",
            "",
        ] {
            assert!(objection(url).is_some(), "{url}");
        }
        for url in [
            "git@my-host:a/-b",
            "https://[::1]:80/a",
            "../a::b",
            "/srv/a",
        ] {
            assert_eq!(objection(url), None, "{url}");
        }
    }
}
