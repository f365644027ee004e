//! The tokens of GoogleSQL, and of the templates that teams put around it.

use std::ops::Range;

use winnow::Parser;
use winnow::combinator::{alt, dispatch, fail, opt, peek, repeat};
use winnow::error::EmptyError;
use winnow::token::{any, one_of, rest, take_till, take_until, take_while};

type Lexed<T> = Result<T, EmptyError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, or a name without quotes.
    Word,
    /// It takes its point and its letters with it, as in `1.5e3` and `0xFF`.
    Number,
    /// A string or bytes, with any prefix.
    String,
    QuotedName,
    /// `{{ x }}`, `${x}`, `{x}` or `@x`.
    Placeholder,
    /// `{% ... %}`.
    TemplateTag,
    Symbol(char),
    Comment,
    /// A string, name or comment that is never closed, with all that follows it.
    Unclosed,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Token<'a> {
    /// The first token of `sql` at or after `offset`.
    pub fn at(sql: &'a str, offset: usize) -> Self {
        let remainder = sql[offset..].trim_start();
        let start = sql.len() - remainder.len();
        let (kind, text) =
            token.with_taken().parse_next(&mut { remainder }).unwrap_or((Kind::End, ""));
        Self { kind, text, start }
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn is_keyword(&self, keyword: &str) -> bool {
        self.kind == Kind::Word && self.text.eq_ignore_ascii_case(keyword)
    }

    pub fn is_template(&self) -> bool {
        matches!(self.kind, Kind::Placeholder | Kind::TemplateTag)
    }

    pub fn is_any_keyword(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.is_keyword(keyword))
    }
}

fn token(input: &mut &str) -> Lexed<Kind> {
    let symbol = || any.map(Kind::Symbol);
    dispatch! { peek(any);
        '\'' | '"' => string,
        'r' | 'R' | 'b' | 'B' => alt((prefixed_string, word.value(Kind::Word))),
        '0'..='9' => take_while(1.., |c| is_word_character(c) || c == '.').value(Kind::Number),
        first if is_word_character(first) => word.value(Kind::Word),
        '`' => alt((quoted("`").value(Kind::QuotedName), unclosed)),
        '#' => rest_of_line.value(Kind::Comment),
        '-' => alt((("--", rest_of_line).value(Kind::Comment), symbol())),
        '/' => alt((enclosed("/*", "*/").value(Kind::Comment), ("/*", unclosed).value(Kind::Unclosed), symbol())),
        '{' | '$' | '@' => alt((template, symbol())),
        _ => symbol(),
    }
    .parse_next(input)
}

/// Letters of other scripts count, so that such a name gets one clear error.
fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn word(input: &mut &str) -> Lexed<()> {
    take_while(1.., is_word_character).void().parse_next(input)
}

fn rest_of_line(input: &mut &str) -> Lexed<()> {
    take_till(0.., ['\n', '\r']).void().parse_next(input)
}

fn unclosed(input: &mut &str) -> Lexed<Kind> {
    rest.value(Kind::Unclosed).parse_next(input)
}

fn enclosed<'a>(open: &'static str, close: &'static str) -> impl Parser<&'a str, (), EmptyError> {
    (open, take_until(0.., close), close).void()
}

fn template(input: &mut &str) -> Lexed<Kind> {
    alt((
        enclosed("{#", "#}").value(Kind::Comment),
        enclosed("{%", "%}").value(Kind::TemplateTag),
        enclosed("{{", "}}").value(Kind::Placeholder),
        enclosed("${", "}").value(Kind::Placeholder),
        // Searching again from each later opener would take time in proportion to their square.
        (alt(("{#", "{%", "{{", "${")), unclosed).value(Kind::Unclosed),
        ('{', word, '}').value(Kind::Placeholder),
        (one_of(['@', '$']), word).value(Kind::Placeholder),
    ))
    .parse_next(input)
}

fn prefixed_string(input: &mut &str) -> Lexed<Kind> {
    take_while(1..=2, ['r', 'R', 'b', 'B']).parse_next(input)?;
    string(input)
}

fn string(input: &mut &str) -> Lexed<Kind> {
    let quotes = peek(alt(("'''", "\"\"\"", "'", "\""))).parse_next(input)?;
    alt((quoted(quotes).value(Kind::String), unclosed)).parse_next(input)
}

/// Text between `quotes`. A backslash hides the next character, also in a raw string.
fn quoted<'a>(quotes: &'a str) -> impl Parser<&'a str, (), EmptyError> {
    let quote = quotes.chars().next().unwrap_or_default();
    let is_triple = quotes.len() == 3;
    let is_special = move |c: char| c == quote || c == '\\' || c == '\n' && !is_triple;
    let lone_quote = move |input: &mut &'a str| match opt(peek(quotes)).parse_next(input)? {
        None => one_of(quote).void().parse_next(input),
        Some(_) => fail(input),
    };
    let part = alt((take_till(1.., is_special).void(), ('\\', any).void(), lone_quote));
    (quotes, repeat::<_, _, (), _, _>(0.., part), quotes).void()
}
