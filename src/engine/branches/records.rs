//! Merges two versions of a record key by key. To git, changes to keys side by side are a conflict.

use itertools::Itertools;
use serde_yaml::Value;

use crate::model::record::Record;
use crate::model::yaml::Document;

/// If both sides have changed one of these, either value will do: a file's name, why a fix is out, and a
/// version that upstream has seen.
const EITHER_WILL_DO: [&str; 3] = ["patch", "retired", "upstream.seen"];

/// The first record with the second's changes. There is none if both have changed one key.
pub(super) fn merged(base: &Document, first: &Document, second: &Document) -> Option<Document> {
    let [old, own, other] = [base, first, second].map(|it| it.parse::<Value>().ok());
    let mut merged = first.clone();
    take_changes(
        &mut merged,
        "",
        [old.as_ref(), own.as_ref(), other.as_ref()],
    )?;
    Record::read(&merged).ok()?;

    // A comment belongs to no key, and would be lost.
    let mut comments = second.text.lines().filter_map(comment_in);
    comments
        .all(|it| base.text.contains(it) || merged.text.contains(it))
        .then_some(merged)
}

fn comment_in(line: &str) -> Option<&str> {
    line.find('#').map(|start| &line[start..])
}

fn take_changes(merged: &mut Document, key: &str, values: [Option<&Value>; 3]) -> Option<()> {
    let [old, own, other] = values;
    if other == old || other == own {
        return Some(());
    }

    if let [Some(Value::Mapping(own)), Some(Value::Mapping(other))] = [own, other] {
        for name in own.keys().chain(other.keys()).unique() {
            let inner = format!("{key}.{}", name.as_str()?);
            let values = values.map(|value| value?.get(name));
            take_changes(merged, inner.trim_start_matches('.'), values)?;
        }
        return Some(());
    }

    let are_texts = [own, other]
        .iter()
        .all(|it| it.is_some_and(Value::is_string));
    match other.cloned() {
        _ if own != old => (are_texts && EITHER_WILL_DO.contains(&key)).then_some(()),
        Some(value) if key.contains('.') => merged.set(key, value).ok(),
        Some(value) => merged.set_block(key, value).ok(),
        None => merged.remove(key).ok(),
    }
}
