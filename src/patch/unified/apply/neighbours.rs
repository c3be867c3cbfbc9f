//! What the other hunks of a file show of how far the lines around one hunk have shifted.

use super::candidates::Candidates;

/// A hunk that shows by its text alone whether it is at its stated line.
#[derive(Clone, Copy)]
pub struct Witness {
    /// The hunk's line in the patch file.
    pub patch_line: usize,
    /// Its distance from its stated line, or `None` if it fits in several other places.
    pub shift: Option<isize>,
}

impl Witness {
    fn of(candidates: &Candidates<'_>) -> Option<Self> {
        let shift = match candidates.only() {
            Some(only) if only.side(&candidates.hunk).lines == 0 => return None,
            Some(only) => Some(only.shift),
            None if candidates.list.is_empty() || candidates.with_shift(0).is_some() => {
                return None;
            }
            None => None,
        };
        Some(Self {
            patch_line: candidates.hunk.line,
            shift,
        })
    }
}

/// The nearest witness on each side of a hunk.
#[derive(Clone, Copy, Default)]
pub struct NearestWitnesses {
    above: Option<Witness>,
    below: Option<Witness>,
}

impl NearestWitnesses {
    /// The neighbours of each of these hunks, which are in the order of their stated lines.
    pub fn of_each(hunks: &[Candidates<'_>]) -> Vec<Self> {
        let mut all = vec![Self::default(); hunks.len()];

        let mut above = None;
        for (neighbours, hunk) in all.iter_mut().zip(hunks) {
            neighbours.above = above;
            above = Witness::of(hunk).or(above);
        }

        let mut below = None;
        for (neighbours, hunk) in all.iter_mut().zip(hunks).rev() {
            neighbours.below = below;
            below = Witness::of(hunk).or(below);
        }
        all
    }

    /// A neighbour that has left its stated line, so that the hunk's own counts for nothing.
    pub fn moved(&self) -> Option<Witness> {
        self.witnesses().find(|witness| witness.shift != Some(0))
    }

    /// The shifts that the hunk would have if it had moved along with a neighbour. Without a
    /// neighbour, it is expected at its stated line.
    pub fn expected_shifts(&self) -> Vec<isize> {
        if self.witnesses().next().is_none() {
            return vec![0];
        }
        self.witnesses()
            .filter_map(|witness| witness.shift)
            .collect()
    }

    fn witnesses(&self) -> impl Iterator<Item = Witness> {
        self.above.into_iter().chain(self.below)
    }
}
