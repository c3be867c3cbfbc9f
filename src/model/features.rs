//! Which layers and records belong to which build.

use std::collections::BTreeSet;

pub type Features = BTreeSet<String>;

/// Every term must hold. A term is a name, `!name`, or alternatives such as `cuda|rocm`.
pub fn holds(when: &[String], features: &Features) -> bool {
    let is_true = |word: &str| {
        word.strip_prefix('!')
            .map_or_else(|| features.contains(word), |name| !features.contains(name))
    };
    when.iter()
        .all(|term| term.split('|').map(str::trim).any(is_true))
}

pub fn names(when: &[String]) -> impl Iterator<Item = &str> {
    when.iter()
        .flat_map(|term| term.split('|'))
        .map(|word| word.trim().trim_start_matches('!'))
}

/// The smallest sets of features that meet `when`, and those that switch off what it excludes.
pub fn combinations(when: &[String]) -> Vec<Features> {
    const MOST: usize = 64;
    let mut sets = vec![Features::new()];
    for term in when {
        let with = |set: &Features, word: &str| {
            set.iter()
                .cloned()
                .chain((!word.starts_with('!')).then(|| word.to_owned()))
                .collect()
        };
        sets = sets
            .iter()
            .flat_map(|set| term.split('|').map(move |word| with(set, word.trim())))
            .take(MOST)
            .collect();
    }
    let excluded = when
        .iter()
        .flat_map(|term| term.split('|'))
        .filter_map(|word| word.trim().strip_prefix('!'));
    sets.extend(excluded.map(|name| Features::from([name.to_owned()])));
    sets
}

/// A combination's name in the lock and in reports.
pub fn label(features: &Features) -> String {
    if features.is_empty() {
        "default".to_owned()
    } else {
        features.iter().cloned().collect::<Vec<_>>().join(",")
    }
}

/// Whether this can name a feature or a layer, and so a folder.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c))
}
