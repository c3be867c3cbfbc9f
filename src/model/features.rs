//! Which layers and records belong to which build.

use std::collections::BTreeSet;

use itertools::Itertools;

/// The features that are switched on.
pub type Features = BTreeSet<String>;

/// The most sets of features that the alternatives of one `when` are multiplied out to.
const MOST_COMBINATIONS: usize = 64;

/// Whether every term of `when` holds. A term is a name, `!name`, or alternatives such as
/// `cuda|rocm`.
pub fn holds(when: &[String], features: &Features) -> bool {
    let is_met = |alternative: &str| match alternative.strip_prefix('!') {
        Some(excluded) => !features.contains(excluded),
        None => features.contains(alternative),
    };
    when.iter().all(|term| alternatives(term).any(is_met))
}

/// The features that `when` mentions, whether it asks for them or excludes them.
pub fn names(when: &[String]) -> impl Iterator<Item = &str> {
    when.iter()
        .flat_map(|term| alternatives(term))
        .map(|alternative| alternative.trim_start_matches('!'))
}

/// The smallest sets of features that meet `when`, and a set for each feature that it excludes.
pub fn combinations(when: &[String]) -> Vec<Features> {
    let mut sets = vec![Features::new()];
    for term in when {
        sets = sets
            .iter()
            .flat_map(|set| alternatives(term).map(|alternative| meeting(set, alternative)))
            .take(MOST_COMBINATIONS)
            .collect();
    }

    for alternative in when.iter().flat_map(|term| alternatives(term)) {
        if let Some(excluded) = alternative.strip_prefix('!') {
            sets.push(Features::from([excluded.to_owned()]));
        }
    }
    sets
}

fn alternatives(term: &str) -> impl Iterator<Item = &str> {
    term.split('|').map(str::trim)
}

/// The set, with the feature added that the alternative asks for, if it asks for one.
fn meeting(set: &Features, alternative: &str) -> Features {
    let mut set = set.clone();
    if !alternative.starts_with('!') {
        set.insert(alternative.to_owned());
    }
    set
}

/// A combination's name in the lock and in reports.
pub fn label(features: &Features) -> String {
    if features.is_empty() {
        "default".to_owned()
    } else {
        features.iter().join(",")
    }
}

/// The combination that has this `label`.
pub fn of_label(label: &str) -> Features {
    let names = label.split(',').filter(|name| *name != "default");
    names.map(str::to_owned).collect()
}

/// Whether this can name a feature or a layer, and so a folder.
pub fn is_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.+".contains(c);
    name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_allowed)
}
