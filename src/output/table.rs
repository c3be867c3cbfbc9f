//! Tables and counts, for people.

use std::collections::BTreeMap;

use super::line::Line;

/// One line for each row, with its cells in columns. A column that is empty throughout is left out.
pub fn table<const COLUMNS: usize>(rows: Vec<[Line; COLUMNS]>) -> Vec<Line> {
    let mut widths = [0; COLUMNS];
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.width().max(*width);
        }
    }

    let line = |row: [Line; COLUMNS]| {
        let columns = row.into_iter().zip(widths).filter(|(_, width)| *width > 0);
        Line::row(columns.map(|(cell, width)| cell.padded(width)))
    };
    rows.into_iter().map(line).collect()
}

/// How often each value occurs, as in "2 clean, 1 moved". `name` words one value.
pub fn tally<T: Ord>(values: impl IntoIterator<Item = T>, name: impl Fn(T) -> Line) -> Line {
    let mut counts: BTreeMap<T, usize> = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }

    let items = counts
        .into_iter()
        .map(|(value, count)| Line::from(format!("{count} ")) + name(value));
    items
        .reduce(|line, item| line + ", " + item)
        .unwrap_or_else(|| "none".into())
}
