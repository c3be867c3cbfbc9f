//! The people whom a record's `author` names.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::fixed_regex;
use crate::text::lines::one_line;

/// A mail needs an address, and this one reaches nobody.
const NO_ADDRESS: &str = "unknown@example.invalid";

static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r" ?[,;] ?(?:and )?| (?:and|&) "));

static BRACKETED_ADDRESS: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"<([^<>]*)>"));
static BARE_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"\(?([^\s<>()@]+@[^\s<>()]+)\)?"));

pub struct Author {
    pub name: String,
    address: Option<String>,
}

impl Author {
    /// Reads a list of at least one person. A separator counts only after an address, since a name
    /// may hold one, as `Doe, Jane` does.
    pub fn list(text: &str) -> Vec<Self> {
        let text = one_line(text);
        let mut authors = Vec::new();
        let mut start = 0;
        for separator in SEPARATOR.find_iter(&text) {
            let person = &text[start..separator.start()];
            let is_in_quotes = person.matches('"').count() % 2 == 1;
            let author = Self::parse(person);
            if author.has_address() && !is_in_quotes {
                authors.push(author);
                start = separator.end();
            }
        }
        if start < text.len() || authors.is_empty() {
            authors.push(Self::parse(&text[start..]));
        }
        authors
    }

    /// Reads `Name <address>`, `address (Name)`, or either part alone.
    fn parse(text: &str) -> Self {
        let found = BRACKETED_ADDRESS.captures(text);
        let Some(found) = found.or_else(|| BARE_ADDRESS.captures(text)) else {
            return Self {
                name: text.to_owned(),
                address: None,
            };
        };

        let address = found[1].trim();
        let rest = one_line(&text.replacen(&found[0], " ", 1).replace(['<', '>'], ""));
        let in_brackets = rest.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
        let name = match in_brackets.unwrap_or(&rest).trim_matches('"') {
            "" => address.split('@').next().unwrap_or(address),
            name => name,
        };
        Self {
            name: name.to_owned(),
            address: Some(address.to_owned()).filter(|address| !address.is_empty()),
        }
    }

    pub fn has_address(&self) -> bool {
        self.address.is_some()
    }

    pub fn address(&self) -> &str {
        self.address.as_deref().unwrap_or(NO_ADDRESS)
    }
}
