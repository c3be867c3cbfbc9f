//! Carries a stack commit by commit, to find where things first break.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::carry::{Carried, Decisions, Target, carry};
use super::merge::Merger;
use super::{Item, Stack};
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::tree::{Delta, Tree, TreePath};

/// A commit on the first-parent line, and what it changed.
pub struct Waypoint {
    pub commit: String,
    pub delta: Delta,
}

#[derive(Default)]
pub struct Route {
    /// The layer whose fork moves; none for the pin.
    pub layer: Option<String>,
    pub waypoints: Vec<Waypoint>,
    /// For each fix that upstream takes on the way: the waypoint, and the evidence.
    pub absorbed: BTreeMap<FixId, (usize, String)>,
}

/// The outcomes from one waypoint on, until the next stop.
pub struct Stop {
    pub waypoint: usize,
    pub outcomes: Vec<(Item, Outcome)>,
}

impl Route {
    /// The moving tree at each waypoint that changes a watched file. Other files keep their old content,
    /// which costs nothing to carry.
    fn stops(&self, stack: &Stack, mut watched: BTreeSet<TreePath>) -> Vec<(usize, Tree)> {
        let moving = stack
            .layers
            .iter()
            .find(|step| Some(&step.layer.name) == self.layer.as_ref());
        let mut tree = moving.map_or(&stack.pin, |step| &step.layer.head).clone();
        let mut stops = Vec::new();
        for (index, Waypoint { delta, .. }) in self.waypoints.iter().enumerate() {
            if delta
                .iter()
                .any(|change| change.after.is_none() && watched.contains(&change.path))
            {
                // The file may live on under one of these names.
                watched.extend(
                    delta
                        .iter()
                        .filter(|change| change.before.is_none() || change.after.is_none())
                        .map(|change| change.path.clone()),
                );
            }
            let relevant = delta.filtered(|path| watched.contains(path));
            if !relevant.is_empty() || self.absorbed.values().any(|(at, _)| *at == index) {
                tree.apply(&relevant);
                stops.push((index, tree.clone()));
            }
        }
        stops
    }

    fn carry_to(
        &self,
        merger: &Merger,
        stack: &Stack,
        (index, tree): &(usize, Tree),
    ) -> Result<Carried> {
        let mut layers = stack.layer_inputs();
        let moving = layers
            .iter_mut()
            .find(|layer| Some(&layer.name) == self.layer.as_ref());
        let pin = if moving.is_some() { &stack.pin } else { tree };
        moving
            .into_iter()
            .for_each(|layer| *layer = Arc::new(layer.with_head(tree.clone())));
        let so_far = self.absorbed.iter().filter(|(_, (at, _))| at <= index);
        let absorbed = so_far
            .map(|(id, (_, evidence))| (*id, evidence.clone()))
            .collect();
        carry(
            merger,
            stack,
            &Target {
                pin,
                layers: &layers,
                fixes: &stack.fixes(),
                absorbed: &absorbed,
                decisions: &Decisions::default(),
            },
        )
    }

    pub fn forecast(&self, merger: &Merger, stack: &Stack) -> Result<Vec<Stop>> {
        let mut watched = stack.watched_paths();
        if self.layer.is_some() {
            watched.extend(
                self.waypoints
                    .iter()
                    .flat_map(|waypoint| waypoint.delta.paths())
                    .cloned(),
            );
        }
        let stop = |stop: &(usize, Tree)| {
            Ok(Stop {
                waypoint: stop.0,
                outcomes: self.carry_to(merger, stack, stop)?.outcomes().collect(),
            })
        };
        self.stops(stack, watched).par_iter().map(stop).collect()
    }

    /// For each item and file, the first commit with which that file stops the item.
    pub fn causes(
        &self,
        merger: &Merger,
        stack: &Stack,
        conflicts: &[(Item, TreePath)],
    ) -> Result<BTreeMap<(Item, TreePath), String>> {
        let paths: BTreeSet<&TreePath> = conflicts.iter().map(|(_, path)| path).collect();
        let of_path = |path: &TreePath| {
            let mut unexplained: BTreeSet<&Item> = conflicts
                .iter()
                .filter(|(_, own)| own == path)
                .map(|(item, _)| item)
                .collect();
            let mut causes = Vec::new();
            let stops = self.stops(stack, BTreeSet::from([path.clone()]));
            let mut previous = None;
            for stop in &stops {
                let touches = self.waypoints[stop.0].delta.get(path).is_some()
                    || previous.is_some_and(|tree: &Tree| !tree.diff(&stop.1).is_empty());
                previous = Some(&stop.1);
                if unexplained.is_empty() || !touches {
                    continue;
                }
                let carried = self.carry_to(merger, stack, stop)?;
                for (item, _) in carried
                    .outcomes()
                    .filter(|(_, outcome)| outcome.needs_a_person() && *outcome != Outcome::Blocked)
                {
                    if unexplained.remove(&item) {
                        causes.push(((item, path.clone()), self.waypoints[stop.0].commit.clone()));
                    }
                }
            }
            // A fix that waited on another's resolution cannot be tried on the way: blame the file's first change.
            let first = self
                .waypoints
                .iter()
                .find(|waypoint| waypoint.delta.get(path).is_some());
            causes.extend(
                unexplained
                    .into_iter()
                    .filter_map(|item| Some(((item.clone(), path.clone()), first?.commit.clone()))),
            );
            Ok(causes)
        };
        Ok(paths
            .into_par_iter()
            .map(of_path)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect())
    }
}
