//! Changes one key of a YAML file and keeps the rest, comments and all.

use std::str::FromStr;

use itertools::Itertools;
use serde_yaml::{Mapping, Value};
use yaml_edit::{YamlFile, YamlNode};

use super::document::{self, Document};
use crate::diagnostic::Result;

/// What is done to a key.
enum KeyChange {
    Set(Value),
    Remove,
    Push(Value),
}

impl Document {
    /// Sets a dotted key such as `layers.0.rev`.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> Result<()> {
        self.edit(key, &KeyChange::Set(value.into()))
    }

    /// Sets a key of the top level on as many lines as it takes, as a person would write prose or
    /// a list of tests. Where the file's layout does not allow that, it goes on one line.
    pub fn set_block(&mut self, key: &str, value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        let block = document::to_text(&Mapping::from_iter([(key.into(), value.clone())]))?;
        let text = with_block(&self.text, key, &block);

        let wanted = edit_value(self.parse()?, &[key], &KeyChange::Set(value.clone()));
        if !wanted.is_some_and(|wanted| parses_as(&text, &wanted)) {
            return self.set(key, value);
        }
        self.text = text;
        Ok(())
    }

    /// Removes a key from its mapping, or an item from its list.
    pub fn remove(&mut self, key: &str) -> Result<()> {
        self.edit(key, &KeyChange::Remove)
    }

    /// Adds to the end of a list.
    pub fn push(&mut self, key: &str, value: impl Into<Value>) -> Result<()> {
        self.edit(key, &KeyChange::Push(value.into()))
    }

    /// Makes the change twice, to the value and to the text, and keeps the text only if the two
    /// agree. An alias, for one, would carry a change of the text to other keys.
    fn edit(&mut self, key: &str, change: &KeyChange) -> Result<()> {
        let path: Vec<&str> = key.split('.').collect();
        let before: Value = self.parse()?;

        if let Some(wanted) = edit_value(before.clone(), &path, change) {
            if wanted == before {
                return Ok(());
            }
            if let Some(text) = edit_text(&self.text, &path, change)
                && parses_as(&text, &wanted)
            {
                self.text = text;
                return Ok(());
            }
        }

        let message = format!("cannot change `{key}` and keep the rest of the file as it is");
        Err(self
            .invalid(key, message)
            .help("write this part without anchors and aliases, then run the command again"))
    }
}

/// The text with a block in place of a key's lines, or at its end if it has no such key.
fn with_block(text: &str, key: &str, block: &str) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    let start = lines
        .iter()
        .position(|line| line.starts_with(&format!("{key}:")))
        .unwrap_or(lines.len());

    let continues = |line: &&&str| line.is_empty() || line.starts_with([' ', '-']);
    let mut end = start + lines.iter().skip(start + 1).take_while(continues).count();
    while end > start && lines[end].is_empty() {
        end -= 1;
    }

    lines.splice(start..lines.len().min(end + 1), block.lines());
    lines.join("\n") + "\n"
}

fn parses_as(text: &str, value: &Value) -> bool {
    serde_yaml::from_str::<Value>(text).is_ok_and(|parsed| parsed == *value)
}

/// The changed value, or `None` if the path leads to nothing that can be changed so.
fn edit_value(mut root: Value, path: &[&str], change: &KeyChange) -> Option<Value> {
    let (last, parents) = path.split_last()?;
    let mut parent = &mut root;
    for name in parents {
        parent = child_value(parent, name)?;
    }

    match (change, parent) {
        (KeyChange::Push(item), parent) => {
            let items = child_value(parent, last)?.as_sequence_mut()?;
            items.push(item.clone());
        }
        (KeyChange::Set(value), Value::Mapping(keys)) => {
            keys.insert((*last).into(), value.clone());
        }
        (KeyChange::Remove, Value::Mapping(keys)) => {
            keys.remove(last);
        }
        (KeyChange::Remove, Value::Sequence(items)) => {
            let index = last.parse().ok().filter(|index| *index < items.len())?;
            items.remove(index);
        }
        _ => return None,
    }
    Some(root)
}

fn child_value<'a>(parent: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    match name.parse::<usize>() {
        Ok(index) => parent.get_mut(index),
        Err(_) => parent.get_mut(name),
    }
}

/// The changed text, or `None` if the syntax tree does not have the path.
fn edit_text(text: &str, path: &[&str], change: &KeyChange) -> Option<String> {
    let with_final_newline = format!("{}\n", text.strip_suffix('\n').unwrap_or(text));
    let file = YamlFile::from_str(&with_final_newline).ok()?;

    let (last, parents) = path.split_last()?;
    let mut parent = YamlNode::Mapping(file.document()?.as_mapping()?);
    for name in parents {
        parent = child_node(&parent, name)?;
    }

    // Nodes are handles into `file`, which changes with them.
    match change {
        KeyChange::Push(item) => {
            let list = child_node(&parent, last)?;
            list.as_sequence()?.push(to_node(item)?);
        }
        KeyChange::Set(value) => parent.as_mapping()?.set(*last, to_node(value)?),
        KeyChange::Remove => {
            if let Ok(index) = last.parse::<usize>() {
                parent.as_sequence()?.remove(index);
            } else {
                parent.as_mapping()?.remove(*last);
            }
        }
    }
    Some(file.to_string())
}

fn child_node(parent: &YamlNode, name: &str) -> Option<YamlNode> {
    match name.parse::<usize>() {
        Ok(index) => parent.as_sequence()?.get(index),
        Err(_) => parent.get(name),
    }
}

/// Makes a syntax node by parsing, so that it is spelled as `flow` spells it.
fn to_node(value: &Value) -> Option<YamlNode> {
    let file = YamlFile::from_str(&format!("value: {}\n", flow(value))).ok()?;
    file.document()?.get("value")
}

/// Writes a string on one line, in quotes if it needs them.
pub fn quoted(text: &str) -> String {
    flow(&text.into())
}

/// Writes a value on one line, in a form that is right inside brackets too.
pub fn flow(value: &Value) -> String {
    match value {
        Value::Sequence(items) => format!("[{}]", items.iter().map(flow).join(", ")),
        Value::Mapping(keys) => {
            let entries = keys
                .iter()
                .map(|(key, value)| format!("{}: {}", flow(key), flow(value)))
                .join(", ");
            format!("{{{entries}}}")
        }
        Value::String(text) if is_bare_word(text) && parses_as(text, value) => text.clone(),
        // JSON is YAML too, and always has quotes.
        other => serde_json::to_string(other).unwrap_or_default(),
    }
}

/// Whether the text is free of the signs that mean something to YAML.
fn is_bare_word(text: &str) -> bool {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
    text.chars().all(is_safe) && !text.starts_with('-')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::line_end::LineEnd;

    #[test]
    fn edits_keep_comments_and_line_ends() {
        let text = concat!(
            "# top\r\n",
            "patch:\r\n",
            "  # first\r\n",
            "  - {file: a, copy: b}  # why\r\n",
            "  - file: c\r\n",
            "    include: d\r\n",
            "upstream: {status: local}  # ours\r\n",
        );
        let mut document = Document::new("r.yaml", text.as_bytes()).unwrap();
        let new_edit: Value = serde_yaml::from_str("diff: p/x.patch").unwrap();

        document
            .set("upstream.url", "https://example.org/pull/1")
            .unwrap();
        document.set("patch.0.file", "12345678").unwrap();
        document.remove("patch.1").unwrap();
        document.push("patch", new_edit).unwrap();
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
