//! A list that names its patches in the order in which they are applied: a `series`, a Bazel or CMake
//! file, or a script.

use std::ops::Range;
use std::sync::LazyLock;

use globset::{Glob, GlobMatcher};
use itertools::Itertools;
use regex::Regex;

use super::doubt::BuildDoubt;
use super::downloads::{Download, Downloads, FETCH};
use super::listing::Listing;
use super::yarn::YarnWorkspace;
use crate::diagnostic::Place;
use crate::evaluate::pins;
use crate::model::in_place::{InPlaceFolder, is_patch_name};
use crate::project::Project;
use crate::sys::fs;
use crate::text::{fixed_regex, unmatched};

/// A comment of one line, CMake's of several, or the change log of an RPM spec. A `#` that ends a
/// word starts none.
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?s)#\[\[.*?\]\]|\B#[^\n]*|\n%changelog\b.*"));

static GLOB: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"[\w@+.-]*\*[\w@+.*-]*\.(?:patch|diff)\b"));

static STRIP_LEVEL: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?:\B-p ?|\B--strip=|\bpatch_strip\s*=\s*)(\d+)"));

/// The start of a call of one of Bazel's own rules, or of a macro that is handed one. Those strip nothing,
/// unless they are told to.
static BAZEL_RULE: LazyLock<Regex> = LazyLock::new(|| {
    let rules = "http_archive|(?:new_)?git_repository|(?:archive|git|single_version)_override";
    fixed_regex(&format!(r"^(?:\w+\(\s*)?({rules})[(,]"))
});

/// An argument that may tell such a rule its strip level.
static BAZEL_STRIP: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"\bpatch_(?:args|strip|tool)\b|\*\*"));

/// An option by which a patch is undone, or applied to another folder.
static DETOUR: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"\B(?:-R|--reverse|--directory=\S+)\b"));

/// An option by which a patch is only tried, as a script does to see whether it is applied already.
static TRIAL: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"--check\b|--dry-run\b"));

/// The line that opens a conditional block, and the one that closes it where no indentation does.
static IF: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?i)^\s*%?if(?:n?eq|n?def|n?arch|n?os)?\b"));
static END_IF: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(?i)^\s*%?endif\b|(?:^|;)\s*fi\b"));

/// A line by which Starlark or Python opens a branch.
static INDENTED_BRANCH: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"^\s*(?:if|elif|else)\b.*:\s*$"));

/// A condition inside an expression.
static INLINE_IF: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"\sif\s.*\selse\b"));

/// The repository of a Bazel label, and the names that a Bazel workspace gives itself.
static REPOSITORY: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^@@?([^/@]+)//"));
static OWN_NAMES: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?m)^(?:module|workspace)\([^)]*\)"));

pub(super) struct TextList {
    file: String,
    text: String,
    /// Its text without the comments.
    code: String,
    /// The last name of the patches' folder.
    folder_name: String,
    /// The statements by which the Bazel workspace around it names itself.
    workspace: String,
    yarn: Option<YarnWorkspace>,
    downloads: Downloads,
    /// The patterns by which the build takes patches of the folder, each with its place.
    globs: Vec<(usize, GlobMatcher)>,
    /// The download that is this source. Without one, the whole text is for it.
    dependency: Option<String>,
}

impl TextList {
    pub fn new(project: &Project, folder: &InPlaceFolder, file: &str, text: &str) -> Self {
        let line_ends = |found: &regex::Captures<'_>| "\n".repeat(found[0].matches('\n').count());
        let home = fs::absolute(&project.root().join(&folder.dir));
        let folder_name = home.file_name().unwrap_or_default().to_string_lossy();

        let list = fs::absolute(&project.root().join(file));
        let names = ["MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"];
        let files = list.ancestors().cartesian_product(names);
        let texts = files.filter_map(|(it, name)| std::fs::read_to_string(it.join(name)).ok());
        let own_names = |text: String| OWN_NAMES.find_iter(&text).map(|it| it.as_str()).join("\n");
        let code = COMMENT.replace_all(text, line_ends).into_owned();
        let pins = pins::written(project);
        let mut list = Self {
            file: file.to_owned(),
            text: text.to_owned(),
            yarn: YarnWorkspace::around(&list, &code),
            downloads: Downloads::read(&code, folder.dependency.as_deref(), pins.source.release()),
            dependency: folder.dependency.clone(),
            code,
            folder_name: folder_name.into_owned(),
            workspace: texts.map(own_names).collect(),
            globs: Vec::new(),
        };
        list.globs = list.globs_for(folder);
        list
    }

    pub fn is_series(&self) -> bool {
        self.file.rsplit('/').next() == Some("series")
    }

    pub fn listing(&self, name: &str) -> Option<Listing> {
        let start = self.start_of(name)?;
        let line = self.line_at(start);
        let options = DETOUR
            .find_iter(&self.code[line])
            .filter(|_| !self.is_trial(start));
        let mut detours = options.map(|it| it.as_str()).collect_vec();
        detours.extend(self.other_repository(start));
        let place = self.place_of(start);
        let mut conditions = self.conditions_at(start);
        conditions.extend(self.yarn.as_ref().and_then(|it| it.lacks(name, &place)));
        Some(Listing {
            rank: start,
            has_folder: self.leads_to_folder(&self.code[..start]),
            levels: self.levels_at(start),
            conditions,
            detours: detours
                .iter()
                .map(|it| BuildDoubt::new(it, &place))
                .collect(),
            place,
        })
    }

    pub fn doubts(&self, project: &Project) -> Vec<BuildDoubt> {
        let Some(name) = &self.dependency else {
            return Vec::new();
        };
        // A package manager takes only one of the keys for a package.
        let doubt = |at: usize| BuildDoubt::new(&self.code[self.line_at(at)], &self.place_of(at));
        let mut doubts = Vec::from_iter(self.downloads.second_key(name).map(doubt));
        if let Some(yarn) = &self.yarn
            && let Some(release) = pins::written(project).source.release()
            && let Some(own) = self.downloads.all().find(|it| it.name == *name)
        {
            doubts.extend(yarn.other_uses(project, own, release));
        }
        doubts
    }

    pub fn mention_at(&self, name: &str, place: &Place) -> Option<bool> {
        // A comment counts too: it may give the patch as the reason for a setting.
        let line = self.text.lines().nth(place.line?.checked_sub(1)?)?;
        let starts = self.whole_names(line, name);
        starts.map(|it| self.leads_to_folder(&line[..it])).max()
    }

    pub fn downloads(&self) -> &Downloads {
        &self.downloads
    }

    /// The downloads that this patch is given to.
    pub fn downloads_of(&self, name: &str) -> Vec<&str> {
        let downloads = self.starts_of(name).flat_map(|it| self.downloads.at(it));
        downloads.map(|it| it.name.as_str()).unique().collect()
    }

    /// The patches of the source's download or its `series`, and those that are named with the known ones.
    pub fn patches(&self, known: &[&str]) -> Vec<String> {
        if self.is_series() {
            let lines = self.code.lines();
            let names = lines.filter_map(|it| it.split_whitespace().next());
            return names
                .map(|it| it.trim_start_matches("./").to_owned())
                .collect();
        }

        let is_own = |it: &&Download| self.dependency.as_ref() == Some(&it.name);
        let mut texts = self
            .downloads
            .all()
            .filter(is_own)
            .map(|it| it.text.as_str())
            .collect_vec();
        let starts = known
            .iter()
            .filter_map(|it| self.start_of(it))
            .collect_vec();
        texts.extend(starts.iter().filter_map(|it| self.list_around(*it)));
        let words = texts.into_iter().unique().flat_map(|it| it.split(is_break));
        let mut names = words
            .filter_map(|word| word.rsplit(['/', ':']).next())
            .collect_vec();

        for lead in starts
            .iter()
            .map(|it| last_word(&self.code[..*it]))
            .unique()
        {
            let words = self.code.split(is_break);
            let with_lead = words.filter_map(|word| word.strip_prefix(lead));
            names.extend(with_lead.filter(|it| is_patch_name(it) && self.start_of(it).is_some()));
        }
        names.retain(|name| is_patch_name(name) && !name.contains(['*', '$', ':']));
        names.into_iter().map(str::to_owned).collect()
    }

    /// What stands in the square brackets around a place. Lists may be joined, as in `[...] + [...]`.
    fn list_around(&self, at: usize) -> Option<&str> {
        let list = self.between(['[', ']'], at)?;
        let rest = self.line_at(list.end).end;
        let is_joined = self.code[list.end + 1..rest].trim_start().starts_with('+');
        Some(&self.code[list.start..if is_joined { rest } else { list.end }])
    }

    /// A line that only tries the patch counts if no other has it.
    fn start_of(&self, name: &str) -> Option<usize> {
        let is_for_source = |start: &usize| {
            let dependency = self.dependency.as_ref();
            dependency.is_none_or(|it| self.downloads.may_be_for(it, *start))
        };
        let starts = self.starts_of(name).filter(is_for_source);
        starts.min_by_key(|it| self.is_trial(*it))
    }

    /// The places of a patch's name, and of the patterns by which the build takes it.
    fn starts_of(&self, name: &str) -> impl Iterator<Item = usize> {
        let globs = self.globs.iter().filter(move |(_, it)| it.is_match(name));
        self.whole_names(&self.code, name)
            .chain(globs.map(|(start, _)| *start))
    }

    fn whole_names(&self, text: &str, name: &str) -> impl Iterator<Item = usize> {
        let starts = text.match_indices(name).map(|(start, _)| start);
        starts.filter(|it| self.is_whole_name(&text[..*it], &text[it + name.len()..]))
    }

    /// The patterns that take the folder's patches. One outside a download may only export or delete them,
    /// so it counts only for a folder that is named after the version: a bump must not leave it behind.
    fn globs_for(&self, folder: &InPlaceFolder) -> Vec<(usize, GlobMatcher)> {
        let way = folder.file("");
        let last_names = way.rsplit('/').skip(1).take(2).collect_vec();
        let is_named = self.code.contains(&last_names.iter().rev().join("/"));
        let is_for_folder = |start: usize| {
            let before = &self.code[..start];
            if folder.follows_version {
                self.leads_to_folder(before) || (is_named && self.is_whole_name(before, ""))
            } else {
                self.leads_to_folder(before) && !self.downloads.at(start).is_empty()
            }
        };
        let found = GLOB
            .find_iter(&self.code)
            .filter(|it| is_for_folder(it.start()));
        found
            .filter_map(|it| Some((it.start(), Glob::new(it.as_str()).ok()?.compile_matcher())))
            .collect()
    }

    fn leads_to_folder(&self, before: &str) -> bool {
        let way = before.trim_end_matches(['/', ':']);
        way.ends_with(&self.folder_name)
    }

    fn is_trial(&self, at: usize) -> bool {
        TRIAL.is_match(&self.code[self.line_at(at)])
    }

    /// Whether what stands between these texts is a patch of the folder. Another source's patch may have
    /// the same name, in a folder of its own.
    fn is_whole_name(&self, before: &str, after: &str) -> bool {
        let is_part_of_name = |c: char| c.is_alphanumeric() || "-_+.".contains(c);
        let way = before.strip_suffix(['/', ':']).unwrap_or_default();
        let above = way.trim_end_matches(is_part_of_name);
        let folder = &way[above.len()..];
        // An absolute path is one of the build's own machine, such as a container.
        let word = last_word(before);
        let is_absolute = word.starts_with('/') && !word.starts_with("//");
        let is_unknown =
            is_absolute || folder.trim_matches('.').is_empty() || above.ends_with(['$', '}', ')']);

        !before.ends_with(is_part_of_name)
            && !after.starts_with(is_part_of_name)
            && (is_unknown || folder == self.folder_name)
    }

    /// The strip levels of the nearest text around a patch that has any.
    fn levels_at(&self, start: usize) -> Vec<(usize, BuildDoubt)> {
        let place = self.place_of(start);
        let mut downloads = self.downloads.at(start);
        downloads.retain(|it| self.dependency.as_ref().is_none_or(|own| *own == it.name));
        let ranges = [Some(self.line_at(start)), self.between(['(', ')'], start)];
        let mut texts = (ranges.into_iter().flatten())
            .map(|it| &self.code[it])
            .chain(downloads.iter().map(|it| it.text.as_str()));
        let Some(text) = texts.find(|it| STRIP_LEVEL.is_match(it)) else {
            let by_default = downloads.iter().filter_map(|it| self.level_by_default(it));
            return by_default.collect();
        };
        let options = STRIP_LEVEL.captures_iter(text);
        let levels =
            options.filter_map(|it| Some((it[1].parse().ok()?, BuildDoubt::new(&it[0], &place))));
        levels.collect()
    }

    fn level_by_default(&self, download: &Download) -> Option<(usize, BuildDoubt)> {
        let call = download
            .call
            .clone()
            .filter(|_| !BAZEL_STRIP.is_match(&download.text))?;
        let (_, [rule]) = BAZEL_RULE.captures(&self.code[call.clone()])?.extract();
        let text = format!("{rule} without a strip level");
        Some((0, BuildDoubt::new(&text, &self.place_of(call.start))))
    }

    /// The start of the label that ends here, if that leads out of the workspace.
    fn other_repository(&self, end: usize) -> Option<&str> {
        let found = REPOSITORY.captures(last_word(&self.code[..end]))?;
        let is_own = self.workspace.contains(&format!("\"{}\"", &found[1]));
        Some(found.get(0)?.as_str()).filter(|_| !is_own)
    }

    /// A block that fetches the source decides whether that is built at all, and so is none of them.
    fn conditions_at(&self, start: usize) -> Vec<BuildDoubt> {
        let blocks = self.conditional_blocks().into_iter();
        let blocks =
            blocks.filter(|it| it.contains(&start) && !FETCH.is_match(&self.code[it.clone()]));
        let blocks = blocks.filter(|it| !self.is_trial(it.start));
        let mut conditions = blocks.map(|it| self.line_at(it.start)).collect_vec();

        let brackets_end = self.between(['[', ']'], start).map(|it| it.end);
        for line in brackets_end
            .into_iter()
            .chain([start])
            .map(|it| self.line_at(it))
        {
            let inline = INLINE_IF.find(&self.code[line.clone()]);
            conditions.extend(inline.map(|it| line.start + it.start()..line.start + it.end()));
        }
        let doubt =
            |it: Range<usize>| BuildDoubt::new(&self.code[it.clone()], &self.place_of(it.start));
        conditions.into_iter().unique().map(doubt).collect()
    }

    fn conditional_blocks(&self) -> Vec<Range<usize>> {
        let mut blocks = Vec::new();
        let mut open = Vec::new();
        let mut start = 0;
        for line in self.code.split_inclusive('\n') {
            let end = start + line.len();
            if INDENTED_BRANCH.is_match(line) {
                let is_inside =
                    |it: &&str| it.trim().is_empty() || indentation(it) > indentation(line);
                let body = self.code[end..].split_inclusive('\n').take_while(is_inside);
                blocks.push(start..end + body.map(str::len).sum::<usize>());
            } else if IF.is_match(line) {
                open.push(start);
            }
            if END_IF.is_match(line) {
                blocks.extend(open.pop().map(|first| first..end));
            }
            start = end;
        }
        blocks
    }

    /// What stands between the innermost pair of these brackets around a place.
    fn between(&self, [open, close]: [char; 2], at: usize) -> Option<Range<usize>> {
        let (before, after) = self.code.split_at(at);
        let start = unmatched(before.char_indices().rev(), [close, open])?;
        Some(start + 1..at + unmatched(after.char_indices(), [open, close])?)
    }

    fn line_at(&self, at: usize) -> Range<usize> {
        let (before, after) = self.code.split_at(at);
        before.rfind('\n').map_or(0, |it| it + 1)..at + after.find('\n').unwrap_or(after.len())
    }

    fn place_of(&self, at: usize) -> Place {
        let line = self.code[..at].matches('\n').count();
        Place::at(&self.file, line + 1, at - self.line_at(at).start + 1)
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn last_word(text: &str) -> &str {
    text.rsplit(is_break).next().unwrap_or_default()
}

/// Whether a character ends a word of a list.
fn is_break(c: char) -> bool {
    c.is_whitespace() || "\"',;=()[]<&".contains(c)
}
