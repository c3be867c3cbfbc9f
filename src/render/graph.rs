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
    nodes: Vec<GraphNode>,
    edges: Vec<GraphEdge>,
}

#[derive(Clone, Copy, Serialize)]
struct GraphNode {
    id: FixId,
    column: usize,
    row: usize,
}

/// An arrow from a fix to one that needs it. Templates unpack it as a pair.
#[derive(Serialize)]
struct GraphEdge(GraphNode, GraphNode);

/// For each fix, all the earlier fixes that it needs, directly or not.
type TransitiveNeeds = BTreeMap<FixId, BTreeSet<FixId>>;

impl Graph {
    /// Takes each fix's full set of needs, and draws only the direct ones. `order` is the order
    /// of application.
    pub fn new(needs: &TransitiveNeeds, order: &[FixId]) -> Self {
        let drawn = order.iter().filter(|id| needs.contains_key(id));
        let (linked, unlinked): (Vec<FixId>, Vec<FixId>) =
            drawn.partition(|id| is_linked(**id, needs));

        let mut graph = Self {
            columns: 0,
            rows: 0,
            nodes: Vec::new(),
            edges: Vec::new(),
        };
        for id in linked {
            graph.add_linked(id, needs);
        }

        // The other fixes fill rows of their own, below.
        let first_row = graph.rows;
        for (index, id) in unlinked.into_iter().enumerate() {
            graph.add(GraphNode {
                id,
                column: index % UNLINKED_PER_ROW,
                row: first_row + index / UNLINKED_PER_ROW,
            });
        }

        let position = |node: &GraphNode| order.iter().position(|id| *id == node.id);
        graph.nodes.sort_by_cached_key(position);
        graph
    }

    /// Puts a fix in the first column after all that it needs, and draws the arrows to it.
    fn add_linked(&mut self, id: FixId, needs: &TransitiveNeeds) {
        let own_needs = &needs[&id];
        let needed: Vec<GraphNode> = self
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
        let node = GraphNode { id, column, row };
        self.add(node);

        for from in &needed {
            let is_implied = needed
                .iter()
                .any(|other| needs[&other.id].contains(&from.id));
            if !is_implied {
                self.edges.push(GraphEdge(*from, node));
            }
        }
    }

    fn add(&mut self, node: GraphNode) {
        self.columns = self.columns.max(node.column + 1);
        self.rows = self.rows.max(node.row + 1);
        self.nodes.push(node);
    }
}

/// Whether the fix needs another, or another needs it.
fn is_linked(id: FixId, needs: &TransitiveNeeds) -> bool {
    !needs[&id].is_empty() || needs.values().any(|needed| needed.contains(&id))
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
