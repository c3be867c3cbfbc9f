//! Adds an include line, outside any `#if` and before any code.

use super::Site;
use crate::cxx::comments;
use crate::cxx::lexer::{Language, Source};
use crate::text::line_end::LineEnd;
use crate::text::lines;

pub fn site(source: &Source<'_>, header: &str) -> Site {
    let (line, offset) = match source.language {
        Language::C => c_include(source, header),
        Language::Words => cmake_include(source, header),
    };
    let Some(offset) = offset else {
        return Site {
            is_done: true,
            ..Site::default()
        };
    };
    let newline = LineEnd::at(source.text, offset).as_str();
    let lacks_newline = offset == source.text.len() && offset > 0 && !source.text.ends_with(b"\n");
    let text = format!(
        "{}{line}{newline}",
        if lacks_newline { newline } else { "" }
    );
    Site {
        span: offset..offset,
        text: text.into_bytes(),
        ..Site::default()
    }
}

/// The line, and where it goes: in sorted order among its own kind. Nowhere if it is there.
fn c_include(source: &Source<'_>, header: &str) -> (String, Option<usize>) {
    let name = if header.starts_with(['<', '"']) {
        header.to_owned()
    } else {
        format!("\"{header}\"")
    };
    let line = format!("#include {name}");
    let text = source.text;
    let has_guard = has_guard(source);
    let mut depth = -i32::from(has_guard);
    let mut top = has_guard.then(|| lines::end_of_line(text, source.tokens[3].span.start));
    let mut includes: Vec<(&[u8], usize)> = Vec::new();
    for (index, token) in source.tokens.iter().enumerate() {
        let rest = || &text[source.span(&(index + 2..index + 2)).start..];
        match source.directive_name(index) {
            Some([b'i', b'f', ..]) => depth += 1,
            Some(b"endif") => depth -= 1,
            Some(b"include" | b"import") if depth == 0 => includes.push((rest(), token.span.start)),
            Some(b"pragma") if depth == 0 && rest().starts_with(b"once") => {
                top = Some(lines::end_of_line(text, token.span.start))
            }
            None if token.directive.is_none() && depth == 0 => break,
            _ => {}
        }
    }
    if includes
        .iter()
        .any(|(own, _)| own.starts_with(name.as_bytes()))
    {
        return (line, None);
    }
    let kin: Vec<(&[u8], usize)> = includes
        .iter()
        .copied()
        .filter(|(own, _)| own.first() == name.as_bytes().first())
        .collect();
    // The first include is the file's own header by custom, and stays first.
    let sorted = kin
        .iter()
        .skip(1)
        .find(|(own, _)| *own > name.as_bytes())
        .map(|(_, at)| lines::start_of_line(text, *at));
    let after_last = kin
        .last()
        .or(includes.last())
        .map(|(_, at)| past_comments(source, lines::end_of_line(text, *at)));
    (
        line,
        sorted
            .or(after_last)
            .or(top)
            .or_else(|| Some(after_heading(source))),
    )
}

/// `#ifndef X`, `#define X`, and an `#endif` that is the last thing in the file.
fn has_guard(source: &Source<'_>) -> bool {
    let mut depth = 0;
    let closing = (0..source.tokens.len()).find(|at| {
        depth += source.directive_name(*at).map_or(0, |name| {
            i32::from(name.starts_with(b"if")) - i32::from(name == b"endif")
        });
        depth == 0
    });
    let opens = source.directive_name(0) == Some(b"ifndef")
        && source.directive_name(3) == Some(b"define")
        && source.raw(2) == source.raw(5);
    opens && closing.is_some_and(|at| at + 2 == source.tokens.len())
}

fn cmake_include(source: &Source<'_>, module: &str) -> (String, Option<usize>) {
    let mut offset = after_heading(source);
    let (mut depth, mut at) = (0, 0);
    while let Some(close) = source
        .tokens
        .get(at + 1)
        .and_then(|open| open.partner)
        .filter(|close| *close > at)
    {
        let arguments =
            &source.text[source.tokens[at + 1].span.end..source.tokens[close].span.start];
        match &source.raw(at).to_ascii_lowercase()[..] {
            b"if" | b"function" | b"macro" | b"foreach" | b"while" => depth += 1,
            [b'e', b'n', b'd', ..] => depth -= 1,
            b"include" if depth == 0 && arguments.trim_ascii() == module.as_bytes() => {
                return (String::new(), None);
            }
            b"include" | b"project" | b"cmake_minimum_required" if depth == 0 => {
                offset = lines::end_of_line(source.text, source.tokens[close].span.start);
            }
            _ => {}
        }
        at = close + 1;
    }
    (format!("include({module})"), Some(offset))
}

/// Past a comment that opens the file and stands apart from what follows, such as a licence.
fn after_heading(source: &Source<'_>) -> usize {
    let first_token = source.span(&(0..0)).start;
    let heading = comments::blocks(source)
        .into_iter()
        .next()
        .filter(|block| block.span.end <= first_token);
    let apart = heading
        .map(|block| lines::end_of_line(source.text, block.span.end))
        .filter(|end| *end < lines::start_of_line(source.text, first_token));
    let byte_order_mark = if source.text.starts_with(b"\xef\xbb\xbf") {
        3
    } else {
        0
    };
    apart.map_or(byte_order_mark, |end| {
        past_comments(source, lines::end_of_line(source.text, end))
    })
}

/// The start of the first line from `offset` on that does not lie inside a comment.
fn past_comments(source: &Source<'_>, offset: usize) -> usize {
    let inside = |offset: usize, comment: &std::ops::Range<usize>| {
        comment.start < offset && offset < comment.end
    };
    source.comments.iter().fold(offset, |offset, comment| {
        if inside(offset, comment) {
            lines::end_of_line(source.text, comment.end)
        } else {
            offset
        }
    })
}
