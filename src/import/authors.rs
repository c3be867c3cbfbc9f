//! Which entries of an overlay's notes are behind each line, going by the overlay's commits.

use std::collections::{BTreeSet, HashMap};

use bytes::Bytes;
use itertools::Itertools;

use crate::model::FixId;
use crate::text::diff::{self, Region};
use crate::text::lines;

/// A file as one commit of the overlay left it, and the entries that the commit wrote.
pub struct Revision {
    pub text: Bytes,
    pub entries: Vec<FixId>,
}

/// A region that one commit wrote. `entries` is empty if history does not tell which.
pub struct AuthoredRegion<'a> {
    pub region: Region,
    pub entries: &'a [FixId],
}

/// The entries behind each line that an overlay's file gained or lost.
pub struct Authors<'a> {
    /// The entries for each line of the final text.
    added: Vec<&'a [FixId]>,
    /// The entries for each line that went, by its content.
    removed: HashMap<&'a [u8], &'a [FixId]>,
}

impl<'a> Authors<'a> {
    /// Follows the lines from `base` through each revision to `last`.
    pub fn new(base: &[&'a [u8]], history: &'a [Revision], last: &[&'a [u8]]) -> Self {
        let mut authors = Self {
            added: vec![&[]; base.len()],
            removed: HashMap::new(),
        };
        let mut text = base.to_vec();
        for revision in history {
            let next = lines::split(&revision.text);
            authors.record(&text, &next, &revision.entries);
            text = next;
        }
        // What is not committed yet belongs to no entry.
        authors.record(&text, last, &[]);
        authors
    }

    fn record(&mut self, old: &[&'a [u8]], new: &[&'a [u8]], entries: &'a [FixId]) {
        let regions = diff::regions(old, new);
        for line in regions.iter().flat_map(|region| &old[region.old.clone()]) {
            self.removed.insert(line, entries);
        }
        self.added = diff::track(&self.added, &regions, &entries);
    }

    /// Splits a region where the author changes. A line without a word goes with the line above.
    pub fn split(&self, region: &Region, old: &[&[u8]], new: &[&[u8]]) -> Vec<AuthoredRegion<'a>> {
        let mut worded_lines = region
            .new
            .clone()
            .filter(|line| lines::has_word(new[*line]));
        let Some(first) = worded_lines.next() else {
            return vec![AuthoredRegion {
                region: region.clone(),
                entries: self.sole_author(region, old),
            }];
        };

        let mut pieces = Vec::new();
        let mut rest = AuthoredRegion {
            region: region.clone(),
            entries: self.added[first],
        };
        for line in worded_lines {
            let entries = self.added[line];
            if entries == rest.entries {
                continue;
            }

            // The old lines are cut at the first one that the next author removed.
            let mut old_lines = rest.region.old.clone().skip(1);
            let cut = old_lines
                .find(|at| self.removed.get(old[*at]) == Some(&entries))
                .unwrap_or(region.old.end);
            rest.region.old.end = cut;
            rest.region.new.end = line;
            pieces.push(rest);

            let region = Region {
                old: cut..region.old.end,
                new: line..region.new.end,
            };
            rest = AuthoredRegion { region, entries };
        }
        pieces.push(rest);
        pieces
    }

    /// The entries behind a region that adds no word, if they are the same for all of its lines.
    fn sole_author(&self, region: &Region, old: &[&[u8]]) -> &'a [FixId] {
        let removers = old[region.old.clone()]
            .iter()
            .filter(|line| lines::has_word(line))
            .filter_map(|line| self.removed.get(line).copied());
        let adders = self.added[region.new.clone()].iter().copied();
        let authors: BTreeSet<&[FixId]> = removers.chain(adders).collect();
        authors.into_iter().exactly_one().unwrap_or_default()
    }
}
