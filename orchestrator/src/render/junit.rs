//! `junit.xml`. It is streamed, since a large run has a hundred thousand cases.

use std::io::{self, Write};

use anyhow::Result;
use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::writer::ElementWriter;

use super::checks::{Check, State, Suite};
use super::view::View;
use crate::support::text::printable;

const LINE_LENGTH: usize = 2000;

pub fn write(view: View, suites: &[Suite], file: &mut dyn Write) -> Result<()> {
    let mut xml = Writer::new_with_indent(&mut *file, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let seconds = view.report.map_or(0.0, |report| report.run.duration_ms as f64 / 1000.0).to_string();
    let root = xml.create_element("testsuites").with_attributes([("name", "conformance"), ("time", &seconds)]);
    with_counts(root, suites).write_inner_content(|xml| {
        suites.iter().try_for_each(|suite| {
            let name = text(&suite.name);
            let element = xml.create_element("testsuite").with_attribute(("name", &*name));
            with_counts(element, std::slice::from_ref(suite))
                .write_inner_content(|xml| suite.checks.iter().try_for_each(|check| write_case(xml, &name, check)))
                .map(drop)
        })
    })?;
    Ok(file.write_all(b"\n")?)
}

fn with_counts<'a, W>(element: ElementWriter<'a, W>, suites: &[Suite]) -> ElementWriter<'a, W> {
    let checks = || suites.iter().flat_map(|suite| &suite.checks);
    let count = |state| checks().filter(|check| check.state == state).count().to_string();
    element.with_attributes([
        ("tests", &*checks().count().to_string()),
        ("failures", &count(State::Failure)),
        ("errors", &count(State::Error)),
        ("skipped", &count(State::Excused)),
    ])
}

fn write_case(xml: &mut Writer<impl Write>, suite: &str, check: &Check) -> io::Result<()> {
    let case = xml.create_element("testcase").with_attributes([("classname", suite), ("name", &text(&check.name))]);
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
