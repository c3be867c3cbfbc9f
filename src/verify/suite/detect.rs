//! Tells from a tree which test framework it has, to propose it.

use bstr::ByteSlice;

use super::unittest;
use crate::diagnostic::Result;
use crate::model::suite::Framework;
use crate::model::test_paths;
use crate::tree::{Tree, TreePath, content};

/// So many test files are enough to show the framework.
const MOST_FILES_READ: usize = 200;

pub fn detect(tree: &Tree) -> Result<Option<Framework>> {
    let has = |path: &str| tree.get(path).is_some();
    if has("Cargo.toml") {
        return Ok(Some(Framework::Cargo));
    }
    if has("go.mod") {
        return Ok(Some(Framework::Go));
    }

    let test_paths = test_paths::filter(None)?;
    let says = |is_wanted: &dyn Fn(&TreePath) -> bool, texts: &[&str]| -> Result<bool> {
        let files = tree.iter().filter(|(path, _)| is_wanted(path));
        for (_, entry) in files.take(MOST_FILES_READ) {
            let bytes = [b"\n", &*content(Some(entry))?].concat();
            if texts.iter().any(|text| bytes.contains_str(text)) {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let tests_say = |extensions: &[&str], texts: &[&str]| {
        says(
            &|path| extensions.contains(&path.extension()) && test_paths.matches(path),
            texts,
        )
    };

    const CPP: [&str; 3] = ["cpp", "cc", "cxx"];
    let is_cmake = |path: &TreePath| path.file_name() == "CMakeLists.txt";
    let is_setting =
        |path: &TreePath| matches!(path.as_str(), "pyproject.toml" | "setup.cfg" | "tox.ini");
    Ok(
        if has("CMakeLists.txt") && tests_say(&CPP, &["doctest.h"])? {
            Some(Framework::Doctest)
        } else if has("CMakeLists.txt") && tests_say(&CPP, &["gtest/gtest.h"])? {
            Some(Framework::Gtest)
        } else if has("CMakeLists.txt") && says(&is_cmake, &["add_test", "ADD_TEST"])? {
            Some(Framework::Ctest)
        } else if tests_say(&["js", "mjs", "cjs", "ts"], &["node:test"])? {
            Some(Framework::Node)
        } else if has("pytest.ini")
            || says(&is_setting, &["pytest"])?
            || tests_say(&["py"], &["import pytest", "\ndef test_"])?
        {
            Some(Framework::Pytest)
        } else if unittest::test_files(tree).next().is_some() && tests_say(&["py"], &["unittest"])?
        {
            Some(Framework::Unittest)
        } else {
            None
        },
    )
}
