//! Lays out the dependency graph: a fix stands to the right of all that it needs.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::model::FixId;

/// How many of the fixes that have no edge stand in one row.
const UNLINKED_PER_ROW: usize = 4;

/// Fixes on a grid, and the arrows between them.
#[derive(Serialize)]
pub struct Graph {
    columns: usize,
    rows: usize,
    nodes: Vec<FixNode>,
    edges: Vec<GraphEdge>,
}

#[derive(Clone, Copy, Serialize)]
struct FixNode {
    id: FixId,
    /// The fix's place in the order of application, from 0.
    position: usize,
    column: usize,
    row: usize,
}

/// An arrow from a fix to one that needs it. Templates unpack it as a pair.
#[derive(Serialize)]
struct GraphEdge(FixNode, FixNode);

/// For each fix, all the earlier fixes that it needs, directly or not.
type TransitiveNeeds = BTreeMap<FixId, BTreeSet<FixId>>;

impl Graph {
    /// Takes each fix's full set of needs, and draws only the direct ones. `order` is the order
    /// of application.
    pub fn new(needs: &TransitiveNeeds, order: &[FixId]) -> Self {
        let needed: BTreeSet<&FixId> = needs.values().flatten().collect();
        let is_linked = |id: &FixId| !needs[id].is_empty() || needed.contains(id);
        let fixes = order.iter().copied().enumerate();
        let drawn = fixes.filter(|(_, id)| needs.contains_key(id));
        let (linked, unlinked): (Vec<_>, Vec<_>) = drawn.partition(|(_, id)| is_linked(id));

        let mut graph = Self {
            columns: 0,
            rows: 0,
            nodes: Vec::new(),
            edges: Vec::new(),
        };
        for (position, id) in linked {
            graph.add_linked(position, id, needs);
        }

        // The other fixes fill rows of their own, below.
        let first_row = graph.rows;
        for (index, (position, id)) in unlinked.into_iter().enumerate() {
            graph.add(FixNode {
                id,
                position,
                column: index % UNLINKED_PER_ROW,
                row: first_row + index / UNLINKED_PER_ROW,
            });
        }

        graph.nodes.sort_by_key(|node| node.position);
        graph
    }

    /// Puts a fix in the first column after all that it needs, and draws the arrows to it.
    fn add_linked(&mut self, position: usize, id: FixId, needs: &TransitiveNeeds) {
        let own_needs = &needs[&id];
        let needed: Vec<FixNode> = self
            .nodes
            .iter()
            .filter(|node| own_needs.contains(&node.id))
            .copied()
            .collect();

        let column = needed.iter().map(|node| node.column + 1).max().unwrap_or(0);
        let row = self
            .nodes
            .iter()
            .filter(|node| node.column == column)
            .count();
        let node = FixNode {
            id,
            position,
            column,
            row,
        };
        self.add(node);

        for from in &needed {
            // The latest need is the likeliest to have the others among its own.
            let is_implied = needed
                .iter()
                .rev()
                .any(|other| needs[&other.id].contains(&from.id));
            if !is_implied {
                self.edges.push(GraphEdge(*from, node));
            }
        }
    }

    fn add(&mut self, node: FixNode) {
        self.columns = self.columns.max(node.column + 1);
        self.rows = self.rows.max(node.row + 1);
        self.nodes.push(node);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fix_stands_right_of_one_that_it_needs_and_that_has_a_higher_number() {
        let needs = TransitiveNeeds::from([(1, BTreeSet::from([2])), (2, BTreeSet::new())]);

        let graph = Graph::new(&needs, &[2, 1]);

        let columns: Vec<_> = graph.nodes.iter().map(|at| (at.id, at.column)).collect();
        assert_eq!(columns, [(2, 0), (1, 1)]);
        assert_eq!(graph.edges.len(), 1);
    }
}
