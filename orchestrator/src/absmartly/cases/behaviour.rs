//! Whole scenarios. Each is small and stresses one area, so that an SDK's fault in another cannot mask it.

use serde_json::{Value, json};

use super::{Call, Case, Dice, EXPERIMENT, PLAIN_ID, REMOVED, UNIT_TYPE, audiences, call, create, ids, peek, values};

/// Fine enough that another hash nearly always gives another variant.
const TENTHS: [f64; 10] = [0.1; 10];

/// The same seed and index always give the same case.
pub fn generate(seed: u64, index: u64) -> Case {
    let dice = &mut Dice::new(seed, 2 * index);
    match dice.below(100) {
        0..54 => audience(dice),
        54..62 => variables(dice),
        62..69 => custom_fields(dice),
        69..72 => unit(dice),
        72..76 => odd_experiment(dice),
        76..80 => goal(dice),
        80..88 => second_read(dice),
        _ => lifecycle(dice),
    }
}

fn case(experiments: Vec<Value>, steps: impl IntoIterator<Item = Call>) -> Case {
    Case { experiments, steps: [create(PLAIN_ID)].into_iter().chain(steps).collect() }
}

fn plain_call(action: &'static str) -> Call {
    call(action, json!({}))
}

fn on_experiment(action: &'static str) -> Call {
    Call { action, ..peek(EXPERIMENT) }
}

fn audience(dice: &mut Dice) -> Case {
    let (audience, attributes) = audiences::generate(dice);
    let experiment = json!({"split": [0, 1], "audience": audience, "audienceStrict": true});
    case(vec![experiment], attributes.into_iter().chain([peek(EXPERIMENT)]))
}

/// An experiment in one of the states that production has.
fn experiment(dice: &mut Dice) -> Value {
    let mut experiment = json!({"split": dice.among(json!([[0, 1], [0, 1], [0, 1], [1, 0], [0.5, 0.5], [0, 0, 1]]))});
    for _ in 0..dice.pick(&[0, 0, 1, 1, 1, 2]) {
        match dice.below(6) {
            0 => experiment["fullOnVariant"] = 1.into(),
            1 => experiment["trafficSplit"] = json!([1, 0]),
            2 => experiment["unitType"] = "account".into(),
            _ => {
                experiment["audience"] = json!({"filter": [{"eq": [{"var": "plan"}, {"value": "a"}]}]});
                experiment["audienceStrict"] = dice.chance(60).into();
            }
        }
    }
    experiment
}

fn force(dice: &mut Dice) -> Call {
    let variant = dice.pick(&[0, 0, 1, 1, 1, 2, 7, -1]);
    call(dice.pick(&["override", "customAssignment"]), json!({"experimentName": EXPERIMENT, "variant": variant}))
}

fn read_variable(dice: &mut Dice, key: &str) -> Call {
    let default = if dice.chance(85) { json!("default") } else { values::any(dice) };
    call(
        dice.pick(&["variableValue", "variableValue", "peekVariableValue"]),
        json!({"key": key, "defaultValue": default}),
    )
}

fn variables(dice: &mut Dice) -> Case {
    let count = dice.pick(&[1, 1, 2, 2, 3]);
    let descending = dice.chance(30);
    let experiments = (0..count).map(|index| {
        let mut experiment = if dice.chance(50) { experiment(dice) } else { json!({"split": [0, 1]}) };
        let config = |variant: usize| match dice.below(100) {
            0..60 => json!({"k": format!("{index}{variant}")}),
            60..72 if count == 1 => json!({"k": values::any(dice)}),
            72..78 if count == 1 => {
                dice.among(json!(["", "{", "null", "[1]", "1", "\"a\"", {}, {"k.k": 1}, {"k": {"k": 1}}]))
            }
            78..85 => json!({"other": 1}),
            _ => Value::Null,
        };
        experiment["configs"] = (0..2).map(config).collect();
        if index > 0 {
            experiment["name"] = format!("{EXPERIMENT}{index}").into();
        }
        if descending && count > 1 {
            experiment["id"] = (9 - index).into();
        }
        experiment
    });
    let experiments = experiments.collect();
    let key = dice.pick(&["k", "k", "k", "k", "k", "k.k", "unknown", "constructor"]);
    let read = if dice.chance(80) {
        read_variable(dice, key)
    } else {
        plain_call(dice.pick(&["variableKeys", "variableKeysMap"]))
    };
    case(experiments, dice.chance(25).then(|| force(dice)).into_iter().chain([read]))
}

fn custom_fields(dice: &mut Dice) -> Case {
    let field = |dice: &mut Dice| {
        let kind = dice.pick(&[
            "string", "text", "number", "number", "number", "boolean", "boolean", "json", "json", "json", "date",
            "jsonb",
        ]);
        let value = match (kind, dice.below(20)) {
            (_, 0) => return json!({"name": "f", "type": kind, "value": null}),
            (_, 1..4) | ("string" | "text", _) => values::text(dice),
            ("number", 4..10) => values::number(dice).to_string(),
            ("number", _) => values::numeral(dice),
            ("boolean", _) => dice.pick(&["true", "false", "True", "1", "0", ""]).to_owned(),
            _ => values::any(dice).to_string(),
        };
        json!({"name": "f", "type": kind, "value": value})
    };
    let fields = match dice.below(20) {
        0 => dice.among(json!([null, []])),
        1 => dice
            .several(
                2..=2,
                |dice| json!({"name": dice.pick(&["f", "f", "g"]), "type": "string", "value": ids::plain(dice, 1)}),
            )
            .into(),
        _ => json!([field(dice)]),
    };
    let params = json!({"experimentName": dice.pick(&[EXPERIMENT; 20].into_iter().chain(["unknown"]).collect::<Vec<_>>()),
                        "fieldName": if dice.chance(95) { "f" } else { "unknown" }});
    let read = match dice.below(10) {
        0 => plain_call("globalCustomFieldKeys"),
        1 => call("customFieldValueType", params),
        _ => call("customFieldValue", params),
    };
    case(vec![json!({"customFieldValues": fields})], [read])
}

fn unit(dice: &mut Dice) -> Case {
    let id = match dice.below(10) {
        0 => dice.among(json!(["", " ", "\t"])),
        1 => dice.among(json!([0, 7, -7, 4_000_000_000_u64])),
        2 | 3 => dice.among(json!([PLAIN_ID, " a", "a ", "b"])),
        _ => ids::generate(dice).into(),
    };
    let set = |unit_type: &str| call("setUnit", json!({"unitType": unit_type, "uid": id}));
    let mut steps = match dice.below(4) {
        0 => vec![create(PLAIN_ID), set(UNIT_TYPE)],
        1 => vec![create(id.clone()), set(UNIT_TYPE)],
        _ => vec![create(id.clone())],
    };
    match dice.below(4) {
        // Typed SDKs are handed a number's text, and would give that back.
        0 if id.is_string() => steps.push(plain_call("getUnits")),
        1 => steps.extend([on_experiment("treatment"), plain_call("publish")]),
        _ => steps.push(peek(EXPERIMENT)),
    }
    Case { experiments: vec![json!({"split": TENTHS})], steps }
}

/// Payloads that a collector should not send, or rarely does.
fn odd_experiment(dice: &mut Dice) -> Case {
    let mut experiment = dice.among(json!([
        {"split": []}, {"split": [1]}, {"split": [0, 0]}, {"split": [0.01, 0.01]}, {"split": [-1, 1, 1]}, {"split": [0, 1], "variants": []},
        {"split": [0, 0, 1], "variants": [{"name": "a", "config": null}]}, {"trafficSplit": []}, {"trafficSplit": [1]}, {"trafficSplit": [0, 0, 1]},
        {"fullOnVariant": 7}, {"fullOnVariant": -1}, {"unitType": ""}, {"id": 0}, {"id": -1}, {"id": 1_u64 << 40}, {"iteration": 0},
        {"seedHi": 1_u64 << 33}, {"seedLo": 1.0}, {"seedLo": "1"}, {"unknownKey": 1}, {"name": ""}, {"name": "constructor"}, {"name": "é"}, {}, {}, {}, {}, {}, {}, {}, {}
    ]));
    if experiment == json!({}) {
        let keys = [
            "unitType",
            "split",
            "trafficSplit",
            "fullOnVariant",
            "variants",
            "applications",
            "audienceStrict",
            "iteration",
            "seedHi",
        ];
        experiment[dice.pick(&keys)] = Value::Null;
    }
    let name = super::name_of(&experiment).to_owned();
    let read = Call { action: "treatment", ..peek(&name) };
    let experiments =
        if dice.chance(6) { vec![json!({"split": [1, 0]}), json!({"split": [0, 1]})] } else { vec![experiment] };
    case(experiments, [dice.pick(&[read.clone(), read, plain_call("experiments")])])
}

fn goal(dice: &mut Dice) -> Case {
    let properties = match dice.below(10) {
        0..6 => json!({"amount": values::any(dice)}),
        6 | 7 => dice.among(json!([null, {}])),
        8 => json!([dice.among(json!([["a", 1], "ab", 1]))]),
        _ => values::any(dice),
    };
    let mut steps = Vec::new();
    if dice.chance(40) {
        steps = dice.several(1..=2, |dice| call("attribute", json!({"name": "x", "value": values::any(dice)})));
        steps.extend(
            dice.chance(30)
                .then(|| dice.pick(&[call("getAttribute", json!({"name": "x"})), plain_call("getAttributes")])),
        );
    }
    steps.extend(dice.chance(50).then(|| on_experiment("treatment")));
    steps.extend([
        call("track", json!({"goalName": dice.pick(&["sale", "sale", "sale", ""]), "properties": properties})),
        plain_call("publish"),
    ]);
    case(vec![json!({})], steps)
}

/// Something that may change what a context has already decided.
fn change(dice: &mut Dice) -> Call {
    match dice.below(10) {
        0..2 => force(dice),
        2 | 3 => call("attribute", json!({"name": "plan", "value": dice.pick(&["a", "a", "b"])})),
        4 => call("setUnit", json!({"unitType": "account", "uid": PLAIN_ID})),
        _ => call(
            "refresh",
            dice.among(json!([
                {}, {"id": 5}, {"iteration": 2}, {"fullOnVariant": 1}, {"fullOnVariant": 0}, {"trafficSplit": [1, 0]}, {"trafficSplit": [0, 1]},
                {"trafficSplit": [0.001, 0.999]}, {"split": [1, 0]}, {"seedLo": 1}, {"unitType": "account"}, {REMOVED: true},
                {"configs": [{"k": "new"}, {"k": "new"}]}, {"audience": ""}, {"audienceStrict": true},
                {"audience": {"filter": [{"value": false}]}}, {"audience": {"filter": [{"value": false}]}, "audienceStrict": true}
            ])),
        ),
    }
}

fn with_variable(mut experiment: Value) -> Value {
    experiment["configs"] = json!([{"k": "0"}, {"k": "1"}]);
    experiment
}

/// Reads, changes something, and reads again: what the assignment cache is for.
fn second_read(dice: &mut Dice) -> Case {
    let read = |dice: &mut Dice| match dice.below(10) {
        0..5 => on_experiment("treatment"),
        5..8 => peek(EXPERIMENT),
        _ => read_variable(dice, "k"),
    };
    let mut steps = dice.several(0..=1, change);
    steps.push(read(dice));
    steps.extend(dice.several(0..=2, change));
    steps.push(read(dice));
    case(vec![with_variable(experiment(dice))], steps)
}

/// Any calls in any order, on a context that may have failed or not yet be ready.
fn lifecycle(dice: &mut Dice) -> Case {
    let step = |dice: &mut Dice| match dice.below(200) {
        0..30 => on_experiment(dice.pick(&["treatment", "treatment", "peek"])),
        30..36 => Call { action: "treatment", ..peek("unknown") },
        36..44 => read_variable(dice, "k"),
        44..70 => call("track", json!({"goalName": "sale"})),
        70..95 => plain_call("publish"),
        95..125 => plain_call("finalize"),
        125..150 => change(dice),
        150..154 => call(
            dice.pick(&["customFieldValue", "customFieldValueType"]),
            json!({"experimentName": EXPERIMENT, "fieldName": "f"}),
        ),
        154..157 => plain_call("publishFail"),
        _ => plain_call(dice.pick(&[
            "pending",
            "pending",
            "isReady",
            "isFailed",
            "isFinalized",
            "experiments",
            "variableKeys",
            "globalCustomFieldKeys",
            "getUnits",
            "getAttributes",
        ])),
    };
    let mut case = case(vec![with_variable(experiment(dice))], dice.several(1..=5, step));
    match dice.below(100) {
        0..15 => case.steps[0].action = "createContextFailed",
        15..27 => {
            case.steps[0].params["options"] = json!({"payloadThrottle": 60_000});
            // A refresh would wait for the data that is being held back.
            case.steps.retain(|step| step.action != "refresh");
        }
        _ => {}
    }
    case
}
