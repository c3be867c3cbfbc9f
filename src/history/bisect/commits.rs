//! The history of the source or of a fork, with the stack carried to each commit.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::points::{BisectHistory, BisectPoint, PointTree};
use super::search::ancestors;
use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::Evaluator;
use crate::history::forecast::ForecastRange;
use crate::history::ranges;
use crate::model::commit::Commit;
use crate::model::pins::Pins;
use crate::model::verdict::Outcome;
use crate::model::{CommitId, Location};
use crate::project::Project;
use crate::source::{SourceView, Sources};
use crate::stack::Stack;
use crate::stack::carry::commits::{CommitCarrier, MovedPin};
use crate::stack::carry::landing::Landings;
use crate::stack::layer::ForkLayer;
use crate::stack::merge::Merger;
use crate::tree::Tree;

pub struct UpstreamCommits<'a> {
    sources: &'a Sources,
    view: SourceView<'a>,
    stack: &'a Stack,
    merger: Merger,
    pin: MovingPin<'a>,
    landings: Landings,
    /// The last commit that the locked commit and the end share. Mostly it is the locked one.
    start: CommitId,
    points: Vec<BisectPoint>,
    parents: Vec<Vec<usize>>,
    /// The commits that descend from `start`, and `start` itself.
    after_start: BTreeSet<CommitId>,
}

/// The pin that moves: the source's, or a layer's.
struct MovingPin<'a> {
    location: &'a Location,
    locked: CommitId,
    /// The tree of the locked commit.
    tree: &'a Tree,
    fork: Option<MovingFork<'a>>,
}

struct MovingFork<'a> {
    layer: &'a ForkLayer,
    /// The locked commit at which the fork left the source.
    base: &'a CommitId,
    source_pin: Option<CommitId>,
}

impl<'a> MovingPin<'a> {
    fn of_source(project: &Project, pins: &'a Pins, stack: &'a Stack) -> Result<Self> {
        let Some(locked) = pins.source.commit() else {
            let message =
                "--to needs a git source: an archive or a folder has no commits to search";
            return Err(project.document.invalid("source", message).help(
                "leave out --to to search the fixes, or try another version with `fixstack bump \
                 TO --dry-run --verify`",
            ));
        };
        Ok(Self {
            location: &pins.source.location,
            locked,
            tree: &stack.pin,
            fork: None,
        })
    }

    fn of_layer(project: &Project, pins: &'a Pins, stack: &'a Stack, name: &str) -> Result<Self> {
        project.layer(name)?;
        let (Some(pin), Some(step)) = (pins.layer(name), stack.layer_step(name)) else {
            let error = Diagnostic::invalid(format!("layer {name} is for other features"));
            return Err(error.help("pass its `when` as --features"));
        };
        Ok(Self {
            location: &pin.git,
            locked: pin.commit.clone(),
            tree: &step.layer.head,
            fork: Some(MovingFork {
                layer: &step.layer,
                base: &pin.base,
                source_pin: pins.source.commit(),
            }),
        })
    }

    /// The pins with this one at `commit`.
    fn moved(&self, pins: &Pins, commit: &CommitId) -> Pins {
        let mut moved = pins.clone();
        let Some(fork) = &self.fork else {
            moved.source.pin = commit.to_string();
            return moved;
        };
        for layer in &mut moved.layers {
            if layer.name == fork.layer.name {
                layer.commit = commit.clone();
            }
        }
        moved
    }

    /// The commit from which to search up to `end`.
    fn start_towards(&self, sources: &Sources, end: &CommitId) -> Result<CommitId> {
        sources.resolve(self.location, self.locked.as_str(), None)?;
        let problem = match sources.merge_base(end, &self.locked)? {
            Some(start) if start != *end => return Ok(start),
            Some(_) => "is not newer than",
            None => "shares no history with",
        };
        let message = format!("{} {problem} the pin {}", end.short(), self.locked.short());
        Err(Diagnostic::invalid(message).help("give --to a later revision, at which CMD fails"))
    }
}

impl<'a> UpstreamCommits<'a> {
    /// `stack` is the one on `pins`.
    pub fn new(
        evaluator: &'a Evaluator,
        project: &Project,
        pins: &'a Pins,
        stack: &'a Stack,
        range: &ForecastRange<'_>,
    ) -> Result<Self> {
        let sources = &evaluator.sources;
        let pin = match range.layer {
            Some(name) => MovingPin::of_layer(project, pins, stack, name)?,
            None => MovingPin::of_source(project, pins, stack)?,
        };
        let revision = range.to.unwrap_or("HEAD");
        let end = sources.resolve(pin.location, revision, Some(&pin.locked))?;
        let start = pin.start_towards(sources, &end)?;
        if let Some(source_pin) = pins.source.commit() {
            sources.resolve(&pins.source.location, source_pin.as_str(), None)?;
        }

        let moved = pin.moved(pins, &end);
        let merger = Merger::default();
        let history = ranges::between(project, sources, pins, &moved, &merger.analyses)?
            .pop()
            .unwrap_or_default();
        let first = if start == pin.locked {
            BisectPoint::Pin(sources.commit(&start)?)
        } else {
            BisectPoint::MergeBase(sources.commit(&start)?)
        };

        let mut commits = Self {
            sources,
            view: sources.view(pins).at(pin.location),
            stack,
            merger,
            pin,
            landings: history.range.landings,
            after_start: BTreeSet::from([start.clone()]),
            start,
            points: vec![first],
            parents: vec![Vec::new()],
        };
        commits.add(history.commits, &end)?;
        Ok(commits)
    }

    /// Makes a point of each of the commits up to `end`, which come oldest first.
    fn add(&mut self, mut commits: Vec<Commit>, end: &CommitId) -> Result<()> {
        // What a fork has merged from before the source's pin is in the tree already.
        if let Some(fork) = &self.pin.fork
            && let Some(source_pin) = &fork.source_pin
            && self.sources.merge_base(end, source_pin)?.is_some()
        {
            let own = self.sources.range(source_pin, end)?;
            let own: BTreeSet<&CommitId> = own.iter().map(|commit| &commit.id).collect();
            commits.retain(|commit| own.contains(&commit.id) || commit.id == *end);
        }

        let mut numbers: HashMap<CommitId, usize> = HashMap::new();
        for commit in commits {
            let known = commit.parents.iter().filter_map(|id| numbers.get(id));
            let mut parents: Vec<usize> = known.copied().collect();
            if parents.is_empty() {
                parents.push(0);
            }
            if commit
                .parents
                .iter()
                .any(|id| self.after_start.contains(id))
            {
                self.after_start.insert(commit.id.clone());
            }

            numbers.insert(commit.id.clone(), self.points.len());
            self.parents.push(parents);
            self.points.push(BisectPoint::Commit(commit));
        }
        Ok(())
    }

    /// The tree of a commit. It is told from the locked one, which spares the cache a listing.
    fn tree_of(&self, id: &CommitId) -> Result<Tree> {
        let delta = self.view.change_between(&self.pin.locked, id)?;
        Ok(self.pin.tree.with(&delta))
    }

    /// The tree of `start` with what a commit adds to it, or None if the two do not merge.
    ///
    /// A branch that began before `start` lacks some of its commits. As it stands it could fail
    /// for want of those, and be blamed for that.
    fn with_start(&self, id: &CommitId) -> Result<Option<Tree>> {
        let tree = self.tree_of(id)?;
        if self.after_start.contains(id) {
            return Ok(Some(tree));
        }
        let Some(base) = self.sources.merge_base(id, &self.start)? else {
            return Ok(None);
        };

        let base = self.tree_of(&base)?;
        let start = self.tree_of(&self.start)?;
        let merged = self.merger.merge(&base.diff(&tree), &base, &start)?;
        Ok(merged
            .conflicts
            .is_empty()
            .then(|| start.with(&merged.delta)))
    }

    /// The layer with the fork at a commit, whose tree is `head`.
    fn layer_at(&self, fork: &MovingFork<'_>, id: &CommitId, head: Tree) -> Result<ForkLayer> {
        let layer = fork.layer;
        let merged = match &fork.source_pin {
            Some(source_pin) => self.sources.merge_base(id, source_pin)?,
            None => None,
        };

        // The base moves with what the fork has merged, unless that is a side branch's old one.
        let base = match merged {
            Some(merged)
                if self.start != self.pin.locked
                    || self.sources.is_ancestor(fork.base, &merged)? =>
            {
                self.tree_of(&merged)?
            }
            _ => layer.base.clone(),
        };
        let filter = layer.filter.clone();
        Ok(ForkLayer::new(
            &layer.name,
            base,
            head,
            filter,
            BTreeMap::new(),
        ))
    }

    /// The commits that records name, as far as the point has them.
    fn landings_at(&self, point: usize) -> Landings {
        let reached = ancestors(&self.parents, point);
        let commits = reached.iter().filter_map(|at| self.points[*at].commit());
        let ids: BTreeSet<&CommitId> = commits.map(|commit| &commit.id).collect();

        let mut landed = self.landings.clone();
        landed.retain(|_, landings| {
            landings.retain(|landing| ids.contains(&landing.commit));
            !landings.is_empty()
        });
        landed
    }
}

impl BisectHistory for UpstreamCommits<'_> {
    fn points(&self) -> &[BisectPoint] {
        &self.points
    }

    fn parents(&self) -> Vec<Vec<usize>> {
        self.parents.clone()
    }

    fn home(&self) -> usize {
        0
    }

    fn tree(&self, point: usize) -> Result<PointTree> {
        let (BisectPoint::Commit(commit) | BisectPoint::MergeBase(commit)) = &self.points[point]
        else {
            let tree = self.stack.tree.clone();
            let notes = Vec::new();
            return Ok(PointTree::Ready { tree, notes });
        };
        // A commit may lack the tree's folder, or record a submodule's commit that is lost.
        if let Err(error) = self.tree_of(&commit.id) {
            return Ok(PointTree::Conflict(error.message.clone()));
        }
        let Some(moved) = self.with_start(&commit.id)? else {
            let reason = "its branch does not merge with the pin";
            return Ok(PointTree::Conflict(reason.to_owned()));
        };
        let moved = match &self.pin.fork {
            Some(fork) => MovedPin::Fork(self.layer_at(fork, &commit.id, moved)?),
            None => MovedPin::Source(moved),
        };
        let carrier = CommitCarrier::new(&self.merger, self.stack);
        let carried = carrier.carry(moved, &self.landings_at(point))?;

        // A fix under review is applied, so its tree is the one that `bump --accept` would give.
        let mut notes = Vec::new();
        for each in carried.outcomes() {
            let item = each.item;
            match each.outcome {
                Outcome::Absorbed | Outcome::GivenUp => notes.push(format!("{item} is absorbed")),
                Outcome::Review => notes.push(format!("{item} needs a review")),
                Outcome::Conflict => return Ok(PointTree::Conflict(format!("{item} conflicts"))),
                Outcome::Gone | Outcome::Blocked => {
                    return Ok(PointTree::Conflict(format!("{item} is {}", each.outcome)));
                }
                Outcome::Retired | Outcome::Clean | Outcome::Moved | Outcome::Merged => {}
            }
        }
        let tree = carried.tree;
        Ok(PointTree::Ready { tree, notes })
    }
}
