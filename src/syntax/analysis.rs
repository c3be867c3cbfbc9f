//! What is known about one version of a file: its live text, its functions, its scopes and its
//! declarations.
//!
//! A bump asks about the same version for several fixes, and a forecast at commit after commit. So
//! [`Analyses`] keeps each [`Analysis`] for the run, with each answer that it has given.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;

#[cfg(feature = "cli")]
use super::declarations::Interface;
#[cfg(feature = "cli")]
use super::lexer::SourceText;
use super::lexer::{Syntax, is_prose};
use super::live;
#[cfg(feature = "cli")]
use super::mentions::{self, Mention};
use super::outline::Outline;
use super::scopes::{Function, Scopes};
use crate::diagnostic::Result;
use crate::memo::Memo;
use crate::text::lines;
use crate::tree::{BlobId, Entry, TreePath, content};

/// A larger file is generated, and its tokens would take gigabytes. Its scopes go by indentation.
const LARGEST_OUTLINED_BYTES: usize = 4 << 20;

/// The path is part of the key because it decides the language.
type AnalysisKey = (TreePath, Option<BlobId>);

/// The analyses that a run has made, shared between threads.
#[derive(Default)]
pub struct Analyses {
    known: Memo<AnalysisKey, Arc<Analysis>>,
}

impl Analyses {
    /// The analysis of a version of the file at `path`. A file that is not there counts as empty.
    pub fn of(&self, path: &TreePath, entry: Option<&Entry>) -> Result<Arc<Analysis>> {
        let key = (path.clone(), entry.map(|entry| entry.blob.id()));
        let analyse = || Ok(Arc::new(Analysis::new(path, content(entry)?)));
        self.known.get_or_make(&key, analyse)
    }
}

/// A text, and what has been found out about it. Each part is made when it is first asked for.
pub struct Analysis {
    text: Bytes,
    syntax: Syntax,
    is_prose: bool,
    lexed: OnceLock<Lexed>,
    scopes: OnceLock<Scopes>,
    live_scopes: OnceLock<Scopes>,
    #[cfg(feature = "cli")]
    interface: OnceLock<Interface>,
}

/// All that needs the tokens. It is made at once, since they take ten times the text's memory and
/// are not kept.
struct Lexed {
    live: Bytes,
    functions: Vec<Function>,
}

impl Analysis {
    pub fn new(path: &TreePath, text: Bytes) -> Self {
        Self {
            syntax: Syntax::of(path, &text),
            is_prose: is_prose(path),
            text,
            lexed: OnceLock::new(),
            scopes: OnceLock::new(),
            live_scopes: OnceLock::new(),
            #[cfg(feature = "cli")]
            interface: OnceLock::new(),
        }
    }

    pub fn syntax(&self) -> Syntax {
        self.syntax
    }

    pub fn lines(&self) -> Vec<&[u8]> {
        lines::split(&self.text)
    }

    /// The lines without comments, and without what stands under `#if 0`. Each keeps its number.
    pub fn live_lines(&self) -> Vec<&[u8]> {
        lines::split(self.live())
    }

    /// The functions that the language's outline finds. An unknown language has none, and nor has a
    /// huge file.
    pub fn functions(&self) -> &[Function] {
        if !self.has_outline() {
            return &[];
        }
        &self.lexed().functions
    }

    pub fn has_outline(&self) -> bool {
        self.syntax != Syntax::Text && self.text.len() <= LARGEST_OUTLINED_BYTES
    }

    /// The functions and other named blocks, each with its lines.
    pub fn scopes(&self) -> &Scopes {
        self.scopes
            .get_or_init(|| Scopes::new(&self.text, self.functions()))
    }

    /// The same as `scopes`, over the live lines.
    pub fn live_scopes(&self) -> &Scopes {
        self.live_scopes
            .get_or_init(|| Scopes::new(self.live(), self.functions()))
    }

    /// What the file declares and imports. A huge file counts as declaring nothing.
    #[cfg(feature = "cli")]
    pub fn interface(&self) -> &Interface {
        self.interface.get_or_init(|| {
            if self.has_outline() {
                Interface::of(&Outline::new(&self.text, self.syntax))
            } else {
                Interface::default()
            }
        })
    }

    /// Where the file uses the wanted names.
    #[cfg(feature = "cli")]
    pub fn mentions(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Mention> {
        if !self.has_outline() {
            return Vec::new();
        }
        let source = SourceText::new(&self.text, self.syntax);
        mentions::find(&source, self.interface(), is_wanted)
    }

    fn live(&self) -> &Bytes {
        if self.is_prose {
            return &self.text;
        }
        &self.lexed().live
    }

    fn lexed(&self) -> &Lexed {
        self.lexed.get_or_init(|| {
            let outline = Outline::new(&self.text, self.syntax);
            Lexed {
                live: live::text(&outline.source).into(),
                functions: if self.has_outline() {
                    Function::all(&outline)
                } else {
                    Vec::new()
                },
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::encoding;
    use crate::tree::Mode;

    fn analysis(file: &str, text: &'static str) -> Analysis {
        Analysis::new(&TreePath::new(file).unwrap(), text.into())
    }

    /// Each scope as its name and the number of its lines.
    fn sizes(scopes: &Scopes) -> Vec<String> {
        let size = |scope| scopes.lines_of(scope).len();
        let all = scopes.iter();
        all.map(|it| format!("{} {}", it.name, size(it))).collect()
    }

    #[test]
    fn the_outline_decides_what_a_function_holds_however_it_is_indented() {
        let flat = analysis(
            "a.c",
            "int f() {\na();\n}\ntemplate <int N>\nint A::g() {\n}\n",
        );
        assert_eq!(sizes(flat.scopes()), ["A::g 3", "f 3"]);

        let python = "class A:\n  @x\n  def f():\n    s = '''\ntext\n'''\n  n = 1\n";
        let python = analysis("a.py", python);
        assert_eq!(sizes(python.scopes()), ["class A 2", "class A::f 5"]);
    }

    #[test]
    fn macros_are_told_apart_by_their_arguments_and_methods_by_their_receivers() {
        let tests = analysis("a.cpp", "TEST(a) {\n}\nTEST(b) {\n}\n");
        assert_eq!(sizes(tests.scopes()), ["TEST(a) 2", "TEST(b) 2"]);

        let go = analysis("a.go", "func (a *A) f() {\n}\nfunc (b B) f() {\n}\n");
        assert_eq!(sizes(go.scopes()), ["A::f 2", "B::f 2"]);
    }

    #[test]
    fn indentation_serves_where_there_is_no_outline() {
        let perl = analysis("a.pl", "sub f {\n  a();\n}\n");
        assert_eq!(sizes(perl.scopes()), ["f 3"]);

        let table = analysis("a.c", "int table[] = {\n  1,\n};\n");
        assert_eq!(sizes(table.scopes()), ["int table[] 3"]);
    }

    #[test]
    fn a_huge_file_has_its_scopes_without_being_lexed() {
        let text = format!(
            "int f() {{\n  a();\n}}\n{}",
            " ".repeat(LARGEST_OUTLINED_BYTES)
        );
        let huge = Analysis::new(&TreePath::new("a.c").unwrap(), text.into());

        assert!(huge.scopes().iter().any(|scope| scope.name == "f"));
        assert!(huge.lexed.get().is_none());
    }

    #[test]
    fn comments_and_disabled_code_are_not_live() {
        let c = analysis("a.c", "#if 0\nint f() {\n}\n#endif\nint g() { // why\n}\n");
        assert_eq!(
            encoding::lossy(&c.live_lines().concat()),
            "\n\n\n\nint g() {\n}\n"
        );
        assert_eq!(sizes(c.scopes()), ["f 2", "g 2"]);
        assert_eq!(sizes(c.live_scopes()), ["g 2"]);

        assert_eq!(analysis("a.md", "# Title\n").live_lines(), [b"# Title\n"]);
    }

    #[test]
    fn equal_blobs_share_an_analysis_within_one_file() {
        let analyses = Analyses::default();
        let of = |file: &str| {
            let entry = Entry::new(Mode::File, "# a\n");
            let path = TreePath::new(file).unwrap();
            analyses.of(&path, Some(&entry)).unwrap()
        };

        assert!(Arc::ptr_eq(&of("a.py"), &of("a.py")));
        assert_ne!(of("a.py").live_lines(), of("a.md").live_lines());
    }
}
