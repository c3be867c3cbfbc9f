//! Mends a script where bash's `-e` and `pipefail` would give the wrong verdict.
//!
//! `-e` passes over a failed `! a`, and over the `a` of `a && b`. And `pipefail` fails `a | head`,
//! since the reader ends its writer. A grammar proposes the places, and bash confirms each.

use std::process::Command;

use itertools::Itertools;
use tree_sitter::Node;

use crate::syntax::grammar;

/// Opens the group around a command that writes to a pipe, and forgives it a SIGPIPE.
const MAY_BE_CUT_OFF: &str = "{ trap 'exit 0' PIPE; trap '[ $? != 141 ] || exit 0' EXIT; ";
/// The same where `grep` is asked whether it finds something, and a writer's failure would say no.
const MAY_FAIL: &str = "{ trap 'exit 0' PIPE EXIT; ";
/// Fails as the statement before it has, in a way that `-e` sees.
const CHECK: &str = " || (exit $?) ";

/// The grammar's names for what holds statements.
const BLOCKS: &str =
    "program compound_statement do_group subshell case_item if_statement elif_clause else_clause";

/// Some text, and the offset at which it goes into the script.
type Insertion = (usize, &'static str);

pub fn of(script: &str) -> String {
    let language = tree_sitter_bash::LANGUAGE.into();
    // The grammar knows `!` only before some commands.
    let affirmed = script.replace("! ", "  ");
    let Some(tree) = grammar::parse_with(affirmed.as_bytes(), &language) else {
        return script.to_owned();
    };

    let mut insertions = Vec::new();
    grammar::walk(&tree, |node, ancestors| {
        let proposed = group_of_writer(script, node, ancestors)
            .or_else(|| check_after(script, node, ancestors));
        insertions.extend(proposed.filter(|_| is_code(script, node, ancestors)));
        !node.is_error()
    });

    let mut strict = script.to_owned();
    for (offset, text) in insertions.into_iter().flatten().sorted().rev() {
        strict.insert_str(offset, text);
    }
    if strict == script || is_valid(&strict) {
        return strict;
    }
    script.to_owned()
}

/// The group around the command before `pipe`, if that is the sign of a pipeline.
fn group_of_writer(script: &str, pipe: Node<'_>, ancestors: &[Node<'_>]) -> Option<Vec<Insertion>> {
    let pipeline = ancestors.last().filter(|it| it.kind() == "pipeline")?;
    if !matches!(pipe.kind(), "|" | "|&") || pipeline.has_error() {
        return None;
    }

    // The grammar puts the pipe of `a <<END | b` inside the here-document, and takes all of
    // `a && b 2>&1` for one writer.
    let redirected = ancestors
        .iter()
        .rfind(|it| it.kind() == "redirected_statement");
    let mut writer = pipe.prev_sibling().or(redirected.copied())?;
    let is_question = is_negated(script, writer) || is_condition(script, ancestors);
    let opening = if is_question && reader_is_grep(script, *pipeline) {
        MAY_FAIL
    } else {
        MAY_BE_CUT_OFF
    };
    loop {
        writer = match writer.kind() {
            "redirected_statement" => writer.child_by_field_name("body")?,
            "list" | "pipeline" => last_child(writer)?,
            _ => {
                return Some(vec![
                    (writer.start_byte(), opening),
                    (pipe.start_byte(), "; } "),
                ]);
            }
        };
    }
}

/// The check after a statement that is `! a`, or after a line `a && b`. Inside a block that mostly
/// stands for an `if`.
fn check_after(
    script: &str,
    statement: Node<'_>,
    ancestors: &[Node<'_>],
) -> Option<Vec<Insertion>> {
    let block = ancestors.last()?.kind();
    let holds_statements = BLOCKS.split(' ').any(|kind| kind == block);
    let is_in_background = statement.next_sibling().is_some_and(|it| it.kind() == "&");
    if !holds_statements
        || !statement.is_named()
        || statement.kind() == "comment"
        || is_in_background
        || statement.has_error()
    {
        return None;
    }

    let mut first = statement;
    while matches!(first.kind(), "redirected_statement" | "pipeline") {
        first = first.child(0)?;
    }
    let ends_its_line = statement.next_named_sibling().is_none_or(|next| {
        next.kind() == "comment" || next.start_position().row > statement.end_position().row
    });
    let is_unseen = match first.kind() {
        "list" => block == "program" && ends_its_line && !is_way_out(script, first),
        _ => is_negated(script, first),
    };
    is_unseen.then(|| vec![(end_of_words(statement), CHECK)])
}

/// Whether a list ends as `a && exit 1` or `a && die why` does, and so is meant to go on if `a` fails.
fn is_way_out(script: &str, list: Node<'_>) -> bool {
    let leaves = |text: &str| {
        let mut words = text.split(|c: char| !c.is_alphanumeric());
        words.any(|word| matches!(word, "exit" | "exec"))
    };
    let is_and = list.child(1).is_some_and(|sign| sign.kind() == "&&");
    let Some(last) = last_child(list).filter(|_| is_and) else {
        return false;
    };
    let Some(name) = last.child_by_field_name("name") else {
        return leaves(&script[last.byte_range()]);
    };

    let name = &script[name.byte_range()];
    let mut earlier = std::iter::successors(list.prev_named_sibling(), Node::prev_named_sibling);
    let definition = earlier.find(|it| {
        let own = it.child_by_field_name("name");
        it.kind() == "function_definition"
            && own.is_some_and(|own| &script[own.byte_range()] == name)
    });
    matches!(name, "exit" | "exec") || definition.is_some_and(|it| leaves(&script[it.byte_range()]))
}

/// Whether the innermost of these nodes decides an `if`, a loop, a `!` or a way out.
fn is_condition(script: &str, ancestors: &[Node<'_>]) -> bool {
    for pair in ancestors.windows(2).rev() {
        let (outer, inner) = (pair[0], pair[1]);
        match outer.kind() {
            _ if is_negated(script, inner) => return true,
            "list" if is_way_out(script, outer) => return true,
            "list" | "pipeline" | "redirected_statement" | "heredoc_redirect" => {}
            "if_statement" | "elif_clause" | "while_statement" => {
                let mut rest = std::iter::successors(Some(inner), Node::next_sibling);
                return rest.any(|it| matches!(it.kind(), "then" | "do_group"));
            }
            _ => return false,
        }
    }
    false
}

fn reader_is_grep(script: &str, pipeline: Node<'_>) -> bool {
    let reader = last_child(pipeline).map_or("", |it| &script[it.byte_range()]);
    let name = reader.split_whitespace().next().unwrap_or_default();
    name.ends_with("grep")
}

/// Whether the last pipeline of a statement starts with `!`.
fn is_negated(script: &str, node: Node<'_>) -> bool {
    let inner = match node.kind() {
        "redirected_statement" | "pipeline" => node.child(0),
        "list" => last_child(node),
        _ => {
            return script[..node.start_byte()]
                .trim_end_matches(' ')
                .ends_with('!');
        }
    };
    inner.is_some_and(|inner| is_negated(script, inner))
}

/// The end of a statement, before the text of a here-document that follows its line.
fn end_of_words(node: Node<'_>) -> usize {
    let mut cursor = node.walk();
    let children = node.children(&mut cursor);
    let words = children.take_while(|it| !matches!(it.kind(), "heredoc_body" | "heredoc_end"));
    let last = words.filter(|it| it.kind() != "comment").last();
    last.map_or(node.end_byte(), end_of_words)
}

fn last_child(node: Node<'_>) -> Option<Node<'_>> {
    node.children(&mut node.walk()).last()
}

/// Whether bash runs this place. The grammar can take a pattern, or a second here-document, for code.
/// There, unlike in code, a stray `&&` does no harm.
fn is_code(script: &str, node: Node<'_>, ancestors: &[Node<'_>]) -> bool {
    let is_substitution = |it: &Node<'_>| it.kind() == "command_substitution";
    let mut substitutions = ancestors.iter().filter(|it| is_substitution(it));
    if substitutions.any(|it| script[it.byte_range()].starts_with("$((")) {
        return false;
    }

    // Bash does not always parse a substitution before it runs it, so the statement around it is asked.
    let offset = match ancestors.iter().position(is_substitution) {
        Some(outermost) => {
            let mut around = ancestors[..outermost].iter().rev();
            let is_statement = |kind: &str| {
                matches!(
                    kind,
                    "command"
                        | "variable_assignment"
                        | "redirected_statement"
                        | "test_command"
                        | "for_statement"
                )
            };
            around
                .find(|it| is_statement(it.kind()))
                .map_or(0, Node::start_byte)
        }
        None => node.start_byte(),
    };
    let (before, rest) = script.split_at(offset);
    !is_valid(&format!("{before} && && {rest}"))
}

/// Bash is asked, and runs nothing.
fn is_valid(script: &str) -> bool {
    let mut bash = Command::new("bash");
    bash.env_remove("BASH_ENV");
    let parsed = bash.args(["-n", "-O", "extglob", "-c", script]).output();
    parsed.is_ok_and(|it| it.status.success())
}
