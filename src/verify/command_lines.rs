//! Finds the runs of a compiler in a build's script, or in the commands that it has echoed.

use crate::tree::{PathFilter, TreePath};

/// The last part of a compiler's name, as in `x86_64-linux-gnu-g++-13` or `$CXX`.
const COMPILERS: &[&str] = &[
    "c++", "cc", "clang", "clang++", "cxx", "g++", "gcc", "hipcc", "nvcc", "rustc",
];

/// The arguments of one run of a compiler.
pub struct CompilerRun<'a>(Vec<&'a str>);

/// Each run in a text that does more than preprocess.
pub fn compiler_runs(text: &str) -> impl Iterator<Item = CompilerRun<'_>> {
    text.split(['\n', ';', '&']).filter_map(|command| {
        let words = command.split_whitespace();
        let mut words = words.map(|word| word.trim_matches(['"', '\'']));
        // A launcher or an assignment may come first.
        words.by_ref().take(3).find(|word| is_compiler(word))?;
        let arguments: Vec<&str> = words.collect();
        let is_unclear = |word: &&str| {
            matches!(*word, "-E" | "-M" | "-MM") || word.contains("$(") || word.contains('`')
        };
        (!arguments.iter().any(is_unclear)).then_some(CompilerRun(arguments))
    })
}

/// Whether a script that has passed has run every command in it.
pub fn is_unconditional(script: &str) -> bool {
    let mut words = script.split_whitespace();
    !words.any(|word| matches!(word, "if" | "case" | "test" | "[" | "command" | "||"))
}

fn is_compiler(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word).to_lowercase();
    let mut parts = name.split(['-', '$', '{', '}', ':']);
    !name.contains('=') && parts.any(|part| COMPILERS.contains(&part))
}

impl CompilerRun<'_> {
    pub fn links(&self) -> bool {
        let stops_early = |word: &&str| matches!(*word, "-c" | "-S" | "-fsyntax-only" | "-shared");
        !self.0.iter().any(stops_early)
    }

    /// Whether an argument is this file of the tree, or a pattern for it.
    pub fn names(&self, path: &TreePath) -> bool {
        self.0.iter().any(|word| {
            let word = word.trim_start_matches("./");
            let word = word.rsplit_once("TREE/").map_or(word, |(_, below)| below);
            if word.contains('*') {
                let filter = PathFilter::new(&[word.to_owned()]);
                return filter.is_ok_and(|filter| filter.matches(path));
            }
            let above = word.strip_suffix(path.as_str());
            above.is_some_and(|above| above.is_empty() || above.ends_with('/'))
        })
    }

    /// Whether an argument ends in this name, or is a pattern for objects.
    pub fn may_take(&self, object: &TreePath) -> bool {
        let mut words = self.0.iter();
        words.any(|word| word.ends_with(object.as_str()) || word.ends_with("*.o"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_compiler_that_compiles_counts() {
        let file = TreePath::new("gpu/ops.c").unwrap();
        for (command, compiles_it) in [
            ("ccache /usr/bin/gcc-12 -c ../tree/gpu/ops.c", true),
            ("cd x && \"$CXX\" -o p \"$FIXSTACK_TREE/gpu/ops.c\"", true),
            ("${CC:-cc} */*.c", true),
            ("cc -c cpu/ops.c; wc -l gpu/ops.c", false),
            ("cc -MM */*.c", false),
            ("cc $(ls */*.c | grep -v gpu/ops.c )", false),
            ("-- Installing: /x/gpu/ops.c", false),
        ] {
            let found = compiler_runs(command).any(|run| run.names(&file));
            assert_eq!(found, compiles_it, "{command}");
        }
    }
}
