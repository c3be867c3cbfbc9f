//! Whether a usage that was written for one declaration still fits another.
//!
//! The types of arguments are not known. But a call that compiled against the old declaration
//! compiles against the new one if the parameters that it uses have kept their types. So a new
//! default, a new overload or a parameter's new name troubles nobody.

use super::finding::CaughtBy;
use super::usage::Usage;
use crate::syntax::declarations::is_built_in_type;
use crate::syntax::declarations::{Declaration, DeclarationKind, Form, Parameter, ParameterList};
use crate::syntax::lexer::Syntax;
use crate::syntax::mentions::{Access, CallShape, Mention};
use crate::tree::TreePath;

impl Usage {
    /// Whether the declaration takes as many arguments as the usage has.
    pub fn has_shape_of(&self, declaration: &Declaration) -> bool {
        match (self, &declaration.parameters) {
            (Self::Mention(mention), Some(parameters)) => match &mention.call {
                Some(call) => takes(parameters, call, positional(mention, call, parameters)),
                None => true,
            },
            (Self::Mention(_), None) => true,
            (Self::Function(function), Some(parameters)) => {
                let own = function.parameters.as_ref();
                own.is_some_and(|own| own.takes_any_keyword)
                    || function.parameter_list().len() == parameters.list.len()
            }
            (Self::Function(_), None) => false,
        }
    }

    /// Whether the usage, as it was written for `old`, means the same to `new`.
    pub fn survives(&self, old: &Declaration, new: &Declaration) -> bool {
        self.keeps_its_types(old, new) && self.moved_parameters(old, new).is_empty()
    }

    /// Whether a usage that was not written for `old` may have been written for `new`.
    pub fn may_be_written_for(&self, old: &Declaration, new: &Declaration) -> bool {
        old.kind == new.kind || self.keeps_its_types(old, new)
    }

    /// What would refuse a usage that fits `old` and no longer `new`.
    pub fn caught_by(
        &self,
        path: &TreePath,
        old: &Declaration,
        new: Option<&Declaration>,
    ) -> CaughtBy {
        let syntax = Syntax::of(path, b"");
        let only_order_differs = new.is_some_and(|new| self.keeps_its_types(old, new));
        match self {
            _ if syntax == Syntax::Python || only_order_differs => CaughtBy::Nothing,
            Self::Function(function) if syntax == Syntax::C => match new {
                _ if function.form == Form::OutOfLine || function.text.contains(" override") => {
                    CaughtBy::Compiler
                }
                // Without `override`, the member merely hides its base's.
                _ if function.is_member => CaughtBy::Nothing,
                Some(_) if function.path.extension() == "c" => CaughtBy::Compiler,
                // In C++ it has become an overload, and upstream's has no body.
                Some(_) => CaughtBy::Linker,
                None => CaughtBy::Nothing,
            },
            // A C compiler may only warn of the wrong pointer.
            Self::Mention(Mention { call: Some(_), .. })
                if path.extension() == "c"
                    && new.is_some_and(|new| {
                        self.has_shape_of(new) && self.may_have_other_pointer(old, new)
                    }) =>
            {
                CaughtBy::Nothing
            }
            _ => CaughtBy::Compiler,
        }
    }

    fn may_have_other_pointer(&self, old: &Declaration, new: &Declaration) -> bool {
        let pairs = self.used_parameters(old).iter().zip(new.parameter_list());
        let mut types = pairs
            .map(|(old, new)| [&old.value_type, &new.value_type])
            .chain([[&old.value_type, &new.value_type]]);
        types.any(|[old, new]| old != new && !(is_number(old) && is_number(new)))
    }

    fn keeps_its_types(&self, old: &Declaration, new: &Declaration) -> bool {
        if !self.has_shape_of(new) {
            return false;
        }
        let mention = match self {
            Self::Function(function) => {
                let own = function.parameters.as_ref();
                return own.is_some_and(|own| own.takes_more && own.takes_any_keyword)
                    || have_same_types(old, new)
                    || (!new.value_type.is_empty() && have_same_types(function, new));
            }
            Self::Mention(mention) => mention,
        };

        let keeps_type = is_passed_alike(&old.value_type, &new.value_type);
        match (old.kind, new.kind, &mention.call) {
            (DeclarationKind::Function, DeclarationKind::Function, Some(call)) => {
                let pairs = self.used_parameters(old).iter().zip(new.parameter_list());
                let mut types = pairs.map(|(old, new)| (&old.value_type, &new.value_type));
                types.all(|(old, new)| is_passed_alike(old, new) || takes_more_than(new, old))
                    && (keeps_type || !call.uses_result)
            }
            (DeclarationKind::Value, DeclarationKind::Value, _) => keeps_type,
            // A field has become a method, or the other way round.
            (DeclarationKind::Value, DeclarationKind::Function, None)
            | (DeclarationKind::Function, DeclarationKind::Value, Some(_)) => !new.is_member,
            _ => true,
        }
    }

    /// The positions of the arguments whose parameters now stand elsewhere.
    pub fn moved_parameters(&self, old: &Declaration, new: &Declaration) -> Vec<usize> {
        let position_in_new = |name: &str| {
            let mut parameters = new.parameter_list().iter();
            parameters.position(|it| it.name == name && !name.is_empty())
        };
        let has_moved = |(index, it): &(usize, &Parameter)| {
            position_in_new(&it.name).is_some_and(|new| new != *index)
        };
        let used = self.used_parameters(old).iter().enumerate();
        used.filter(has_moved).map(|(index, _)| index).collect()
    }

    fn used_parameters<'a>(&self, declaration: &'a Declaration) -> &'a [Parameter] {
        let all = declaration.parameter_list();
        match (self, &declaration.parameters) {
            (Self::Mention(mention), Some(parameters)) => match &mention.call {
                Some(call) => &all[..positional(mention, call, parameters).min(all.len())],
                None => &[],
            },
            (Self::Function(function), _) => &all[..function.parameter_list().len().min(all.len())],
            _ => all,
        }
    }
}

/// Whether a type in C is known to be no pointer. Any other name may stand for one.
fn is_number(value_type: &str) -> bool {
    let is_standard =
        |word: &str| word.ends_with("_t") && (word.contains("int") || word.contains("size"));
    let mut words = value_type.split(' ');
    words.all(|word| word == "const" || is_standard(word) || is_built_in_type(word.as_bytes()))
}

/// Whether one function can be the body of the other.
pub fn have_same_types(one: &Declaration, other: &Declaration) -> bool {
    let [own, others] = [one, other].map(|it| it.parameter_list().iter());
    one.value_type == other.value_type
        && one.has_same_shape(other)
        && own
            .map(|it| &it.value_type)
            .eq(others.map(|it| &it.value_type))
}

/// The number of arguments that go by their position, without a receiver.
fn positional(mention: &Mention, call: &CallShape, parameters: &ParameterList) -> usize {
    let passes_receiver = match &mention.access {
        Access::Qualified(_) => true,
        Access::Member { of, .. } => call.passes_self && of.may_be_class(),
        Access::Bare => call.passes_self && call.is_of_base_class,
    };
    (call.positional.len()).saturating_sub(usize::from(passes_receiver && parameters.has_receiver))
}

fn takes(parameters: &ParameterList, call: &CallShape, positional: usize) -> bool {
    let list = &parameters.list;
    let by_position = list.iter().filter(|it| !it.is_keyword_only).count();
    let rest = &list[positional.min(by_position)..];
    let is_given = |it: &Parameter| it.is_optional || call.keywords.contains(&it.name);
    let is_known = |keyword: &String| rest.iter().any(|it| it.name == *keyword);

    (positional <= by_position || parameters.takes_more)
        && (call.is_spread || rest.iter().all(is_given))
        && (parameters.takes_any_keyword || call.keywords.iter().all(is_known))
}

/// Whether what suited the old type suits the new one: it may gain or lose a `const &`, or become
/// generic.
fn is_passed_alike(old: &str, new: &str) -> bool {
    fn by_value(text: &str) -> &str {
        let referred = text
            .strip_prefix("const ")
            .and_then(|it| it.strip_suffix(" &"));
        referred.unwrap_or(text)
    }
    by_value(old) == by_value(new) || new.split(' ').any(|word| matches!(word, "$" | "auto"))
}

/// Whether a parameter of the new type takes every argument that one of the old type did.
fn takes_more_than(new: &str, old: &str) -> bool {
    let is_alike = |inner: Option<&str>| inner.is_some_and(|inner| is_passed_alike(old, inner));
    let optional = new
        .split_once("optional < ")
        .and_then(|(_, rest)| rest.rsplit_once(" >"));
    is_alike(new.strip_prefix("const "))
        || is_alike(optional.map(|(inner, _)| inner))
        || (new == "string_view" && (is_alike(Some("string")) || old == "const char *"))
        || new.starts_with("impl ")
}
