//! The URLs in a `.gitmodules`. They are someone else's text, so only plain ones reach git.

use gix_url::{ArgumentSafety, Scheme};

use crate::model::Location;

/// Why git must not be given this URL, if it must not.
pub fn objection(url: &str) -> Option<&'static str> {
    if url.is_empty() {
        return Some("is empty");
    }
    if url.contains(char::is_control) || url.to_lowercase().contains("%0a") {
        return Some("holds a control character");
    }
    let Ok(parsed) = gix_url::parse(url) else {
        return Some("is malformed");
    };
    if matches!(
        parsed.scheme,
        Scheme::Ext | Scheme::Helper(_) | Scheme::HelperUrl(_)
    ) {
        return Some("would have git run another program");
    }

    let parts = [parsed.user_as_argument(), parsed.host_as_argument()];
    let is_dangerous = |part: &ArgumentSafety<'_>| matches!(part, ArgumentSafety::Dangerous(_));
    let is_option = url.starts_with('-')
        || parts.iter().any(is_dangerous)
        || (parsed.serialize_alternative_form && parsed.path.starts_with(b"-"));
    is_option.then_some("would be taken for an option")
}

/// The place that `url` names for a repository at `parent`. A repository on another machine cannot
/// name a folder of this one.
pub fn resolve(parent: &Location, url: &Location) -> Option<Location> {
    let resolved = if url.is_remote() || url.local_path()?.starts_with('/') {
        url.clone()
    } else {
        Location::new(join(parent, url.as_written())?)
    };

    let leaves_its_machine = parent.is_remote() && !resolved.is_remote();
    (!leaves_its_machine && objection(resolved.as_written()).is_none()).then_some(resolved)
}

/// Follows a relative path from a location. It cannot change the host.
fn join(start: &Location, path: &str) -> Option<String> {
    let parent = start.as_written();
    let host_end = match parent.split_once("://") {
        Some((scheme, rest)) => scheme.len() + 3 + rest.find('/').map_or(rest.len(), |at| at + 1),
        None if start.is_remote() => parent.find(':')? + 1,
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
            let found = resolve(&Location::new(parent), &Location::new(url));
            assert_eq!(
                found.as_ref().map(Location::as_written),
                resolved,
                "{parent} {url}"
            );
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
