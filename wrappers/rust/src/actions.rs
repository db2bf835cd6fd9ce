//! What each action and diagnostic calls in the SDK.

use absmartly_sdk::murmur3::murmur3_32;
use absmartly_sdk::{Context, utils};
use serde_json::{Value, json};

use crate::params::{Params, UnitId};
use crate::reply::{Failure, Outcome};

pub fn capabilities() -> Value {
    json!({
        "concurrency": 64,
        "asyncCreation": false,
        "assign": true,
        "attrsSeq": true,
        "batch": true,
        "contextData": true,
        "dataRefresh": true,
        "diagnostics": true,
        "getAttributes": true,
        "getUnits": true,
        "globalCustomFieldKeys": true,
        "isFinalizing": true,
        "loggerChoice": true,
        "murmur3": true,
        "variableKeysMap": true,
    })
}

pub fn act(context: &mut Context, action: &str, p: &Params) -> Outcome {
    let experiment = || p.text("experimentName");
    let field = || p.text("fieldName");
    let any = |key| p.optional_arg::<Value>(key);
    Ok(match action {
        "setUnit" => json!(context.set_unit(&p.text("unitType")?, &unit_id(p, "uid")?)?),
        "getUnit" => json!(context.get_unit(&p.text("unitType")?)),
        "getUnits" => json!(context.get_units()),
        "attribute" => json!(context.set_attribute(&p.text("name")?, any("value")?)?),
        "getAttribute" => json!(context.get_attribute(&p.text("name")?)),
        "getAttributes" => json!(context.get_attributes()),
        "override" | "setOverride" => {
            json!(context.set_override(&experiment()?, p.arg("variant")?))
        }
        "customAssignment" | "setCustomAssignment" => {
            json!(context.set_custom_assignment(&experiment()?, p.arg("variant")?)?)
        }
        "treatment" => json!(context.treatment(&experiment()?)),
        "peek" => json!(context.peek(&experiment()?)),
        "variableValue" => context.variable_value(&p.text("key")?, any("defaultValue")?),
        "peekVariableValue" => context.peek_variable_value(&p.text("key")?, any("defaultValue")?),
        "variableKeys" => context.variable_keys().into_keys().collect(),
        "variableKeysMap" => json!(context.variable_keys()),
        "customFieldValue" => json!(context.custom_field_value(&experiment()?, &field()?)),
        "customFieldValueType" => json!(context.custom_field_value_type(&experiment()?, &field()?)),
        "customFieldKeys" | "globalCustomFieldKeys" => json!(context.custom_field_keys()),
        "experiments" => json!(context.experiments()),
        "contextData" => json!(context.data()),
        "track" => json!(context.track(&p.text("goalName")?, any("properties")?)?),
        "pending" => json!(context.pending()),
        "isReady" => json!(context.is_ready()),
        "isFailed" => json!(context.is_failed()),
        "isFinalized" => json!(context.is_finalized()),
        "isFinalizing" => json!(context.is_finalizing()),
        "publish" => json!(context.publish()),
        "finalize" => json!(context.finalize()),
        "setUnits" | "setAttributes" | "setOverrides" | "setCustomAssignments" => lacks(action)?,
        "publishAsync" | "refreshAsync" | "finalizeAsync" | "await" | "abort" => lacks(action)?,
        "mergeConfig" | "ready" | "readyError" | "publishFail" | "events" => lacks(action)?,
        _ => return Err(Failure::NotFound(format!("no action {action}"))),
    })
}

pub fn diagnose(p: &Params) -> Outcome {
    let bytes = || p.text("value").map(String::into_bytes);
    Ok(match p.field::<String>("operation")?.as_str() {
        "hashUnit" => json!(utils::hash_unit(&unit_id(p, "value")?)),
        "base64UrlNoPadding" => json!(utils::base64_url_no_padding(&bytes()?)),
        "murmur3" => json!(murmur3_32(&bytes()?, p.optional_arg("seed")?)),
        other @ ("utf8Bytes" | "isObject" | "isNumeric" | "isPromise") => lacks(other)?,
        other => return Err(Failure::Fault(format!("no operation {other}"))),
    })
}

pub fn lacks<T>(feature: &str) -> Outcome<T> {
    Err(Failure::Unsupported(format!("the SDK has no {feature}")))
}

fn unit_id(p: &Params, key: &str) -> Outcome<String> {
    p.arg::<UnitId>(key).map(String::from)
}
