//! Seeded properties of matching and grouping.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::divergence::{differing_paths, disagreements, group};
use super::{Mismatch, Rules, check};
use crate::model::answer::{Answer, Event, Status};
use crate::model::scenario::{Expect, Matching, Step};
use crate::support::json::{canonicalize, equal};

const SDKS: [&str; 5] = ["a", "b", "c", "d", "e"];

/// Few distinct leaves and keys, so that values often coincide or nearly do.
fn values() -> impl Strategy<Value = Value> {
    let leaves = json!([null, true, false, 0, -0.0, 1, 1.0, 1.5, "", "1"]);
    let keys = || prop::sample::select(vec!["a", "a.b", "", "é", "[0]"]);
    prop::sample::select(leaves.as_array().unwrap().clone()).prop_recursive(3, 8, 2, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::Array),
            prop::collection::vec((keys(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

/// In the form that is compared.
fn answers() -> impl Strategy<Value = Answer> {
    let values = || values().prop_map(|mut value| (canonicalize(&mut value), value).1);
    let event = (prop::sample::select(vec!["goal", "exposure"]), values());
    let events = prop::collection::vec(event.prop_map(|(kind, data)| Event { kind: kind.to_owned(), data }), 0..2);
    prop_oneof![
        1 => Just(Answer { status: Status::Raised, ..Answer::default() }),
        6 => (values(), events).prop_map(|(result, events)| Answer { result, events, ..Answer::default() }),
    ]
}

fn mismatches(expected: &Value, actual: &Value, matching: Matching) -> Vec<Mismatch> {
    let expect = Expect { result: Some(expected.clone()), ..Expect::default() };
    let step = Step { action: "getAttribute".to_owned(), expect, ..Step::default() };
    check(&step, &mut Answer { result: actual.clone(), ..Answer::default() }, Rules { matching, loose_errors: false })
}

fn canonical_text(value: &Value) -> String {
    let mut value = value.clone();
    canonicalize(&mut value);
    value.to_string()
}

/// Each disagreement as its path and its sets of SDKs.
fn sides<'a>(answers: impl Iterator<Item = (&'a str, &'a Answer)>) -> Vec<(String, Vec<Vec<String>>)> {
    let transcripts = answers.map(|(sdk, answer)| (sdk, std::slice::from_ref(answer))).collect_vec();
    let found = disagreements(&transcripts).into_iter().map(|found| {
        let sets = found.groups.into_iter().map(|group| group.sdks.into_iter().sorted().collect_vec());
        (found.path, sets.sorted().collect())
    });
    found.collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn exact_matching_is_equality_and_implies_partial_matching(expected in values(), other in values(), same: bool) {
        let actual = if same { serde_json::from_str(&canonical_text(&expected)).unwrap() } else { other };
        let are_equal = canonical_text(&expected) == canonical_text(&actual);
        prop_assert_eq!(equal(&expected, &actual), are_equal);
        prop_assert_eq!(mismatches(&expected, &actual, Matching::Exact).is_empty(), are_equal);
        prop_assert!(!are_equal || mismatches(&expected, &actual, Matching::Partial).is_empty());
    }

    #[test]
    fn the_path_of_a_mismatch_leads_to_its_values(expected in values(), actual in values()) {
        let at = |value: &Value, path: &str| Answer { result: value.clone(), ..Answer::default() }.at(path);
        for mismatch in mismatches(&expected, &actual, Matching::Exact) {
            prop_assert!(equal(&at(&expected, &mismatch.path), &mismatch.expected));
            prop_assert!(equal(&at(&actual, &mismatch.path), &mismatch.actual));
        }
    }

    #[test]
    fn a_further_key_fails_exact_matching_alone(value in values(), extra in values()) {
        let (expected, actual) = (json!([{"kept": value}]), json!([{"extra": extra, "kept": value}]));
        prop_assert!(mismatches(&expected, &actual, Matching::Partial).is_empty());
        let paths = mismatches(&expected, &actual, Matching::Exact).into_iter().map(|mismatch| mismatch.path);
        prop_assert_eq!(paths.collect_vec(), ["result[0].extra"]);
    }

    #[test]
    fn sdks_share_a_group_exactly_when_their_values_are_equal(given in prop::collection::vec(values(), 5)) {
        let groups = group(SDKS.into_iter().zip(given.clone()));
        let place = |index: usize| groups.iter().positions(|group| group.sdks.iter().any(|sdk| sdk == SDKS[index])).collect_vec();
        for (a, b) in (0..5).tuple_combinations() {
            prop_assert_eq!(place(a).len(), 1);
            prop_assert_eq!(place(a) == place(b), equal(&given[a], &given[b]));
        }
    }

    #[test]
    fn every_difference_is_reported_in_any_order_of_sdks(given in prop::collection::vec(answers(), 2..5)) {
        let found = sides(SDKS.into_iter().zip(&given));
        prop_assert_eq!(&found, &sides(SDKS.into_iter().zip(&given).rev()));
        for (a, b) in (0..given.len()).tuple_combinations() {
            let parts = |sets: &[Vec<String>]| {
                let [a, b] = [a, b].map(|index| sets.iter().position(|set| set.iter().any(|sdk| sdk == SDKS[index])));
                a.zip(b).is_some_and(|(a, b)| a != b)
            };
            prop_assert_eq!(found.iter().any(|(_, sets)| parts(sets)), given[a] != given[b]);
            for path in differing_paths(&given[a], &given[b]) {
                prop_assert!(found.iter().any(|(listed, sets)| *listed == path && parts(sets)), "{}", path);
            }
        }
    }
}
