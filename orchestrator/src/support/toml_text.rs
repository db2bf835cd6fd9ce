//! Adds to and erases from the text of a TOML file, leaving every other byte as it is.

use std::ops::Range;

use itertools::Itertools;
use serde_json::Value;
use toml_parser::Source;
use toml_parser::lexer::TokenKind::{self, Comma, Comment, LeftCurlyBracket, LeftSquareBracket, Newline, Whitespace};

use super::text_file::Edit;

/// The text of a value or of a `key = value` pair, and the comment to put after it with its leading space.
pub struct Member {
    pub text: String,
    pub comment: String,
}

/// What becomes of the comment at the end of a line when the rest of the line is erased.
#[derive(Clone, Copy, PartialEq)]
pub enum Comments {
    Keep,
    Erase,
}

struct Token {
    kind: TokenKind,
    span: Range<usize>,
    erased: Option<Comments>,
}

impl Token {
    fn is_code(&self) -> bool {
        !matches!(self.kind, Whitespace | Comment | Newline | TokenKind::Eof)
    }
}

/// Valid TOML that ends with a newline.
pub struct TomlText<'a> {
    text: &'a str,
    tokens: Vec<Token>,
}

impl<'a> TomlText<'a> {
    pub fn new(text: &'a str) -> Self {
        let tokens = Source::new(text).lex();
        let tokens = tokens.map(|token| Token {
            kind: token.kind(),
            span: token.span().start()..token.span().end(),
            erased: None,
        });
        Self { text, tokens: tokens.collect() }
    }

    fn index(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.span.end <= offset)
    }

    /// The tokens of the line that holds this one, with its newline.
    fn line(&self, index: usize) -> Range<usize> {
        let is_newline = |token: &Token| token.kind == Newline;
        let start = self.tokens[..index].iter().rposition(is_newline).map_or(0, |newline| newline + 1);
        start..self.tokens[index..].iter().position(is_newline).map_or(self.tokens.len(), |end| index + end + 1)
    }

    fn code_among(&self, mut indices: impl Iterator<Item = usize>) -> Option<usize> {
        indices.find(|&index| self.tokens[index].is_code() && self.tokens[index].erased.is_none())
    }

    /// Where the line after this span starts.
    pub fn next_line(&self, span: &Range<usize>) -> usize {
        self.tokens[self.line(self.index(span.end - 1)).end - 1].span.end
    }

    /// The space before the first thing on the line.
    pub fn indent(&self, offset: usize) -> &'a str {
        let first = &self.tokens[self.line(self.index(offset)).start];
        if first.kind == Whitespace { &self.text[first.span.clone()] } else { "" }
    }

    /// The comment after a value that has its line to itself.
    pub fn own_comment(&self, span: &Range<usize>) -> Option<&'a str> {
        let (first, last) = (self.index(span.start), self.index(span.end - 1));
        let line = self.line(first);
        let is_alone = line.contains(&last)
            && (line.start..first)
                .chain(last + 1..line.end)
                .all(|at| !self.tokens[at].is_code() || self.tokens[at].kind == Comma);
        let comment = self.tokens[line].iter().find(|token| token.kind == Comment).filter(|_| is_alone)?;
        Some(&self.text[self.text[..comment.span.start].trim_end().len()..comment.span.end])
    }

    /// Adds members at the end of the array or inline table with this span.
    pub fn append(&self, container: &Range<usize>, members: &[Member]) -> Vec<Edit> {
        let closer = self.index(container.end - 1);
        let last = self.code_among((0..closer).rev()).expect("a bracket opens it");
        let is_empty = matches!(self.tokens[last].kind, LeftSquareBracket | LeftCurlyBracket);
        let comma = if is_empty || self.tokens[last].kind == Comma { "" } else { "," };
        let (line, end) = (self.line(closer), self.tokens[last].span.end);
        let last_starts_a_line = !self.line(last).contains(&self.index(container.start));
        let indent = format!("{}{}", self.indent(end - 1), if last_starts_a_line { "" } else { "  " });
        if !line.contains(&last) {
            let start = self.tokens[line.start].span.start;
            return vec![(end..end, comma.to_owned()), (start..start, lines(members, &indent))];
        }
        // A new line would take over this one's comment, and TOML 1.0 allows none between an inline table's keys.
        let has_comment = self.tokens[line].iter().any(|token| token.kind == Comment);
        let stays_on_the_line = has_comment || self.text[container.clone()].starts_with('{');
        let added = if stays_on_the_line && members.iter().all(|member| member.comment.is_empty()) {
            format!("{comma} {}", members.iter().map(|member| &member.text).join(", "))
        } else {
            format!("{comma}\n{}{}", lines(members, &indent), self.indent(container.start))
        };
        vec![(end..end, added)]
    }

    /// Marks a value, a pair or a header for `without_erased`, with the comma that sets it off.
    pub fn erase(&mut self, span: &Range<usize>, comments: Comments) {
        let (first, last) = (self.index(span.start), self.index(span.end - 1));
        let is_comma = |index: &usize| self.tokens[*index].kind == Comma;
        let after = self.code_among(last + 1..self.tokens.len()).filter(is_comma);
        let before = self.code_among((self.line(first).start..first).rev()).filter(is_comma);
        let comma = after.filter(|after| self.line(last).contains(after)).or(before).or(after);
        for index in (first..=last).chain(comma) {
            let token = &mut self.tokens[index];
            if token.is_code() && token.erased.is_none() {
                token.erased = Some(comments);
            }
        }
    }

    pub fn without_erased(&self) -> String {
        self.tokens.split_inclusive(|token| token.kind == Newline).map(|line| self.rest_of(line)).collect()
    }

    fn rest_of(&self, line: &[Token]) -> String {
        let is_erased = |token: &Token| token.erased.is_some();
        let code = || line.iter().filter(|token| token.is_code());
        let keeps_comment =
            line.iter().any(|token| token.kind == Comment) && code().any(|token| token.erased == Some(Comments::Keep));
        if code().any(is_erased) && code().all(is_erased) && !keeps_comment {
            return String::new();
        }
        let mut rest = String::new();
        for (index, token) in line.iter().enumerate().filter(|(_, token)| !is_erased(token)) {
            let follows_erased = index > 0 && is_erased(&line[index - 1]);
            if token.kind == Whitespace && follows_erased && (rest.is_empty() || rest.ends_with([' ', '\t', '['])) {
                continue;
            }
            if follows_erased
                && matches!(token.kind, Newline | TokenKind::RightSquareBracket)
                && !rest.trim().is_empty()
            {
                rest.truncate(rest.trim_end().len());
            }
            rest += &self.text[token.span.clone()];
        }
        rest
    }
}

/// Each member on a line of its own.
pub fn lines(members: &[Member], indent: &str) -> String {
    members.iter().map(|Member { text, comment }| format!("{indent}{text},{comment}\n")).collect()
}

/// Each key of an object that has a value, as `key = value`.
pub fn pairs(object: &Value) -> impl Iterator<Item = String> {
    let members = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    members.map(|(key, value)| format!("{} = {}", toml_edit::Key::new(key), inline(value)))
}

/// The value on one line, so that a file's line endings cannot change it.
pub fn inline(value: &Value) -> String {
    match value {
        Value::String(text) if !text.contains('\n') => toml_edit::Value::from(text).to_string(),
        Value::Object(_) => format!("{{ {} }}", pairs(value).join(", ")),
        _ => value.to_string(),
    }
}
