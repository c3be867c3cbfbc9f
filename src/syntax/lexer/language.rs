//! The one table of languages: tells from a file's name and first line how to read it.

use bstr::ByteSlice;

use crate::text::lines;
use crate::tree::TreePath;

const C_HEADERS: &[&str] = &["cuh", "h", "h++", "hh", "hpp", "hxx", "inc", "inl", "ipp"];
/// The other files of C, of C++ and of their dialects.
const C_SOURCES: &[&str] = &[
    "c", "c++", "cc", "cl", "cpp", "cppm", "cu", "cxx", "glsl", "hip", "hlsl", "m", "metal", "mm",
    "tcc", "tpp",
];
const PROSE: &[&str] = &["md", "markdown", "rst"];

/// Whether the file is a header of C or of C++.
pub fn is_header(path: &TreePath) -> bool {
    C_HEADERS.contains(&path.extension())
}

/// Whether the file is written for people. There, `#` starts a heading and not a comment.
pub fn is_prose(path: &TreePath) -> bool {
    PROSE.contains(&path.extension())
}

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
        Self::by_name(path).unwrap_or_else(|| Self::of_script(text))
    }

    fn by_name(path: &TreePath) -> Option<Self> {
        // A template such as `config.h.in` is in the language of its result.
        let name = path.file_name().trim_end_matches(".in");
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);

        Some(match (name, extension.to_ascii_lowercase().as_str()) {
            (_, other) if C_SOURCES.contains(&other) || C_HEADERS.contains(&other) => Self::C,
            (_, "cs") => Self::CSharp,
            (_, "go") => Self::Go,
            (_, "java") => Self::Java,
            (_, "js" | "ts") => Self::JavaScript,
            (_, "kt") => Self::Kotlin,
            (_, "rs") => Self::Rust,
            (_, "swift") => Self::Swift,
            (_, "cmake") => Self::CMake,
            (_, "txt") if name.to_ascii_lowercase().starts_with("cmakelists") => Self::CMake,
            (_, "py" | "pyi" | "pyw" | "bzl" | "bazel" | "star")
            | ("BUILD" | "SConstruct" | "SConscript" | "wscript", _) => Self::Python,
            (_, "sh" | "bash" | "ksh" | "zsh" | "bats" | "ebuild")
            | ("PKGBUILD" | "APKBUILD", _) => Self::Shell,
            _ => return None,
        })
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

/// The families of syntax that the lexer knows. The digests in a lock are taken over their tokens,
/// so what they make of a file must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// C, C++, and the languages that share their comments and brackets.
    C,
    /// Words, brackets, quoted strings and `#` comments: CMake, shell, Python, configuration.
    Words,
}

impl Language {
    pub fn of(path: &TreePath) -> Self {
        Syntax::by_name(path).map_or(Self::Words, Syntax::language)
    }

    /// The sign that starts a comment which runs to the end of its line.
    pub fn line_comment(self) -> &'static str {
        match self {
            Self::C => "//",
            Self::Words => "#",
        }
    }
}
