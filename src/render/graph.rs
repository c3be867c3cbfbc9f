//! Lays out the dependency graph: a fix stands to the right of all that it needs.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::model::FixId;

#[derive(Serialize)]
pub struct Graph {
    columns: usize,
    rows: usize,
    nodes: Vec<Node>,
    edges: Vec<(Node, Node)>,
}

#[derive(Clone, Copy, Serialize)]
struct Node {
    id: FixId,
    column: usize,
    row: usize,
}

impl Graph {
    /// Takes each fix's full set of needs, and draws only the direct ones.
    pub fn new(needs: &BTreeMap<FixId, BTreeSet<FixId>>) -> Self {
        const LOOSE_PER_ROW: usize = 4;
        let is_linked =
            |id: &FixId| !needs[id].is_empty() || needs.values().any(|needed| needed.contains(id));
        let (linked, loose): (Vec<FixId>, Vec<FixId>) = needs.keys().partition(|id| is_linked(id));
        let mut nodes: BTreeMap<FixId, Node> = BTreeMap::new();
        let mut edges = Vec::new();
        for id in linked {
            let earlier: Vec<Node> = needs[&id]
                .iter()
                .filter_map(|needed| nodes.get(needed))
                .copied()
                .collect();
            let column = earlier
                .iter()
                .map(|node| node.column + 1)
                .max()
                .unwrap_or(0);
            let node = Node {
                id,
                column,
                row: nodes.values().filter(|node| node.column == column).count(),
            };
            let is_direct = |from: &&Node| {
                !earlier
                    .iter()
                    .any(|other| needs[&other.id].contains(&from.id))
            };
            edges.extend(earlier.iter().filter(is_direct).map(|from| (*from, node)));
            nodes.insert(id, node);
        }
        let extent = |nodes: &BTreeMap<FixId, Node>, of: fn(&Node) -> usize| {
            nodes.values().map(|node| of(node) + 1).max().unwrap_or(0)
        };
        let first_row = extent(&nodes, |node| node.row);
        nodes.extend(loose.into_iter().enumerate().map(|(at, id)| {
            (
                id,
                Node {
                    id,
                    column: at % LOOSE_PER_ROW,
                    row: first_row + at / LOOSE_PER_ROW,
                },
            )
        }));
        Self {
            columns: extent(&nodes, |node| node.column),
            rows: extent(&nodes, |node| node.row),
            nodes: nodes.into_values().collect(),
            edges,
        }
    }
}
