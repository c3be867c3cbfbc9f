//! Tells which of a repository's tags are this source's releases, and which of those is the latest.

use itertools::Itertools;

use crate::model::pins::SourcePin;
use crate::model::version::{self, VersionTemplate};
use crate::source::Tags;
use crate::source::releases::is_named_after;

/// What upstreams put before a version without naming a package, and change as they please.
const PLAIN_STARTS: [&str; 5] = ["", "v", "rel", "release", "version"];

pub(super) struct Releases<'a> {
    tags: &'a Tags,
    /// The ways in which they are tagged. The pin's own comes first.
    templates: Vec<VersionTemplate>,
}

impl<'a> Releases<'a> {
    /// `in_history` is the pin as a commit.
    pub fn of(pin: &SourcePin, in_history: &SourcePin, tags: &'a Tags) -> Self {
        let mut templates = Vec::from_iter(own_template(in_history, tags));

        // Where the source is one folder of its repository, plain tags may be another package's.
        let is_whole = pin.shape_in_history().subdir.is_none();
        let was_plain = templates.iter().any(|it| is_plain(it.start()));
        let was_own = templates.iter().any(|it| is_named_after(pin, it.start()));
        let takes_plain = was_plain || (was_own && is_whole);
        let is_ours = |it: &VersionTemplate| {
            let start = it.start();
            it.fill("") == start && ((takes_plain && is_plain(start)) || is_named_after(pin, start))
        };
        templates.extend(
            tags.names()
                .filter_map(template_of)
                .filter(is_ours)
                .unique(),
        );
        Self { tags, templates }
    }

    pub fn version_in<'t>(&self, tag: &'t str) -> Option<&'t str> {
        let mut versions = self.templates.iter().filter_map(|it| it.version_in(tag));
        versions.find(|it| it.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// The tag and the version. Of two tags of one release, it is the one that is written like the pin's.
    pub fn latest(&self, pinned: Option<&str>) -> Option<(&'a str, &'a str)> {
        let all = self
            .tags
            .names()
            .filter_map(|tag| Some((tag, self.version_in(tag)?)));
        let mut all = all.filter(|(_, it)| version::is_final(it)).collect_vec();
        let model = pinned.or(all.get(all.len() / 2).map(|it| it.1))?;
        all.retain(|(_, it)| version::is_numbered_like(it, model));
        all.into_iter()
            .max_by_key(|(tag, it)| (version::rank(it), self.is_like_the_pins(tag, it)))
    }

    pub fn is_like_the_pins(&self, tag: &str, version: &str) -> bool {
        self.templates
            .first()
            .is_some_and(|it| it.fill(version) == tag)
    }
}

fn is_plain(start: &str) -> bool {
    let word = start.trim_end_matches(['-', '_', '/', '.']).to_lowercase();
    PLAIN_STARTS.contains(&word.as_str())
}

/// The package's name in a tag, such as `grep-cli`.
fn name_in(template: &VersionTemplate) -> &str {
    let name = template.start().trim_end_matches('v');
    name.trim_end_matches(['-', '_', '@', '/'])
}

fn template_of(tag: &str) -> Option<VersionTemplate> {
    VersionTemplate::of_name(tag, version::in_tag(tag)?)
}

/// How releases are tagged: as the pin is, or else as most tags are. There is no telling if the pin has
/// the tags of several packages.
fn own_template(source: &SourcePin, tags: &Tags) -> Option<VersionTemplate> {
    if let Some((tag, version)) = source.rev.as_ref().zip(source.version.as_ref()) {
        return VersionTemplate::of_name(tag, version);
    }
    let is_of_pin = |tag: &&str| tags.commit(tag).is_some_and(|it| it.as_str() == source.pin);
    let of_pin = tags
        .names()
        .filter(is_of_pin)
        .filter_map(template_of)
        .collect_vec();
    let Some(usual) = tags.of(&source.pin).and_then(template_of) else {
        let counts = tags.names().filter_map(template_of).counts();
        let commonest = counts
            .into_iter()
            .map(|(template, count)| (count, template))
            .max();
        return commonest.map(|(_, template)| template);
    };

    // Several packages may have been released at one commit.
    let folder = source.shape.subdir.as_ref().map(|it| it.file_name());
    let is_of_folder =
        |it: &&VersionTemplate| folder.is_some_and(|name| name_in(it).ends_with(name));
    let is_certain = is_plain(usual.start())
        || is_named_after(source, usual.start())
        || source.rev.as_deref() == tags.of(&source.pin)
        || of_pin.iter().map(name_in).all_equal();
    of_pin
        .iter()
        .find(is_of_folder)
        .cloned()
        .or(is_certain.then_some(usual))
}
