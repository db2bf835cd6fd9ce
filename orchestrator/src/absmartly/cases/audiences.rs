//! Audience expressions over every operator and pairing of types, with attributes that sit at their edges.

use serde_json::{Value, json};

use super::{Call, Dice, call, patterns, values};

pub const COMPARISONS: [&str; 5] = ["eq", "gt", "gte", "lt", "lte"];

/// An audience, and the calls that set its attributes.
pub fn generate(dice: &mut Dice) -> (Value, Vec<Call>) {
    let mut builder = Builder { dice, attributes: Vec::new() };
    // Most hold a single test, so that one common bug cannot mask the others.
    let expression = match builder.dice.below(100) {
        0..76 => builder.test(),
        76..92 => builder.combination(2),
        92..98 => builder.misshapen_test(),
        _ => return (builder.misshapen_audience(), builder.attributes),
    };
    (json!({"filter": [expression]}), builder.attributes)
}

struct Builder<'a> {
    dice: &'a mut Dice,
    attributes: Vec<Call>,
}

impl Builder<'_> {
    fn attribute(&mut self, value: Value) -> String {
        let name = format!("x{}", self.attributes.len());
        self.attributes.push(call("attribute", json!({"name": name, "value": value})));
        name
    }

    fn operands(&mut self, left: Value, right: Value) -> Value {
        match self.dice.below(10) {
            0..7 => json!([{"var": self.attribute(left)}, {"value": right}]),
            7..9 => json!([{"value": left}, {"var": self.attribute(right)}]),
            _ => json!([{"var": self.attribute(left)}, {"var": self.attribute(right)}]),
        }
    }

    fn pair(&mut self) -> (Value, Value) {
        let first = values::any(self.dice);
        let second = if self.dice.chance(75) { values::relative(self.dice, &first) } else { values::any(self.dice) };
        if self.dice.chance(50) { (first, second) } else { (second, first) }
    }

    fn test(&mut self) -> Value {
        let (left, right) = self.pair();
        match self.dice.below(100) {
            0..22 => json!({"eq": self.operands(left, right)}),
            22..52 => json!({self.dice.pick(&COMPARISONS[1..]): self.operands(left, right)}),
            52..55 => {
                let number = self.dice.below(3);
                json!({self.dice.pick(&COMPARISONS): self.operands(1.into(), number.into())})
            }
            55..67 => {
                let text = left.as_str().map_or_else(|| left.to_string(), Into::into);
                let haystack =
                    self.dice.among(json!([[left], [left], ["b", left], format!("b{text}b"), {text: 1}, left]));
                json!({"in": self.operands(haystack, right)})
            }
            67..80 => {
                let (text, pattern) = patterns::generate(self.dice);
                json!({"match": self.operands(text.into(), pattern.into())})
            }
            80..82 => json!({"match": self.operands(left, right)}),
            82..91 => {
                let operand = json!({"var": self.attribute(left)});
                self.dice.among(json!([operand, operand, {"not": operand}, {"null": operand}, {"or": [operand]}]))
            }
            _ => {
                let (operand, leaf) = self.path();
                self.dice
                    .among(json!([{"eq": [operand, {"value": leaf}]}, {"null": operand}, {"not": operand}, operand]))
            }
        }
    }

    /// A `var` that walks into an attribute, and a value that it might find.
    fn path(&mut self) -> (Value, Value) {
        let holder = self
            .dice
            .among(json!([{"k": 1}, {"k": {"k": 1}}, {"k": null}, {"0": 1}, {}, [1, 2], [{"k": 1}], "1", 1, null]));
        let name = if self.dice.chance(88) { self.attribute(holder) } else { "unset".to_owned() };
        let path = format!(
            "{name}{}",
            self.dice.pick(&["", "/k", "/k", "/k/k", "/0", "/1", "/0/k", "/-1", "/9", "/00", "/length", "/", ".k"])
        );
        (
            self.dice.among(json!([{"var": path}, {"var": path}, {"var": {"path": path}}])),
            self.dice.among(json!([1, 1, 2])),
        )
    }

    fn combination(&mut self, depth: usize) -> Value {
        let part = |builder: &mut Self| match builder.dice.below(10) {
            0..3 => json!({"value": builder.dice.chance(50)}),
            3 => json!({"eq": [{"var": "unset"}, {"value": 1}]}),
            4 if depth > 0 => builder.combination(depth - 1),
            _ => builder.test(),
        };
        match self.dice.below(10) {
            0..3 => json!({"not": part(self)}),
            3 => json!({"null": part(self)}),
            kind => {
                let parts: Value = (0..self.dice.pick(&[0, 1, 2, 2, 2, 3])).map(|_| part(self)).collect();
                if kind == 4 { parts } else { json!({self.dice.pick(&["and", "or"]): parts}) }
            }
        }
    }

    fn misshapen_test(&mut self) -> Value {
        let (one, yes, no) = (json!({"value": 1}), json!({"value": true}), json!({"value": false}));
        let binary = self.dice.pick(&["eq", "eq", "gte", "lte", "in", "match"]);
        let first = if binary == "in" { json!({"value": [1]}) } else { one.clone() };
        let logical = self.dice.pick(&["and", "or", "not", "null"]);
        let expression = self.dice.among(json!([
            {binary: [first, one, one]}, {binary: [first]}, {binary: []}, {binary: one}, {binary: [1, 1]}, {binary: null},
            {logical: yes}, {logical: [no]}, {logical: null}, {logical: [true]}, {"between": [one, one]}, {"EQ": [one, one]},
            {"var": 1}, {"var": ""}, {"var": {}}, {}, true, 1, "a", null, {"value": true, "not": yes}, {"note": 1, "value": true}
        ]));
        if self.dice.chance(25) { json!({"not": expression}) } else { expression }
    }

    fn misshapen_audience(&mut self) -> Value {
        self.dice.among(json!([
            "{", " ", "null", "[]", "1", "\"a\"", {}, {"filter": null}, {"filter": []}, {"filter": {}}, {"filter": false},
            {"filter": "a"}, {"filter": 1}, {"filter": {"value": false}}, {"filter": {"value": true}}, {"Filter": [{"value": false}]},
            {"filter": [{"value": false}], "note": 1}, "{\"filter\": [{\"value\": false}]} a", null
        ]))
    }
}
