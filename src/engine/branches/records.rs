//! Merges two versions of a record key by key. To git, changes to keys side by side are a conflict.

use itertools::Itertools;
use serde_yaml::Value;

use crate::diagnostic::{Cause, Diagnostic, Result};
use crate::model::yaml::Document;
use crate::text::Alignment;
use crate::text::merge::{self, KeptSides, Merged, Side};

/// If both sides have changed one of these, either value will do: a file's name, why a fix is out, and a
/// version that upstream has seen.
const EITHER_WILL_DO: [&str; 3] = ["patch", "retired", "upstream.seen"];

/// A key's value in the base, in the record that is being changed, and in the one that the changes are from.
type KeyValues<'v> = [Option<&'v Value>; 3];

/// The first record with the second's changes.
pub(super) fn merged(base: &Document, first: &Document, second: &Document) -> Result<Document> {
    let [old, own, other]: [Value; 3] = [base.parse()?, first.parse()?, second.parse()?];
    let mut merged = first.clone();
    for (key, [old, own, other]) in changed_keys("", [Some(&old), Some(&own), Some(&other)]) {
        let value = match (old, own, other) {
            _ if own == old => other.cloned(),
            (_, Some(Value::String(_)), Some(Value::String(_)))
                if EITHER_WILL_DO.contains(&key.as_str()) =>
            {
                continue;
            }
            _ => Some(
                with_both_additions(&key, [old, own, other])
                    .ok_or_else(|| two_values(first, &key))?,
            ),
        };
        put(&mut merged, &key, value)?;
    }

    // Where the lines of both sides together say the same, they keep their comments and their layout.
    for [one, other] in [[first, second], [second, first]] {
        let [old, one, other] = [base, one, other].map(|it| it.text.as_bytes());
        let marked =
            Merged::new(old, one, other, Alignment::Histogram).text(Side::Marked("theirs"));
        let joined = Document::new(
            &first.file,
            &merge::without_markers(&marked, KeptSides::Both),
        )?;
        if joined.parse::<Value>().ok() == Some(merged.parse()?) {
            merged.text = joined.text;
            return Ok(merged);
        }
    }

    // Otherwise a comment may have lost its place, and goes to the end.
    let is_wanted = |comment: &&str| {
        !base.text.contains(comment)
            || (first.text.contains(comment) && second.text.contains(comment))
    };
    for comment in comments(first).chain(comments(second)).filter(is_wanted) {
        if !merged.text.contains(comment) {
            merged.text += &format!("{comment}\n");
        }
    }
    Ok(merged)
}

/// The record without what it has been given of the change from `old` to `new`, which are another fix's.
/// `own` are its versions in the merge's commits.
pub(super) fn without_change_of(
    record: &Document,
    own: &[&Document],
    [old, new]: &[Value; 2],
) -> Result<Document> {
    let found: Value = record.parse()?;
    let own: Vec<Value> = own.iter().map(|it| it.parse()).collect::<Result<_>>()?;
    let mut mended = record.clone();
    for (key, [.., foreign]) in changed_keys("", [Some(old), Some(old), Some(new)]) {
        let value_in = |it| key.split('.').try_fold(it, |it: &Value, name| it.get(name));
        if value_in(&found) == foreign && own.iter().all(|it| value_in(it) != foreign) {
            put(&mut mended, &key, own.last().and_then(value_in).cloned())?;
        }
    }
    Ok(mended)
}

fn comments(record: &Document) -> impl Iterator<Item = &str> {
    record.text.lines().filter_map(|line| {
        let mut signs = line.match_indices('#').map(|(at, _)| at);
        let start = signs.find(|at| *at == 0 || line[..*at].ends_with([' ', '\t']))?;
        Some(&line[start..])
    })
}

/// The innermost keys at which the last value differs from both others.
fn changed_keys<'v>(key: &str, values: KeyValues<'v>) -> Vec<(String, KeyValues<'v>)> {
    let [old, own, other] = values;
    if other == old || other == own {
        return Vec::new();
    }
    let [Some(Value::Mapping(own)), Some(Value::Mapping(other))] = [own, other] else {
        return vec![(key.to_owned(), values)];
    };
    let names = own.keys().chain(other.keys()).filter_map(Value::as_str);
    let inside = names.unique().flat_map(|name| {
        let values = values.map(|value| value?.get(name));
        changed_keys(format!("{key}.{name}").trim_start_matches('.'), values)
    });
    inside.collect()
}

/// A list to which each side has only added, such as that of the tests. Edits build on each other, so
/// theirs must have been added at the end.
fn with_both_additions(key: &str, [old, own, other]: KeyValues<'_>) -> Option<Value> {
    let old = old.map_or(Some(&[][..]), |it| Some(it.as_sequence()?))?;
    let (own, other) = (own?.as_sequence()?, other?.as_sequence()?);
    let has_only_added = |list: &[Value]| match key {
        "patch" => list.starts_with(old),
        _ => old.iter().all(|it| list.contains(it)),
    };
    if !has_only_added(own) || !has_only_added(other) {
        return None;
    }
    let all = own
        .iter()
        .chain(other.iter().filter(|it| !own.contains(it)));
    Some(all.cloned().collect())
}

fn put(document: &mut Document, key: &str, value: Option<Value>) -> Result<()> {
    match value {
        Some(value) if key.contains('.') => document.set(key, value),
        Some(value) => document.set_block(key, value),
        None => document.remove(key),
    }
}

fn two_values(record: &Document, key: &str) -> Diagnostic {
    let error = record.invalid(
        key,
        format!("two branches have changed `{key}`, and conflict"),
    );
    (error.caused_by(Cause::ConflictMarkers))
        .help("resolve the conflict markers in this record, and run `fixstack render`")
}
