//! What the text above a diff says about it: mail headers, DEP-3 fields, Yocto's `Upstream-Status`.

use super::commit::mail_date;
use super::upstream::{Status, Upstream, is_hash};
use crate::text::{encoding, lines};

#[derive(Default)]
pub struct PatchHeader {
    pub title: Option<String>,
    pub description: String,
    pub author: Option<String>,
    pub date: Option<String>,
    pub links: Vec<String>,
    pub upstream: Upstream,
}

const FIELDS: &[&str] = &[
    "applied-upstream",
    "author",
    "content-transfer-encoding",
    "content-type",
    "date",
    "description",
    "forwarded",
    "from",
    "last-update",
    "last-updated",
    "message-id",
    "mime-version",
    "origin",
    "patch-name",
    "subject",
    "upstream-status",
];

impl PatchHeader {
    pub fn read(header: &[u8]) -> Self {
        let text = encoding::prose(header);
        let mut fields: Vec<(String, String)> = Vec::new();
        let mut prose = String::new();
        let mut in_field = false;
        for line in text
            .lines()
            .take_while(|line| line.trim_end() != "---")
            .filter(|line| !line.ends_with(" Mon Sep 17 00:00:00 2001"))
        {
            let line = line
                .strip_prefix("# DP:")
                .or(line.strip_prefix('#'))
                .map_or(line, |rest| rest.strip_prefix(' ').unwrap_or(rest));
            let field = line
                .split_once(':')
                .map(|(key, value)| (key.to_lowercase(), value.trim().to_owned()));
            let field = field.filter(|(key, _)| {
                FIELDS.contains(&key.as_str()) || key == "bug" || key.starts_with("bug-")
            });
            let goes_on = in_field && line.starts_with([' ', '\t']) && !line.trim().is_empty();
            in_field = goes_on || field.is_some();
            match (field, fields.last_mut()) {
                (Some(field), _) => fields.push(field),
                (None, Some((_, value))) if goes_on => {
                    value.extend(["\n", if line.trim() == "." { "" } else { line.trim() }])
                }
                _ => prose.extend([line, "\n"]),
            }
        }
        let get = |name: &str| {
            fields
                .iter()
                .find(|(key, value)| key == name && !value.is_empty())
                .map(|(_, value)| value.as_str())
        };
        let description = format!(
            "{}\n\n{}",
            get("description").unwrap_or_default().trim(),
            prose.trim()
        )
        .trim()
        .to_owned();
        let subject = get("subject").map(|subject| {
            let subject = decode_words(subject);
            subject
                .strip_prefix("[PATCH")
                .and_then(|rest| rest.split_once(']'))
                .map_or(subject.as_str(), |(_, rest)| rest)
                .trim()
                .to_owned()
        });
        let first_line = description
            .lines()
            .next()
            .map(|line| line.trim().trim_end_matches(['.', ':']).to_owned());
        Self {
            title: subject.or(first_line).filter(|title| !title.is_empty()),
            author: get("from").or(get("author")).map(decode_words),
            date: get("date")
                .or(get("last-update"))
                .filter(|date| mail_date(date).is_ok())
                .map(str::to_owned),
            links: fields
                .iter()
                .filter(|(key, value)| key.starts_with("bug") && value.contains("://"))
                .map(|(_, url)| lines::one_line(url))
                .collect(),
            upstream: status(&get)
                .filter(|upstream| upstream.validate().is_ok())
                .unwrap_or_default(),
            description,
        }
    }
}

fn decode_words(value: &str) -> String {
    let flat = lines::one_line(value);
    mailparse::parse_header(format!("Key: {flat}").as_bytes())
        .map_or(flat, |(header, _)| header.get_value())
}

fn status<'a>(get: &dyn Fn(&str) -> Option<&'a str>) -> Option<Upstream> {
    let because = |status: Status, reason: &str| {
        Some(Upstream {
            reason: Some(lines::one_line(reason)),
            ..Upstream::with_status(status)
        })
    };
    if let Some(value) = get("upstream-status") {
        let (word, rest) = value.split_once([' ', '[', '\n']).unwrap_or((value, ""));
        let detail = Some(rest.trim())
            .map(|rest| rest.strip_prefix('[').unwrap_or(rest))
            .map(|rest| rest.strip_suffix(']').unwrap_or(rest))
            .filter(|detail| !detail.is_empty())
            .unwrap_or(value);
        return match word.to_lowercase().as_str() {
            "pending" => Some(Upstream::with_status(Status::Candidate)),
            "submitted" => Some(referring(Status::Submitted, detail)),
            "accepted" => Some(referring(Status::Merged, detail)),
            "backport" => Some(referring(Status::Backport, detail)),
            "denied" => because(Status::Rejected, detail),
            "inappropriate" | "inactive-upstream" => because(Status::Local, detail),
            _ => None,
        };
    }
    let origin = get("origin").filter(|origin| {
        ["upstream", "backport"]
            .iter()
            .any(|kind| origin.to_lowercase().starts_with(kind))
    });
    let forwarded = get("forwarded").map(|value| {
        (
            value
                .split(|c: char| c.is_whitespace() || c == ',')
                .next()
                .unwrap_or_default()
                .to_lowercase(),
            value,
        )
    });
    match (origin, get("applied-upstream"), forwarded) {
        (Some(origin), ..) => Some(referring(Status::Backport, origin)),
        (_, Some(applied), _) => Some(referring(Status::Merged, applied)),
        (.., Some((word, value))) => match word.as_str() {
            "no" => Some(Upstream::with_status(Status::Candidate)),
            "not-needed" => because(
                Status::Local,
                &format!("its header says `Forwarded: {value}`"),
            ),
            _ => Some(referring(
                Status::Submitted,
                get("bug")
                    .filter(|_| !value.contains("://"))
                    .unwrap_or(value),
            )),
        },
        _ => None,
    }
}

/// Takes the URL and the commit out of free text. With neither, the text itself says where to look.
fn referring(status: Status, text: &str) -> Upstream {
    let url = text
        .split([' ', ',', '\n', '[', ']', '<', '>'])
        .find(|word| word.contains("://"));
    let is_commit = |word: &&str| {
        is_hash(word) && (word.len() == 40 || text.contains("commit") || text == *word)
    };
    let commit = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .find(is_commit)
        .filter(|_| status != Status::Submitted);
    let url = url
        .map(str::to_owned)
        .or_else(|| commit.is_none().then(|| lines::one_line(text)));
    Upstream {
        url,
        commit: commit.map(str::to_owned),
        ..Upstream::with_status(status)
    }
}

/// The `Upstream-Status` line that reads back as this status.
pub fn status_line(upstream: &Upstream) -> Option<String> {
    let reference = [&upstream.url, &upstream.commit]
        .into_iter()
        .flatten()
        .cloned()
        .collect::<Vec<_>>()
        .join(", commit ");
    let reason = upstream.reason.as_deref().unwrap_or_default();
    let (word, detail) = match upstream.status {
        Status::Unknown => return None,
        Status::Candidate => return Some("Upstream-Status: Pending".to_owned()),
        Status::Local => ("Inappropriate", reason),
        Status::Rejected => ("Denied", reason),
        Status::Submitted => ("Submitted", reference.as_str()),
        Status::Merged => ("Accepted", reference.as_str()),
        Status::Backport => ("Backport", reference.as_str()),
    };
    Some(format!(
        "Upstream-Status: {word} [{}]",
        lines::one_line(detail)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_map_to_statuses_and_back() {
        let cases = [
            ("Forwarded: no", Status::Candidate),
            ("Forwarded: not-needed", Status::Local),
            ("Forwarded: https://example.org/pull/4", Status::Submitted),
            (
                "Origin: backport, https://example.org/commit/0123abcd\nForwarded: not-needed",
                Status::Backport,
            ),
            ("Applied-Upstream: 1.2, commit:0123abcd", Status::Merged),
            ("Origin: vendor", Status::Unknown),
            ("Upstream-Status: Pending", Status::Candidate),
            ("Upstream-Status: Inappropriate [packaging]", Status::Local),
            ("Upstream-Status: Denied", Status::Rejected),
        ];
        for (fields, status) in cases {
            let header =
                PatchHeader::read(format!("Description: Title\n More.\n{fields}\n").as_bytes());
            assert_eq!(
                (header.title.as_deref(), header.upstream.status),
                (Some("Title"), status),
                "{fields}"
            );
            let line = status_line(&header.upstream).unwrap_or_default();
            assert_eq!(
                PatchHeader::read(line.as_bytes()).upstream,
                header.upstream,
                "{line}"
            );
        }
    }
}
