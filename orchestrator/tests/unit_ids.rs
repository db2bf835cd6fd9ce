//! `diff --units-file`. The forms of the file are tested beside their reader.

use serde_json::json;

use crate::support::Workspace;

#[test]
fn the_column_is_the_payloads_unit_type_or_the_one_that_is_named() {
    let workspace = Workspace::new();
    let experiment = json!({"id": 1, "name": "a", "unitType": "user_id", "seedHi": 0, "seedLo": 0, "split": [0, 1],
        "trafficSeedHi": 0, "trafficSeedLo": 0, "trafficSplit": [0, 1], "fullOnVariant": 0, "variants": []});
    workspace.write("context.json", json!({"experiments": [experiment]}).to_string());
    workspace.write("ids.csv", "Device;User ID\nd-1;u-1\n").fakes(&[("a", ""), ("b", "")]);
    workspace.run("diff --units-file ids.csv").exits(2).says("`Device`, `User ID`");
    let was_sent = |id: &str| workspace.sent("a", "").iter().any(|body| body.contains(&format!("\"{id}\"")));
    workspace.run("diff --units-file ids.csv --data context.json").exits(0).says("1 id from the column `User ID`");
    assert!(was_sent("u-1") && !was_sent("d-1"));
    workspace.run("diff --units-file ids.csv --data context.json --units-column device").exits(0);
    assert!(was_sent("d-1"));
}

#[test]
fn a_payload_that_no_sdk_could_draw_from_is_refused() {
    let workspace = Workspace::new();
    for (experiment, cause) in [
        (json!({"name": "a", "split": [0, 1]}), "experiments[0]: it has no `unitType`"),
        (json!({"name": "a", "unitType": "visitor", "split": ["0", "1"]}), "`split` holds text"),
    ] {
        workspace.write("context.json", json!({"experiments": [experiment]}).to_string());
        workspace.run("diff --data context.json").exits(2).says(cause);
    }
}
