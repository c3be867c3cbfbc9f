//! Imports a quilt series, or a range of commits.

use std::path::Path;

use super::Import;
use crate::diagnostic::{Diagnostic, Place, Result, listing};
use crate::limits;
use crate::model::lock::SourceKind;
use crate::model::patch_header::PatchHeader;
use crate::model::record::Record;
use crate::model::scalars::Strings;
use crate::ops::report::Report;
use crate::patch::unified::{self, Patch, Strictness};
use crate::source::is_remote;
use crate::stack::merge::Merger;
use crate::sys::fs;
use crate::text::line_end::LineEnd;
use crate::text::{encoding, lines};
use crate::tree::{Tree, TreePath, sha256, short};

fn record(header: PatchHeader, fallback_title: &str, origin: String) -> Record {
    Record {
        title: header.title.unwrap_or_else(|| fallback_title.to_owned()),
        rationale: header.description,
        links: Strings(header.links),
        author: header.author,
        date: header.date,
        origin: Some(origin),
        upstream: header.upstream,
        ..Record::default()
    }
}

/// A patch's name and how many folders to strip, or none for a comment.
fn series_line(line: &str) -> std::result::Result<Option<(&str, usize)>, String> {
    let mut words = line
        .split_whitespace()
        .take_while(|word| !word.starts_with('#'));
    let (Some(name), mut strip) = (words.next(), 1) else {
        return Ok(None);
    };
    while let Some(option) = words.next() {
        let level = option.strip_prefix("-p").and_then(|level| {
            if level.is_empty() {
                words.next()
            } else {
                Some(level)
            }
        });
        strip = level
            .and_then(|level| {
                if level == "ab" {
                    Some(1)
                } else {
                    level.parse().ok()
                }
            })
            .ok_or_else(|| format!("the option `{option}` is not supported"))?;
    }
    Ok(Some((name, strip)))
}

impl Import<'_> {
    fn is_known(&self, origin: &str) -> bool {
        self.workspace
            .project
            .fixes
            .iter()
            .any(|fix| fix.record.origin.as_deref() == Some(origin))
    }

    fn next_id(&self) -> u32 {
        self.detail
            .imported
            .last()
            .map_or(self.workspace.project.next_id(), |last| last + 1)
    }

    pub(super) fn quilt(&mut self, folder: &Path, report: &mut Report) -> Result<Tree> {
        let candidates =
            ["series", "debian/patches/series", "patches/series"].map(|name| folder.join(name));
        let series = [folder]
            .into_iter()
            .chain(candidates.iter().map(|path| path.as_path()))
            .find(|path| path.is_file());
        let series = series.ok_or_else(|| {
            Diagnostic::invalid(format!("{} has no `series` file", folder.display()))
                .help("name the folder that holds the patches")
        })?;
        let text = encoding::prose(&encoding::without_bom(
            "series",
            &fs::read_named(series, limits::YAML_BYTES)?,
        )?);
        let mut tree = self.top(report)?.stack.tree;
        for (number, line) in (1..).zip(text.lines()) {
            let place = || Place::at(series.display(), number, 1);
            let listed = series_line(line).map_err(|message| {
                Diagnostic::invalid(message)
                    .at(place())
                    .help("only -pN is: rewrite the patch so that it needs no other")
            })?;
            let Some((name, strip)) = listed else {
                continue;
            };
            let file = series.with_file_name("").join(
                TreePath::new(name)
                    .map_err(|error| error.at(place()))?
                    .as_str(),
            );
            let bytes =
                fs::read_named(&file, limits::PATCH_BYTES).map_err(|error| error.or_at(place))?;
            let origin = format!("quilt:{name}@{}", short(&sha256(&bytes)));
            if self.is_known(&origin) {
                continue;
            }
            let parse = if lines::is_blank(&bytes) {
                Patch::parse_even_empty
            } else {
                Patch::parse
            };
            let patch = parse(
                &fs::relative(&self.workspace.settings.folder, &file),
                &bytes,
                strip,
            )?;
            let applied = patch.apply(&tree, Strictness::Lax)?.map_err(|rejection| {
                rejection
                    .problems
                    .into_iter()
                    .map(|(_, problem)| problem)
                    .collect::<Vec<_>>()
            });
            let applied = match applied {
                Ok(applied) => applied,
                Err(problems) => {
                    return report
                        .stop_at(problems)
                        .map(|()| tree)
                        .map_err(|error| error.note("nothing was imported"));
                }
            };
            let holds_as_written = patch
                .apply(&tree, Strictness::Strict)
                .is_ok_and(|strict| strict.is_ok_and(|strict| strict.delta == applied.delta));
            let stem = name
                .rsplit('/')
                .next()
                .unwrap_or(name)
                .trim_end_matches(".patch")
                .trim_end_matches(".diff");
            let mut record = record(PatchHeader::read(&patch.header), stem, origin);
            let stored = if applied.delta.is_empty() {
                report.warnings.push(
                    Diagnostic::finding(format!(
                        "{name} changes nothing, and is kept as a record without a patch"
                    ))
                    .at(place()),
                );
                None
            } else if holds_as_written {
                record.strip = (strip != 1).then_some(strip);
                Some(bytes)
            } else {
                Some(
                    [
                        LineEnd::Lf.convert(&patch.header),
                        unified::write(&applied.delta)?,
                    ]
                    .concat(),
                )
            };
            report
                .warnings
                .extend(applied.warnings.into_iter().map(|warning| {
                    warning.help(
                    "imported as dpkg-source would apply it; the stored patch says exactly that",
                )
                }));
            let without_number = stem
                .split_once('-')
                .filter(|(number, _)| number.len() == 4 && number.parse::<u32>().is_ok())
                .map_or(stem, |(_, rest)| rest);
            self.add(self.next_id(), without_number, record, stored)?;
            tree.apply(&applied.delta);
        }
        Ok(tree)
    }

    pub(super) fn git(
        &mut self,
        repository: &str,
        range: &str,
        report: &mut Report,
    ) -> Result<Tree> {
        let sources = &self.workspace.sources;
        let location = if is_remote(repository) {
            repository.to_owned()
        } else {
            self.workspace
                .settings
                .path(Path::new(repository))
                .display()
                .to_string()
        };
        let pin =
            (self.pins.source.kind == SourceKind::Git).then_some(self.pins.source.pin.as_str());
        let Some((base, tip)) = range
            .split_once("..")
            .filter(|_| !range.contains("..."))
            .or(pin
                .filter(|_| !range.contains(".."))
                .map(|pin| (pin, range)))
        else {
            return Err(Diagnostic::invalid(format!("`{range}` is not a range"))
                .help("write it as BASE..TIP"));
        };
        let mut tree = self.top(report)?.stack.tree;
        let [base, tip] = [base, tip]
            .map(|rev| sources.resolve(&location, if rev.is_empty() { "HEAD" } else { rev }, None));
        let (base, merger) = (base?, Merger::default());
        let commits = sources.range(&base, &tip?)?;
        if commits.is_empty() {
            return Err(
                Diagnostic::invalid(format!("the range {range} has no commits"))
                    .help("write it as BASE..TIP, oldest first"),
            );
        }
        if let Some(merge) = commits.iter().find(|commit| commit.parents.len() > 1) {
            return Err(Diagnostic::invalid(format!(
                "{} is a merge, which is no single fix",
                short(&merge.id)
            ))
            .help("rebase the branch first, or carry it as a layer"));
        }
        let mut was = commits[0]
            .parents
            .first()
            .map_or(Ok(Tree::default()), |parent| {
                sources.git_tree(&location, parent)
            })?;
        for commit in commits {
            let (delta, origin) = (sources.change_of(&commit)?, format!("git:{}", commit.id));
            if !self.is_known(&origin) {
                let merged = merger.merge(&delta, &was, &tree)?;
                if !merged.conflicts.is_empty() {
                    let files = listing(merged.conflicts.iter().map(|conflict| &conflict.path));
                    return Err(Diagnostic::finding(format!(
                        "commit {} conflicts with the tree in {files}, so nothing was imported",
                        short(&commit.id)
                    ))
                    .help("pin the source to the range's base, import, then bump"));
                }
                let header = PatchHeader {
                    title: Some(commit.subject.clone()).filter(|subject| !subject.is_empty()),
                    description: commit
                        .body
                        .lines()
                        .filter(|line| !line.starts_with("Upstream-Status:"))
                        .collect::<Vec<_>>()
                        .join("\n")
                        .trim()
                        .to_owned(),
                    author: Some(commit.author),
                    date: Some(commit.authored),
                    ..PatchHeader::read(commit.body.as_bytes())
                };
                let patch = (!merged.delta.is_empty())
                    .then(|| unified::write(&merged.delta))
                    .transpose()?;
                self.add(
                    self.next_id(),
                    &commit.subject,
                    record(header, short(&commit.id), origin),
                    patch,
                )?;
                tree.apply(&merged.delta);
            }
            was.apply(&delta);
        }
        Ok(tree)
    }
}
