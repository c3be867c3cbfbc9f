//! Tells from a file's name and first line which language it is written in.

use bstr::ByteSlice;

use super::language::Language;
use crate::text::lines;
use crate::tree::TreePath;

/// The language of a file, as far as edits tell languages apart.
///
/// `C` and `Text` are lexed exactly as their `Language` is. The others add their own literals and
/// comments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// C, C++, and their dialects for GPUs.
    C,
    CSharp,
    Go,
    Java,
    /// JavaScript and TypeScript.
    JavaScript,
    Kotlin,
    Rust,
    Swift,
    CMake,
    Python,
    Shell,
    /// Any other file.
    Text,
}

impl Syntax {
    pub fn of(path: &TreePath, text: &[u8]) -> Self {
        let name = path.file_name().trim_end_matches(".in");
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);

        match (name, extension.to_ascii_lowercase().as_str()) {
            (_, "cs") => Self::CSharp,
            (_, "go") => Self::Go,
            (_, "java") => Self::Java,
            (_, "js" | "ts") => Self::JavaScript,
            (_, "kt") => Self::Kotlin,
            (_, "rs") => Self::Rust,
            (_, "swift") => Self::Swift,
            _ if Language::of(path) == Language::C => Self::C,
            (_, "cmake") => Self::CMake,
            (_, "txt") if name.to_ascii_lowercase().starts_with("cmakelists") => Self::CMake,
            (_, "py" | "pyi" | "pyw" | "bzl" | "bazel" | "star")
            | ("BUILD" | "SConstruct" | "SConscript" | "wscript", _) => Self::Python,
            (_, "sh" | "bash" | "ksh" | "zsh" | "bats" | "ebuild")
            | ("PKGBUILD" | "APKBUILD", _) => Self::Shell,
            _ => Self::of_script(text),
        }
    }

    /// The language of the interpreter that a `#!` line names.
    fn of_script(text: &[u8]) -> Self {
        let Some(command) = text[..lines::end_of_content(text, 0)].strip_prefix(b"#!") else {
            return Self::Text;
        };
        for word in command.fields_with(|c| c == '/' || c.is_whitespace()) {
            if word.starts_with(b"python") {
                return Self::Python;
            }
            if matches!(word, b"sh" | b"bash" | b"dash" | b"ksh" | b"zsh") {
                return Self::Shell;
            }
        }
        Self::Text
    }

    /// The family whose operators, numbers and comment signs the language shares.
    pub fn language(self) -> Language {
        match self {
            Self::CMake | Self::Python | Self::Shell | Self::Text => Language::Words,
            _ => Language::C,
        }
    }

    /// Whether a line that starts with `#` is a directive, such as `#if`.
    pub fn has_directives(self) -> bool {
        matches!(self, Self::C | Self::CSharp | Self::Swift)
    }
}

impl From<Language> for Syntax {
    fn from(language: Language) -> Self {
        match language {
            Language::C => Self::C,
            Language::Words => Self::Text,
        }
    }
}
