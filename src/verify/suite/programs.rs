//! Finds the test programs that a build has made.

use bstr::ByteSlice;

use super::driver::SuiteCall;
use crate::diagnostic::Result;
use crate::sys::{fs, process};
use crate::tree::{Mode, is_git_folder};

/// A command for each built program that has one of these texts, as a framework's code does.
pub fn with_any(call: &SuiteCall<'_>, marks: &[&str]) -> Result<Vec<String>> {
    let mut commands = Vec::new();
    for folder in [call.folder.products(), call.folder.tree()] {
        for name in fs::walk(&folder, &is_git_folder)? {
            let file = folder.join(name.as_str());
            let is_library = name.contains(".so") || name.extension() == "dylib";
            let is_program = fs::Stat::of(&file).is_some_and(|it| it.mode() == Mode::Executable);
            if !is_program
                || is_library
                || name.contains("CMakeFiles/")
                || call.tree.get(&name).is_some()
            {
                continue;
            }

            let bytes = std::fs::read(&file).map_err(|error| fs::failed("read", &file, &error))?;
            if !bytes.starts_with(b"#!") && marks.iter().any(|mark| bytes.contains_str(mark)) {
                commands.push(process::quote(&file.to_string_lossy()));
            }
        }
    }
    Ok(commands)
}
