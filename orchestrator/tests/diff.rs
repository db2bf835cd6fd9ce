//! `diff`, on the JavaScript SDK and on copies of it with a bug planted.

use serde_json::{Value, json};

use crate::support::Workspace;
use crate::support::planted::{with_bug, with_copy};

const SMALL: &str = "--units 600 --cases 600";

fn findings(workspace: &Workspace) -> Vec<Value> {
    workspace.json("test-results/diff.json")["findings"].as_array().unwrap().clone()
}

/// The bug gives few and short findings, and each one replays.
fn finds(workspace: Workspace, id: &str) -> Workspace {
    workspace.run(&format!("diff --sdk javascript,javascript@./sdk {SMALL}")).exits(1);
    let found = findings(&workspace);
    assert!(found.len() <= 5 && found[0]["id"] == id, "{found:#?}");
    for finding in &found {
        let file = workspace.json(&format!("test-results/{}", finding["file"].as_str().unwrap()));
        assert!(file["scenarios"][0]["steps"].as_array().unwrap().len() <= 5, "{file:#}");
    }
    workspace.run("run --sdk javascript,javascript@./sdk --scenarios test-results/findings --out replay").exits(1);
    let stats = &workspace.json("replay/report.json")["sdk_stats"];
    assert_eq!(
        (&stats["javascript"]["passed"], &stats["javascript@./sdk"]["failed"]),
        (&json!(found.len()), &json!(found.len()))
    );
    workspace
}

#[test]
fn an_sdk_against_itself_gives_no_finding() {
    let workspace = with_copy();
    workspace.run(&format!("diff --sdk javascript,javascript@./sdk {SMALL}")).exits(0);
    let diff = workspace.json("test-results/diff.json");
    assert_eq!((&diff["findings"], &diff["cases"]), (&json!([]), &json!(600)));
    assert_eq!(diff["assignments"], json!({"javascript": 12_000, "javascript@./sdk": 12_000}));
}

#[test]
fn an_error_of_one_ulp_is_found() {
    finds(with_bug("utils.js", "prob < cumSum", "prob <= cumSum"), "unit on a split edge");
}

#[test]
fn ids_that_are_cut_are_found() {
    finds(with_bug("utils.js", "stringToUint8Array(unit)", "stringToUint8Array(unit.slice(0, 64))"), "long id");
}

#[test]
fn a_time_in_seconds_is_found_with_its_value() {
    let workspace = with_bug("context.js", "achievedAt: Date.now()", "achievedAt: Math.floor(Date.now() / 1000)");
    let found = findings(&finds(workspace, "another goal.achievedAt"));
    assert!(found[0]["message"].as_str().unwrap().ends_with(", which is the present in seconds"), "{found:#?}");
    assert_eq!(found[0]["varying"], json!([]));
}

#[test]
fn a_changed_operator_is_found_again_by_its_seed_and_can_be_accepted() {
    let workspace = finds(with_bug("jsonexpr/operators/gte.js", "result >= 0", "result > 0"), "audience + gte");
    let first = findings(&workspace);
    workspace.run(&format!("diff --sdk javascript,javascript@./sdk {SMALL}")).exits(1);
    assert_eq!(findings(&workspace), first);

    workspace.run("accept").exits(0);
    workspace.run(&format!("diff --sdk javascript,javascript@./sdk {SMALL}")).exits(0);
    assert!(findings(&workspace).iter().all(|finding| finding["known"] == true));
}

#[test]
fn the_users_own_ids_and_payload_are_swept() {
    let workspace = Workspace::new();
    let experiment = |name, unit_type| {
        json!({"id": 1, "name": name, "unitType": unit_type, "iteration": 1, "seedHi": 5, "seedLo": 6, "split": vec![0.01; 100],
               "trafficSeedHi": 0, "trafficSeedLo": 0, "trafficSplit": [0, 1], "fullOnVariant": 0, "variants": [], "applications": []})
    };
    workspace.write(
        "context.json",
        json!({"experiments": [experiment("a", "visitor"), experiment("b", "account")]}).to_string(),
    );
    workspace.write("ids.txt", "\u{feff}first\r\n\r\nsecond\r\nthird-🚲\r\n");
    workspace.run("diff --sdk javascript,rust --units-file ids.txt --data context.json").exits(1);

    let diff = workspace.json("test-results/diff.json");
    assert_eq!(diff["assignments"], json!({"javascript": 6, "rust": 6}));
    let shares = diff["rebucketing"]
        .as_array()
        .unwrap()
        .iter()
        .map(|share| json!([share["class"], share["units"], share["differing"]]));
    assert_eq!(shares.collect::<Value>(), json!([["emoji and other astral", 1, 1], ["other ASCII", 2, 0]]));
    assert_eq!(diff["findings"][0]["id"], "astral character in id + non-ASCII id");
}

#[test]
fn an_accepted_wrong_variant_does_not_excuse_another() {
    let workspace = with_bug("utils.js", "return i;", "return prob > 0.9 ? 0 : i;");
    let diff = "diff --sdk javascript,javascript@./sdk --units 120 --cases 0";
    workspace.run(diff).exits(1);
    workspace.run("accept").exits(0);
    workspace.run(diff).exits(0);
    workspace
        .write("sdk/lib/utils.js", workspace.read("sdk/lib/utils.js").replace("prob > 0.9", "true"))
        .run(diff)
        .exits(1);
}

#[test]
fn a_strict_audience_does_not_hide_the_draw() {
    let workspace = with_bug("utils.js", "return i;", "return 0;");
    let experiment = json!({"id": 1, "name": "a", "unitType": "visitor", "seedHi": 0, "seedLo": 0, "split": [0, 1], "trafficSeedHi": 0,
        "trafficSeedLo": 0, "trafficSplit": [0, 1], "fullOnVariant": 0, "variants": [], "audienceStrict": true,
        "audience": r#"{"filter": [{"var": "beta"}]}"#});
    workspace.write("context.json", json!({"experiments": [experiment]}).to_string());
    workspace.run("diff --sdk javascript,javascript@./sdk --data context.json --units 20").exits(1);
}

#[test]
fn a_wrapper_that_takes_few_of_the_cases_leaves_the_search_incomplete() {
    let workspace = Workspace::new();
    workspace
        .fakes(&[("a", "planted"), ("b", "planted,unsupported=peek")])
        .run("diff --units 0 --cases 200")
        .exits(3)
        .says("cases could not be compared on b");
}

#[test]
fn shards_share_the_work() {
    let totals = ["1/2", "2/2"].map(|shard| {
        let workspace = Workspace::new();
        workspace
            .run(&format!("diff --sdk javascript,javascript@1.13.4 --units 240 --cases 51 --shard {shard}"))
            .exits(0);
        let diff = workspace.json("test-results/diff.json");
        (diff["cases"].as_u64().unwrap(), diff["assignments"]["javascript"].as_u64().unwrap())
    });
    assert_eq!(totals, [(26, 2400), (25, 2400)]);
}

#[test]
fn copies_of_a_wrapper_find_what_one_process_finds() {
    let [shared, alone] = ["", "--jobs 1"].map(|flag| {
        let workspace = Workspace::new();
        workspace.run(&format!("diff --sdk javascript,python --units 240 --cases 40 {flag}")).exits(1);
        let diff = workspace.json("test-results/diff.json");
        ["findings", "rebucketing", "assignments"].map(|key| diff[key].clone())
    });
    assert_eq!(shared, alone);
}

#[test]
fn a_search_that_compares_nothing_is_never_green() {
    let workspace = Workspace::new();
    workspace.run("diff --sdk javascript").exits(2).says("two targets");
    workspace.run("diff --sdk javascript,javascript@1.13.4 --units 0 --cases 0").exits(3);
    workspace.run("diff --sdk javascript,javascript@./missing").exits(3).says("fewer than two targets started");
    workspace
        .write("ids.txt", "\n \n")
        .run("diff --sdk javascript,rust --units-file ids.txt")
        .exits(2)
        .says("has no ids");
}
