//! The history of a stack: the pin, then each layer, then each fix.

use super::points::{BisectHistory, BisectPoint, PointTree};
use crate::diagnostic::Result;
use crate::stack::Stack;
use crate::tree::{Delta, Tree};

pub struct StackItems<'a> {
    pin: &'a Tree,
    points: Vec<BisectPoint>,
    /// What each point after the pin changes.
    deltas: Vec<&'a Delta>,
}

impl<'a> StackItems<'a> {
    /// Leaves out what changes nothing, such as a retired fix.
    pub fn new(stack: &'a Stack) -> Self {
        let mut points = vec![BisectPoint::BarePin];
        let mut deltas = Vec::new();
        for step in stack.layers.iter().filter(|step| !step.delta.is_empty()) {
            points.push(BisectPoint::Layer(step.layer.name.clone()));
            deltas.push(&step.delta);
        }
        for step in stack.steps.iter().filter(|step| !step.delta.is_empty()) {
            points.push(BisectPoint::Fix(step.fix.clone()));
            deltas.push(&step.delta);
        }

        Self {
            pin: &stack.pin,
            points,
            deltas,
        }
    }
}

impl BisectHistory for StackItems<'_> {
    fn points(&self) -> &[BisectPoint] {
        &self.points
    }

    fn parents(&self) -> Vec<Vec<usize>> {
        let parent = |point: usize| point.checked_sub(1).into_iter().collect();
        (0..self.points.len()).map(parent).collect()
    }

    fn home(&self) -> usize {
        self.points.len() - 1
    }

    fn tree(&self, point: usize) -> Result<PointTree> {
        let mut tree = self.pin.clone();
        for delta in &self.deltas[..point] {
            tree.apply(delta);
        }
        let notes = Vec::new();
        Ok(PointTree::Ready { tree, notes })
    }
}
