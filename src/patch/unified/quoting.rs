//! File names in C quotes, as git writes those with unusual characters.

/// A name that stood in quotes.
pub struct Unquoted<'a> {
    pub name: Vec<u8>,
    /// The text after the closing quote.
    pub rest: &'a [u8],
}

/// Reads the quoted name with which `text` starts, if it starts with one.
pub fn unquote(text: &[u8]) -> Option<Unquoted<'_>> {
    let mut rest = text.strip_prefix(b"\"")?;
    let mut name = Vec::new();
    loop {
        match *rest.split_off_first()? {
            b'"' => return Some(Unquoted { name, rest }),
            b'\\' => name.push(take_escape(&mut rest)?),
            byte => name.push(byte),
        }
    }
}

/// Takes what follows a backslash, and returns the byte that it stands for.
fn take_escape(rest: &mut &[u8]) -> Option<u8> {
    if let [b'0'..=b'3', b'0'..=b'7', b'0'..=b'7', ..] = rest {
        let digits = rest.split_off(..3)?;
        return Some(digits.iter().fold(0, |sum, digit| sum * 8 + (digit - b'0')));
    }

    Some(match *rest.split_off_first()? {
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0b,
        b'f' => 0x0c,
        b'r' => b'\r',
        other => other,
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
