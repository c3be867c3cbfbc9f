//! The order in which fixes apply: that of their numbers, unless a record says `after`.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::fix::Fix;
use super::fix_id::FixId;
use crate::diagnostic::Result;

/// What `after` says of a fix that comes before all others.
pub const START: FixId = 0;

/// The positions of a project's fixes, whatever features they are for.
#[derive(Clone, Default)]
pub struct Order {
    /// It is empty where the fixes apply by number.
    positions: Arc<HashMap<FixId, usize>>,
}

impl Order {
    pub fn of(fixes: &[Arc<Fix>]) -> Self {
        if fixes.is_sorted_by_key(|fix| fix.id) {
            return Self::default();
        }
        let positions = fixes.iter().map(|fix| fix.id).zip(0..).collect();
        Self {
            positions: Arc::new(positions),
        }
    }

    /// Whether one fix applies before another. A number that has no record counts as a number.
    pub fn precedes(&self, earlier: FixId, later: FixId) -> bool {
        match (self.positions.get(&earlier), self.positions.get(&later)) {
            (Some(earlier), Some(later)) => earlier < later,
            _ => earlier < later,
        }
    }
}

/// Puts fixes that are sorted by number into their order of application. Those that name the same
/// fix in `after` follow it by number.
pub fn arrange(by_number: Vec<Arc<Fix>>) -> Result<Vec<Arc<Fix>>> {
    let mut unplaced = Vec::new();
    let mut followers: BTreeMap<FixId, Vec<Arc<Fix>>> = BTreeMap::new();
    for fix in by_number {
        match fix.record.after {
            Some(leader) => followers.entry(leader).or_default().push(fix),
            None => unplaced.push(fix),
        }
    }

    // The next fix is the last of `pending`.
    let first = followers.remove(&START).unwrap_or_default();
    let mut pending: Vec<Arc<Fix>> = first.into_iter().chain(unplaced).rev().collect();
    let mut arranged = Vec::new();
    while let Some(fix) = pending.pop() {
        let own_followers = followers.remove(&fix.id).unwrap_or_default();
        pending.extend(own_followers.into_iter().rev());
        arranged.push(fix);
    }

    if let Some(fix) = followers.values().flatten().next() {
        let message = format!("{fix} has no place: the `after` keys lead round in a circle");
        let error = fix.document.invalid("after", message);
        return Err(error.help("take `after:` out of a record of that circle"));
    }
    Ok(arranged)
}

/// A fix, and what its record says in `after`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FixPlacement {
    pub id: FixId,
    pub after: Option<FixId>,
}

/// The `after` keys that give this order. A fix for which `is_placed` is false keeps having none,
/// so those must be in order of their numbers. Any other has one only if its number is out of turn.
pub fn placements(wanted: &[FixId], is_placed: impl Fn(FixId) -> bool) -> Vec<FixPlacement> {
    let mut placements = Vec::new();
    let mut previous = START;
    let mut last_unplaced = START;

    for (index, &id) in wanted.iter().enumerate() {
        let is_in_turn = || {
            let next_unplaced = wanted[index + 1..].iter().find(|next| !is_placed(**next));
            last_unplaced < id && next_unplaced.is_none_or(|next| id < *next)
        };
        if !is_placed(id) || is_in_turn() {
            placements.push(FixPlacement { id, after: None });
            last_unplaced = id;
        } else {
            let after = Some(previous);
            placements.push(FixPlacement { id, after });
        }
        previous = id;
    }
    placements
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::diagnostic::Diagnostic;
    use crate::model::yaml::Document;

    fn fix(placement: FixPlacement) -> Arc<Fix> {
        let mut text = "title: t\nrationale: r\npatch: []\nuntested: u\n".to_owned();
        text += "upstream: {status: candidate}\n";
        if let Some(leader) = placement.after {
            text += &format!("after: {leader}\n");
        }
        let document = Document::new("r.yaml", text.as_bytes()).unwrap();
        let read = |_: &str| Err(Diagnostic::invalid("no file"));
        Arc::new(Fix::new(placement.id, "f", document, &read).unwrap())
    }

    fn arranged(placements: &[FixPlacement]) -> Result<Vec<FixId>> {
        let by_number = placements.iter().sorted_by_key(|placement| placement.id);
        let fixes = arrange(by_number.copied().map(fix).collect())?;
        Ok(fixes.iter().map(|fix| fix.id).collect())
    }

    #[test]
    fn every_order_is_stored_and_read_back() {
        for wanted in (1..=5).permutations(5) {
            for unplaced in wanted.iter().copied().powerset() {
                if unplaced.is_sorted() {
                    let stored = placements(&wanted, |id| !unplaced.contains(&id));
                    assert_eq!(arranged(&stored).unwrap(), wanted);
                }
            }
        }
    }

    #[test]
    fn the_order_of_the_numbers_stores_nothing() {
        let stored = placements(&[1, 2, 5], |_| true);

        assert!(stored.iter().all(|placement| placement.after.is_none()));
    }

    #[test]
    fn a_circle_is_an_error() {
        let circle = [(1, 2), (2, 1)].map(|(id, leader)| FixPlacement {
            id,
            after: Some(leader),
        });

        assert!(arranged(&circle).unwrap_err().message.contains("circle"));
    }
}
