//! Tables and counts, for people.

use std::collections::BTreeMap;
use std::fmt::Display;

use itertools::Itertools;
use textwrap::core::display_width;

use crate::diagnostic::listing;
use crate::text::lines::printable;

/// One line for each row, with its cells in columns. A column that is empty throughout is left out.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> Vec<String> {
    let width_of = |cell: &str| display_width(&printable(cell));

    let mut widths = [0; COLUMNS];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = width_of(cell).max(*width);
        }
    }
    let last = widths.iter().rposition(|width| *width > 0).unwrap_or(0);

    let line = |row: &[String; COLUMNS]| {
        let columns = row.iter().zip(widths).take(last);
        let padded = columns
            .filter(|(_, width)| *width > 0)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width - width_of(cell)));
        padded.chain([row[last].clone()]).join("  ")
    };
    rows.iter().map(line).collect()
}

/// How often each value occurs, as in "2 clean, 1 moved".
pub fn tally<T: Ord + Display>(values: impl IntoIterator<Item = T>) -> String {
    let mut counts: BTreeMap<T, usize> = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }

    if counts.is_empty() {
        return "none".to_owned();
    }
    listing(
        counts
            .iter()
            .map(|(value, count)| format!("{count} {value}")),
    )
}
