//! What a project should be: upstream, the layer and each fix own some lines of a few files.

use std::collections::BTreeMap;

/// The file that only fixes for the feature `gpu` change.
pub const GPU_FILE: &str = "gpu.c";
pub const FILES: [&str; 3] = ["a.c", "b.c", GPU_FILE];
const LINES_PER_FILE: usize = 40;

/// The line that the layer changes.
pub const FORKED: Line = Line {
    file: "a.c",
    number: 10,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    pub file: &'static str,
    pub number: usize,
}

/// The lines that someone has rewritten, each with its new text.
pub type Rewrites = BTreeMap<Line, String>;

#[derive(Clone, Default)]
pub struct Model {
    pub upstream: Rewrites,
    pub fixes: BTreeMap<u32, Fix>,
    /// What the user has rewritten in the tree.
    pub uncaptured: Rewrites,
}

#[derive(Clone, Default)]
pub struct Fix {
    pub rewrites: Rewrites,
    pub is_for_gpu: bool,
    pub is_anchored: bool,
    pub is_retired: bool,
    /// Upstream's rewrites when `retire` took the fix out.
    pub retired_on: Option<Rewrites>,
}

impl Model {
    pub fn next_id(&self) -> u32 {
        self.fixes.keys().last().map_or(1, |last| last + 1)
    }

    /// The fixes that are not retired.
    pub fn live(&self) -> Vec<u32> {
        let live = self.fixes.iter().filter(|(_, fix)| !fix.is_retired);
        live.map(|(id, _)| *id).collect()
    }

    /// The retired fixes whose lines nobody has rewritten since.
    pub fn restorable(&self) -> Vec<u32> {
        let taken = self.rewrites(|_| true);
        let is_restorable = |fix: &Fix| {
            let Some(then) = &fix.retired_on else {
                return false;
            };
            let is_as_then =
                |line| !taken.contains_key(line) && then.get(line) == self.upstream.get(line);
            !fix.rewrites.is_empty() && fix.rewrites.keys().all(is_as_then)
        };
        let restorable = self.fixes.iter().filter(|(_, fix)| is_restorable(fix));
        restorable.map(|(id, _)| *id).collect()
    }

    pub fn fix_mut(&mut self, id: u32) -> &mut Fix {
        self.fixes.get_mut(&id).unwrap()
    }

    /// The lines of a file that neither the layer nor a fix has. Only every other line is used, so
    /// that changes lie in each other's context and still merge.
    pub fn free_lines(&self, file: &'static str) -> Vec<Line> {
        let taken = self.rewrites(|_| true);
        let lines = (2..=LINES_PER_FILE)
            .step_by(2)
            .map(|number| Line { file, number });
        lines.filter(|line| !taken.contains_key(line)).collect()
    }

    /// The text of a file, with the layer and the chosen fixes.
    pub fn text(&self, file: &'static str, is_chosen: impl Fn(&Fix) -> bool) -> String {
        let mut rewrites = self.upstream.clone();
        rewrites.extend(self.rewrites(is_chosen));
        text(file, &rewrites)
    }

    fn rewrites(&self, is_chosen: impl Fn(&Fix) -> bool) -> Rewrites {
        let mut rewrites = Rewrites::from([(FORKED, "fork();".to_owned())]);
        rewrites.extend(self.uncaptured.clone());
        for fix in self
            .fixes
            .values()
            .filter(|fix| !fix.is_retired && is_chosen(fix))
        {
            rewrites.extend(fix.rewrites.clone());
        }
        rewrites
    }
}

/// The text of a file with these lines rewritten.
pub fn text(file: &'static str, rewrites: &Rewrites) -> String {
    (1..=LINES_PER_FILE)
        .map(|number| line_text(Line { file, number }, rewrites) + "\n")
        .collect()
}

pub fn line_text(line: Line, rewrites: &Rewrites) -> String {
    match rewrites.get(&line) {
        Some(text) => text.clone(),
        None => format!("line_{}();", line.number),
    }
}
