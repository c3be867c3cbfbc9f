//! Changes one key of a YAML file and keeps the rest, comments and all.

use std::str::FromStr;

use serde_yaml::Value;
use yaml_edit::{YamlFile, YamlNode};

use super::yaml::Document;
use crate::diagnostic::{Diagnostic, Result};

enum Action {
    Set(Value),
    Remove,
    Push(Value),
}

impl Document {
    /// Sets a dotted key such as `layers.0.rev`.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> Result<()> {
        self.edit(key, &Action::Set(value.into()))
    }

    pub fn remove(&mut self, key: &str) -> Result<()> {
        self.edit(key, &Action::Remove)
    }

    /// Adds to the end of a list.
    pub fn push(&mut self, key: &str, value: impl Into<Value>) -> Result<()> {
        self.edit(key, &Action::Push(value.into()))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.line_end.convert(self.text.as_bytes())
    }

    /// The edited text is parsed again, and must mean just what was asked.
    fn edit(&mut self, key: &str, action: &Action) -> Result<()> {
        let path: Vec<&str> = key.split('.').collect();
        let before: Value = self.parse()?;
        let mut wanted = before.clone();
        let is_possible = edit_value(&mut wanted, &path, action).is_some();
        if is_possible && wanted == before {
            return Ok(());
        }
        let means_it = |text: &String| {
            is_possible && serde_yaml::from_str::<Value>(text).is_ok_and(|value| value == wanted)
        };
        self.text = edit_text(&self.text, &path, action)
            .filter(means_it)
            .ok_or_else(|| {
                Diagnostic::invalid(format!(
                    "cannot change `{key}` and keep the rest of the file as it is"
                ))
                .at(self.place(key))
                .help("write this part without anchors and aliases, then run the command again")
            })?;
        Ok(())
    }
}

fn edit_value(value: &mut Value, path: &[&str], action: &Action) -> Option<()> {
    fn child<'a>(value: &'a mut Value, name: &str) -> Option<&'a mut Value> {
        match name.parse::<usize>() {
            Ok(index) => value.get_mut(index),
            Err(_) => value.get_mut(name),
        }
    }
    let (last, parents) = path.split_last()?;
    let parent = parents
        .iter()
        .try_fold(value, |value, name| child(value, name))?;
    match (action, parent) {
        (Action::Push(item), parent) => child(parent, last)?.as_sequence_mut()?.push(item.clone()),
        (Action::Set(new), Value::Mapping(keys)) => drop(keys.insert((*last).into(), new.clone())),
        (Action::Remove, Value::Mapping(keys)) => drop(keys.remove(last)),
        (Action::Remove, Value::Sequence(items)) => {
            drop(items.remove(last.parse().ok().filter(|index| *index < items.len())?))
        }
        _ => return None,
    }
    Some(())
}

fn edit_text(text: &str, path: &[&str], action: &Action) -> Option<String> {
    let file =
        YamlFile::from_str(&format!("{}\n", text.strip_suffix('\n').unwrap_or(text))).ok()?;
    let child = |node: YamlNode, name: &str| match name.parse::<usize>() {
        Ok(index) => node.as_sequence()?.get(index),
        Err(_) => node.get(name),
    };
    let node = |value: &Value| {
        YamlFile::from_str(&format!("value: {}\n", flow(value)))
            .ok()?
            .document()?
            .get("value")
    };
    let (last, parents) = path.split_last()?;
    let parent = parents.iter().try_fold(
        YamlNode::Mapping(file.document()?.as_mapping()?),
        |node, name| child(node, name),
    )?;
    match (action, last.parse::<usize>()) {
        (Action::Push(item), _) => child(parent, last)?.as_sequence()?.push(node(item)?),
        (Action::Set(new), _) => parent.as_mapping()?.set(*last, node(new)?),
        (Action::Remove, Ok(index)) => drop(parent.as_sequence()?.remove(index)),
        (Action::Remove, Err(_)) => drop(parent.as_mapping()?.remove(*last)),
    }
    Some(file.to_string())
}

/// A value on one line, in a form that is right inside brackets too.
pub fn flow(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Sequence(items) => format!("[{}]", joined(items.iter().map(flow).collect())),
        Value::Mapping(keys) => format!(
            "{{{}}}",
            joined(
                keys.iter()
                    .map(|(key, value)| format!("{}: {}", flow(key), flow(value)))
                    .collect()
            )
        ),
        Value::String(text)
            if text
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
                && !text.starts_with('-')
                && serde_yaml::from_str::<Value>(text).is_ok_and(|plain| plain == *value) =>
        {
            text.clone()
        }
        other => serde_json::to_string(other).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::line_end::LineEnd;

    #[test]
    fn edits_keep_comments_and_line_ends() {
        let text = "# top\r\npatch:\r\n  # first\r\n  - {file: a, copy: b}  # why\r\n  - file: c\r\n    include: d\r\nupstream: {status: local}  # ours\r\n";
        let mut document = Document::new("r.yaml", text.as_bytes()).unwrap();
        document
            .set("upstream.url", "https://example.org/pull/1")
            .unwrap();
        document.set("patch.0.file", "12345678").unwrap();
        document.remove("patch.1").unwrap();
        document
            .push(
                "patch",
                serde_yaml::from_str::<Value>("diff: p/x.patch").unwrap(),
            )
            .unwrap();
        document.set("retired", "Taken in #7: \"done\"").unwrap();
        assert_eq!(LineEnd::of(&document.to_bytes()), LineEnd::CrLf);
        insta::assert_snapshot!(document.text, @r#"
        # top
        patch:
          # first
          - {file: "12345678", copy: b}  # why
          - {diff: p/x.patch}
        upstream: {status: local, url: "https://example.org/pull/1"}  # ours
        retired: "Taken in #7: \"done\""
        "#);
    }
}
