//! The source of a dependency that a host's CMake file declares with FetchContent or ExternalProject.

use itertools::Itertools;

use super::calls::{self, Argument, Call};
use crate::diagnostic::{Diagnostic, Place, Result, listing};
use crate::model::is_hash;
use crate::text::lines;

const DECLARE: &str = "FetchContent_Declare";
const EXTERNAL_PROJECT: &str = "ExternalProject_Add";
/// The commands besides `set` that write to a variable which they name.
const WRITERS: [&str; 5] = ["string", "math", "file", "execute_process", "cmake_path"];
/// More variables than this in one value can only come of one that refers to itself.
const MOST_VARIABLES: usize = 32;
const NAME_THE_SOURCE: &str = "or name the source with --git URL --rev REV, or --archive URL";

pub struct CmakeFile<'a> {
    /// The way to the file from the project's root.
    name: &'a str,
    text: &'a str,
    calls: Vec<Call<'a>>,
}

/// One `FetchContent_Declare` or `ExternalProject_Add`.
pub struct Dependency<'a> {
    pub name: String,
    file: &'a CmakeFile<'a>,
    call: &'a Call<'a>,
}

/// A text of the file from which a keyword's value is put together.
pub struct ValuePiece<'a> {
    pub text: &'a str,
    /// Its offset in the file.
    pub start: usize,
    /// The variable that holds it, unless it follows the keyword itself.
    pub variable: Option<&'a str>,
}

impl<'a> CmakeFile<'a> {
    pub fn new(name: &'a str, text: &'a str) -> Self {
        let calls = calls::calls(text);
        Self { name, text, calls }
    }

    pub fn has_dependencies(&self) -> bool {
        !self.dependencies().is_empty()
    }

    /// The name of the dependency whose `GIT_TAG` is this commit, whole or abbreviated.
    pub fn dependency_at(&self, pin: &str) -> Option<String> {
        let is_same = |rev: &str| {
            rev == pin
                || (is_hash(rev) && is_hash(pin) && (rev.starts_with(pin) || pin.starts_with(rev)))
        };
        let mut all = self.dependencies().into_iter();
        let found = all.find(|it| {
            it.value("GIT_TAG")
                .is_ok_and(|tag| tag.is_some_and(|tag| is_same(&tag)))
        })?;
        Some(found.name)
    }

    /// The declaration whose `GIT_TAG` is written at this offset, if it asks for a shallow clone.
    pub fn shallow_clone_pinned_at(&self, offset: usize) -> Option<Place> {
        let is_false = |value: &str| {
            ["", "0", "off", "no", "false", "n"].contains(&value.to_lowercase().as_str())
        };
        let mut all = self.dependencies().into_iter();
        let found = all.find(|dependency| {
            let pieces = dependency.pieces("GIT_TAG").unwrap_or_default();
            let has_it =
                |it: &ValuePiece<'_>| (it.start..it.start + it.text.len()).contains(&offset);
            // A value that cannot be told may be true.
            let is_deep = (dependency.value("GIT_SHALLOW"))
                .is_ok_and(|value| is_false(&value.unwrap_or_default()));
            pieces.iter().any(has_it) && !is_deep
        })?;
        Some(found.place())
    }

    /// Whether a variable is set as an entry of the cache, which an existing build folder keeps.
    pub fn is_cached(&self, variable: &str) -> bool {
        self.calls.iter().filter(|call| call.is("set")).any(|call| {
            let has = |word: &str| call.arguments.iter().any(|it| it.text == word);
            call.arguments.first().is_some_and(|it| it.text == variable)
                && has("CACHE")
                && !has("FORCE")
        })
    }

    fn dependencies(&self) -> Vec<Dependency<'_>> {
        let mut all = Vec::new();
        let declares = |call: &&Call<'_>| call.is(DECLARE) || call.is(EXTERNAL_PROJECT);
        for call in self.calls.iter().filter(declares) {
            if let Some(name) = call.arguments.first() {
                all.push(Dependency {
                    name: self.expand(*name).unwrap_or_else(|_| name.text.to_owned()),
                    file: self,
                    call,
                });
            }
        }
        all
    }

    /// The dependency of this name, or else the only one.
    pub fn dependency(&self, wanted: Option<&str>) -> Result<Dependency<'_>> {
        let mut all = self.dependencies();
        if wanted.is_none() && all.iter().any(|dependency| dependency.call.is(DECLARE)) {
            all.retain(|dependency| dependency.call.is(DECLARE));
        }
        let names = all.iter().map(|dependency| &dependency.name).unique();
        let names = names.cloned().collect::<Vec<_>>();
        let refuse = |message: String| Diagnostic::invalid(message).in_file(self.name);

        let choices = format!("pick one with --dependency NAME: {}", names.join(", "));
        match (wanted, names.len()) {
            (_, 0) => {
                return Err(refuse(format!("the file has no {DECLARE}"))
                    .help(format!("give --from the file that has, {NAME_THE_SOURCE}")));
            }
            (Some(wanted), _) => {
                all.retain(|dependency| dependency.name.eq_ignore_ascii_case(wanted));
                if all.is_empty() {
                    let message = format!("the file declares no dependency `{wanted}`");
                    return Err(refuse(message).help(choices));
                }
            }
            (None, 1) => {}
            (None, number) => {
                let message = format!("the file declares {number} dependencies");
                return Err(refuse(message).help(choices));
            }
        }

        all.into_iter().exactly_one().map_err(|several| {
            let places = listing(several.map(|dependency| dependency.place()));
            refuse("the dependency is declared more than once".to_owned())
                .note(format!("found at {places}"))
                .help(format!("declare it once, {NAME_THE_SOURCE}"))
        })
    }

    /// The argument, with the value of each `${VARIABLE}` in its place.
    fn expand(&self, argument: Argument<'_>) -> Result<String> {
        let mut text = argument.text.to_owned();
        for _ in 0..MOST_VARIABLES {
            if text.contains("$ENV{") || text.contains("$CACHE{") {
                let message = format!("`{text}` depends on where CMake is run");
                return Err(Diagnostic::invalid(message)
                    .at(self.place(argument.start))
                    .help(format!("write the value out, {NAME_THE_SOURCE}")));
            }
            // The last reference holds no other.
            let Some((before, rest)) = text.rsplit_once("${") else {
                return Ok(text);
            };
            let Some((variable, after)) = rest.split_once('}') else {
                break;
            };
            let value = match variable {
                "CMAKE_CURRENT_SOURCE_DIR" | "CMAKE_CURRENT_LIST_DIR" => self.folder(),
                _ => self.value_of(variable, argument)?.text,
            };
            text = format!("{before}{value}{after}");
        }

        let message = format!("the variables in `{}` do not give a value", argument.text);
        Err(Diagnostic::invalid(message)
            .at(self.place(argument.start))
            .help(format!("write the value out, {NAME_THE_SOURCE}")))
    }

    /// What the file sets a variable to, which must be one value whichever branches are taken.
    fn value_of(&self, variable: &str, used_in: Argument<'_>) -> Result<Argument<'a>> {
        let works_it_out = |call: &&Call<'_>| {
            WRITERS.iter().any(|command| call.is(command))
                && call.arguments.iter().any(|it| it.text == variable)
        };
        if let Some(call) = self.calls.iter().find(works_it_out) {
            let error = Diagnostic::invalid(format!("`{}` changes `{variable}`", call.name));
            let help = format!("write its value out in one `set`, {NAME_THE_SOURCE}");
            return Err(error.at(self.place(call.start)).help(help));
        }

        let mut values = Vec::new();
        for call in self.calls.iter().filter(|call| call.is("set")) {
            if let [name, value, ..] = call.arguments[..]
                && name.text == variable
            {
                values.push(value);
            }
        }

        let error = match values[..] {
            [] => Diagnostic::invalid(format!("this file does not set `{variable}`")),
            [first, ..] if values.iter().all(|value| value.text == first.text) => return Ok(first),
            _ => {
                let places = listing(values.iter().map(|value| self.place(value.start)));
                Diagnostic::invalid(format!("`{variable}` is set to several values"))
                    .note(format!("found at {places}"))
            }
        };
        Err(error
            .at(self.place(used_in.start))
            .help(format!("set it once in this file, {NAME_THE_SOURCE}")))
    }

    fn folder(&self) -> &'a str {
        self.name.rsplit_once('/').map_or(".", |(folder, _)| folder)
    }

    fn place(&self, offset: usize) -> Place {
        let line = lines::number_at(self.text.as_bytes(), offset);
        let on_line = self.text[..offset].rsplit('\n').next().unwrap_or_default();
        Place::at(self.name, line, on_line.chars().count() + 1)
    }
}

impl<'a> Dependency<'a> {
    /// The value that follows a keyword such as `URL`.
    pub fn value(&self, keyword: &str) -> Result<Option<String>> {
        let argument = self.argument(keyword);
        argument.map(|found| self.file.expand(found)).transpose()
    }

    /// The text after the keyword, and the values of the variables that it uses, however deep.
    pub fn pieces(&self, keyword: &str) -> Result<Vec<ValuePiece<'a>>> {
        // This also refuses variables that go in a circle.
        self.value(keyword)?;

        let mut pieces = Vec::new();
        let mut waiting = Vec::from_iter(self.argument(keyword).map(|it| (it, None)));
        while let Some((argument, variable)) = waiting.pop() {
            let references = argument.text.split("${").skip(1);
            for (name, _) in references.filter_map(|it| it.split_once('}')) {
                let value = self.file.value_of(name, argument).ok();
                waiting.extend(value.map(|value| (value, Some(name))));
            }
            pieces.push(ValuePiece {
                text: argument.text,
                start: argument.start,
                variable,
            });
        }
        Ok(pieces.into_iter().unique_by(|it| it.start).collect())
    }

    /// Where the declaration has this keyword.
    pub fn place_of(&self, keyword: &str) -> Option<Place> {
        let mut arguments = self.call.arguments.iter().skip(1);
        let found = arguments.find(|it| it.text == keyword)?;
        Some(self.file.place(found.start))
    }

    /// The second value after `URL`, if that names a mirror.
    pub(super) fn mirror(&self) -> Option<Place> {
        let mut arguments = self.call.arguments.iter().skip_while(|it| it.text != "URL");
        let second = arguments.nth(2).filter(|it| it.text.contains(['/', '$']))?;
        Some(self.file.place(second.start))
    }

    /// Where the file sets the variable by which CMake takes a folder in place of this declaration.
    pub(super) fn source_override(&self) -> Option<(String, Place)> {
        let variable = format!("FETCHCONTENT_SOURCE_DIR_{}", self.name.to_uppercase());
        let mut sets = self.file.calls.iter().filter(|call| call.is("set"));
        let call = sets.find(|it| it.arguments.first().is_some_and(|it| it.text == variable))?;
        Some((variable, self.file.place(call.start)))
    }

    pub fn lacks(&self, keyword: &str) -> Diagnostic {
        Diagnostic::invalid(format!("dependency {} has no {keyword}", self.name))
            .at(self.place())
            .help(format!("add it, {NAME_THE_SOURCE}"))
    }

    pub fn place(&self) -> Place {
        self.file.place(self.call.start)
    }

    fn argument(&self, keyword: &str) -> Option<Argument<'a>> {
        let mut pairs = self.call.arguments.iter().skip(1).tuple_windows();
        let (_, value) = pairs.find(|(key, _)| key.text.eq_ignore_ascii_case(keyword))?;
        Some(*value)
    }
}
