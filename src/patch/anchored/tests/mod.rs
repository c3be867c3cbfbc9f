//! Edits on small sources, each with its exact result or its refusal.

mod any_input;
mod basics;
mod c_family;
mod nearest;
mod neighbours;
mod other_languages;
mod python;
mod rust;
mod support;
