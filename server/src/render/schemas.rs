//! Keeps the files in `schemas/` in step with the types. `UPDATE_SCHEMAS=1 cargo test schemas` rewrites them.

use std::path::Path;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

use crate::compare::Diff;
use crate::config::Config;
use crate::report::{Report, Sizes};

/// What the first release wrote lacks these keys, and must still fit the schemas.
const LATER_KEYS: [&str; 2] = ["code", "totals_by_code"];

#[test]
fn the_published_schemas_are_current() {
    let of_output = || SchemaSettings::draft07().for_serialize().with_transform(RecursiveTransform(without_later_keys));
    check::<Report>("report", "irlens report", of_output());
    check::<Diff>("diff", "irlens diff", of_output());
    check::<Sizes>("size", "irlens size", of_output());
    check::<Config>(
        "irlens",
        "irlens.toml",
        SchemaSettings::draft07().with_transform(RecursiveTransform(without_null)),
    );
}

fn check<T: JsonSchema>(name: &str, title: &str, settings: SchemaSettings) {
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".to_owned(), title.into());
    let generated = serde_json::to_string_pretty(&schema).unwrap() + "\n";
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("schemas/{name}.schema.json"));
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        std::fs::write(&file, &generated).unwrap();
    }
    let published = std::fs::read_to_string(&file).unwrap().replace("\r\n", "\n");
    assert!(published == generated, "{} is out of date: run `UPDATE_SCHEMAS=1 cargo test schemas`", file.display());
}

fn without_later_keys(schema: &mut schemars::Schema) {
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|key| !LATER_KEYS.iter().any(|later| key == later));
    }
}

/// TOML has no null, and an editor would offer it.
fn without_null(schema: &mut schemars::Schema) {
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
    for key in ["type", "anyOf", "enum"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|choice| !choice.is_null() && choice != "null" && choice["type"] != "null");
        }
    }
}
