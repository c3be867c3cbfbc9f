//! Lays out the dependency graph as `git log --graph` would: a row for each fix, and lanes beside.
//!
//! So the graph grows only downwards, no line crosses a title, and the titles can be whole.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::model::FixId;

/// The fixes that need another or are needed, and the lines between them.
#[derive(Serialize)]
pub struct Graph {
    /// The number of lanes.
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

/// A line from a fix to one that needs it. Templates unpack it as a pair.
#[derive(Serialize)]
struct GraphEdge(FixNode, FixNode);

/// For each fix, all the earlier fixes that it needs, directly or not.
type TransitiveNeeds = BTreeMap<FixId, BTreeSet<FixId>>;

impl Graph {
    /// Takes each fix's full set of needs, and draws only the direct ones. `order` is the order
    /// of application.
    pub fn new(needs: &TransitiveNeeds, order: &[FixId]) -> Self {
        let links = direct_links(needs, order);
        let rows = rows(&links, order.len());

        let mut nodes: BTreeMap<usize, FixNode> = BTreeMap::new();
        // A fix keeps its lane down to the last row that needs it.
        let mut lane_ends: Vec<usize> = Vec::new();
        for (row, &position) in rows.iter().enumerate() {
            let needs_it = |later: &usize| links.contains(&(position, *later));
            let end = rows.iter().rposition(needs_it).unwrap_or(row);
            let free = lane_ends.iter().position(|end| *end <= row);
            let column = free.unwrap_or(lane_ends.len());
            lane_ends.resize(lane_ends.len().max(column + 1), 0);
            lane_ends[column] = end;

            let id = order[position];
            nodes.insert(
                position,
                FixNode {
                    id,
                    position,
                    column,
                    row,
                },
            );
        }

        let edges = links
            .iter()
            .map(|(from, to)| GraphEdge(nodes[from], nodes[to]));
        Self {
            columns: lane_ends.len(),
            rows: rows.len(),
            edges: edges.collect(),
            nodes: nodes.into_values().collect(),
        }
    }
}

/// The positions of each fix and of one that needs it, other than through a third.
fn direct_links(needs: &TransitiveNeeds, order: &[FixId]) -> BTreeSet<(usize, usize)> {
    let mut links = BTreeSet::new();
    for (position, id) in order.iter().enumerate() {
        let mut open = needs.get(id).cloned().unwrap_or_default();
        // The latest need is direct, and so implies its own.
        for (earlier, other) in order[..position].iter().enumerate().rev() {
            if open.remove(other) {
                links.insert((earlier, position));
                open.retain(|it| needs.get(other).is_none_or(|implied| !implied.contains(it)));
            }
        }
    }
    links
}

/// The positions of the linked fixes, with those that hang together in consecutive rows.
fn rows(links: &BTreeSet<(usize, usize)>, fixes: usize) -> Vec<usize> {
    let mut groups: Vec<usize> = (0..fixes).collect();
    for &(from, to) in links {
        let (kept, joined) = (groups[from].min(groups[to]), groups[from].max(groups[to]));
        for group in groups.iter_mut().filter(|group| **group == joined) {
            *group = kept;
        }
    }

    let linked: BTreeSet<usize> = links.iter().flat_map(|&(from, to)| [from, to]).collect();
    let mut rows = Vec::from_iter(linked);
    rows.sort_by_key(|position| groups[*position]);
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(needs: &[(FixId, &[FixId])]) -> Graph {
        let order: Vec<FixId> = needs.iter().map(|(id, _)| *id).collect();
        let needs = needs
            .iter()
            .map(|(id, all)| (*id, all.iter().copied().collect()));
        Graph::new(&needs.collect(), &order)
    }

    fn places(graph: &Graph) -> Vec<(FixId, usize, usize)> {
        graph
            .nodes
            .iter()
            .map(|at| (at.id, at.row, at.column))
            .collect()
    }

    #[test]
    fn a_chain_keeps_one_lane_and_has_no_line_for_what_it_implies() {
        let graph = graph(&[(2, &[]), (1, &[2]), (3, &[1, 2])]);
        assert_eq!(places(&graph), [(2, 0, 0), (1, 1, 0), (3, 2, 0)]);
        assert_eq!(graph.edges.len(), 2);
    }

    #[test]
    fn fixes_that_hang_together_stand_together_and_others_are_left_out() {
        let graph = graph(&[
            (1, &[]),
            (2, &[]),
            (3, &[]),
            (4, &[1]),
            (5, &[2]),
            (6, &[1]),
        ]);
        let expected = [(1, 0, 0), (2, 3, 0), (4, 1, 1), (5, 4, 0), (6, 2, 0)];
        assert_eq!(places(&graph), expected);
    }
}
