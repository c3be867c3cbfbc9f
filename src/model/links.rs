//! Takes logins and tokens out of the URLs in a text, such as a record's links or a message.
//!
//! A link needs its query and its fragment, so unlike a [`Location`](super::Location) it loses only
//! the parameters that are named like a secret. It may stand in prose and be malformed, so it is
//! not parsed, and all else stays byte for byte.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::fixed_regex;

/// A text without the logins and tokens of the URLs in it.
pub fn without_secrets(text: &str) -> String {
    // A URL that has been taken for a path has lost a slash.
    const SCHEME: &str = "[[:alpha:]][[:alnum:]+]+:/";
    // After a colon that starts no port, even a slash belongs to the password.
    const WITH_PASSWORD: &str = concat!(
        r"[^\s/?#:\[(),]*:",
        r"(?:[^\s/?#0-9]|[0-9]+[^\s/?#)0-9])",
        r"[^\s@]*@(?:[^\s/@]*@)*",
    );
    const PLAIN: &str = r"[^\s/?#(),]+@";
    static WITH_LOGIN: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(&format!("({SCHEME})/?({WITH_PASSWORD}|{PLAIN})")));
    static PARAMETERS: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(&format!(r#"({SCHEME}[^\s"`<>?#]*)([?#][^\s"`<>]*)"#)));

    if !text.contains(":/") {
        return text.to_owned();
    }
    let text = WITH_LOGIN.replace_all(text, |found: &Captures<'_>| {
        let (_, [scheme, login]) = found.extract();
        match login.split([':', '@']).next() {
            Some(account) if scheme.contains("ssh") => format!("{scheme}/{account}@"),
            _ => format!("{scheme}/"),
        }
    });
    let text = PARAMETERS.replace_all(&text, |found: &Captures<'_>| {
        found[1].to_owned() + &without_tokens(&found[2])
    });
    text.into_owned()
}

/// A link's query and fragment without their secret parameters.
fn without_tokens(tail: &str) -> String {
    static PARAMETER: LazyLock<Regex> = LazyLock::new(|| fixed_regex("([?#&;])([^?#&;]*)"));

    let mut public = String::new();
    // If the first parameter goes, the next one takes its `?` or `#`.
    let mut freed_sign = None;
    for found in PARAMETER.captures_iter(tail) {
        let (_, [own_sign, parameter]) = found.extract();
        let freed = freed_sign.take().filter(|_| own_sign != "#");
        let sign = freed.unwrap_or(own_sign);
        let is_rest_of_secret = freed.is_some() && own_sign != "&" && !parameter.contains('=');
        if is_secret_parameter(parameter) || is_rest_of_secret {
            freed_sign = Some(sign);
            // Prose may follow a link without a space.
            public.extend(parameter.find([')', ',']).map(|end| &parameter[end..]));
        } else {
            public.extend([sign, parameter]);
        }
    }
    public
}

pub(super) fn is_secret_parameter(parameter: &str) -> bool {
    const SECRETS: &[&str] = &[
        r"^[^=]*(?:token|secret|passw(?:or)?d|pwd|credential|jwt)(?:\[\])?=",
        r"^[^=]*(?:auth|authorization|sig|signature)=",
        r"^[^=]*(?:api|app|access|secret|private|auth|license|subscription)[_-]?key=",
        r"^(?:[^=]*[_-])?pass=",
        // Any `key` but that of an issue, such as `LIB-123`.
        r"^key=(?:[^-]*$|.*-.*[^0-9])",
        // A short `sort_key` or the like names a column.
        r"^[^=]*key=[[:alnum:]_%+/-]{20}",
    ];
    static SECRET: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(&format!("(?i){}", SECRETS.join("|"))));
    SECRET.is_match(parameter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_loses_its_secrets_and_nothing_else() {
        for (written, public) in [
            ("see <https://me:word@h.org/x>.", "see <https://h.org/x>."),
            ("HTTPS://me:word@h.org/x", "HTTPS://h.org/x"),
            ("s3://me:word@bucket/x", "s3://bucket/x"),
            ("https://h.org/x?a=1&passwd=word", "https://h.org/x?a=1"),
            ("https://h.org/x?apiKey=word#top", "https://h.org/x#top"),
            ("https://h.org/?key=word", "https://h.org/"),
            ("https://h.org/x#access_token=word", "https://h.org/x"),
            ("https://h.org/?token=word&a=1", "https://h.org/?a=1"),
            (
                "https://h.org/?p=r;h=1;token=word",
                "https://h.org/?p=r;h=1",
            ),
            ("https://h.org/#/a?authorization=word", "https://h.org/#/a"),
            ("https://me:wo/rd@h.org/x", "https://h.org/x"),
            ("https://me:w@rd@[::1]:80/x", "https://[::1]:80/x"),
            ("[a](https://h.org?token=word), b", "[a](https://h.org), b"),
            ("https://h.org?token=wo;rd&a=1", "https://h.org?a=1"),
            ("https://me@g.org:wo/rd@h.org/x", "https://h.org/x"),
            ("https://me:)word(@h.org/x", "https://h.org/x"),
            ("https://me:123@h.org/x", "https://h.org/x"),
            ("_https://me:word@h.org/x_", "_https://h.org/x_"),
            ("https://g/https://me:word@h/x", "https://g/https://h/x"),
        ] {
            assert_eq!(without_secrets(written), public);
        }

        for plain in [
            "https://h.org/browse?key=LIB-123&sort_key=date&bypass=1",
            "https://h.org/q?done=100%&owner=me@g.org&q=token=a",
            "https://h.org:80/all/1.2%me@g.org/",
            "ssh://git@h.org/x",
            "[a](https://h.org),me@g.org",
            "https://h.org/?projectKey=org.example.project:library-core",
            "Is it https://h.org/x?",
            "https://h.org/x#/a?b=c&&d",
        ] {
            assert_eq!(without_secrets(plain), plain);
        }
    }
}
