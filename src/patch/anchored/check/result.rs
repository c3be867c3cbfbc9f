//! Runs the checks that an edit's result must pass.

use super::comparison::Comparison;
use super::{balance, blocks, controls, directives, functions, lexing, scripts, statements};
use crate::patch::anchored::operation::EditOperation;
use crate::patch::anchored::pairing::Pairing;
use crate::patch::anchored::refusal::Refusal;
use crate::patch::anchored::replacement::Replacement;
use crate::syntax::outline::Outline;

/// Checks `text`, which the replacements made of `old`.
pub fn result(
    old: &Outline<'_>,
    replacements: &[Replacement],
    text: &[u8],
    operation: EditOperation,
    pairing: Pairing,
) -> Result<(), Refusal> {
    let new = Outline::new(text, old.source.syntax);
    let comparison = Comparison::new(old, &new, replacements);

    lexing::check(&comparison)?;
    directives::check_extents(&comparison)?;
    if operation.is_on_comments() {
        return lexing::check_same_tokens(&comparison);
    }
    scripts::check(&comparison)?;
    match pairing {
        Pairing::Open => return Ok(()),
        Pairing::Closing => return directives::check_conditionals(&comparison),
        Pairing::Alone => {}
    }

    directives::check_conditionals(&comparison)?;
    balance::check(&comparison)?;
    controls::check(&comparison)?;
    blocks::check(&comparison)?;
    functions::check(&comparison)?;
    statements::check(&comparison)?;

    if new.count_errors() > 0 && new.count_errors() > old.count_errors() {
        let help = "check `with`, and that the pattern matches all of what it replaces";
        return Err(comparison.refusal("would leave a syntax error", help));
    }
    Ok(())
}
