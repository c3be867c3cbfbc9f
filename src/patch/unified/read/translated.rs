//! Recognises what diff prints in place of a change, in any language.
//!
//! The words are translated, but the paths are not: they start with the two folders that were
//! compared, which the name lines of any other file show.

use bstr::ByteSlice;

use super::git_file;
use super::reader::Reader;

/// The words that come before the folder in the translations of GNU diff's `Only in`.
const ONLY_IN: &str = "Само в|Només a|Pouze v|Kun i|Nur in|Μόνο στο|Nur en|Sólo en|Solo en|\
    Vain hakemistossa|Seulement dans|Só en|Samo u|Csak ebben:|Hanya dalam|Solo in|Tikai iekš|\
    Bare i|Alleen in|Tylko w|Só em|Somente em|Doar în|Только в|Само у|Endast i|Yalnızca|Лише у|\
    Chỉ trong|只在";

/// The same, for the languages that put those words after the folder.
const ONLY_IN_AFTER: [&str; 3] = ["のみに存在:", "だけに発見:", " amháin:"];

/// The two folders that diff compared, without a final slash.
#[derive(Clone, Copy)]
pub struct ComparedFolders<'a> {
    old: &'a [u8],
    new: &'a [u8],
}

impl<'a> ComparedFolders<'a> {
    /// What stands before the common end of the first file's names. Git translates none of this.
    pub fn of(reader: &Reader<'a>) -> Option<Self> {
        let starts_git_file = |ahead: usize| reader.peek(ahead).starts_with(git_file::START);
        let first = (0..reader.lines_left())
            .find(|ahead| reader.starts_file(*ahead) || starts_git_file(*ahead))
            .filter(|ahead| !starts_git_file(*ahead))?;

        let name = |ahead: usize| {
            let field = super::names::field(reader.peek(ahead));
            Some(field.split_str("\t").next()?.trim_with(|sign| sign == '"'))
        };
        let mut old = name(first)?;
        let mut new = name(first + 1)?;
        let mut folders = None;
        while let Some((old_folder, old_name)) = old.rsplit_once_str("/")
            && let Some((new_folder, new_name)) = new.rsplit_once_str("/")
            && old_name == new_name
        {
            old = old_folder;
            new = new_folder;
            folders = Some(Self { old, new });
        }
        folders.filter(|_| old != new && !old.is_empty() && !new.is_empty())
    }

    /// The path that a line names in both folders, as `Binary files` does.
    pub fn file_in_both(self, line: &[u8]) -> Option<&[u8]> {
        let old_paths = || after(line, self.old).filter_map(|rest| rest.strip_prefix(b"/"));
        let new_paths = || after(line, self.new).filter_map(|rest| rest.strip_prefix(b"/"));

        // Where a path ends is not known, since some languages put no space after it.
        const MOST_MENTIONS: usize = 4;
        for old in old_paths().take(MOST_MENTIONS) {
            for new in new_paths().take(MOST_MENTIONS) {
                let shared = old.iter().zip(new).take_while(|(a, b)| a == b).count();
                let goes_on = |path: &[u8]| path.get(shared).is_some_and(u8::is_ascii_alphanumeric);
                // The words after the two paths may start with the same letters.
                let length = match old[..shared].rfind_byte(b' ') {
                    Some(space) => space,
                    None if goes_on(old) || goes_on(new) => 0,
                    None => shared,
                };
                if length > 0 {
                    return Some(&old[..length]);
                }
            }
        }
        None
    }

    /// Whether a line has the words of `Only in` in a known language, and one of the folders.
    pub fn says_only_in(self, line: &[u8]) -> bool {
        let is_notice = |folder: &[u8], rest: &[u8]| {
            let lead = &line[..line.len() - rest.len() - folder.len()];
            let lead = lead.trim_end_with(|sign| " '\"„".contains(sign));
            let has_words = ONLY_IN.split('|').any(|words| lead == words.as_bytes())
                || (matches!(lead, b"" | b"I")
                    && ONLY_IN_AFTER.iter().any(|words| rest.contains_str(words)));

            let name_goes_on = rest.first().is_some_and(u8::is_ascii_alphanumeric);
            has_words && !name_goes_on && (rest.contains(&b':') || rest.contains_str("："))
        };
        [self.old, self.new]
            .into_iter()
            .any(|folder| after(line, folder).any(|rest| is_notice(folder, rest)))
    }

    /// Whether a line has the form of `Only in old/folder: name`.
    pub fn is_in_one(self, line: &[u8]) -> bool {
        let ends_in_colon = |rest: &[u8]| {
            let end = rest.find_byte(b':').or_else(|| rest.find("："));
            end.is_some_and(|end| rest.starts_with(b"/") || rest[..end].trim_ascii().is_empty())
        };
        after(line, self.old)
            .chain(after(line, self.new))
            .any(ends_in_colon)
    }
}

/// The text after each mention of a folder that does not start within another name.
fn after<'t>(line: &'t [u8], folder: &[u8]) -> impl Iterator<Item = &'t [u8]> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
    line.find_iter(folder)
        .filter(move |start| !line[..*start].last().is_some_and(is_in_name))
        .map(move |start| &line[start + folder.len()..])
}
