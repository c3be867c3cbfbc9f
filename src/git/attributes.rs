//! What `.gitattributes` files say of line ends and of Git LFS.

use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use bytes::Bytes;
use gix_attributes::glob::pattern::Case;
use gix_attributes::search::{MetadataCollection, Outcome};
use gix_attributes::{Search, State, StateRef};

use crate::diagnostic::{Diagnostic, Result};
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
#[derive(Clone, Default)]
pub struct Attributes {
    /// The way to their repository from the source's top, with a final slash.
    top: String,
    files: Vec<Arc<AttributesFile>>,
    /// Most files say nothing that matters here, so they are parsed only once a path is looked up.
    rules: Arc<OnceLock<Result<AttributeRules>>>,
}

struct AttributesFile {
    /// The way to its folder from the source's top, with a final slash.
    folder: String,
    id: BlobId,
    bytes: Bytes,
}

/// The patterns of all the files, and the attributes and macros that they name.
struct AttributeRules {
    search: Search,
    names: MetadataCollection,
}

impl Attributes {
    pub fn of_repository_at(top: &str) -> Self {
        Self {
            top: top.to_owned(),
            ..Self::default()
        }
    }

    /// Adds the file that lies in `folder`. Git does not follow a link there.
    pub fn add(&mut self, folder: &str, file: &Entry) -> Result<()> {
        if file.mode != Mode::Link {
            self.files.push(Arc::new(AttributesFile {
                folder: folder.to_owned(),
                id: file.blob.id(),
                bytes: file.blob.bytes()?,
            }));
            self.rules = Arc::default();
        }
        Ok(())
    }

    pub fn mention_crlf(&self) -> bool {
        self.mention("eol=crlf")
    }

    pub fn mention_lfs(&self) -> bool {
        self.mention("filter=lfs")
    }

    fn mention(&self, word: &str) -> bool {
        self.files.iter().any(|file| file.bytes.contains_str(word))
    }

    /// The rule by which a checkout gives CRLF to the file at this path from the source's top.
    pub fn crlf_rule(&self, path: &str) -> Result<Option<CrlfRule>> {
        let [eol, text, crlf] = self.look_up(path, ["eol", "text", "crlf"])?;
        if !has_value(&eol, "crlf") {
            return Ok(None);
        }

        // `crlf` is the old name of `text`, and counts only where `text` says nothing.
        for state in [text, crlf] {
            if state == State::Unset {
                return Ok(None);
            } else if has_value(&state, "auto") {
                return Ok(Some(CrlfRule::UnlessBinary));
            } else if state == State::Set || has_value(&state, "input") {
                break;
            }
        }
        Ok(Some(CrlfRule::Always))
    }

    pub fn is_lfs(&self, path: &str) -> Result<bool> {
        let [filter] = self.look_up(path, ["filter"])?;
        Ok(has_value(&filter, "lfs"))
    }

    /// The states of the named attributes for a file, as `git check-attr` gives them.
    fn look_up<const N: usize>(&self, path: &str, names: [&str; N]) -> Result<[State; N]> {
        let rules = self.rules.get_or_init(|| {
            self.parse()
                .map_err(|error| Diagnostic::invalid(format!("cannot read {FILE}: {error}")))
        });
        let rules = rules.as_ref().map_err(Diagnostic::clone)?;

        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&rules.names, names);
        let is_folder = Some(false);
        let search = &rules.search;
        search.pattern_matching_relative_path(
            path.into(),
            Case::Sensitive,
            is_folder,
            &mut outcome,
        );

        let mut states = [const { State::Unspecified }; N];
        for (state, found) in states.iter_mut().zip(outcome.iter_selected()) {
            *state = found.assignment.state.to_owned();
        }
        Ok(states)
    }

    fn parse(&self) -> io::Result<AttributeRules> {
        // The user's own attribute files are left out, since the tree must be the same for all.
        let users_files: [&Path; 0] = [];
        let mut names = MetadataCollection::default();
        let mut search = Search::new_globals(users_files, &mut Vec::new(), &mut names)?;

        for file in &self.files {
            let path = format!("{}{FILE}", file.folder).into();
            let root = Some(Path::new(""));
            // Git takes macros only from a repository's top folder.
            let takes_macros = file.folder == self.top;
            search.add_patterns_buffer(&file.bytes, path, root, &mut names, takes_macros)?;
        }
        Ok(AttributeRules { search, names })
    }
}

fn has_value(state: &State, value: &str) -> bool {
    matches!(state.as_ref(), StateRef::Value(found) if found.as_bstr() == value)
}

impl PartialEq for Attributes {
    fn eq(&self, other: &Self) -> bool {
        self.top == other.top && self.files == other.files
    }
}

impl PartialEq for AttributesFile {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.folder == other.folder
    }
}
