//! One declaration, in the same terms for every language.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A function, type, value or macro. Only what its users depend on is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Declaration {
    pub kind: DeclarationKind,
    /// The namespaces and classes around it, and then its qualifiers.
    pub scope: Vec<String>,
    pub name: String,
    /// Whether it stands in the body of a class, a trait or an `impl`.
    pub is_member: bool,
    /// A function's result, or the type of a value.
    pub value_type: String,
    /// A function has these, and so has a macro that is called like one.
    pub parameters: Option<ParameterList>,
    /// As it is written, on one line and without its body.
    pub text: String,
    #[serde(skip)]
    pub form: Form,
    /// Whether no other file can use it, as with C's `static`.
    #[serde(skip)]
    pub is_private: bool,
    /// Whether it stands under a condition such as `#ifdef _WIN32`.
    #[serde(skip)]
    pub is_for_some_platforms: bool,
    /// Whether a derived class may replace it.
    #[serde(skip)]
    pub is_virtual: bool,
    /// Whether it only gives another name to something.
    #[serde(skip)]
    pub is_alias: bool,
    /// The names of a type's bases and traits, or of what it is an alias for.
    #[serde(skip)]
    pub bases: Vec<String>,
    /// The numbers of the lines that `text` is on, from 1.
    #[serde(skip)]
    pub lines: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeclarationKind {
    #[default]
    Function,
    Type,
    Value,
    Macro,
}

/// Where a function's body is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// It is here, or the declaration needs none.
    #[default]
    Definition,
    /// It is here, for a prototype that stands in the class or namespace which qualifies the name.
    OutOfLine,
    /// It is elsewhere.
    Prototype,
    /// Each derived class has to give it.
    Pure,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ParameterList {
    /// Without `self`.
    pub list: Vec<Parameter>,
    /// Whether `self` comes before the list, so that a call through the type passes it.
    pub has_receiver: bool,
    /// Whether any number of arguments may follow.
    pub takes_more: bool,
    /// Whether any keyword may be given.
    pub takes_any_keyword: bool,
    /// Whether the function is a `const` member, or takes `&self`.
    pub is_const: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Parameter {
    /// Empty where a prototype leaves it out.
    pub name: String,
    /// In one spelling for each type, with `$` for a template's parameter. Empty in Python.
    pub value_type: String,
    pub is_optional: bool,
    pub is_keyword_only: bool,
}

impl Declaration {
    /// The name with its scope, such as `lib::Tile::size`.
    pub fn qualified_name(&self, separator: &str) -> String {
        let mut names = self.scope.clone();
        names.push(self.name.clone());
        names.join(separator)
    }

    pub fn has_same_name(&self, other: &Self) -> bool {
        self.name == other.name && self.scope == other.scope
    }

    /// Whether the two differ in nothing that a user of one could notice.
    pub fn is_same_to_users(&self, other: &Self) -> bool {
        self.has_same_name(other)
            && (self.kind, &self.value_type) == (other.kind, &other.value_type)
            && self.parameters == other.parameters
            && self.is_virtual == other.is_virtual
    }

    /// Whether the two can be one function, as far as that shows without knowing types by their
    /// aliases.
    pub fn is_same_overload(&self, other: &Self) -> bool {
        self.has_same_name(other) && self.has_same_shape(other)
    }

    pub fn has_same_shape(&self, other: &Self) -> bool {
        let is_const = |it: &Self| it.parameters.as_ref().is_some_and(|it| it.is_const);
        self.parameter_list().len() == other.parameter_list().len()
            && is_const(self) == is_const(other)
    }

    /// The class of a member.
    pub fn class(&self) -> Option<&str> {
        let class = self.scope.last().filter(|_| self.is_member)?;
        Some(class)
    }

    /// A constructor has the name of its class, in Python too.
    pub fn is_constructor(&self) -> bool {
        self.kind == DeclarationKind::Function && self.class() == Some(&self.name)
    }

    pub fn has_body(&self) -> bool {
        self.kind == DeclarationKind::Function
            && matches!(self.form, Form::Definition | Form::OutOfLine)
    }

    /// The parameters but for `self`. What is no function has none.
    pub fn parameter_list(&self) -> &[Parameter] {
        self.parameters.as_ref().map_or(&[], |it| &it.list)
    }
}
