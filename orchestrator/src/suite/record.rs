//! Writes the reference's answers into a scenario file, leaving the rest of its text as it is.

use std::collections::HashMap;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::SourceFile;
use super::native::{self, Cases, ScenarioFile, Table};
use crate::absmartly::actions::Kind;
use crate::absmartly::contract;
use crate::model::answer::{Answer, Status};
use crate::model::scenario::{Expect, ExpectedEvent, Matching, Step};
use crate::support::json::{canonicalize, readable};
use crate::support::text_file::{Edit, edited};

type Fields<'a> = IndexMap<String, &'a RawValue>;

/// The expectation that this answer, and only answers like it, would meet.
pub fn expectation(step: &Step, mut answer: Answer, matching: Matching) -> Expect {
    if answer.status != Status::Returned {
        return Expect { error_contains: Some(String::new()), ..Expect::default() };
    }
    contract::normalize(step, &mut answer);
    canonicalize(&mut answer.result);
    let events = answer.events.into_iter().map(|mut event| {
        contract::drop_echo_and_wording(&mut event);
        if matching == Matching::Partial {
            contract::drop_times(&mut event.data);
        }
        ExpectedEvent { kind: event.kind, data: Some(event.data).filter(|data| !data.is_null()) }
    });
    let events = (step.kind() != Kind::Create).then(|| events.collect());
    Expect { result: Some(answer.result), events, ..Expect::default() }
}

/// What the reference did at each step of a scenario, by the scenario's name.
pub type Recordings = HashMap<String, Vec<(Step, Expect)>>;

/// The file's new text, and how many gaps were filled.
pub fn fill_in(file: &SourceFile, recordings: &Recordings) -> Result<(String, usize)> {
    #[derive(Deserialize)]
    struct Written<'a> {
        name: Option<String>,
        #[serde(borrow, default)]
        steps: Vec<&'a RawValue>,
    }

    let is_ours = file.text.trim_start().starts_with('{');
    let scenarios: Vec<&RawValue> = if is_ours {
        serde_json::from_str::<ScenarioFile>(&file.text)?.scenarios
    } else {
        serde_json::from_str(&file.text)?
    };
    let mut editor = Editor { file, edits: Vec::new() };
    for text in scenarios.into_iter().map(RawValue::get) {
        let Written { name, steps } = serde_json::from_str(text)?;
        if steps.is_empty() {
            continue;
        }
        let Table { id, cases } =
            if is_ours { serde_json::from_str(text)? } else { Table { id: name.unwrap_or_default(), cases: None } };
        match cases {
            None => editor.fill_steps(&steps, recordings.get(&id).map_or(&[], Vec::as_slice), is_ours)?,
            Some(cases) => {
                for (case, values) in serde_json::from_str::<Cases>(cases.get())?.0 {
                    let name = format!("{id}/{case}");
                    let recorded = recordings.get(&name).map_or(&[][..], Vec::as_slice);
                    editor.fill_case(&steps, values, recorded).with_context(|| format!("`{name}`"))?;
                }
            }
        }
    }
    let filled = editor.edits.len();
    Ok((edited(&file.text, editor.edits), filled))
}

struct Editor<'a> {
    file: &'a SourceFile,
    edits: Vec<Edit>,
}

impl Editor<'_> {
    fn fill_steps(&mut self, steps: &[&RawValue], recorded: &[(Step, Expect)], is_ours: bool) -> Result<()> {
        for (text, (step, expect)) in steps.iter().zip(recorded) {
            match serde_json::from_str::<Fields>(text.get())?.get("expect") {
                None if is_ours && *expect == native::default_expectation(step) => {}
                None => self.append(text, &[("expect", json!(expect))]),
                // In our format `{}` is a choice: it asks only that the call does not raise.
                Some(empty) if !is_ours && step.expect == Expect::default() => {
                    self.edits.push((self.file.span(empty.get()), readable(&json!(expect), self.indent(text))));
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn fill_case(&mut self, steps: &[&RawValue], values: &RawValue, recorded: &[(Step, Expect)]) -> Result<()> {
        let given: Fields = serde_json::from_str(values.get())?;
        let mut added: Vec<(&str, Value)> = Vec::new();
        for (index, (text, (_, expect))) in steps.iter().zip(recorded).enumerate() {
            let written = serde_json::from_str::<Fields>(text.get())?.get("expect").map_or("{}", |expect| expect.get());
            for (key, value) in serde_json::from_str::<Fields>(written).unwrap_or_default() {
                let is_new = |name: &&str| !given.contains_key(*name) && added.iter().all(|(other, _)| other != name);
                if let Some(name) = native::variable(value.get()).filter(is_new) {
                    let cause =
                        if expect.error_text().is_some() { "the reference raised" } else { "it creates a context" };
                    let value = json!(expect).get(&key).cloned();
                    added.push((
                        name,
                        value.with_context(|| format!("step {index} gave no `{name}` to record: {cause}"))?,
                    ));
                }
            }
        }
        if !added.is_empty() {
            self.append(values, &added);
        }
        Ok(())
    }

    fn append(&mut self, object: &RawValue, members: &[(&str, Value)]) {
        let before_brace = object.get()[..object.get().len() - 1].trim_end();
        let indent = self.indent(object);
        let members = members.iter().map(|(key, value)| format!("{}: {}", json!(key), readable(value, indent)));
        let separator = if before_brace == "{" { " " } else { ", " };
        let end = self.file.span(before_brace).end;
        self.edits.push((end..end, format!("{separator}{}", members.collect::<Vec<_>>().join(", "))));
    }

    fn indent(&self, value: &RawValue) -> usize {
        let line = self.file.text[..self.file.span(value.get()).start].rsplit(['\n', '\r']).next().unwrap_or("");
        line.len() - line.trim_start().len()
    }
}
