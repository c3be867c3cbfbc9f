//! The steps of the walk. Each changes the project by its commands, and the model by hand.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::model::{self, FILES, FORKED, Fix, GPU_FILE, Line, Model, Rewrites};
use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    New,
    WriteAnchored,
    Import,
    Amend,
    Move,
    Mark,
    Retire,
    Restore,
    Renumber,
    Pick,
    Reorder,
    Fold,
    Drop,
    CleanBump,
    AbsorbingBump,
    ResolvedBump,
    AbortedBump,
    UndoAndRedo,
    SwitchBranch,
    MergeBranches,
    UnderAnEdit,
}

/// A step that is listed twice is twice as likely.
pub const STEPS: [Step; 27] = [
    Step::New,
    Step::New,
    Step::WriteAnchored,
    Step::Import,
    Step::Amend,
    Step::Move,
    Step::Move,
    Step::Mark,
    Step::Retire,
    Step::Restore,
    Step::Restore,
    Step::Renumber,
    Step::Pick,
    Step::Reorder,
    Step::Reorder,
    Step::Fold,
    Step::Drop,
    Step::CleanBump,
    Step::AbsorbingBump,
    Step::ResolvedBump,
    Step::AbortedBump,
    Step::UndoAndRedo,
    Step::UndoAndRedo,
    Step::SwitchBranch,
    Step::MergeBranches,
    Step::UnderAnEdit,
    Step::UnderAnEdit,
];

/// A moment that `undo` or `redo` must come back to.
struct Moment {
    model: Model,
    state: State,
}

pub struct Walk {
    s: Sandbox,
    random: u64,
    model: Model,
    /// The model of the branch that is not checked out.
    other_branch: Model,
    /// The moments before the operations that can be undone, oldest first.
    past: Vec<Moment>,
}

impl Walk {
    pub fn new(seed: u64) -> Self {
        let text = model::text("a.c", &Rewrites::new());
        let s = Sandbox::new(&FILES.map(|file| (file, text.as_str())));

        let forked = model::text(
            FORKED.file,
            &Rewrites::from([(FORKED, "fork();".to_owned())]),
        );
        s.sh("git -C ../up checkout -q -b fork");
        let fork = s.commit("Fork", &[(FORKED.file, &forked)]);
        s.sh("git -C ../up checkout -q main");
        let layer = format!("{{name: fork, git: ../up, rev: '{fork}'}}");
        s.append(
            "fixstack.yaml",
            &format!("layers: [{layer}]\nfeatures: [[], [gpu]]\n"),
        );

        s.ok("verify");
        s.sh("git init -q -b other; git add -A; git commit -qm Start; git checkout -qb main");
        Self {
            s,
            random: seed,
            model: Model::default(),
            other_branch: Model::default(),
            past: Vec::new(),
        }
    }

    /// Takes a random step that is possible now, and checks the project.
    pub fn step(&mut self) -> Step {
        loop {
            let step = self.choose(&STEPS).unwrap();
            // A failing test shows this output, which is the way to the failure.
            println!("{step:?}");
            if self.take(step).is_some() {
                self.check();
                return step;
            }
        }
    }

    /// Returns None, with nothing changed, if the step is not possible.
    fn take(&mut self, step: Step) -> Option<()> {
        match step {
            Step::New => self.new_fix(),
            Step::WriteAnchored => self.write_anchored(),
            Step::Import => self.import(),
            Step::Amend => self.amend(),
            Step::Move => self.move_file(),
            Step::Mark => self.mark(),
            Step::Retire => self.retire(),
            Step::Restore => self.restore(),
            Step::Renumber => self.renumber(),
            Step::Pick => self.pick(),
            Step::Reorder => self.reorder(),
            Step::Fold => self.fold(),
            Step::Drop => self.drop_fix(),
            Step::CleanBump => self.clean_bump(),
            Step::AbsorbingBump => self.absorbing_bump(),
            Step::ResolvedBump | Step::AbortedBump => self.conflicting_bump(step),
            Step::UndoAndRedo => self.undo_and_redo(),
            Step::SwitchBranch => self.switch_branch(),
            Step::MergeBranches => self.merge_branches(),
            Step::UnderAnEdit => self.under_an_edit(),
        }
    }

    fn check(&self) {
        let s = &self.s;
        let listed = s.ok("check");
        let retired_by_id: BTreeMap<u32, bool> = items(&listed.json["fixes"])
            .iter()
            .map(|report| (id_of(report), report["outcome"] == "retired"))
            .collect();
        let fixes = self.model.fixes.iter();
        let expected = fixes.map(|(id, fix)| (*id, fix.is_retired)).collect();
        assert_eq!(retired_by_id, expected);

        s.ok("apply --force");
        s.ok("apply --features gpu --out ../gpu");
        for file in FILES {
            assert_eq!(s.tree(file), self.model.text(file, |fix| !fix.is_for_gpu));
            assert_eq!(
                s.read(&format!("../gpu/{file}")),
                self.model.text(file, |_| true)
            );
        }
    }
}

fn id_of(report: &serde_json::Value) -> u32 {
    report["id"].as_u64().unwrap() as u32
}

/// Writing and changing fixes.
impl Walk {
    fn new_fix(&mut self) -> Option<()> {
        let file = self.choose(&FILES)?;
        let line = self.choose(&self.model.free_lines(file))?;
        let id = self.model.next_id();
        let is_for_gpu = file == GPU_FILE;

        let features = if is_for_gpu { "--features gpu" } else { "" };
        let title = self.next_number();
        self.operate(&format!("new Fix{title} {features}"));
        let fix = Fix {
            is_for_gpu,
            ..Fix::default()
        };
        self.model.fixes.insert(id, fix);

        self.capture(id, line)
    }

    fn amend(&mut self) -> Option<()> {
        let id = self.choose(&self.model.live())?;
        let fix = &self.model.fixes[&id];
        let file = if fix.is_for_gpu { GPU_FILE } else { "b.c" };
        let mut lines = self.model.free_lines(file);
        lines.extend(fix.rewrites.keys());
        let line = self.choose(&lines)?;

        self.s.ok(&format!("edit {id}"));
        self.capture(id, line)
    }

    /// Rewrites a line in the tree, and captures that.
    fn capture(&mut self, id: u32, line: Line) -> Option<()> {
        let text = self.edit_tree(line);
        self.operate("capture");
        self.model.fix_mut(id).rewrites.insert(line, text);
        Some(())
    }

    /// Rewrites a line in the tree, and returns its new text.
    fn edit_tree(&mut self, line: Line) -> String {
        let text = self.new_text();
        let old = self.s.tree(line.file);
        let mut lines: Vec<&str> = old.lines().collect();
        lines[line.number - 1] = &text;
        self.s.edit(line.file, &(lines.join("\n") + "\n"));
        text
    }

    /// Changes the stack beneath an uncaptured edit, and takes that change back and forth.
    fn under_an_edit(&mut self) -> Option<()> {
        let file = self.choose(&["a.c", "b.c"])?;
        let line = self.choose(&self.model.free_lines(file))?;
        let text = self.edit_tree(line);
        self.model.uncaptured.insert(line, text);
        self.past.clear();

        let steps = [
            Step::Retire,
            Step::Pick,
            Step::Drop,
            Step::Fold,
            Step::CleanBump,
            Step::ResolvedBump,
        ];
        let step = self.choose(&steps)?;
        if self.take(step).is_none() {
            self.pick().expect("some line is free");
        }
        assert_eq!(
            self.s.tree(file),
            self.model.text(file, |fix| !fix.is_for_gpu)
        );
        self.undo_and_redo();

        self.model.uncaptured.clear();
        self.past.clear();
        Some(())
    }

    fn write_anchored(&mut self) -> Option<()> {
        let line = self.choose(&self.model.free_lines("a.c"))?;
        let old = model::line_text(line, &self.model.upstream);
        let new = self.new_text();
        let id = self.model.next_id();

        let edit = format!("{{file: a.c, replace: '{old}', with: '{new}'}}");
        self.s.record(id, &format!("patch: [{edit}]\n{UNTESTED}"));
        self.s.ok("render");

        let fix = Fix {
            rewrites: Rewrites::from([(line, new)]),
            is_anchored: true,
            ..Fix::default()
        };
        self.model.fixes.insert(id, fix);
        // A record that was written by hand is not fixstack's to take back.
        self.past.clear();
        Some(())
    }

    fn import(&mut self) -> Option<()> {
        let line = self.choose(&self.model.free_lines("b.c"))?;
        let mut imported = self.model.clone();
        let fix = Fix {
            rewrites: Rewrites::from([(line, self.new_text())]),
            ..Fix::default()
        };
        imported.fixes.insert(self.model.next_id(), fix);

        self.s.write("../q/a/b.c", self.model.text("b.c", |_| true));
        self.s.write("../q/b/b.c", imported.text("b.c", |_| true));
        self.s
            .sh("cd ../q; echo p > series; git diff --no-index --no-prefix a b > p || true");
        self.operate("import quilt ../q");
        self.model = imported;
        Some(())
    }

    fn move_file(&mut self) -> Option<()> {
        let [from, to] = self.two_for_the_same_features()?;
        let giver = self.model.fixes[&from].clone();
        let file = giver.rewrites.keys().next()?.file;

        self.operate(&format!("move {from} {to} --file {file}"));
        let (moved, kept) = giver
            .rewrites
            .into_iter()
            .partition(|(line, _)| line.file == file);
        self.model.fix_mut(from).rewrites = kept;
        self.model.fix_mut(to).rewrites.extend::<Rewrites>(moved);
        Some(())
    }

    fn mark(&mut self) -> Option<()> {
        let id = self.choose(&self.model.live())?;
        let reason = self.new_text();
        self.operate(&format!("mark {id} local --reason '{reason}'"));
        Some(())
    }

    fn retire(&mut self) -> Option<()> {
        let id = self.choose(&self.model.live())?;
        self.operate(&format!("retire {id}"));
        let upstream = self.model.upstream.clone();
        let fix = self.model.fix_mut(id);
        fix.is_retired = true;
        fix.retired_on = Some(upstream);
        Some(())
    }

    fn restore(&mut self) -> Option<()> {
        let id = self.choose(&self.model.restorable())?;
        self.operate(&format!("restore {id}"));
        let fix = self.model.fix_mut(id);
        fix.is_retired = false;
        fix.retired_on = None;
        Some(())
    }

    fn pick(&mut self) -> Option<()> {
        let line = self.choose(&self.model.free_lines("b.c"))?;
        let text = self.new_text();

        let branch = self.next_number();
        self.s.sh(&format!("git -C ../up checkout -qb b{branch}"));
        self.commit_upstream(&self.model.upstream);
        self.publish(line, &text);
        self.s.sh("git -C ../up checkout -q main");

        self.operate(&format!("pick b{branch}"));
        let fix = Fix {
            rewrites: Rewrites::from([(line, text)]),
            ..Fix::default()
        };
        self.model.fixes.insert(self.model.next_id(), fix);
        Some(())
    }

    fn reorder(&mut self) -> Option<()> {
        let listed = self.s.ok("list");
        let order: Vec<u32> = items(&listed.json["fixes"]).iter().map(id_of).collect();
        let from = self.choose(&(0..order.len()).collect_vec())?;
        let to = self.choose(&(0..order.len()).filter(|to| *to != from).collect_vec())?;

        let side = if to < from { "before" } else { "after" };
        self.operate(&format!("reorder {} --{side} {}", order[from], order[to]));
        Some(())
    }

    fn fold(&mut self) -> Option<()> {
        let [from, into] = self.two_for_the_same_features()?;
        self.operate(&format!("fold {from} {into}"));

        let folded = self.model.fixes.remove(&from)?;
        let fix = self.model.fix_mut(into);
        fix.rewrites.extend(folded.rewrites);
        fix.is_anchored |= folded.is_anchored;
        Some(())
    }

    fn drop_fix(&mut self) -> Option<()> {
        let id = self.choose(&self.model.fixes.keys().copied().collect_vec())?;
        self.operate(&format!("drop {id}"));
        self.model.fixes.remove(&id);
        Some(())
    }

    fn two_for_the_same_features(&mut self) -> Option<[u32; 2]> {
        let one = self.choose(&self.model.live())?;
        let is_for_gpu = self.model.fixes[&one].is_for_gpu;
        let mut others = self.model.live();
        others.retain(|id| *id != one && self.model.fixes[id].is_for_gpu == is_for_gpu);
        Some([one, self.choose(&others)?])
    }

    fn renumber(&mut self) -> Option<()> {
        let from = self.choose(&self.model.live())?;
        let numbers = 1..=self.model.next_id();
        let free: Vec<u32> = numbers
            .filter(|id| !self.model.fixes.contains_key(id))
            .collect();
        let to = self.choose(&free)?;

        self.operate(&format!("renumber {from} {to}"));
        let fix = self.model.fixes.remove(&from)?;
        self.model.fixes.insert(to, fix);
        Some(())
    }
}

/// Bumps.
impl Walk {
    fn clean_bump(&mut self) -> Option<()> {
        let file = self.choose(&FILES)?;
        let line = self.choose(&self.model.free_lines(file))?;
        let text = self.new_text();

        let upstream = self.publish(line, &text);
        self.operate("bump main");
        self.model.upstream = upstream;
        Some(())
    }

    fn absorbing_bump(&mut self) -> Option<()> {
        let id = self.choose(&self.model.live())?;
        let rewrites = self.model.fixes[&id].rewrites.clone();
        let (line, text) = rewrites.into_iter().exactly_one().ok()?;

        let upstream = self.publish(line, &text);
        self.operate("bump main");
        self.model.upstream = upstream;
        self.model.fix_mut(id).is_retired = true;
        Some(())
    }

    fn conflicting_bump(&mut self, step: Step) -> Option<()> {
        let id = self.choose(&self.model.live())?;
        let fix = Some(&self.model.fixes[&id]).filter(|fix| !fix.is_anchored)?;
        let line = *fix.rewrites.keys().next()?;
        let theirs = self.new_text();
        let before = self.moment();

        let upstream = self.publish(line, &theirs);
        self.s.exits(1, "bump main").says("conflict");
        let marked = self.s.tree(line.file);
        let ours = marked
            .lines()
            .filter(|text| *text != theirs && !text.starts_with(['<', '=', '>']));
        self.s.edit(
            line.file,
            &ours.flat_map(|text| [text, "\n"]).collect::<String>(),
        );

        if step == Step::AbortedBump {
            self.s.ok("bump --abort");
            assert_eq!(self.s.state(), before.state);
        } else {
            self.s.ok("bump --continue");
            self.past.push(before);
            self.model.upstream = upstream;
        }
        Some(())
    }

    /// Commits the pin's files upstream with one more line rewritten, and returns all its rewrites.
    fn publish(&self, line: Line, text: &str) -> Rewrites {
        let mut upstream = self.model.upstream.clone();
        upstream.insert(line, text.to_owned());
        self.commit_upstream(&upstream);
        upstream
    }

    fn commit_upstream(&self, rewrites: &Rewrites) {
        for file in FILES {
            self.s
                .write(&format!("../up/{file}"), model::text(file, rewrites));
        }
        self.s.commit("Next", &[]);
    }
}

/// Going back and forth.
impl Walk {
    fn undo_and_redo(&mut self) -> Option<()> {
        let undos = self.choose(&[1, 2, 3, 4][..self.past.len().min(4)])?;
        let redos = self.choose(&[0, 1, 2, 3, 4][..=undos])?;

        let mut future = Vec::new();
        for _ in 0..undos {
            future.push(self.moment());
            let moment = self.past.pop()?;
            self.travel("undo", moment);
        }
        for _ in 0..redos {
            self.past.push(self.moment());
            self.travel("redo", future.pop()?);
        }
        Some(())
    }

    fn travel(&mut self, command: &str, to: Moment) {
        self.s.ok(command);
        assert_eq!(self.s.state(), to.state, "{command}");
        self.model = to.model;
    }

    fn switch_branch(&mut self) -> Option<()> {
        let other = self.s.sh("git branch | sed -n 's/^  //p'");
        self.s.sh(&format!(
            "git add -A; git commit -q --allow-empty -m Work; git checkout -q {other}"
        ));

        std::mem::swap(&mut self.model, &mut self.other_branch);
        self.past.clear();
        Some(())
    }

    /// Adds a fix on a topic branch, makes a fix or a bump on this one, and merges the two.
    fn merge_branches(&mut self) -> Option<()> {
        let commit = "git add -A; git commit -q --allow-empty -m Work";
        let branch = self.s.sh("git branch --show-current");
        let id = self.model.next_id();
        self.s.sh(&format!("{commit}; git checkout -qb topic"));
        self.new_fix().expect("some line is free");
        let title = self.s.ok(&format!("show {id}")).each("title");
        self.s.sh(&format!("{commit}; git checkout -q {branch}"));

        // The topic's lines stay taken, under a number that no fix has.
        let of_topic = self.model.fixes.remove(&id)?;
        self.model.fixes.insert(0, of_topic);
        self.s.ok("apply");
        let step = self.choose(&[Step::New, Step::CleanBump])?;
        self.take(step).expect("some line is free");

        self.s.sh(&format!(
            "{commit}; git merge -q --no-ff --no-commit topic || true
            fixstack render
            {commit}; git branch -qd topic"
        ));
        let listed = self.s.ok("list");
        let mut reports = items(&listed.json["fixes"]).iter();
        let topics_id = id_of(reports.find(|report| report["title"] == title).unwrap());
        let of_topic = self.model.fixes.remove(&0)?;
        if let Some(renumbered) = self.model.fixes.insert(topics_id, of_topic) {
            self.model.fixes.insert(id + 1, renumbered);
        }
        self.past.clear();
        Some(())
    }

    /// Runs a command that makes one entry in the log.
    fn operate(&mut self, command: &str) {
        println!("  {command}");
        self.past.push(self.moment());
        self.s.ok(command);
    }

    fn moment(&self) -> Moment {
        Moment {
            model: self.model.clone(),
            state: self.s.state(),
        }
    }
}

/// Chance.
impl Walk {
    /// Steps Knuth's linear congruential generator.
    fn next_number(&mut self) -> usize {
        self.random = self
            .random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.random >> 33) as usize
    }

    fn choose<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        let index = self.next_number().checked_rem(choices.len())?;
        Some(choices[index])
    }

    /// A line that no file has yet.
    fn new_text(&mut self) -> String {
        format!("call_{}();", self.next_number())
    }
}
