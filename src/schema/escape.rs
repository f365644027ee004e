//! Keeps users' text from being read as anything but text.

use std::borrow::Cow;

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

/// Spells out the characters that could end a line, drive a terminal or reverse the text.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    use GeneralCategory::{Format, LineSeparator, ParagraphSeparator};
    let is_hidden = |c: char| {
        // The two joiners are part of ordinary Persian, Indic and emoji text.
        let may_hide = !c.is_ascii() && !matches!(c, '\u{200c}' | '\u{200d}');
        c.is_control()
            || may_hide
                && matches!(c.general_category(), Format | LineSeparator | ParagraphSeparator)
    };
    let is_plain = text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte));
    if is_plain || !text.contains(is_hidden) {
        return text.into();
    }
    let spell = |c: char| if is_hidden(c) { c.escape_default().collect() } else { String::from(c) };
    text.chars().map(spell).collect()
}

/// Escapes one line, so that Markdown shows it as it is written.
pub(crate) fn escape_markdown(line: &str) -> Cow<'_, str> {
    let bytes = line.as_bytes();
    let start = line.len() - line.trim_start().len();
    let after_number =
        start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_letter = |index: usize| bytes.get(index).is_some_and(u8::is_ascii_alphanumeric);
    let is_markup = |index: usize| match bytes[index] {
        b'\\' | b'`' | b'*' | b'[' | b']' | b'<' | b'>' | b'~' | b'|' => true,
        b'_' => !(is_letter(index.wrapping_sub(1)) && is_letter(index + 1)),
        b'&' => {
            bytes.get(index + 1).is_some_and(|next| next.is_ascii_alphabetic() || *next == b'#')
        }
        b'#' | b'-' | b'+' | b'=' => index == start,
        b'.' | b')' => index == after_number && index > start && !is_letter(index + 1),
        _ => false,
    };
    let (mut escaped, mut copied) = (String::new(), 0);
    for index in (0..bytes.len()).filter(|&index| is_markup(index)) {
        escaped.extend([&line[copied..index], "\\"]);
        copied = index;
    }
    if escaped.is_empty() { line.into() } else { (escaped + &line[copied..]).into() }
}
