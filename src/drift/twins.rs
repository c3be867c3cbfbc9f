//! The files of a layer that were ported from upstream's, and what upstream has done to those since.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::finding::{CaughtBy, DriftKind, Finding, OwnLine, Watch};
use crate::diagnostic::Result;
use crate::presence::undoing::FileCommit;
use crate::stack::Item;
use crate::syntax::lexer::{Syntax, is_header};
use crate::text::rename::Renames;
use crate::text::{differences, lines};
use crate::tree::{Change, Tree, TreePath, content};

/// A line that is shorter than this says little about where in a file it is.
const SHORTEST_TELLING_LINE: usize = 12;

/// For each of upstream's files that has a twin in `ours`, that twin. A file that upstream has
/// renamed between the layer's base and the pin is there under both names. `ported_from` leads from
/// our folders to upstream's.
pub fn of(
    ported_from: &BTreeMap<String, String>,
    [base, pin]: [&Tree; 2],
    ours: &Tree,
) -> Result<BTreeMap<TreePath, TreePath>> {
    let mut twins = by_name(ported_from, [base, pin], ours);
    let gone: Vec<TreePath> = twins
        .keys()
        .filter(|it| pin.get(it).is_none())
        .cloned()
        .collect();
    let delta = LazyCell::new(|| base.diff(pin));
    let renames = Renames::default();
    for path in gone {
        if let Some(successor) = renames.successor(&delta, &path)? {
            let twin = twins[&path].clone();
            twins.entry(successor).or_insert(twin);
        }
    }
    Ok(twins)
}

fn by_name(
    ported_from: &BTreeMap<String, String>,
    upstream: [&Tree; 2],
    ours: &Tree,
) -> BTreeMap<TreePath, TreePath> {
    let mut twins = BTreeMap::new();
    for (own_folder, origin) in ported_from {
        let [own_folder, origin] = [own_folder, origin].map(|it| it.trim_end_matches('/'));
        let mut by_stem: BTreeMap<&str, Vec<&TreePath>> = BTreeMap::new();
        for own in ours.files_in(own_folder) {
            let stem = without_extension(own, own_folder).unwrap_or_default();
            by_stem.entry(stem).or_default().push(own);
        }

        for path in upstream.iter().flat_map(|tree| tree.files_in(origin)) {
            let namesakes = without_extension(path, origin).and_then(|stem| by_stem.get(stem));
            let ports = namesakes.into_iter().flatten();
            let ports = ports.filter(|own| may_be_port_of(own, path));
            if let Some(twin) = ports.max_by_key(|own| own.extension() == path.extension()) {
                twins.insert(path.clone(), TreePath::clone(twin));
            }
        }
    }
    twins
}

/// The path below a folder, without its extension.
fn without_extension<'a>(path: &'a TreePath, folder: &str) -> Option<&'a str> {
    let below = path.strip_prefix(folder)?.strip_prefix('/')?;
    let extension = below.strip_suffix(path.extension())?;
    Some(extension.strip_suffix('.').unwrap_or(below))
}

/// A port may be in another dialect, such as `.hip` for `.cu`. But a header stays a header.
fn may_be_port_of(own: &TreePath, origin: &TreePath) -> bool {
    let [own_syntax, syntax] = [own, origin].map(|path| Syntax::of(path, b""));
    own_syntax == syntax && is_header(own) == is_header(origin)
}

/// The finding for a commit to a file that a layer has ported as `twin`.
pub fn unported(layer: &str, commit: &FileCommit, twin: &TreePath, ours: &Tree) -> Result<Finding> {
    let origin = &commit.change.path;
    let watch = Watch::Port {
        layer: layer.to_owned(),
    };
    let line = OwnLine {
        line: likely_line(&commit.change, &content(ours.get(twin))?)?.unwrap_or(1),
        owner: Some(Item::Layer(layer.to_owned())),
    };
    Ok(Finding {
        commit: Some(commit.commit.clone()),
        lines: vec![line],
        caught_by: CaughtBy::Nothing,
        ..Finding::new(
            DriftKind::Unported,
            origin.to_string(),
            [origin, twin],
            watch,
        )
    })
}

/// The twin's line that is the same as one which the change replaces, or as the nearest above those.
fn likely_line(change: &Change, twin: &[u8]) -> Result<Option<usize>> {
    const LINES_ABOVE: usize = 10;
    let before = content(change.before.as_ref())?;
    let regions = differences::between(&before, &content(change.after.as_ref())?);
    let (old_lines, own_lines) = (lines::split(&before), lines::split(twin));

    let replaced = regions.iter().flat_map(|it| it.lines.old.clone());
    let above = regions.iter().map(|it| 0..it.lines.old.start);
    let above = above.flat_map(|lines| lines.rev().take(LINES_ABOVE));
    Ok(replaced.chain(above).find_map(|index| {
        let line = old_lines[index].trim_ascii();
        let mut same = (1..).zip(&own_lines).filter(|it| it.1.trim_ascii() == line);
        let (number, _) = same
            .next()
            .filter(|_| line.len() >= SHORTEST_TELLING_LINE)?;
        same.next().is_none().then_some(number)
    }))
}
