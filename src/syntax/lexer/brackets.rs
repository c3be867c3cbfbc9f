//! Pairs brackets, across the branches of the preprocessor's conditions.

use super::token::{Token, TokenKind};

/// The open brackets are copied at every `#if`. Beyond this many, conditions are ignored.
const MOST_COPIED_BRACKETS: usize = 1000;

/// Sets the `partner` of each bracket that has one.
pub fn pair(text: &[u8], tokens: &mut [Token]) {
    let mut open = OpenBrackets::default();

    for index in 0..tokens.len() {
        let token = &tokens[index];
        if token.starts_directive() {
            let name = tokens.get(index + 1).map(|name| name.raw(text));
            open.enter_directive(name.unwrap_or_default());
        }

        let stack = if token.directive.is_some() {
            &mut open.in_directive
        } else {
            &mut open.in_code
        };
        if token.kind == TokenKind::Open {
            stack.push(index);
        } else if token.kind == TokenKind::Close
            && let Some(&opener) = stack.last()
            && are_pair(tokens[opener].raw(text), token.raw(text))
        {
            stack.pop();
            tokens[index].partner = Some(opener);
            // Several branches may close one bracket. The first of them counts.
            tokens[opener].partner.get_or_insert(index);
        }
    }
}

fn are_pair(opener: &[u8], closer: &[u8]) -> bool {
    matches!((opener, closer), (b"(", b")") | (b"[", b"]") | (b"{", b"}"))
}

/// The indices of the brackets that wait for their partners, innermost last.
#[derive(Default)]
struct OpenBrackets {
    in_code: Vec<usize>,
    /// The brackets of a directive pair only among themselves.
    in_directive: Vec<usize>,
    conditionals: Vec<OpenConditional>,
}

/// An `#if` whose `#endif` is still to come, with the brackets that were open at two of its points.
struct OpenConditional {
    at_start: Vec<usize>,
    after_first_branch: Option<Vec<usize>>,
}

impl OpenBrackets {
    /// Follows a directive. Each branch of an `#if` starts from the same open brackets, and the
    /// first branch says which are open after the `#endif`.
    fn enter_directive(&mut self, name: &[u8]) {
        self.in_directive.clear();
        if self.in_code.len() > MOST_COPIED_BRACKETS {
            return;
        }

        if name.starts_with(b"if") {
            self.conditionals.push(OpenConditional {
                at_start: self.in_code.clone(),
                after_first_branch: None,
            });
        } else if name.starts_with(b"el")
            && let Some(conditional) = self.conditionals.last_mut()
        {
            let after_branch = std::mem::replace(&mut self.in_code, conditional.at_start.clone());
            conditional.after_first_branch.get_or_insert(after_branch);
        } else if name == b"endif"
            && let Some(conditional) = self.conditionals.pop()
            && let Some(open) = conditional.after_first_branch
        {
            self.in_code = open;
        }
    }
}
