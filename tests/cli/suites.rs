//! `suite` and `link`, with each framework's real program. Those that a Rust toolchain and Python do
//! not bring are ignored, and `.ci/run` installs them.

use crate::support::*;

/// A library whose `tiles` rounds down, with tests in one framework.
struct Library<'a> {
    /// The manifest's `suite`.
    suite: &'a str,
    /// The file with the code, in which `n / 8` is the defect, and its text.
    code: (&'a str, &'a str),
    /// The file with the tests. `{new}` stands for the fix's own.
    tests: (&'a str, &'a str),
    others: &'a [(&'a str, &'a str)],
    /// The fix's tests: one that fails without it, and one that passes.
    new: &'a str,
    linked: &'a str,
    /// Cases that end without a failure, and have not passed.
    not_passed: &'a [&'a str],
}

impl Library<'_> {
    fn with_backport(&self, defect: &str) -> Sandbox {
        let (code, tests) = (
            self.code.1.replace("n / 8", defect),
            self.tests.1.replace("{new}", ""),
        );
        let files = [(self.code.0, &*code), (self.tests.0, &tests)];
        let s = Sandbox::new(&[&files, self.others].concat());
        s.append("fixstack.yaml", &format!("suite: {}\n", self.suite));

        let code = self.code.1.replace("n / 8", "(n + 7) / 8");
        let tests = self.tests.1.replace("{new}", self.new);
        s.commit("Round up", &[(self.code.0, &code), (self.tests.0, &tests)]);
        s.ok("pick main");
        s
    }

    #[track_caller]
    fn check(&self) {
        let s = self.with_backport("n / 8");
        assert_eq!(s.ok("link").each("linked"), format!("[{:?}]", self.linked));
        assert_eq!(s.ok("verify --prove --record").each("proof"), "proven");

        let names = self.not_passed.iter().chain(&["no_such_case"]).enumerate();
        let tests = names.map(|(index, name)| format!("{{name: t{index}, suite: [{name:?}]}}"));
        let tests: Vec<String> = tests.collect();
        s.record(2, &format!("patch: []\n{}", tested(&tests.join(", "))));
        let run = s.ok("verify --only 2");
        for test in items(&run.json["fixes"][1]["tests"]) {
            assert_eq!(test["result"], "not-run", "{test}");
            let is_last = test["name"] == format!("t{}", self.not_passed.len());
            assert_eq!(
                test["reason"].to_string().contains("not in the suite"),
                is_last,
                "{test}"
            );
        }
    }

    /// A crash takes the other cases down with it, and must be laid at the right door.
    #[track_caller]
    fn check_crash(&self, crashing: &str) {
        let s = self.with_backport(crashing);
        assert_eq!(s.ok("link").each("linked"), format!("[{:?}]", self.linked));
    }
}

const PYTHON_CODE: (&str, &str) = (
    "tiles.py",
    "import os\n\ndef tiles(n):\n    return int(n / 8)\n",
);
const PYTHON_CRASH: &str = "os.abort() if n % 8 else n / 8";
const C_CODE: (&str, &str) = (
    "tiles.h",
    "#include <stdlib.h>\nstatic int tiles(int n) { return n / 8; }\n",
);
const C_CRASH: &str = "n % 8 ? (abort(), 0) : n / 8";

const UNITTEST: Library<'_> = Library {
    suite: "{framework: unittest}",
    code: PYTHON_CODE,
    tests: (
        "tests/test_tiles.py",
        "import unittest\nfrom tiles import tiles\n\nclass Grid(unittest.TestCase):\n{new}\
         \n    @unittest.skip('no')\n    def test_skip(self): pass\
         \n    @unittest.expectedFailure\n    def test_known(self): self.fail()\n",
    ),
    others: &[],
    new: "    def test_part(self): self.assertEqual(tiles(9), 2)\
          \n    def test_whole(self): self.assertEqual(tiles(8), 1)\n",
    linked: "tests.test_tiles.Grid.test_part",
    not_passed: &[
        "tests.test_tiles.Grid.test_skip",
        "tests.test_tiles.Grid.test_known",
    ],
};

#[test]
fn unittest() {
    UNITTEST.check();
    UNITTEST.check_crash(PYTHON_CRASH);
}

#[test]
fn a_command_of_the_projects_own_takes_the_place_of_the_usual_one() {
    Library {
        suite: "{framework: unittest, run: python3 -m unittest discover -s tests}",
        linked: "test_tiles.Grid.test_part",
        not_passed: &["test_tiles.Grid.test_skip"],
        ..UNITTEST
    }
    .check();
}

#[test]
fn cargo_with_the_tests_in_the_file_of_the_code() {
    let manifest = "[package]\nname = \"tiles\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let old = "pub fn tiles(n: u32) -> u32 {\n    n / 8\n}\n\n#[cfg(test)]\nmod tests {\
        \n    #[test]\n    #[ignore]\n    fn skip() {}\n}\n";
    let s = Sandbox::new(&[("Cargo.toml", manifest), ("src/lib.rs", old)]);
    s.append("fixstack.yaml", "suite: {framework: cargo}\n");
    let test = "mod tests {\n    #[test]\n    fn part() { assert_eq!(crate::tiles(9), 2); }";
    let new = old
        .replace("n / 8", "n.div_ceil(8)")
        .replace("mod tests {", test);
    s.files_fix(1, &[("src/lib.rs", &new)], UNTESTED);
    let skipped = tested("{name: t, suite: ['tests::skip']}");
    s.record(2, &format!("patch: []\n{skipped}"));

    assert_eq!(s.ok("link").each("linked"), r#"["tests::part"] []"#);
    let run = s.ok("verify --prove");

    assert_eq!(run.results(), "passed not-run");
    assert_eq!(run.each("proof"), "proven not-run");
}

#[test]
fn junit_from_any_command() {
    let script = ". ./tiles.sh\nexec > \"$FIXSTACK_JUNIT\"\necho '<testsuite>'\n\
        check() { echo \"<testcase classname='grid' name='$1'>\"; [ $(tiles $2) = $3 ] || \
        echo '<failure/>'; echo '</testcase>'; }\n{new}\
        echo \"<testcase name='skip'><skipped/></testcase></testsuite>\"\n";
    Library {
        suite: "{framework: junit, run: sh tests/run.sh}",
        code: ("tiles.sh", "tiles() { n=$1; echo $((n / 8)); }\n"),
        tests: ("tests/run.sh", script),
        others: &[],
        new: "check part 9 2\ncheck whole 8 1\n",
        linked: "grid.part",
        not_passed: &["skip"],
    }
    .check();
}

#[test]
#[ignore = "needs pytest"]
fn framework_pytest() {
    let library = Library {
        suite: "{framework: pytest}",
        code: PYTHON_CODE,
        tests: (
            "tests/test_tiles.py",
            "import pytest\nfrom tiles import tiles\n{new}\n@pytest.mark.skip\ndef test_skip(): pass\
             \n@pytest.mark.xfail\ndef test_known(): assert False\n",
        ),
        others: &[],
        new: "class TestGrid:\n    @pytest.mark.parametrize('n', [9, 16])\
              \n    def test_part(self, n): assert tiles(n) == 2\n",
        linked: "tests/test_tiles.py::TestGrid::test_part[9]",
        not_passed: &[
            "tests/test_tiles.py::test_skip",
            "tests/test_tiles.py::test_known",
        ],
    };
    library.check();
    library.check_crash(PYTHON_CRASH);
}

#[test]
#[ignore = "needs go"]
fn framework_go() {
    let library = Library {
        suite: "{framework: go}",
        code: (
            "tiles.go",
            "package tiles\n\nfunc Tiles(n int) int { return n / 8 }\n",
        ),
        tests: (
            "tiles_test.go",
            "package tiles\n\nimport \"testing\"\n\n{new}func TestSkip(t *testing.T) { t.Skip() }\n",
        ),
        others: &[("go.mod", "module example.org/tiles\n")],
        new: "func TestPart(t *testing.T) { t.Run(\"9\", func(t *testing.T) { if Tiles(9) != 2 { t.Fail() } }) }\n\
              func TestWhole(t *testing.T) { if Tiles(8) != 1 { t.Fail() } }\n",
        linked: "TestPart",
        not_passed: &["TestSkip"],
    };
    library.check();
    library.check_crash("[]int{1}[n%8]");
}

#[test]
#[ignore = "needs go"]
fn framework_go_with_a_namesake() {
    let skips = "package b\nimport \"testing\"\nfunc TestF(t *testing.T) { t.Skip() }\n";
    let checks =
        "package a\nimport \"testing\"\nfunc TestF(t *testing.T) { if N != 2 { t.Fail() } }\n";
    let s = Sandbox::new(&[
        ("go.mod", "module example.org/m\n"),
        ("a/a.go", "package a\nvar N = 1\n"),
        ("a/a_test.go", checks),
        ("b/b_test.go", skips),
    ]);
    s.append("fixstack.yaml", "suite: {framework: go}\n");
    s.files_fix(1, &[("a/a.go", "package a\nvar N = 2\n")], UNTESTED);

    assert_eq!(s.ok("link").each("linked"), r#"["example.org/m/a::TestF"]"#);
}

#[test]
#[ignore = "needs node"]
fn framework_node() {
    Library {
        suite: "{framework: node}",
        code: ("tiles.js", "exports.tiles = n => Math.floor(n / 8);\n"),
        tests: (
            "test/tiles.test.js",
            "const {describe, it} = require('node:test');\nconst {equal} = require('node:assert');\n\
             const {tiles} = require('../tiles');\n{new}it.skip('skip', () => {});\n\
             it('known', {todo: true}, () => equal(1, 2));\n",
        ),
        others: &[],
        new: "describe('grid', () => {\n  it('rounds (up)', () => equal(tiles(9), 2));\
              \n  it('whole', () => equal(tiles(8), 1));\n});\n",
        linked: "grid > rounds (up)",
        not_passed: &["skip", "known"],
    }
    .check();
}

#[test]
#[ignore = "needs cmake"]
fn framework_ctest_with_a_hang() {
    let lists = "add_executable(t t.c)\n{new}add_test(NAME skip COMMAND t 8 5)\n\
        set_tests_properties(skip PROPERTIES SKIP_RETURN_CODE 1)\n";
    let main = "#include \"../tiles.h\"\nint main(int c, char **v) { return tiles(atoi(v[1])) != atoi(v[2]); }\n";
    let top = "cmake_minimum_required(VERSION 3.16)\nproject(t C)\nenable_testing()\nadd_subdirectory(tests)\n";
    let library = Library {
        suite: "{framework: ctest}",
        code: C_CODE,
        tests: ("tests/CMakeLists.txt", lists),
        others: &[("CMakeLists.txt", top), ("tests/t.c", main)],
        new: "add_test(NAME part.9 COMMAND t 9 2)\nadd_test(NAME whole COMMAND t 8 1)\n",
        linked: "part.9",
        not_passed: &["skip"],
    };
    library.check();

    let s = library.with_backport("({ for (volatile int m = n; m % 8;) {} n / 8; })");
    s.sh("sed -i.old '/^untested/d' fixes/0001*.yaml; rm fixes/*.old");
    s.append(
        "fixes/0001-round-up.yaml",
        "tests: [{name: t, suite: [part.9], timeout: 2}]\n",
    );
    let run = s.ok("verify --prove");
    assert_eq!(run.each("proof"), "proven");
    assert_contains(&run.each("proof_reason"), "hangs");
}

#[test]
#[ignore = "needs GoogleTest"]
fn framework_gtest() {
    let library = Library {
        suite: "{framework: gtest}\nbuild: [{run: c++ tests/t.cpp -o $FIXSTACK_BUILD/t -lgtest -lgtest_main -pthread}]",
        code: C_CODE,
        tests: (
            "tests/t.cpp",
            "#include <gtest/gtest.h>\n#include \"../tiles.h\"\n{new}\
             TEST(Grid, Skip) { GTEST_SKIP(); }\nTEST(Grid, DISABLED_Off) {}\n",
        ),
        others: &[],
        new: "TEST(Grid, Part) { EXPECT_EQ(tiles(9), 2); }\nTEST(Grid, Whole) { EXPECT_EQ(tiles(8), 1); }\n",
        linked: "Grid.Part",
        not_passed: &["Grid.Skip", "Grid.DISABLED_Off"],
    };
    library.check();
    library.check_crash(C_CRASH);
}

#[test]
#[ignore = "needs doctest"]
fn framework_doctest() {
    let main = "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n";
    let library = Library {
        suite: "{framework: doctest}\nbuild: [{run: make -s}]",
        code: C_CODE,
        tests: (
            "tests/t.cpp",
            "#include <doctest/doctest.h>\n#include \"../tiles.h\"\n{new}\
             TEST_CASE(\"skip\" * doctest::skip()) {}\n\
             TEST_CASE(\"known\" * doctest::should_fail()) { CHECK(false); }\n\
             TEST_CASE(\"may\" * doctest::may_fail()) { CHECK(false); }\n",
        ),
        others: &[
            ("main.cpp", main),
            ("Makefile", "t: main.o tests/t.o\n\t$(CXX) -o $@ $^\n"),
        ],
        new: "TEST_CASE(\"part, of 9\") { CHECK(tiles(9) == 2); }\nTEST_CASE(\"whole\") { CHECK(tiles(8) == 1); }\n",
        linked: "part, of 9",
        not_passed: &["skip", "known", "may"],
    };
    library.check();
    library.check_crash(C_CRASH);
}

#[test]
fn link_tries_the_cases_that_a_fix_touches_first() {
    let noting = "import unittest\nclass Other(unittest.TestCase):\
        \n    def test_notes(self): open('../../../ran', 'w').close()\n";
    let s = Library {
        others: &[("tests/test_other.py", noting)],
        ..UNITTEST
    }
    .with_backport("n / 8");

    s.ok("link");

    assert!(!s.path("ran").exists());
    assert_lacks(&s.read("fixes/0001-round-up.yaml"), "untested");
    s.ok("check");
    assert_eq!(s.ok("link 1").json["updated"].to_string(), "[]");
}

#[test]
fn link_finds_a_case_that_upstream_has_and_says_so_where_there_is_none() {
    let tests = UNITTEST.tests.1.replace("{new}", UNITTEST.new);
    let s = Sandbox::new(&[
        PYTHON_CODE,
        (UNITTEST.tests.0, &tests),
        ("other.py", "a = 1\n"),
    ]);
    let fixed = PYTHON_CODE.1.replace("n / 8", "(n + 7) / 8");
    s.files_fix(1, &[("tiles.py", &fixed)], UNTESTED);
    s.files_fix(2, &[("other.py", "a = 2\n")], UNTESTED);
    s.exits(2, "link").says("suite: {framework: unittest}");
    s.append("fixstack.yaml", "suite: {framework: unittest}\n");

    let run = s.ok("link --in-place");

    assert_eq!(run.each("linked"), format!("[{:?}] []", UNITTEST.linked));
    run.says("no case that passes with the fix reads other.py");
    assert_eq!(s.tree("tiles.py"), fixed);
}

#[test]
fn a_fix_that_a_later_one_has_replaced_still_gets_its_test() {
    let code =
        |sum: &str| format!("def tiles(n):\n    a = 0\n    b = 0\n    c = 0\n    return {sum}\n");
    let test = "import unittest\nfrom tiles import tiles\nclass T(unittest.TestCase):\
        \n    def test_it(self):\n        assert tiles(9) == 2\n";
    let s = Sandbox::new(&[("tiles.py", &code("n // 8"))]);
    s.append("fixstack.yaml", "suite: {framework: unittest}\n");
    let special = code("n // 8").replace("    return", "    if n == 9: return 2\n    return");
    s.files_fix(1, &[("tiles.py", &special), ("test_t.py", test)], UNTESTED);
    let general = code("n // 8").replace("    a = 0", "    n += 7\n    a = 0");
    let more = format!("{test}        assert tiles(1) == 1\n");
    s.files_fix(2, &[("tiles.py", &general), ("test_t.py", &more)], UNTESTED);

    let case = r#"["test_t.T.test_it"]"#;
    assert_eq!(s.ok("link").each("linked"), format!("{case} {case}"));
}

#[test]
fn a_case_that_cannot_call_the_old_code_is_not_linked() {
    for (code, call) in [
        (
            "def tiles(n, size):\n    return n // size\n",
            "tiles.tiles(8, 8)",
        ),
        (
            "def tiles(n, **more):\n    return n // 8\n",
            "tiles.tiles(8, size=8)",
        ),
        ("def count(n):\n    return n // 8\n", "tiles.count(8)"),
    ] {
        let s = Sandbox::new(&[PYTHON_CODE]);
        s.append("fixstack.yaml", "suite: {framework: unittest}\n");
        let test = format!(
            "import unittest, tiles\nclass T(unittest.TestCase):\n    def test_it(self): {call}\n"
        );
        s.files_fix(1, &[("tiles.py", code), ("test_tiles.py", &test)], UNTESTED);

        let run = s.ok("link");

        assert_eq!(run.each("linked"), "[]");
        run.says("proves nothing");
    }
}

#[test]
fn init_proposes_the_suite() {
    for (file, text, framework) in [
        ("Cargo.toml", "", "cargo"),
        ("go.mod", "", "go"),
        ("tests/test_a.py", "import pytest\n", "pytest"),
        ("tests/test_a.py", "import unittest\n", "unittest"),
        ("CMakeLists.txt", "add_test(NAME a COMMAND a)\n", "ctest"),
        ("test/a.js", "require('node:test')\n", "node"),
    ] {
        let s = Sandbox::new(&[(file, text)]);
        s.sh("rm fixstack.yaml");

        s.ok("init --git ../up");

        assert_contains(
            &s.read("fixstack.yaml"),
            &format!("suite: {{framework: {framework}}}"),
        );
    }
}
