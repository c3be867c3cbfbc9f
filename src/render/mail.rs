//! Patches as `git format-patch` writes them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::diagnostic::Result;
use crate::patch::unified;
use crate::text::lines::one_line;
use crate::tree::Delta;

pub struct Mail<'a> {
    pub author: &'a str,
    pub date: &'a str,
    pub title: &'a str,
    pub message: &'a str,
    pub delta: &'a Delta,
}

impl Mail<'_> {
    /// Only git decodes a body; for other tools `may_encode` is false.
    pub fn to_bytes(&self, may_encode: bool) -> Result<Vec<u8>> {
        let mut text = format!("From {} Mon Sep 17 00:00:00 2001\n", "0".repeat(40));
        text += &format!("From: {}\nDate: {}\n", mailbox(self.author), self.date);
        text += &format!("Subject: [PATCH] {}\n", header_text(&one_line(self.title)));
        let diff = unified::write(self.delta)?;
        let mut body = String::new();
        for (index, line) in self.message.trim().lines().enumerate() {
            // `git am` or `patch` would take such a line for a header, or for the start of the diff.
            let is_header = index == 0
                && ["From:", "Subject:", "Date:", "[PATCH"]
                    .iter()
                    .any(|start| line.starts_with(start));
            let is_structure = ["---", "diff -", "Index: ", "@@ -", "+++ ", "*** "]
                .iter()
                .any(|start| line.trim_start().starts_with(start));
            body.extend([
                if is_header || is_structure { "> " } else { "" },
                line.trim_end(),
                "\n",
            ]);
        }
        let body = [body.as_bytes(), b"---\n", &diff].concat();
        // Splitting a mailbox drops each CR, unless it is encoded.
        let is_encoded = may_encode && body.contains(&b'\r');
        let encoding = if is_encoded { "base64" } else { "8bit" };
        text += &format!(
            "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: {encoding}\n\n"
        );
        let body = if is_encoded {
            body.chunks(57)
                .flat_map(|line| (STANDARD.encode(line) + "\n").into_bytes())
                .collect()
        } else {
            body
        };
        Ok([text.into_bytes(), body].concat())
    }
}

fn mailbox(author: &str) -> String {
    let author = one_line(author);
    let (name, address) = match author
        .split_once('<')
        .and_then(|(name, rest)| Some((name.trim(), rest.split_once('>')?.0)))
    {
        Some(parts) => parts,
        None if author.contains('@') && !author.contains(' ') => (
            author.split('@').next().unwrap_or_default(),
            author.as_str(),
        ),
        None => (author.as_str(), "unknown@example.invalid"),
    };
    let name = name.trim_matches('"');
    let needs_quotes = name.is_ascii() && name.contains(|c: char| "()[]:;@\\,.\"".contains(c));
    let name = if needs_quotes {
        format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
    } else {
        header_text(name)
    };
    format!("{name} <{address}>")
}

/// As RFC 2047 words, if it is not plain ASCII.
fn header_text(text: &str) -> String {
    if text.is_ascii() && !text.contains("=?") {
        return text.to_owned();
    }
    let characters: Vec<char> = text.chars().collect();
    let word = |chunk: &[char]| {
        format!(
            "=?UTF-8?B?{}?=",
            STANDARD.encode(chunk.iter().collect::<String>())
        )
    };
    characters
        .chunks(11)
        .map(word)
        .collect::<Vec<_>>()
        .join("\n ")
}
