//! What is left of a fix once upstream has taken part of it.

use crate::cxx::lexer::{Language, Source};
use crate::diagnostic::Result;
use crate::text::{diff, lines};
use crate::tree::{Change, Delta, content};

pub enum Remainder {
    /// The fix changes as many lines as before.
    Whole,
    /// The fix changes fewer lines, at these places.
    Part(Vec<String>),
    /// The fix changed code, and now changes only comments.
    Comments,
}

impl Remainder {
    /// Compares what a fix did on the old tree with what it does on the new.
    pub fn of(old: &Delta, new: &Delta) -> Result<Self> {
        if changes_only_comments(new)? && !changes_only_comments(old)? {
            return Ok(Self::Comments);
        }

        let new = ChangedLines::of(new)?;
        if new.count < ChangedLines::of(old)?.count {
            return Ok(Self::Part(new.places));
        }
        Ok(Self::Whole)
    }
}

#[derive(Default)]
struct ChangedLines {
    count: usize,
    /// The file and first line of each run of them.
    places: Vec<String>,
}

impl ChangedLines {
    fn of(delta: &Delta) -> Result<Self> {
        let mut changed = Self::default();
        for change in delta {
            let before = content(change.before.as_ref())?;
            let after = content(change.after.as_ref())?;
            for region in diff::regions(&lines::split(&before), &lines::split(&after)) {
                changed.count += region.old.len() + region.new.len();
                let line = region.new.start + 1;
                changed.places.push(format!("{}:{line}", change.path));
            }
        }
        Ok(changed)
    }
}

fn changes_only_comments(delta: &Delta) -> Result<bool> {
    for change in delta {
        if !is_in_comments(change)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_in_comments(change: &Change) -> Result<bool> {
    let (Some(before), Some(after)) = (&change.before, &change.after) else {
        return Ok(false);
    };
    // In prose, `#` starts a heading.
    let is_prose = matches!(change.path.extension(), "md" | "markdown" | "rst");
    if is_prose || before.mode != after.mode {
        return Ok(false);
    }

    let language = Language::of(&change.path);
    Ok(code_lines(&before.blob.bytes()?, language) == code_lines(&after.blob.bytes()?, language))
}

/// The lines of a text without its comments, and without those that are then blank.
fn code_lines(text: &[u8], language: Language) -> Vec<Vec<u8>> {
    let mut code = Vec::new();
    let mut at = 0;
    for comment in Source::new(text, language).comments {
        // A script's first line chooses its interpreter.
        if !text[comment.clone()].starts_with(b"#!") {
            code.extend_from_slice(&text[at..comment.start]);
            at = comment.end;
        }
    }
    code.extend_from_slice(&text[at..]);

    let lines = lines::split(&code).into_iter().map(<[u8]>::trim_ascii_end);
    lines
        .filter(|line| !line.is_empty())
        .map(<[u8]>::to_vec)
        .collect()
}
