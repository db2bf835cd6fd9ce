use std::fs;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

fn case(name: &str) -> Item {
    Item::Case(toml::from_str(&case_pairs(name).join("\n")).unwrap())
}

fn case_pairs(name: &str) -> Vec<String> {
    vec![format!("scenario = '{name}'"), "\"path\" = 'a#],'".into(), "seen = '7'".into()]
}

fn add(editor: &mut Editor, item: &Item, reason: &str) -> bool {
    editor.add(item, Kind::SdkBug, Impact::Other, reason, &Scope::default()).unwrap()
}

fn after(text: &str, change: impl FnOnce(&mut Editor)) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let mut editor = Editor::open(file.path()).unwrap();
    change(&mut editor);
    editor.save(file.path()).unwrap_or_else(|error| panic!("{error:#}\n{text}"));
    fs::read_to_string(&file).unwrap()
}

#[test]
fn a_reason_moves_an_item_with_its_comment_and_the_placeholder_does_not() {
    let entry = |reason| {
        format!(
            "[[known]]\nkind = \"sdk-bug\"\nimpact = \"other\"\nreason = \"{reason}\"\nfindings = [\n  \"f\",  # mine\n]\n"
        )
    };
    let (unreviewed, reviewed) =
        (format!("version = 1\n\n{}", entry(UNREVIEWED)), format!("version = 1\n\n\n{}", entry("r")));
    let finding = Item::Finding(KnownFinding::Id("f".into()));
    assert_eq!(after(&unreviewed, |editor| assert!(add(editor, &finding, "r"))), reviewed);
    assert_eq!(after(&reviewed, |editor| assert!(!add(editor, &finding, UNREVIEWED))), reviewed);
    assert_eq!(after(&reviewed, |editor| assert!(!add(editor, &finding, "r"))), reviewed);
}

#[test]
fn a_file_that_was_saved_meanwhile_is_left_alone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut editor = Editor::open(file.path()).unwrap();
    add(&mut editor, &case("a"), "r");
    fs::write(&file, "# mine").unwrap();
    assert!(editor.save(file.path()).is_err());
    assert_eq!(fs::read_to_string(&file).unwrap(), "# mine");
}

/// Writes entries in a random layout. Entry 1 has the reason `r1` and cases such as `s1-0`.
struct Writer {
    dice: ChaCha8Rng,
    comments: usize,
}

impl Writer {
    fn pick(&mut self, choices: &[&str]) -> String {
        self.comments += 1;
        choices.choose(&mut self.dice).unwrap().replace('%', &format!("<{}>", self.comments))
    }

    fn line_end(&mut self) -> String {
        self.pick(&["\n", "\n\n", " # after %\n", "\n  # { scenario = 'out' }, above %\n"])
    }

    fn gap(&mut self) -> String {
        if self.dice.random() { self.pick(&["", " "]) } else { self.line_end() + &self.pick(&["", "  ", "\t"]) }
    }

    fn bracketed(&mut self, brackets: &str, members: Vec<String>) -> String {
        let mut text = brackets[..1].to_owned() + &self.gap();
        for (index, member) in members.iter().enumerate() {
            text += member;
            if index + 1 < members.len() || self.dice.random() {
                text += &(self.pick(&["", "", "", "\n"]) + ",");
            }
            text += &self.gap();
        }
        text + &brackets[1..]
    }

    fn table(&mut self, headers: &[&str], pairs: Vec<String>) -> String {
        [self.pick(headers)].into_iter().chain(pairs).map(|line| line + &self.line_end()).collect()
    }

    fn file(&mut self, entries: &[Vec<String>]) -> String {
        let (is_inline, mut written) = (self.dice.random(), Vec::new());
        for (index, names) in entries.iter().enumerate() {
            let mut pairs = vec!["'kind' = 'sdk-bug'".to_owned(), format!("reason = '''\nr{index}'''")];
            let mut tables = String::new();
            if is_inline || self.dice.random() {
                let cases = names.iter().map(|name| self.bracketed("{}", case_pairs(name))).collect();
                let list = format!("cases = {}", self.bracketed("[]", cases));
                pairs.insert(self.dice.random_range(0..3), list);
            } else {
                let headers = ["[[known.cases]]", "  [[ \"known\" . 'cases' ]]"];
                tables = names.iter().map(|name| self.table(&headers, case_pairs(name))).collect();
            }
            written.push(if is_inline {
                self.bracketed("{}", pairs)
            } else {
                self.table(&["[[known]]"], pairs) + &tables
            });
        }
        let body = if is_inline { format!("known = {}", self.bracketed("[]", written)) } else { written.concat() };
        let text =
            format!("{}version = 1\n{body}{}", self.pick(&["", "\u{feff}"]), self.pick(&["", "\n", " # above %"]));
        text.replace('\n', &self.pick(&["\n", "\r\n"]))
    }
}

fn is_within(part: &str, whole: &str) -> bool {
    let mut whole = whole.chars();
    part.chars().all(|character| whole.contains(&character))
}

fn listing(text: &str) -> Vec<(String, Item)> {
    let entries = entries(text.trim_start_matches('\u{feff}'), "edited").unwrap();
    assert!(entries.iter().all(|entry| entry.cause.is_some()));
    let listed = entries.iter().flat_map(|entry| entry.items.iter().map(move |listed| (entry, listed.item.clone())));
    let listed = listed.map(|(entry, item)| (entry.cause.clone().unwrap().reason, item));
    listed.sorted_by_key(|listed| format!("{listed:?}")).collect()
}

#[test]
fn any_layout_is_edited_and_loses_only_what_is_pruned() {
    for seed in 0..300 {
        let mut writer = Writer { dice: ChaCha8Rng::seed_from_u64(seed), comments: 0 };
        let sizes = (0..writer.dice.random_range(0..4)).map(|_| writer.dice.random_range(0..4)).collect_vec();
        let names =
            sizes.iter().enumerate().map(|(entry, size)| (0..*size).map(|at| format!("s{entry}-{at}")).collect());
        let text = writer.file(&names.collect_vec());
        let (chosen, others): (Vec<_>, Vec<_>) = listing(&text).into_iter().partition(|_| writer.dice.random());
        let sorted = |lists: [Vec<(String, Item)>; 2]| {
            lists.concat().into_iter().sorted_by_key(|listed| format!("{listed:?}")).collect_vec()
        };
        let keeps = |edited: &str, kind: &str| {
            let comments =
                text.match_indices(kind).map(|(start, _)| text[start..].split_inclusive('>').next().unwrap());
            comments.for_each(|comment| assert_eq!(edited.matches(comment).count(), 1, "{comment}\n{text}\n{edited}"));
            assert_eq!(edited.contains("\r\n"), text.contains("\r\n"));
            assert!([0, edited.matches('\n').count()].contains(&edited.matches("\r\n").count()), "{edited:?}");
            assert_eq!(edited.starts_with('\u{feff}'), text.starts_with('\u{feff}'));
        };

        let new = [
            ("r0", case("new")),
            ("r1", Item::Finding(toml::from_str("id = \"f\\n\"\nseen = 'hung'\ndifferences = 3").unwrap())),
            ("r1", Item::Capability("c".into())),
            ("two\nlines", case("x")),
        ];
        let new = new.map(|(reason, item)| (reason.to_owned(), item)).to_vec();
        let grown = after(&text, |editor| new.iter().for_each(|(reason, item)| assert!(add(editor, item, reason))));
        assert_eq!(listing(&grown), sorted([listing(&text), new]));
        assert!(is_within(&text, &grown), "{text}\n{grown}");
        keeps(&grown, "after <");

        let pruned =
            after(&text, |editor| chosen.iter().for_each(|(_, item)| assert!(editor.remove(item, None).unwrap())));
        assert_eq!(listing(&pruned), others);
        assert!(is_within(&pruned, &text), "{text}\n{pruned}");
        keeps(&pruned, "above <");
        let is_spared = |line: &&str| {
            others.iter().any(|(_, item)| matches!(item, Item::Case(case) if line.contains(&case.scenario)))
        };
        for comment in text.lines().filter(is_spared).filter_map(|line| Some(line.split_once("# after")?.1)) {
            assert!(pruned.contains(comment), "{text}\n{pruned}");
        }

        let moved = after(&text, |editor| {
            chosen.iter().for_each(|(reason, item)| assert_eq!(add(editor, item, "r1"), reason != "r1"))
        });
        assert_eq!(
            listing(&moved),
            sorted([others, chosen.into_iter().map(|(_, item)| ("r1".into(), item)).collect()])
        );
        keeps(&moved, "after <");
        keeps(&moved, "above <");
    }
}
