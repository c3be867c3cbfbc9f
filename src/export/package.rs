//! One package: patches made on the destination's own tree, the tests, and their results there.

use std::collections::BTreeMap;

use itertools::{Itertools, izip};
use serde::Serialize;

use super::destination::{DestinationTree, TreePlace};
use super::exported::{PackageSummary, sortable};
use super::placeholder::Rationale;
use super::request_form::RequestForm;
use super::selection::Group;
use super::signature::Signature;
use super::versions::{PackageFiles, SentPatches};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Workspace;
use crate::engine::verification::findings::{self, NotRunPolicy};
use crate::engine::verification::{self, FixResults};
use crate::model::fix::Fix;
use crate::model::test::Test;
use crate::model::verdict::Verdict;
use crate::model::{CommitId, FixId, Location, yaml};
use crate::patch::unified::{self, LineCounts};
use crate::render::SharedView;
use crate::render::entry::EntryView;
use crate::render::mail::Mail;
use crate::render::mail::MailReader;
use crate::stack::lines::choice::Transplant;
use crate::tree::{Delta, Entry, Mode, TreePath};
use crate::verify::build::BuildReport;
use crate::verify::build_options::BuildOptions;
use crate::verify::proof::ProofReport;
use crate::verify::test::TestReport;
use crate::verify::{Building, Results, Scratch};

pub(super) struct Package<'a> {
    pub workspace: &'a Workspace,
    pub group: &'a Group,
    pub destination: DestinationTree,
    pub transplant: Transplant,
    /// What each member does in the destination's repository.
    pub changes: Vec<Delta>,
    pub sent: Option<SentPatches>,
}

/// What the templates are given.
#[derive(Default, Serialize)]
pub(super) struct PackageView<'a> {
    name: String,
    target: String,
    location: Location,
    commit: Option<CommitId>,
    tree_place: TreePlace,
    /// Each `in` of the tests, as the target has it.
    target_paths: BTreeMap<String, String>,
    pub fixes: Vec<&'a EntryView>,
    /// What the destination is told of each fix.
    texts: Vec<RequestText>,
    form: RequestForm,
    /// Whether the patches differ from those that were sent.
    is_behind: bool,
    version: usize,
    /// A `NeedView` of each fix that the package needs.
    pub needs: Vec<SharedView>,
    #[serde(skip)]
    pub needed_ids: Vec<FixId>,
    patches: Vec<String>,
    apply_command: &'static str,
    files: Vec<TreePath>,
    added: usize,
    removed: usize,
    test_files: Vec<String>,
    /// The build on the destination, if that was asked for.
    build: Option<BuildReport>,
    results: Vec<TestReport>,
    is_verified: bool,
    has_failed: bool,
}

#[derive(Serialize)]
struct RequestText {
    title: String,
    body: String,
}

impl RequestText {
    fn of(fix: &Fix) -> Self {
        let upstream = &fix.record.upstream;
        Self {
            title: upstream.title.as_ref().unwrap_or(&fix.record.title).clone(),
            body: upstream
                .body
                .clone()
                .unwrap_or_else(|| Rationale::of(fix).written()),
        }
    }
}

#[derive(Serialize)]
pub(super) struct NeedView<'a> {
    pub fix: &'a EntryView,
    /// The package that has the needed fix, if it is exported too.
    pub package: Option<String>,
}

/// A package's build and tests on its destination.
pub(super) struct PackageRun {
    pub build: BuildReport,
    pub results: Vec<FixResults>,
    pub errors: Vec<Diagnostic>,
}

impl Package<'_> {
    /// The patches and the tests.
    pub fn files(&self) -> Result<PackageFiles> {
        let mut files = self.patches(self.version()?)?;
        if let Some(sent) = &self.sent {
            files.extend(sent.beside(&files)?);
        }
        files.extend(self.test_files()?);

        let members = self.group.members.iter();
        let tests: Vec<&Test> = members.flat_map(|fix| &fix.record.tests).collect();
        if !tests.is_empty() {
            let list = Entry::new(Mode::File, yaml::to_text(&tests)?);
            files.push(("tests/tests.yaml".to_owned(), list));
        }
        Ok(files)
    }

    fn version(&self) -> Result<usize> {
        Ok(match &self.sent {
            Some(sent) if sent.are_like(&self.patches(1)?)? => sent.version,
            Some(sent) => sent.version + 1,
            None => 1,
        })
    }

    /// The view of the package, without the entries of its fixes and of those that it needs.
    pub fn view<'v>(&self, run: Option<&PackageRun>) -> Result<PackageView<'v>> {
        let whole: Delta = self.changes.iter().flatten().cloned().collect();
        let LineCounts { added, removed } = unified::line_counts(&whole)?;
        let test_files = self.test_files()?.into_iter().map(|(name, _)| name);
        let place = &self.destination.tree_place;
        let tests = self.group.members.iter().flat_map(|fix| &fix.record.tests);
        let globs = tests.flat_map(|test| test.within.iter());
        let version = self.version()?;
        let mut view = PackageView {
            texts: self
                .group
                .members
                .iter()
                .map(|fix| RequestText::of(fix))
                .collect(),
            form: RequestForm::of(&self.destination.tree)?,
            is_behind: self
                .sent
                .as_ref()
                .is_some_and(|sent| sent.version < version),
            version,
            tree_place: place.clone(),
            target_paths: globs.map(|it| (it.clone(), place.in_target(it))).collect(),
            name: self.group.name.clone(),
            target: self.destination.label.clone(),
            location: self.destination.location.clone(),
            commit: self.destination.commit.clone(),
            patches: self.patch_names(),
            apply_command: self.reader().command(),
            files: whole.paths().cloned().collect(),
            added,
            removed,
            test_files: test_files.unique().collect(),
            ..PackageView::default()
        };

        if let Some(run) = run {
            view.build = Some(run.build.clone());
            view.results = run
                .results
                .iter()
                .flat_map(|tested| tested.tests.clone())
                .collect();
            view.has_failed = !run.errors.is_empty();
            view.is_verified = run.build.result == Verdict::Passed && !view.has_failed;
        }
        Ok(view)
    }

    /// Builds the destination with the package, and runs the members' tests there.
    pub fn verify(&self, building: &BuildOptions) -> Result<PackageRun> {
        let Self {
            workspace, group, ..
        } = self;
        let project = workspace.project()?;
        let changed = self.whole_change().paths().cloned().collect();
        let setup =
            verification::setup(workspace, &project, &group.home.features, changed, building)?;

        let mut jobs = Vec::new();
        for fix in &group.members {
            jobs.extend(verification::test_jobs(&project, fix)?);
        }
        let work = workspace.work();
        let scratch = Scratch::new(&setup, &work);
        let Results { build, tests } =
            scratch.verify(&group.name, &self.transplant.tree, &jobs, Building::Always)?;

        let mut errors = findings::of_build(&build, NotRunPolicy::Allow);
        let mut results = Vec::new();
        let mut remaining_tests = tests.into_iter();
        for fix in &group.members {
            let tested = FixResults {
                id: fix.id,
                tests: remaining_tests
                    .by_ref()
                    .take(fix.record.tests.len())
                    .collect(),
                proof: ProofReport::default(),
            };
            errors.extend(findings::of_tests(fix, &tested, NotRunPolicy::Allow));
            results.push(tested);
        }

        let subject = format!("package {} on {}", group.name, self.destination.label);
        Ok(PackageRun {
            build,
            results,
            errors: errors
                .into_iter()
                .map(|error| error.about(&subject))
                .collect(),
        })
    }

    fn whole_change(&self) -> Delta {
        self.transplant.deltas.iter().flatten().cloned().collect()
    }

    fn reader(&self) -> MailReader {
        let members = self.group.members.iter();
        let titles: Vec<String> = members.map(|fix| RequestText::of(fix).title).collect();
        MailReader::git_for(titles.iter().map(String::as_str))
    }

    fn patch_names(&self) -> Vec<String> {
        let members = self.group.members.iter();
        sortable(members.map(|fix| format!("{}.patch", fix.stem())).collect())
    }

    fn patches(&self, version: usize) -> Result<PackageFiles> {
        let signature = Signature::new(self.workspace, self.destination.commit.as_ref())?;
        let mut files = Vec::new();
        let members = &self.group.members;
        for (fix, delta, name) in izip!(members, &self.changes, self.patch_names()) {
            let signature = signature.for_fix(fix)?;
            let RequestText { title, body } = RequestText::of(fix);
            let mail = Mail {
                version,
                ..signature.mail(&title, &body, delta)
            };
            files.push((name, Entry::new(Mode::File, mail.to_bytes(self.reader())?)));
        }
        Ok(files)
    }

    /// The files of the project that the members' tests need.
    fn test_files(&self) -> Result<PackageFiles> {
        let project = self.workspace.project()?;
        let mut files = Vec::new();
        for fix in &self.group.members {
            for test in &fix.record.tests {
                for (file, entry) in project.test_files(fix, test)? {
                    let name = file.strip_prefix("tests/").unwrap_or(&file);
                    files.push((format!("tests/{name}"), entry));
                }
            }
        }
        Ok(files)
    }
}

impl PackageView<'_> {
    pub fn summary(&self) -> PackageSummary {
        PackageSummary {
            name: self.name.clone(),
            fixes: self.fixes.iter().map(|fix| fix.id).collect(),
            needs: self.needed_ids.clone(),
            target: self.target.clone(),
            version: self.version,
        }
    }
}
