//! The traits of an audience.

use serde_json::Value;

use super::audiences::COMPARISONS;
use super::traits::{NULL_OPERAND, Traits};
use super::values::{peculiarities, type_name};
use super::{Case, items, members, patterns};

pub const MATCH: &str = "match";
const INNER_TEST: &str = "test as operand";

pub fn describe(audience: &Value, case: &Case, traits: &mut Traits) {
    traits.tell("audience");
    let mut reader = Reader { case, traits };
    match (audience, &audience["filter"]) {
        (Value::Null, _) => reader.traits.tell("null audience"),
        (Value::String(text), _) if text.is_empty() => {}
        (Value::String(text), _) if serde_json::from_str::<Value>(text).is_err() => {
            reader.traits.tell_malformed("audience that is not JSON")
        }
        (Value::Object(keys), Value::Array(tests)) => {
            reader.traits.tell_all(
                (keys.len() > 1)
                    .then_some("other keys beside the filter")
                    .into_iter()
                    .chain(tests.is_empty().then_some("empty filter")),
            );
            tests.iter().for_each(|test| reader.condition(test));
        }
        (_, filter @ Value::Object(_)) => {
            reader.traits.tell("object as filter");
            reader.condition(filter);
        }
        (Value::Object(_), Value::Null) => reader.traits.tell_malformed("audience without a filter"),
        (Value::Object(_), _) => reader.traits.tell_malformed("scalar as filter"),
        _ => reader.traits.tell_malformed("audience that is no object"),
    }
}

/// The value that the case last gave to an attribute.
pub fn attribute<'a>(case: &'a Case, name: &str) -> Option<&'a Value> {
    case.steps
        .iter()
        .rev()
        .find(|step| step.action == "attribute" && step.params["name"] == name)
        .map(|step| &step.params["value"])
}

struct Reader<'a> {
    case: &'a Case,
    traits: &'a mut Traits,
}

impl<'a> Reader<'a> {
    /// An expression whose truth matters.
    fn condition(&mut self, expression: &'a Value) {
        match self.operand(expression) {
            None | Some(Value::Bool(_) | Value::Null) => {}
            Some(value) => {
                self.traits.tell(format!("truth of {}", type_name(value)));
                self.traits.tell_all(peculiarities(value));
            }
        }
    }

    /// Describes an expression, and returns its value if it is a literal or an attribute.
    fn operand(&mut self, expression: &'a Value) -> Option<&'a Value> {
        if let Value::Array(tests) = expression {
            self.traits.tell("list as a condition");
            tests.iter().for_each(|test| self.condition(test));
            return None;
        }
        let Some((operator, argument)) = members(expression).next() else {
            self.traits.tell_malformed(if expression.is_object() { "empty expression" } else { "bare literal" });
            return None;
        };
        if members(expression).count() > 1 {
            self.traits.tell_malformed("several operators in one object");
        }
        let value = match (operator.as_str(), argument) {
            ("value", _) => Some(argument),
            ("var", _) => self.variable(argument),
            (operator, _) => {
                self.operation(operator, argument);
                None
            }
        };
        value.inspect(|value| self.traits.tell_all(value.is_null().then_some(NULL_OPERAND)))
    }

    fn operation(&mut self, operator: &str, argument: &'a Value) {
        let is_binary = COMPARISONS.contains(&operator) || matches!(operator, "in" | MATCH);
        match (operator, argument) {
            ("not", _) => {
                self.traits.tell("not");
                self.condition(argument);
            }
            ("null", _) => {
                self.traits.tell("null test");
                let before = self.traits.suspected.clone();
                match self.operand(argument) {
                    Some(value) => self.traits.tell_all(peculiarities(value)),
                    // Only whether the inner test has a verdict matters here.
                    None => self.traits.suspected = before.into_iter().chain([INNER_TEST.to_owned()]).collect(),
                }
                self.traits.note(INNER_TEST);
            }
            ("and" | "or", Value::Array(tests)) => {
                self.traits.tell(operator);
                self.traits.tell_all(tests.is_empty().then_some("no conditions"));
                tests.iter().for_each(|test| self.condition(test));
            }
            (_, Value::Array(operands)) if is_binary => {
                let values: Vec<_> = operands.iter().map(|operand| self.operand(operand)).collect();
                match values[..] {
                    [Some(left), Some(right)] => return self.binary(operator, left, right),
                    [_, _] => self.traits.tell("expression as operand"),
                    [] | [_] => self.traits.tell_malformed("missing operand"),
                    _ => self.traits.tell_malformed("extra operand"),
                }
                self.traits.note(operator);
            }
            _ if is_binary || matches!(operator, "and" | "or") => {
                self.traits.tell_malformed("operands that are no list")
            }
            _ => self.traits.tell_malformed("unknown operator"),
        }
    }

    fn binary(&mut self, operator: &str, left: &Value, right: &Value) {
        // Conversions are named alike under every operator, since they share their code.
        let text = Value::from("a");
        let pairs: Vec<(&Value, &Value)> = match (operator, left) {
            ("in", Value::Array(items)) => items.iter().map(|item| (item, right)).collect(),
            ("in", Value::String(_) | Value::Object(_)) => vec![(&text, right)],
            (MATCH, _) => vec![(&text, left), (&text, right)],
            _ => vec![(left, right)],
        };
        let is_comparison = COMPARISONS.contains(&operator);
        let mut conversions = Vec::new();
        for (ruling, other) in pairs.into_iter().filter(|(ruling, other)| !ruling.is_null() && !other.is_null()) {
            let is_container = |value: &Value| value.is_array() || value.is_object();
            let (ruling_type, other_type) = (type_name(ruling), type_name(other));
            if ruling_type != other_type && (is_container(ruling) || is_container(other)) {
                self.traits.tell(if is_comparison { "comparison" } else { operator });
                self.traits.note(operator);
                return self.traits.tell("types that do not compare");
            }
            if ruling_type != other_type || is_container(ruling) || is_comparison && !ruling.is_number() {
                conversions.push(format!("{ruling_type} against {other_type}"));
            }
        }

        let mut classes = peculiarities(left);
        match right.as_str().filter(|_| operator == MATCH && conversions.is_empty()) {
            Some("") => classes.push("empty pattern"),
            Some(pattern) => patterns::features(pattern)
                .into_iter()
                .for_each(|feature| self.traits.tell_decisive(format!("pattern with {feature}"))),
            None => classes.extend(peculiarities(right)),
        }
        // Beside an unusual number, a numeral is only that number's text.
        if [left, right].iter().any(|value| value.is_number() && !peculiarities(value).is_empty()) {
            classes.extract_if(.., |class| class.contains("numeral")).for_each(|class| self.traits.note(class));
        }

        // The operator is the cause only when its operands cannot be.
        let is_plain =
            conversions.is_empty() && (!is_comparison || classes.is_empty() && !left.is_null() && !right.is_null());
        let haystack = (operator == "in" && !left.is_array()).then(|| format!("{} as haystack", type_name(left)));
        let deep = (operator == "eq" && (left.is_array() || left.is_object())).then_some("deep equality");
        for name in [operator.to_owned()].into_iter().chain(haystack) {
            if is_plain { self.traits.tell(name) } else { self.traits.note(name) }
        }
        self.traits.tell_all(classes.into_iter().chain(deep));
        conversions.into_iter().for_each(|name| self.traits.tell(name));
    }

    fn variable(&mut self, argument: &'a Value) -> Option<&'a Value> {
        if argument.is_object() {
            self.traits.tell_decisive("path object");
        }
        let Some(path) = argument.as_str().or(argument["path"].as_str()).filter(|path| !path.is_empty()) else {
            self.traits.tell_malformed("var without a path");
            return None;
        };
        let mut parts = path.split('/');
        let Some(mut value) = attribute(self.case, parts.next()?) else {
            self.traits.tell("unset attribute");
            return Some(&Value::Null);
        };
        for part in parts {
            let index = part.parse::<usize>().ok().filter(|index| index.to_string() == part);
            self.traits.tell_decisive(match part {
                "length" => "length in path".to_owned(),
                "" => "empty part in path".to_owned(),
                _ if index.is_none() && part.parse::<i64>().is_ok() => "odd index in path".to_owned(),
                _ if value.is_array() && index >= Some(items(value).len()) => "index beyond the end".to_owned(),
                _ => format!("path through {}", type_name(value)),
            });
            value = value.get(part).or_else(|| items(value).get(index?))?;
        }
        Some(value)
    }
}
