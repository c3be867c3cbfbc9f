//! The `series` file of quilt, which lists patches in their order.

use std::fmt::Display;

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::text::encoding;

/// A line of the file that names a patch.
pub struct SeriesEntry {
    /// The patch's path from the folder of the `series` file. It may lead out of that folder.
    pub name: String,
    /// How many folders to strip from the patch's paths.
    pub strip: usize,
    pub place: Place,
}

pub fn parse(file: impl Display, bytes: &[u8]) -> Result<Vec<SeriesEntry>> {
    let text = encoding::without_bom("series", bytes)?;
    let text = encoding::lossy(&text);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut entries = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        entries.extend(SeriesEntry::parse(line, Place::at(&file, number, 1))?);
    }
    Ok(entries)
}

impl SeriesEntry {
    /// Returns None for a comment or an empty line.
    fn parse(line: &str, place: Place) -> Result<Option<Self>> {
        let mut words = line
            .split_whitespace()
            .take_while(|word| !word.starts_with('#'));
        let Some(name) = words.next() else {
            return Ok(None);
        };

        let mut strip = 1;
        while let Some(option) = words.next() {
            let level = match option.strip_prefix("-p") {
                Some("") => words.next(),
                level => level,
            };
            // For quilt, `-p ab` is level 1 with the prefixes a/ and b/.
            let level = level.map(|level| if level == "ab" { Ok(1) } else { level.parse() });
            let Some(Ok(level)) = level else {
                return Err(
                    Diagnostic::invalid(format!("the option `{option}` is not supported"))
                        .at(place)
                        .help("only -pN is: rewrite the patch so that it needs no other"),
                );
            };
            strip = level;
        }

        if name.starts_with('/') {
            return Err(Diagnostic::invalid(format!("`{name}` is an absolute path"))
                .at(place)
                .help("name the patch from the folder of the `series` file"));
        }
        let name = name
            .split('/')
            .filter(|part| !matches!(*part, "" | "."))
            .join("/");
        Ok(Some(Self { name, strip, place }))
    }
}

/// A patch's file name without its extension.
pub fn stem(file_name: &str) -> &str {
    file_name
        .trim_end_matches(".patch")
        .trim_end_matches(".diff")
}

/// A name without the `0001-` that `git format-patch` puts before it.
pub fn without_number(stem: &str) -> &str {
    match stem.split_once('-') {
        Some((number, rest)) if number.len() == 4 && number.parse::<u32>().is_ok() => rest,
        _ => stem,
    }
}
