//! Tells from a file's name how to read it.

use crate::tree::TreePath;

const C_LIKE_EXTENSIONS: &[&str] = &[
    "c", "c++", "cc", "cl", "cpp", "cppm", "cs", "cu", "cuh", "cxx", "glsl", "go", "h", "h++",
    "hh", "hip", "hlsl", "hpp", "hxx", "inc", "inl", "ipp", "java", "js", "kt", "m", "metal", "mm",
    "rs", "swift", "tcc", "tpp", "ts",
];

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
        // A template such as `config.h.in` is in the language of its result.
        let name = path.file_name().trim_end_matches(".in");
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);

        if C_LIKE_EXTENSIONS.contains(&extension.to_ascii_lowercase().as_str()) {
            Self::C
        } else {
            Self::Words
        }
    }

    /// The sign that starts a comment which runs to the end of its line.
    pub fn line_comment(self) -> &'static str {
        match self {
            Self::C => "//",
            Self::Words => "#",
        }
    }
}
