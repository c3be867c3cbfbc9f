//! Keeps GitHub Actions from taking a line of a record, or of a test's output, for a command.
//!
//! Its runner obeys a line that starts with `::`, after any white space, and `##[` anywhere.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?mR)(^[\s&&[^\r\n]]*)(::)|(##)(\[)").expect("the pattern is valid")
});

/// Whether the program runs in a workflow, which reads its output even without `--annotate`.
pub fn is_running() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Puts a backslash into whatever would start a command: `\::notice::` and `##\[error]`.
pub fn as_text(output: &[u8]) -> Cow<'_, [u8]> {
    COMMAND.replace_all(output, |groups: &Captures<'_>| {
        let mut text = Vec::new();
        groups.expand(br"$1$3\$2$4", &mut text);
        text
    })
}
