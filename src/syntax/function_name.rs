//! Reads the name of a function from the line that heads it, in any common language.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::text::fixed_regex;

/// Words that may stand before a bracket in a function's head, and are not its name.
const NOT_NAMES: &[&str] = &[
    "__attribute__",
    "__declspec",
    "alignas",
    "func",
    "function",
    "noexcept",
    "pub",
    "requires",
    "throw",
];

/// The heads whose name is not the word before the parameters. Each pattern captures the name.
const OTHER_HEADS: &[&str] = &[
    // CMake: `function(name a)`.
    r"^(?i:function|macro)\s*\(\s*([\w.-]+)[^{]*$",
    // Perl and Ruby: `sub name {`, `def name`.
    r"^(?:sub|def) +([\w.:?!]+)",
    // Go: `func (r *Type) Name(`.
    r"^func \((?:\w+ )?\*?([^()]*\) \w+)[(\[]",
    // Objective-C: `- (void)name`.
    r"^[-+] ?\([^()]*\) ?(\w+)",
    // JavaScript: `const name = (a) => {`, `name: function (a) {`.
    r"^(?:\w+ )*([\w.$]+) ?[=:] (?:async )?(?:function\b|\([^()]*\)[^=]*=>|\w+ =>)",
    // A callback with a title: `test("name", () => {`.
    r#"^([\w.]+\((?:"[^"]*"|'[^']*')),.*\{$"#,
    // C++: `T operator-(`.
    r"^[^(=]*?([\w:]*\boperator ?(?:\(\)|[^\w\s(]+)) ?\(",
];

/// The name of the function that a line would head. A call looks the same.
pub(super) fn function_name(line: &str) -> Option<&str> {
    static OTHER_HEAD: LazyLock<Regex> = LazyLock::new(|| head_regex(&OTHER_HEADS.join("|")));

    if let Some(head) = OTHER_HEAD.captures(line) {
        let name = head.iter().skip(1).flatten().next()?;
        return Some(name.as_str());
    }
    let name = name_before_parameters(line)?;

    // A macro such as `TEST_CASE("name")` is known by its arguments.
    let is_macro = !name.contains(char::is_lowercase);
    Some(if is_macro {
        line.trim_end_matches([' ', '{'])
    } else {
        name
    })
}

/// The word before the first round brackets that are no part of a type, an attribute or a value.
fn name_before_parameters(line: &str) -> Option<&str> {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| head_regex(r"((?:[\w:.~]+(?:<_*>::)?)+)(?:<_*>|\[_*\])?\s*\(_*(\)?)"));

    let outline = without_bracketed_text(line);
    let outline = outline.split(" = ").next()?;
    let mut calls = CALL
        .captures_iter(outline)
        .filter(|call| !NOT_NAMES.contains(&&call[1]));

    // In `API(int) name(`, the first brackets only belong to the type.
    let mut call = calls.next()?;
    for next in calls {
        let between = &outline[call.get(0)?.end()..next.get(0)?.start()];
        let is_in_type = |c: char| c.is_alphanumeric() || " _*&:<>".contains(c);
        let starts_a_list = between.trim_start().starts_with(':');
        if starts_a_list
            || !between.chars().all(is_in_type)
            || !next[1].contains(char::is_lowercase)
        {
            break;
        }
        call = next;
    }

    let name = call.get(1)?;
    let is_class = outline[..name.start()]
        .split(' ')
        .any(|word| word == "class");
    let passes_a_block = call[2].is_empty() && line.ends_with('{');
    (!is_class && !passes_a_block).then(|| &line[name.range()])
}

/// The words of a name. A quoted title is one word, and so is an operator.
pub(super) fn words(name: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| head_regex(r#""[^"]*"?|'[^']*'|operator.+|~?[\w-]+[?!]?"#));

    let words = WORD.find_iter(name).map(|word| word.as_str());
    let is_blanked = |word: &&str| word.bytes().all(|byte| byte == b'_');
    words.filter(|it| !is_blanked(it)).map_into().collect()
}

/// Counts all beyond ASCII as letters. Unicode's own class would take milliseconds to compile.
fn head_regex(pattern: &str) -> Regex {
    fixed_regex(&pattern.replace(r"\w", "[[:word:][:^ascii:]]"))
}

/// The line with `_` for each byte that stands within brackets.
pub(super) fn without_bracketed_text(line: &str) -> String {
    let mut outline = String::with_capacity(line.len());
    let mut closers = Vec::new();
    for (index, c) in line.char_indices() {
        let is_arrow = c == '>' && line[..index].ends_with('-');
        if closers.last() == Some(&c) && !is_arrow {
            closers.pop();
        }
        if closers.is_empty() {
            outline.push(c);
        } else {
            outline.extend(std::iter::repeat_n('_', c.len_utf8()));
        }
        match c {
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            // Among parameters, `<` may be a comparison.
            '<' if !closers.contains(&')') => closers.push('>'),
            _ => {}
        }
    }
    outline
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_head_gives_its_name() {
        for (head, name) in [
            ("int f(int n) {", "f"),
            ("static int f(", "f"),
            ("void __launch_bounds__(256) f(int n) {", "f"),
            ("__attribute__((visibility(\"x\"))) int f(int n) {", "f"),
            ("PyAPI_FUNC(int) f(int n)", "f"),
            ("API(char *) f(int n)", "f"),
            ("int f(int n) LOCKED(mutex) {", "f"),
            ("int f(int n = 1 < 2) const noexcept(true) {", "f"),
            ("Ab::Ab(int n) : size(n), rest(0) {", "Ab::Ab"),
            ("void A<T>::eval(int n) {", "A<T>::eval"),
            ("array operator-(const array& n) {", "operator-"),
            ("bool A::operator()(int n) {", "A::operator()"),
            ("std::function<void(int)> f(int n) {", "f"),
            ("template <typename T = int> int f(int n) {", "f"),
            ("TEST_CASE(\"adds\") {", "TEST_CASE(\"adds\")"),
            (
                "pub(crate) fn f<F: Fn(u8) -> u8>(n: F) -> Option<(u8, u8)> {",
                "f",
            ),
            ("func f[T any](n T) (T, error) {", "f"),
            ("func (r *T) Close() {", "T) Close"),
            ("export const f = async (n) => {", "f"),
            ("A.prototype.f = function (n) {", "A.prototype.f"),
            ("test('adds', () => {", "test('adds'"),
            ("sub f {", "f"),
            ("- (NSArray *)f:(int)n {", "f"),
            ("def __init__(self):", "__init__"),
            ("function(f n)", "f"),
            ("fun größe(ä: Int) {", "größe"),
        ] {
            assert_eq!(function_name(head), Some(name), "{head}");
        }
    }

    #[test]
    fn other_blocks_have_none() {
        for line in [
            "class A(B):",
            "data class A(val x: Int) {",
            "define(function () {",
            "int table[] = make(",
            "impl Display for A {",
        ] {
            assert_eq!(function_name(line), None, "{line}");
        }
    }
}
