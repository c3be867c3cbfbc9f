//! Text that is to be shown as code.

/// Makes text a code span, with more backticks around it than any run inside it.
pub fn code(text: &str) -> String {
    let text = text.replace(['\n', '\r'], " ");
    let text = text.trim();
    // Two backticks with nothing between them would open a span, and not close it.
    if text.is_empty() {
        return "` `".to_owned();
    }

    let longest_run = most_backticks(text);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Makes text a code block in this language, with a fence that nothing inside it can close.
pub fn fenced(text: &str, language: &str) -> String {
    let fence = "`".repeat(most_backticks(text).max(2) + 1);
    format!(
        "{fence}{language}\n{}\n{fence}",
        text.trim_end_matches('\n')
    )
}

/// The length of the longest run of backticks.
fn most_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
