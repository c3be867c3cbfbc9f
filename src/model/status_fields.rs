//! A fix's upstream status in the fields of a patch's header: Yocto's, and those of DEP-3.

use itertools::Itertools;

use super::commit_id::is_hash;
use super::upstream::{Status, Upstream};
use crate::text::lines;

/// The keys that tell a status, in lower case.
const KEYS: [&str; 4] = ["upstream-status", "forwarded", "origin", "applied-upstream"];

/// Yocto has one word for `candidate` and `unknown`, and this remark tells them apart.
const UNDECIDED: &str = "not yet decided";

/// Whose fields a header is to have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StatusFields {
    Yocto,
    YoctoAndDep3,
}

/// Looks up a field of a header by its key in lower case.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

/// The status that a header's fields tell. Yocto's comes first.
pub fn read(field: Lookup<'_>) -> Option<Upstream> {
    let Some(value) = field("upstream-status") else {
        return dep3_status(field);
    };
    let mut upstream = yocto_status(value)?;
    // Yocto also has one word for what we took from upstream and what it took from us.
    if upstream.status == Status::Backport && field("applied-upstream").is_some() {
        upstream.status = Status::Merged;
    }
    Some(upstream)
}

/// The prose, followed by the fields that read back as this status. A line of the prose that
/// would be taken for one of them is quoted.
pub fn append(prose: &str, upstream: &Upstream, fields: StatusFields) -> String {
    let quoted = prose.trim_end().split('\n').map(|line| {
        let key = line.split_once(':').map(|(key, _)| key.to_lowercase());
        if key.is_some_and(|key| KEYS.contains(&key.as_str())) {
            format!("> {line}")
        } else {
            line.to_owned()
        }
    });

    let mut status = vec![format!("Upstream-Status: {}", yocto_value(upstream))];
    if fields == StatusFields::YoctoAndDep3 || upstream.status == Status::Merged {
        status.extend(dep3_field(upstream));
    }
    format!("{}\n\n{}", quoted.format("\n"), status.join("\n"))
}

fn yocto_value(upstream: &Upstream) -> String {
    let reference = upstream.reference();
    let reason = lines::one_line(upstream.reason.as_deref().unwrap_or_default());
    match upstream.status {
        Status::Unknown => format!("Pending [{UNDECIDED}]"),
        Status::Candidate => "Pending".to_owned(),
        Status::Local => format!("Inappropriate [{reason}]"),
        Status::Rejected => format!("Denied [{reason}]"),
        Status::Submitted => format!("Submitted [{reference}]"),
        Status::Merged | Status::Backport => format!("Backport [{reference}]"),
    }
}

fn dep3_field(upstream: &Upstream) -> Option<String> {
    let url = upstream.url.as_deref().map(lines::one_line);
    let commit = upstream
        .commit
        .as_ref()
        .map(|hash| format!("commit:{hash}"));
    let place = url.clone().or(commit).unwrap_or_default();

    Some(match upstream.status {
        Status::Unknown => return None,
        Status::Candidate => "Forwarded: no".to_owned(),
        Status::Local => "Forwarded: not-needed".to_owned(),
        Status::Submitted | Status::Rejected => {
            format!("Forwarded: {}", url.as_deref().unwrap_or("yes"))
        }
        Status::Merged => format!("Applied-Upstream: {place}"),
        Status::Backport => format!("Origin: backport, {place}"),
    })
}

/// Reads the value of `Upstream-Status`, such as `Submitted [where]`.
fn yocto_status(value: &str) -> Option<Upstream> {
    let (word, rest) = value
        .split_once([' ', '\t', '[', ':', ',', '\n'])
        .unwrap_or((value, ""));
    let rest = rest.trim();
    let rest = rest.strip_prefix('[').unwrap_or(rest);
    let rest = rest.strip_suffix(']').unwrap_or(rest);
    let detail = if rest.is_empty() { value } else { rest };

    match word.to_lowercase().as_str() {
        "pending" if detail == UNDECIDED => Some(Upstream::default()),
        "pending" => Some(Upstream::with_status(Status::Candidate)),
        "submitted" => Some(with_reference(Status::Submitted, detail)),
        "accepted" => Some(with_reference(Status::Merged, detail)),
        "backport" => Some(with_reference(Status::Backport, detail)),
        "denied" => Some(with_reason(Status::Rejected, detail)),
        "inappropriate" | "inactive-upstream" => Some(with_reason(Status::Local, detail)),
        _ => None,
    }
}

/// Reads DEP-3's `Origin`, `Applied-Upstream` and `Forwarded`. The first that tells decides.
fn dep3_status(field: Lookup<'_>) -> Option<Upstream> {
    if let Some(origin) = field("origin") {
        let category = origin.to_lowercase();
        if category.starts_with("upstream") || category.starts_with("backport") {
            return Some(with_reference(Status::Backport, origin));
        }
    }
    if let Some(applied) = field("applied-upstream") {
        return Some(with_reference(Status::Merged, applied));
    }

    // Without the field, a patch counts as forwarded if it names a bug in upstream's tracker.
    let bug = field("bug").filter(|bug| find_url(bug).is_some());
    let forwarded = field("forwarded").or(bug)?;
    let lowercase = forwarded.to_lowercase();
    let words: Vec<&str> = lowercase.split(|c: char| !c.is_alphanumeric()).collect();
    let upstream = match words[..] {
        ["no", ..] | ["not", "yet", ..] => Upstream::with_status(Status::Candidate),
        ["not", "needed", ..] => {
            let reason = format!("its header says `Forwarded: {forwarded}`");
            with_reason(Status::Local, &reason)
        }
        _ if forwarded.contains("://") => with_reference(Status::Submitted, forwarded),
        // `Forwarded: yes` leaves it to the `Bug` field to say where.
        _ => with_reference(Status::Submitted, field("bug").unwrap_or(forwarded)),
    };
    Some(upstream)
}

fn with_reason(status: Status, reason: &str) -> Upstream {
    Upstream {
        reason: Some(lines::one_line(reason)),
        ..Upstream::with_status(status)
    }
}

/// Takes the URL and the commit out of free text. With neither, the text itself stands as the URL.
fn with_reference(status: Status, text: &str) -> Upstream {
    let mut upstream = Upstream::with_status(status);
    upstream.url = find_url(text).map(str::to_owned);
    // What is only submitted has no commit upstream yet.
    if status != Status::Submitted {
        upstream.commit = find_commit(text).map(str::to_owned);
    }

    if upstream.url.is_none() && upstream.commit.is_none() {
        upstream.url = Some(lines::one_line(text));
    }
    upstream
}

fn find_url(text: &str) -> Option<&str> {
    text.split([' ', ',', '\n', '[', ']', '<', '>'])
        .find(|word| word.contains("://"))
}

/// Finds a hash. A short one could be any number, so it must stand alone or be called a commit.
fn find_commit(text: &str) -> Option<&str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| is_hash(word))
        .find(|hash| hash.len() == 40 || *hash == text || text.contains("commit"))
}
