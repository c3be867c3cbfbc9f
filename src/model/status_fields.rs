//! A fix's upstream status in the fields of a patch's header: Yocto's, Buildroot's, and those of DEP-3.

use itertools::Itertools;

use super::commit_id::is_hash;
use super::pull_request::PullRequest;
use super::references::{find_commit, find_url, starts_with_url};
use super::upstream::{Status, Upstream};
use crate::text::line_end::LineEnd;
use crate::text::{encoding, lines};

/// The keys that tell a status, in lower case.
const KEYS: [&str; 4] = ["upstream-status", "forwarded", "origin", "applied-upstream"];

/// Yocto has one word for `candidate` and `unknown`, and this remark tells them apart.
const UNDECIDED: &str = "not yet decided";
/// Buildroot has no words for a status, and these remarks stand for ours.
const UNSUBMITTED: &str = "not yet submitted";
const REJECTED: &str = "rejected: ";

/// The first words with which people deny what a field's key says. `n` is that of `n/a`.
const DENIALS: &[&str] = &[
    "no", "not", "none", "nope", "never", "false", "n", "na", "pending", "unknown", "todo", "tbd",
    "rejected", "declined",
];

/// Whose fields a header is to have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StatusFields {
    Yocto,
    YoctoAndDep3,
}

/// Looks up a field of a header by its key in lower case.
type FieldLookup<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

/// The status that a header's fields tell. Yocto's comes first.
pub fn read(field: FieldLookup<'_>) -> Option<Upstream> {
    let Some(value) = field("upstream-status") else {
        return field("upstream")
            .and_then(buildroot_status)
            .or_else(|| dep3_status(field));
    };
    let mut upstream = yocto_status(value)?;
    // Yocto also has one word for what we took from upstream and what it took from us.
    if upstream.status == Status::Backport && affirmed(field, "applied-upstream").is_some() {
        upstream.status = Status::Merged;
    }
    // `Denied` has room only for the reason.
    if upstream.status == Status::Rejected
        && let Some(place) = affirmed(field, "forwarded")
    {
        let is_bare_yes = words(place) == ["yes"];
        upstream.url = with_reference(Status::Submitted, place)
            .url
            .filter(|_| !is_bare_yes);
    }
    Some(upstream)
}

/// How many of the `following` lines belong to this value of `Upstream-Status`. People wrap it
/// without the indentation that continues any other field.
pub fn wrapped_lines(value: &str, following: &[&str]) -> usize {
    let Some(next) = following.first().map(|line| line.trim()) else {
        return 0;
    };
    if value.is_empty() {
        return match yocto_status(next) {
            Some(_) => 1 + wrapped_lines(next, &following[1..]),
            None => 0,
        };
    }
    if value.contains('[') {
        return lines_to_closing_bracket(value, following).unwrap_or(0);
    }

    let bracketed = if next.starts_with('[') {
        lines_to_closing_bracket(next, &following[1..]).map(|more| 1 + more)
    } else {
        None
    };
    match yocto_status(value).map(|upstream| upstream.status) {
        Some(Status::Local | Status::Rejected) => bracketed.unwrap_or(0),
        Some(status) if status.can_land() && find_url(value).is_none() => {
            // A bracket that names no place is a remark, as in `[AB: refreshed for 1.2]`.
            let length = bracketed.unwrap_or(usize::from(starts_with_url(next)));
            let detail = following[..length].join(" ");
            let detail = detail.trim().trim_matches(['[', ']']);
            let names_place = find_url(detail).or(find_commit(detail)).is_some();
            if names_place { length } else { 0 }
        }
        _ => 0,
    }
}

/// How many more lines it takes to close the brackets that `first` opens, if they are closed.
fn lines_to_closing_bracket(first: &str, following: &[&str]) -> Option<usize> {
    let mut open = first.matches('[').count();
    let mut closed = first.matches(']').count();
    if closed >= open || first.ends_with(']') {
        return Some(0);
    }

    for (index, line) in following.iter().enumerate() {
        open += line.matches('[').count();
        closed += line.matches(']').count();
        if closed >= open {
            return Some(index + 1);
        }
    }
    None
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
    let is_more_than_yocto_says = match upstream.status {
        Status::Merged => true,
        Status::Rejected => upstream.url.is_some(),
        _ => false,
    };
    if fields == StatusFields::YoctoAndDep3 || is_more_than_yocto_says {
        status.extend(dep3_field(upstream));
    }
    format!("{}\n\n{}", quoted.format("\n"), status.join("\n"))
}

/// A patch's header with this status in the fields that it has for one. All else keeps its bytes.
pub fn replace(header: &[u8], upstream: &Upstream) -> Vec<u8> {
    let lines = lines::split(header);
    let texts = lines.iter().map(|line| encoding::lossy(line)).collect_vec();
    let texts = texts.iter().map(|text| text.trim_end()).collect_vec();

    // Beside Yocto's field, a line that starts like Buildroot's is the author's own remark.
    let has_yoctos = (texts.iter()).any(|it| it.to_lowercase().starts_with("upstream-status:"));

    let mut replaced = Vec::new();
    let mut dep3 = dep3_field(upstream);
    let mut index = 0;
    while let Some(text) = texts.get(index) {
        let (key, value) = text.split_once(':').unwrap_or_default();
        let paragraph = texts[index + 1..]
            .split(|it| it.is_empty())
            .next()
            .unwrap_or_default();
        let mut more = paragraph
            .iter()
            .take_while(|it| it.starts_with([' ', '\t']))
            .count();
        let field = match key.to_lowercase().as_str() {
            "upstream-status" => {
                more = more.max(wrapped_lines(value.trim(), paragraph));
                Some(format!("{key}: {}", yocto_value(upstream)))
            }
            "upstream" if !has_yoctos => Some(format!("{key}: {}", buildroot_value(upstream))),
            "forwarded" | "applied-upstream" => dep3.take(),
            "origin" if tells_of_backport(value.trim()) => dep3.take(),
            _ => {
                replaced.extend(lines[index]);
                index += 1;
                continue;
            }
        };
        if let Some(field) = field {
            replaced.extend(field.bytes());
            replaced.extend(LineEnd::at(lines[index], 0).as_bytes());
        }
        index += 1 + more;
    }
    replaced
}

/// Buildroot asks for a URL, or for `N/A` with the reason.
fn buildroot_value(upstream: &Upstream) -> String {
    let reference = upstream.reference();
    let reason = lines::one_line(upstream.reason.as_deref().unwrap_or_default());
    match upstream.status {
        Status::Unknown => format!("N/A ({UNDECIDED})"),
        Status::Candidate => format!("N/A ({UNSUBMITTED})"),
        Status::Local => format!("N/A ({reason})"),
        Status::Rejected if reference.is_empty() => format!("N/A ({REJECTED}{reason})"),
        Status::Rejected => format!("{reference} ({REJECTED}{reason})"),
        Status::Merged => format!("{reference} (merged)"),
        Status::Backport if upstream.hash().is_none() => format!("{reference} (backport)"),
        Status::Submitted | Status::Backport => reference,
    }
}

/// Reads the value of Buildroot's `Upstream`, if it is one.
pub fn buildroot_status(value: &str) -> Option<Upstream> {
    let value = value.trim();
    let is_none = ["n/a", "not applicable"]
        .iter()
        .find(|it| value.to_lowercase().starts_with(**it));
    if let Some((_, reason)) = value.split_once(&format!("({REJECTED}")) {
        let url = find_url(value).map(str::to_owned);
        let rejected = with_reason(Status::Rejected, reason.trim_end_matches(')'));
        return Some(Upstream { url, ..rejected });
    }
    if let Some(start) = is_none {
        let rest = value
            .get(start.len()..)?
            .trim_start_matches([' ', ',', '-', ':']);
        let inside = rest.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
        return Some(match inside.unwrap_or(rest) {
            UNDECIDED => Upstream::default(),
            UNSUBMITTED => Upstream::with_status(Status::Candidate),
            "" => with_reason(
                Status::Local,
                &format!("its header says `Upstream: {value}`"),
            ),
            reason => with_reason(Status::Local, reason),
        });
    }

    if !starts_with_url(value) && !is_hash(value.split_whitespace().next()?) {
        return None;
    }
    let taken = with_reference(Status::Backport, value);
    let is_of_request = find_url(value).and_then(PullRequest::of).is_some();
    Some(if value.ends_with("(merged)") {
        with_reference(Status::Merged, value)
    } else if (taken.hash().is_some() && !is_of_request) || value.ends_with("(backport)") {
        taken
    } else {
        with_reference(Status::Submitted, value)
    })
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
    let end = value.find([' ', '\t', '[', ':', ',', '\n']);
    let (word, rest) = value.split_at(end.unwrap_or(value.len()));
    let rest = rest.trim_start_matches([':', ',']).trim();
    let inside = rest.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
    let rest = inside.unwrap_or(rest).trim();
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
fn dep3_status(field: FieldLookup<'_>) -> Option<Upstream> {
    if let Some(origin) = field("origin").filter(|it| tells_of_backport(it)) {
        return Some(with_reference(Status::Backport, origin));
    }
    if let Some(applied) = affirmed(field, "applied-upstream") {
        return Some(with_reference(Status::Merged, applied));
    }

    // Without the field, a patch counts as forwarded if it names a bug in upstream's tracker.
    let bug = field("bug").filter(|bug| find_url(bug).is_some());
    let forwarded = field("forwarded").or(bug)?;
    let upstream = match &words(forwarded)[..] {
        [first, second, ..] if first == "not" && second == "needed" => {
            let reason = format!("its header says `Forwarded: {forwarded}`");
            with_reason(Status::Local, &reason)
        }
        _ if is_denial(forwarded) => Upstream::with_status(Status::Candidate),
        _ if forwarded.contains("://") => with_reference(Status::Submitted, forwarded),
        // `Forwarded: yes` leaves it to the `Bug` field to say where.
        _ => with_reference(Status::Submitted, field("bug").unwrap_or(forwarded)),
    };
    Some(upstream)
}

fn tells_of_backport(origin: &str) -> bool {
    let category = origin.to_lowercase();
    category.starts_with("upstream") || category.starts_with("backport")
}

/// The value of a field, unless it says no.
fn affirmed<'a>(field: FieldLookup<'a>, key: &str) -> Option<&'a str> {
    field(key).filter(|value| !is_denial(value))
}

fn is_denial(value: &str) -> bool {
    words(value)
        .first()
        .is_none_or(|word| DENIALS.contains(&word.as_str()))
}

/// The words of a value, in lower case.
fn words(value: &str) -> Vec<String> {
    let words = value.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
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
