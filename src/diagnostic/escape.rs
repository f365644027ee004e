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
