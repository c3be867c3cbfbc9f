//! The JSON Schemas of the values that are read by hand, and so cannot derive theirs.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::rev_from::{PinPlaces, RevFrom};
use super::scalars::Strings;

impl JsonSchema for Strings {
    fn schema_name() -> Cow<'static, str> {
        "Strings".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": ["array", "string", "null"],
            "items": {"type": "string"}
        })
    }
}

impl JsonSchema for PinPlaces {
    fn schema_name() -> Cow<'static, str> {
        "PinPlaces".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<RevFrom>();
        json_schema!({"anyOf": [one, {"type": "array", "items": one, "minItems": 1}]})
    }
}

/// The schema of what `scalars::defines` reads.
pub fn defines(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": ["object", "array", "string", "null"],
        "items": {"type": "string"},
        "additionalProperties": {"type": "string"}
    })
}
