//! `conformance schema`: JSON Schemas, generated from the types that read and write the files.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{Schema, schema_for};
use serde::Serialize;
use serde_json::{Value, json};

use crate::config::Settings;
use crate::judge::known::KnownFile;
use crate::report::Report;
use crate::report::findings::DiffReport;
use crate::report::history::History;
use crate::suite::native::ScenarioFile;
use crate::support::exit::{Ending, Exit};
use crate::support::files::write_json;
use crate::support::json::word;

#[derive(Args)]
pub struct Arguments {
    /// The kind of file [default with --out: all]
    #[arg(required_unless_present = "out")]
    kind: Option<Kind>,
    /// Write KIND.json into this folder instead of printing
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    #[value(alias = "scenarios")]
    Scenario,
    Config,
    KnownFailures,
    Report,
    Diff,
    History,
}

pub fn main(arguments: Arguments) -> Ending {
    for &kind in Kind::value_variants().iter().filter(|&&kind| arguments.kind.is_none_or(|wanted| wanted == kind)) {
        match &arguments.out {
            Some(folder) => write_json(&folder.join(format!("{}.json", word(kind))), &schema(kind))?,
            None => say!("{:#}", json!(schema(kind))),
        }
    }
    Ok(Exit::Green)
}

fn schema(kind: Kind) -> Schema {
    match kind {
        Kind::Scenario => with_variables(schema_for!(ScenarioFile)),
        Kind::Config => schema_for!(Settings),
        Kind::KnownFailures => schema_for!(KnownFile),
        Kind::Report => schema_for!(Report),
        Kind::Diff => schema_for!(DiffReport),
        Kind::History => schema_for!(History),
    }
}

/// The types see a scenario after its cases are filled in. In the file, `"{{name}}"` may stand for any value.
fn with_variables(mut root: Schema) -> Schema {
    let allow = |value: &mut Value| {
        if value.is_object() {
            *value = json!({"anyOf": [value.take(), {"$ref": "#/$defs/Variable"}]});
        }
    };
    let mut transform = RecursiveTransform(|schema: &mut Schema| {
        schema.get_mut("items").into_iter().for_each(allow);
        let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
        properties.into_iter().flat_map(|properties| properties.values_mut()).for_each(allow);
    });
    if let Some(definitions) = root.get_mut("$defs").and_then(Value::as_object_mut) {
        let schemas = definitions.values_mut().filter_map(|value| <&mut Schema>::try_from(value).ok());
        schemas.for_each(|schema| transform.transform(schema));
        definitions.insert("Variable".to_owned(), json!({"type": "string", "pattern": r#"^\{\{[^"{}]*\}\}$"#}));
    }
    root
}
