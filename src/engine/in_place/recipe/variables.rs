//! A recipe's variables. Each part of a value keeps the place that it is from, and the conditions under
//! which it is there.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::diagnostic::Place;
use crate::engine::in_place::doubt::BuildDoubt;
use crate::text::fixed_regex;

/// A variable's name, or inline Python, which may have references inside.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"\$\{(?:@(?:\{[^{}]*\}|[^{}])+|([\w+./~:-]+))\}"));

/// Python that chooses among its own strings.
static CHOICE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"\b(?:contains|contains_any|conditional|ifelse|vartrue)\s*\(|\bif\b")
});
static GET_VAR: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r#"\bgetVar\(["'](\w+)["']\)"#));
static STRING: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r#"'[^']*'|"[^"]*""#));

/// A name that adds to a variable or takes from it, with any overrides after that.
static OPERATION: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"^(.+?):(append|prepend|remove)(:.+)?$"));

/// Stands for what Python code gives.
const COMPUTED: &str = "${@}";

/// A reference stays as it is beyond so many in one value, or so many inside each other.
const MOST_REFERENCES: usize = 10_000;
const MOST_NESTED_REFERENCES: usize = 16;

#[derive(Clone)]
pub(super) struct ValuePart {
    pub text: String,
    pub place: Place,
    pub conditions: Vec<BuildDoubt>,
}

/// An `:append`, a `:prepend` or a `:remove`. Those act after all assignments.
struct LateChange {
    variable: String,
    kind: String,
    value: Vec<ValuePart>,
}

#[derive(Default)]
pub(super) struct Variables {
    values: BTreeMap<String, Vec<ValuePart>>,
    /// Those of `??=`.
    defaults: BTreeMap<String, Vec<ValuePart>>,
    operations: Vec<LateChange>,
    references: Cell<usize>,
    /// Those under which the file that is being read is taken in.
    pub conditions: Vec<BuildDoubt>,
}

impl ValuePart {
    fn with_text(&self, text: &str) -> Self {
        Self {
            text: text.to_owned(),
            ..self.clone()
        }
    }

    /// Whether it is nothing but a reference whose value is not known.
    pub fn is_unknown(&self) -> bool {
        let inner = self.text.strip_prefix("${");
        inner
            .and_then(|it| it.split_once('}'))
            .is_some_and(|it| it.1.is_empty())
    }
}

impl Variables {
    pub fn assign(&mut self, name: &str, operator: &str, text: &str, place: &Place) {
        let piece = ValuePart {
            text: text.to_owned(),
            place: place.clone(),
            conditions: self.conditions.clone(),
        };
        let space = vec![piece.with_text(" ")];
        self.references.set(0);
        let new = match operator {
            ":=" => self.expand(&piece, 0),
            _ => vec![piece],
        };
        if operator == "??=" {
            self.defaults.insert(name.to_owned(), new);
            return;
        }

        let old = self.values.remove(name);
        let mut value = match operator {
            "?=" => old.unwrap_or(new),
            "+=" => [old.unwrap_or_default(), space, new].concat(),
            "=+" => [new, space, old.unwrap_or_default()].concat(),
            ".=" => [old.unwrap_or_default(), new].concat(),
            "=." => [new, old.unwrap_or_default()].concat(),
            _ => new,
        };
        let Some(found) = OPERATION.captures(name) else {
            self.values.insert(name.to_owned(), value);
            return;
        };
        if found.get(3).is_some() {
            add_condition(&mut value, &BuildDoubt::new(name, place));
        }
        self.operations.push(LateChange {
            variable: found[1].to_owned(),
            kind: found[2].to_owned(),
            value,
        });
    }

    pub fn unset(&mut self, name: &str) {
        self.values.remove(name);
        self.defaults.remove(name);
        self.operations.retain(|it| it.variable != name);
    }

    /// The words that a text has under any conditions.
    pub fn words_of(&self, text: &str, place: &Place) -> Vec<ValuePart> {
        self.references.set(0);
        let piece = ValuePart {
            text: text.to_owned(),
            place: place.clone(),
            conditions: Vec::new(),
        };
        words(&self.expand(&piece, 0))
    }

    fn expand(&self, piece: &ValuePart, depth: usize) -> Vec<ValuePart> {
        let mut pieces = Vec::new();
        let mut end = 0;
        for found in REFERENCE.captures_iter(&piece.text) {
            let whole = found.get_match();
            pieces.push(piece.with_text(&piece.text[end..whole.start()]));
            end = whole.end();

            self.references.set(self.references.get() + 1);
            let is_allowed =
                self.references.get() <= MOST_REFERENCES && depth < MOST_NESTED_REFERENCES;
            let reference = piece.with_text(whole.as_str());
            let value = match found.get(1) {
                _ if !is_allowed => None,
                Some(name) => self.value(name.as_str(), depth + 1),
                None => Some(self.results(&reference, depth + 1)),
            };
            let Some(mut value) = value else {
                pieces.push(reference);
                continue;
            };
            for condition in &piece.conditions {
                add_condition(&mut value, condition);
            }
            pieces.extend(value);
        }
        pieces.push(piece.with_text(&piece.text[end..]));
        pieces
    }

    /// What inline Python may give. The code is a condition of that, and of any word that it touches.
    fn results(&self, code: &ValuePart, depth: usize) -> Vec<ValuePart> {
        let as_reference = |it: &regex::Captures<'_>| match self.values.get(&it[1]) {
            Some(_) => format!("'${{{}}}'", &it[1]),
            None => String::new(),
        };
        let python = GET_VAR.replace_all(&code.text, as_reference);
        let strings = STRING.find_iter(&python);
        let mut strings = strings.map(|it| &python[it.start() + 1..it.end() - 1]);
        let text = if CHOICE.is_match(&code.text) {
            format!(" {} ", strings.join(" "))
        } else {
            let files = strings.filter(|it| it.contains("file://"));
            files.chain([COMPUTED]).join(" ")
        };
        let mut pieces = vec![code.with_text("")];
        pieces.extend(self.expand(&code.with_text(&text), depth));
        add_condition(&mut pieces, &BuildDoubt::new(&code.text, &code.place));
        pieces
    }

    /// There is none if no statement has given the variable one.
    fn value(&self, name: &str, depth: usize) -> Option<Vec<ValuePart>> {
        let expand = |value: &[ValuePart]| {
            value
                .iter()
                .flat_map(|it| self.expand(it, depth))
                .collect_vec()
        };
        let assigned = self.values.get(name).or(self.defaults.get(name));
        let mut value = expand(assigned.map_or(&[], Vec::as_slice));

        // A name with an override takes the variable's place, where that override holds.
        let start = format!("{name}:");
        let operated = self.operations.iter().map(|it| &it.variable);
        let all = self
            .values
            .keys()
            .chain(self.defaults.keys())
            .chain(operated);
        for other in all.filter(|it| it.starts_with(&start)).unique() {
            let instead = self.value(other, depth).unwrap_or_default();
            if let Some(first) = instead.first() {
                let condition = BuildDoubt::new(other, &first.place);
                value.push(first.with_text(" "));
                value.extend(instead);
                add_condition(&mut value, &condition);
            }
        }

        let mut removed = Vec::new();
        for operation in self.operations.iter().filter(|it| it.variable == name) {
            let new = expand(&operation.value);
            match operation.kind.as_str() {
                "append" => value.extend(new),
                "prepend" => value = [new, value].concat(),
                _ => removed.extend(words(&new)),
            }
        }
        if value.is_empty() {
            return None;
        }
        if removed.is_empty() {
            return Some(value);
        }
        Some(without(words(&value), &removed))
    }
}

fn add_condition(value: &mut [ValuePart], condition: &BuildDoubt) {
    for piece in value
        .iter_mut()
        .filter(|it| !it.conditions.contains(condition))
    {
        piece.conditions.push(condition.clone());
    }
}

/// A word that is removed under a condition stays, and gets that condition.
fn without(mut words: Vec<ValuePart>, removed: &[ValuePart]) -> Vec<ValuePart> {
    for gone in removed {
        words.retain(|it| it.text != gone.text || !gone.conditions.is_empty());
        for word in words.iter_mut().filter(|it| it.text == gone.text) {
            word.conditions.extend(gone.conditions.iter().cloned());
        }
    }
    let spaced = words.into_iter().flat_map(|it| [it.with_text(" "), it]);
    spaced.collect()
}

/// Each word has the place of its first piece, and the conditions of all.
fn words(value: &[ValuePart]) -> Vec<ValuePart> {
    let mut words: Vec<ValuePart> = Vec::new();
    for piece in value {
        for (index, part) in piece.text.split(char::is_whitespace).enumerate() {
            match words.last_mut() {
                // A piece that starts with a space does not touch the word before it.
                Some(_) if index == 0 && part.is_empty() && !piece.text.is_empty() => {}
                Some(word) if index == 0 && !word.text.is_empty() => {
                    word.text += part;
                    for condition in &piece.conditions {
                        add_condition(std::slice::from_mut(word), condition);
                    }
                }
                _ => words.push(piece.with_text(part)),
            }
        }
    }
    words.retain(|it| !it.text.is_empty());
    words
}
