//! Tables and counts, for people.

use std::collections::BTreeMap;
use std::fmt::Display;

use itertools::Itertools;

use crate::diagnostic::listing;

/// One line for each row, with every column but the last padded to one width.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> Vec<String> {
    let mut widths = [0; COLUMNS];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row).take(COLUMNS - 1) {
            *width = cell.chars().count().max(*width);
        }
    }

    let line = |row: &[String; COLUMNS]| {
        let cells = row.iter().zip(widths);
        cells
            .map(|(cell, width)| format!("{cell:width$}"))
            .join("  ")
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
