//! Finds runs of lines in a text without reading all of it each time.

use bytes::Bytes;
use foldhash::HashMap;

use crate::text::lines;

pub struct LineIndex {
    lines: Vec<Bytes>,
    /// For each line's text, the lines, from 0, that have it.
    places: HashMap<Bytes, Vec<usize>>,
}

impl LineIndex {
    pub fn new(text: Bytes) -> Self {
        let lines = lines::split(&text).into_iter();
        let lines: Vec<Bytes> = lines.map(|line| text.slice_ref(line)).collect();

        let mut places: HashMap<Bytes, Vec<usize>> = HashMap::default();
        for (number, line) in lines.iter().enumerate() {
            places.entry(line.clone()).or_default().push(number);
        }
        Self { lines, places }
    }

    /// Each line at which these whole lines stand, in order.
    pub fn find<'a>(&'a self, sought: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        let sought = lines::split(sought);
        let places_of = |line: &&[u8]| self.places.get(*line).map_or(&[][..], Vec::as_slice);
        let places = sought.iter().map(places_of).enumerate();
        let (lines_above, rarest) = places
            .min_by_key(|(_, places)| places.len())
            .unwrap_or_default();

        let starts = rarest
            .iter()
            .filter_map(move |place| place.checked_sub(lines_above));
        starts.filter(move |start| {
            let found = self.lines.get(*start..start + sought.len());
            found.is_some_and(|found| *found == sought[..])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_lines_match_and_matches_may_overlap() {
        let index = LineIndex::new(Bytes::from_static(b"a\na\na\nab\nb\na"));
        let find = |sought: &str| index.find(sought.as_bytes()).collect::<Vec<_>>();

        assert_eq!(find("a\na\n"), [0, 1]);
        assert_eq!(find("b\n"), [4]);
        assert_eq!(find("a"), [5]);
        assert_eq!(find("a\nb\n"), [] as [usize; 0]);
    }
}
