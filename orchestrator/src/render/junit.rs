//! `junit.xml`. It is streamed, since a large run has a hundred thousand cases.

use std::io::{self, Write};

use anyhow::Result;
use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::writer::ElementWriter;

use super::checks::{Check, State, Suite, shares};
use crate::support::text::printable;

const LINE_LENGTH: usize = 2000;

pub fn write(suites: &[Suite], file: &mut dyn Write) -> Result<()> {
    let mut xml = Writer::new_with_indent(&mut *file, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let root = xml.create_element("testsuites").with_attribute(("name", "conformance"));
    with_totals(root, suites).write_inner_content(|xml| suites.iter().try_for_each(|suite| write_suite(xml, suite)))?;
    Ok(file.write_all(b"\n")?)
}

fn write_suite(xml: &mut Writer<impl Write>, suite: &Suite) -> io::Result<()> {
    let (name, alone) = (text(&suite.name), std::slice::from_ref(suite));
    let mut cases = suite.checks.iter().zip(shares(suite.duration_ms, suite.checks.len()));
    // The schema of Jenkins's xUnit plugin allows `skipped` here, but not on `testsuites`.
    with_totals(xml.create_element("testsuite").with_attribute(("name", &*name)), alone)
        .with_attribute(("skipped", &*count(alone, State::Excused)))
        .write_inner_content(|xml| cases.try_for_each(|(check, share)| write_case(xml, &name, check, share)))
        .map(drop)
}

fn with_totals<'a, W>(element: ElementWriter<'a, W>, suites: &[Suite]) -> ElementWriter<'a, W> {
    element.with_attributes([
        ("tests", &*suites.iter().map(|suite| suite.checks.len()).sum::<usize>().to_string()),
        ("failures", &count(suites, State::Failure)),
        ("errors", &count(suites, State::Error)),
        ("time", &seconds(suites.iter().map(|suite| suite.duration_ms).fold(0, u64::saturating_add))),
    ])
}

fn count(suites: &[Suite], state: State) -> String {
    suites.iter().flat_map(|suite| &suite.checks).filter(|check| check.state == state).count().to_string()
}

/// That schema allows three decimals at most.
fn seconds(duration_ms: u64) -> String {
    format!("{}.{:03}", duration_ms / 1000, duration_ms % 1000)
}

fn write_case(xml: &mut Writer<impl Write>, suite: &str, check: &Check, duration_ms: u64) -> io::Result<()> {
    let case = xml.create_element("testcase").with_attributes([
        ("classname", suite),
        ("name", &text(&check.name)),
        ("time", &seconds(duration_ms)),
    ]);
    let tag = match check.state {
        State::Passed => return case.write_empty().map(drop),
        State::Excused => "skipped",
        State::Failure => "failure",
        State::Error => "error",
    };
    let message = text(check.details.first().map_or(tag, String::as_str));
    let rerun = check.rerun.iter().map(|command| text(&format!("rerun: {command}")));
    let body = check.details.iter().flat_map(|detail| detail.lines()).map(text).chain(rerun).join("\n");
    let write = |xml: &mut Writer<_>| {
        xml.create_element(tag)
            .with_attribute(("message", &*message))
            .write_text_content(BytesText::new(&body))
            .map(drop)
    };
    case.write_inner_content(write).map(drop)
}

/// XML 1.0 cannot hold control characters or these two, even as references.
fn text(line: &str) -> String {
    printable(line, LINE_LENGTH).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
