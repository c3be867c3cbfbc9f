//! What `.gitattributes` files say of line ends and of Git LFS.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::diagnostic::Result;
use crate::text::encoding;
use crate::tree::{BlobId, Entry, Mode};

pub const FILE: &str = ".gitattributes";

/// How a checkout treats a file with `eol=crlf`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CrlfRule {
    Always,
    /// With `text=auto`.
    UnlessBinary,
}

impl CrlfRule {
    /// Whether a checkout changes these stored bytes. A file that is stored with a CR is left
    /// alone, so that the change can always be taken back.
    pub fn converts(self, stored: &[u8]) -> bool {
        stored.contains(&b'\n')
            && !stored.contains(&b'\r')
            && (self == Self::Always || !seems_binary(stored))
    }
}

/// Git's test for `text=auto`: a NUL, or more than one control character in 128.
fn seems_binary(bytes: &[u8]) -> bool {
    const END_OF_FILE: &[u8] = b"\x1a";
    let is_odd = |byte: &&u8| byte.is_ascii_control() && !b"\n\t\x08\x0c\x1b".contains(byte);

    let bytes = bytes.strip_suffix(END_OF_FILE).unwrap_or(bytes);
    let odd = bytes.iter().filter(is_odd).count();
    let printable = bytes.len() - odd - bytes.find_iter("\n").count();
    bytes.contains(&0) || printable / 128 < odd
}

/// Some `.gitattributes` files, each after those of the folders above it.
#[derive(Clone, Default, PartialEq)]
pub struct Attributes {
    /// The way to their repository from the source's top, with a final slash.
    top: String,
    files: Vec<Arc<AttributesFile>>,
}

struct AttributesFile {
    /// The way to its folder from the source's top, with a final slash.
    folder: String,
    id: BlobId,
    text: String,
    /// Most files say nothing that matters here, and are never parsed.
    rules: OnceLock<Rules>,
}

#[derive(Default)]
struct Rules {
    patterns: GlobSet,
    /// The words after each pattern.
    words: Vec<Vec<String>>,
    /// What each `[attr]NAME` stands for.
    macros: BTreeMap<String, Vec<String>>,
}

/// The attributes of one path, so far.
#[derive(Default)]
struct State<'a>(BTreeMap<&'a str, Value<'a>>);

#[derive(Clone, Copy, PartialEq)]
enum Value<'a> {
    Set,
    Unset,
    Text(&'a str),
}

impl Attributes {
    pub fn of_repository_at(top: &str) -> Self {
        Self {
            top: top.to_owned(),
            files: Vec::new(),
        }
    }

    /// Adds the file that lies in `folder`. Git does not follow a link there.
    pub fn add(&mut self, folder: &str, file: &Entry) -> Result<()> {
        if file.mode != Mode::Link {
            self.files.push(Arc::new(AttributesFile {
                folder: folder.to_owned(),
                id: file.blob.id(),
                text: encoding::lossy(&file.blob.bytes()?).into_owned(),
                rules: OnceLock::new(),
            }));
        }
        Ok(())
    }

    pub fn mention_crlf(&self) -> bool {
        self.files.iter().any(|file| file.text.contains("eol=crlf"))
    }

    pub fn mention_lfs(&self) -> bool {
        self.files
            .iter()
            .any(|file| file.text.contains("filter=lfs"))
    }

    /// The rule by which a checkout gives CRLF to the file at this path from the source's top.
    pub fn crlf_rule(&self, path: &str) -> Option<CrlfRule> {
        let State(state) = self.of(path);
        if state.get("eol") != Some(&Value::Text("crlf")) {
            return None;
        }
        match state.get("text").or(state.get("crlf")) {
            Some(Value::Unset) => None,
            Some(Value::Text("auto")) => Some(CrlfRule::UnlessBinary),
            _ => Some(CrlfRule::Always),
        }
    }

    pub fn is_lfs(&self, path: &str) -> bool {
        self.of(path).0.get("filter") == Some(&Value::Text("lfs"))
    }

    fn of(&self, path: &str) -> State<'_> {
        let mut state = State::default();
        for file in &self.files {
            let Some(inner) = path.strip_prefix(&file.folder) else {
                continue;
            };
            let rules = file.rules();
            for index in rules.patterns.matches(inner) {
                for word in &rules.words[index] {
                    state.set(word);
                    for meant in self.meaning_of(word) {
                        state.set(meant);
                    }
                }
            }
        }
        state
    }

    /// The words that a macro stands for. Git takes macros only from a repository's top folder.
    fn meaning_of(&self, word: &str) -> Vec<&str> {
        let at_top = self.files.first().filter(|file| file.folder == self.top);
        match at_top.and_then(|file| file.rules().macros.get(word)) {
            Some(words) => words.iter().map(String::as_str).collect(),
            None if word == "binary" => vec!["-text"],
            None => Vec::new(),
        }
    }
}

impl<'a> State<'a> {
    fn set(&mut self, word: &'a str) {
        if let Some(name) = word.strip_prefix('!') {
            self.0.remove(name);
        } else if let Some(name) = word.strip_prefix('-') {
            self.0.insert(name, Value::Unset);
        } else if let Some((name, value)) = word.split_once('=') {
            self.0.insert(name, Value::Text(value));
        } else {
            self.0.insert(word, Value::Set);
        }
    }
}

impl PartialEq for AttributesFile {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.folder == other.folder
    }
}

impl AttributesFile {
    fn rules(&self) -> &Rules {
        self.rules.get_or_init(|| Rules::parse(&self.text))
    }
}

impl Rules {
    /// Like git, this passes over a line that it cannot read.
    fn parse(text: &str) -> Self {
        let mut rules = Self::default();
        let mut patterns = GlobSetBuilder::new();

        for line in text.trim_start_matches('\u{feff}').lines() {
            let Some((pattern, rest)) = split_pattern(line.trim()) else {
                continue;
            };
            let words = rest.split_whitespace().map(str::to_owned).collect();
            if let Some(name) = pattern.strip_prefix("[attr]") {
                rules.macros.insert(name.to_owned(), words);
                continue;
            }

            let glob = as_glob(pattern);
            if let Ok(glob) = GlobBuilder::new(&glob).literal_separator(true).build() {
                patterns.add(glob);
                rules.words.push(words);
            }
        }
        rules.patterns = patterns.build().unwrap_or_default();
        rules
    }
}

fn split_pattern(line: &str) -> Option<(&str, &str)> {
    if line.starts_with(['#', '!']) {
        return None;
    }
    match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"'),
        None => line.split_once([' ', '\t']),
    }
}

/// A pattern without a slash matches at any depth, and braces mean nothing to git.
fn as_glob(pattern: &str) -> String {
    let literal = pattern
        .replace('{', "\\{")
        .replace('}', "\\}")
        .replace("[[:space:]]", " ");
    if pattern.contains('/') {
        literal.trim_start_matches('/').to_owned()
    } else {
        format!("**/{literal}")
    }
}
