use serde_json::json;

use super::{Column, read};

fn ids_in(name: &str, text: &str, chosen: Option<&str>) -> Result<Vec<String>, String> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(name);
    std::fs::write(&file, text).unwrap();
    read(&file, &Column { chosen, unit_types: vec!["visitor"] }).map_err(|error| format!("{error:#}"))
}

#[test]
fn every_export_gives_the_plain_list() {
    for text in [
        "a-1\n007\n12345678901234567890\n",
        "\u{feff}a-1\r\n\r\n007\r12345678901234567890",
        "\"a-1\"\n\"007\"\n12345678901234567890\n",
        "visitor\na-1\n007\n12345678901234567890\n",
        "\"User ID\"\n\"a-1\"\n007\n\"\"\n12345678901234567890\n",
        "sep=,\n# Our users\nvisitor\na-1\n007\n12345678901234567890\n",
        "Our users\n\nanonymousId\na-1\n007\n12345678901234567890\n",
        "country,visitor\nDE,a-1\n\"two\nlines, and more\",\"007\"\n,\nFR,\nFR,12345678901234567890\n",
        "sep=;\nVISITOR;spent\na-1;1,5\n007;2,5\nVISITOR;spent\n12345678901234567890;0\n",
        "Export\n\nVisitor-ID\tnote\t\na-1\t5\" disk\t\n007\t\t\n12345678901234567890\tx\t\n",
        "visitor_id|visitor\n1|a-1\n2|007\n3|12345678901234567890\n",
        "n, visitor\n1, \"a-1\"\n2, 007\n3, 12345678901234567890\n",
        " visitor | n\n---------+---\n a-1     | 1\n 007     | 2\n 12345678901234567890 | 3\n",
        r#"["a-1", "007", null, 12345678901234567890]"#,
        r#"[{"n": 1, "Visitor": "a-1"}, {"Visitor": "007"}, {"n": 3}, {"Visitor": 12345678901234567890}]"#,
        r#"{"count": 3, "rows": [{"id": "a-1"}, {"id": "007"}, {"id": 12345678901234567890}]}"#,
        "{\"visitor\": \"a-1\", \"tags\": []}\n{\"visitor\": \"007\"}\n{\"visitor\": 12345678901234567890}\n",
    ] {
        assert_eq!(
            ids_in("ids", text, None),
            Ok(["a-1", "007", "12345678901234567890"].map(Into::into).into()),
            "{text}"
        );
    }
}

#[test]
fn odd_ids_stay_as_they_are() {
    let odd = ["{3F25}", " padded ", "Doe, Jo", "5\" disk", "\"open", "a|b", "1e17", "david", "[x]"];
    assert_eq!(ids_in("ids.txt", &odd.join("\n"), None).unwrap(), odd);
    assert_eq!(ids_in("ids.json", &json!(odd).to_string(), None).unwrap(), odd);
    assert_eq!(ids_in("ids.jsonl", &odd.map(|id| json!(id).to_string()).join("\n"), None).unwrap(), odd);
    for header in [&["visitor"][..], &["visitor", "n"]] {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(header).unwrap();
        odd.iter().for_each(|id| writer.write_record(&[id, "1"][..header.len()]).unwrap());
        assert_eq!(ids_in("ids.csv", str::from_utf8(&writer.into_inner().unwrap()).unwrap(), None).unwrap(), odd);
    }
    assert_eq!(ids_in("ids.txt", "visitor\nauth0|1\nauth0|2\n", None).unwrap(), ["auth0|1", "auth0|2"]);
    assert_eq!(ids_in("ids.txt", "visitor\nvisitor|1\nvisitor|2\n", None).unwrap(), ["visitor|1", "visitor|2"]);
    assert_eq!(ids_in("ids.json", "[1.50, -0]", None).unwrap(), ["1.50", "-0"]);
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    for (text, cause) in [
        ("user,country\na,DE\n", "The columns are `user`, `country`; choose one with --units-column"),
        (r#"[{"user": "a", "country": "DE"}]"#, "The columns are `user`, `country`"),
        ("visitor,Visitor\na,b\n", "more than one column"),
        ("Doe, Jo\nRoe, Al\n", "If each whole line is an id, add the header `visitor`"),
        ("visitor|1\nvisitor|2\n", "both line 1 and line 2 could be the header"),
        ("Kunde\n1\n22\n333\n", "line 1, `Kunde`, may be a header or an id"),
        ("a\n\"b\"\n", "line 2: \"b\" is in quotes and other lines are not"),
        ("'a'\n'b'\n", "single quotes"),
        ("\"a\\\\b\"\n", "end the file's name in .jsonl or .csv"),
        ("visitor,n\n\nDoe, Jo,1\n", "line 3: the header has 2 columns and this row has 3"),
        ("visitor,n\na,\"1\nb,2\n", "line 2: a quote is opened"),
        ("1\n1.23E+17\n", "line 2: `1.23E+17` is a long number that a spreadsheet has rounded"),
        ("visitor;n\n1,23E+17;1\n", "a spreadsheet has rounded"),
        ("visitor,n\n1001.0,1\n", "`1001.0` is written as an amount"),
        ("visitor\n999\n\"1,001\"\n", "`1,001` is written as an amount"),
        ("visitor,n\na,1\nTotal,1\n", "is a total and not an id"),
        ("// exported\n[\"a\"]", "not valid"),
        ("[1.23e+17]", "a spreadsheet has rounded"),
        ("[\"a\", \"b\"", "not valid"),
        ("[\"a\", true]", "item 2: an id is a string or a number"),
        ("visitor,n\n", "has no ids"),
    ] {
        let error = ids_in("ids", text, None).expect_err(text);
        assert!(error.contains(cause), "{text}: {error}");
    }
    assert_eq!(ids_in("ids", "Kunde\n1\n22\n333\n", Some("kunde")).unwrap(), ["1", "22", "333"]);
    assert!(ids_in("ids", "visitor,n\na,1\n", Some("user")).unwrap_err().contains("`visitor`, `n`"));
}
