//! File names in C quotes, as git writes those with unusual characters.

/// A name that stood in quotes.
pub struct Unquoted<'a> {
    pub name: Vec<u8>,
    /// The text after the closing quote.
    pub rest: &'a [u8],
}

/// Reads the quoted name with which `text` starts, if it starts with one.
pub fn unquote(text: &[u8]) -> Option<Unquoted<'_>> {
    if !text.starts_with(b"\"") {
        return None;
    }
    let (name, length) = gix_quote::ansi_c::undo(text.into()).ok()?;
    Some(Unquoted {
        name: name.to_vec(),
        rest: &text[length..],
    })
}

/// The name as a header has it: in quotes only if it could not be read back otherwise.
pub fn quote(name: &str) -> String {
    if !name.contains(needs_escape) && !name.ends_with(' ') {
        return name.to_owned();
    }
    in_quotes(name)
}

pub fn in_quotes(name: &str) -> String {
    let mut quoted = String::from('"');
    for c in name.chars() {
        if needs_escape(c) {
            quoted += &format!("\\{:03o}", u32::from(c));
        } else {
            quoted.push(c);
        }
    }
    quoted.push('"');
    quoted
}

fn needs_escape(c: char) -> bool {
    c.is_ascii_control() || c == '"' || c == '\\'
}
