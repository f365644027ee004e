//! Reads the keys and scalar values of objects, and reports those that are malformed.

use std::borrow::Cow;

use serde::de::DeserializeOwned;

use super::node::{self, Entry, Kind, is_key};
use crate::diagnostic::{Diagnostic, Source, closest};
use crate::schema::column::OtherKeys;
use crate::schema::findings::Findings;

pub(super) struct Reader<'a> {
    pub findings: Findings<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { findings: Findings::new(source, Default::default()) }
    }

    /// Sorts an object's entries into the `known` keys and the others. A null counts as absent.
    pub fn keys<'n, const N: usize>(
        &mut self,
        entries: &'n [Entry<'a>],
        known: &[&str; N],
    ) -> ([Option<&'n Entry<'a>>; N], OtherKeys) {
        let mut slots = [None::<&Entry<'_>>; N];
        let mut others = OtherKeys::new();
        for entry in entries.iter().filter(|entry| !entry.value.is_null()) {
            let exact = known.iter().position(|key| *key == entry.key);
            let slot = exact.or_else(|| known.iter().position(|key| is_key(&entry.key, key)));
            let Some(slot) = slot else {
                self.warn_if_mistyped(entry, known);
                others.extend(self.typed(entry).map(|value| (entry.key.to_string(), value)));
                continue;
            };
            match slots[slot] {
                Some(first) if !first.value.has_same_value_as(&entry.value) => {
                    let first_place = self.findings.source.locate(first.key_span.clone());
                    let error = Diagnostic::error(format!("`{}` is given twice", known[slot]))
                        .with_related(first_place, "first given here")
                        .with_help("keep one; if these are two columns, put `}, {` between them, or in YAML a `-`");
                    self.findings.report(entry.key_span.clone(), error);
                }
                _ => slots[slot] = Some(entry),
            }
        }
        (slots, others)
    }

    fn warn_if_mistyped(&mut self, entry: &Entry<'a>, known: &[&str]) {
        let Some(meant) = closest(&entry.key, known.iter().copied()) else { return };
        let message = format!("unknown key `{}`; did you mean `{meant}`?", entry.key);
        let warning = Diagnostic::warning(message).with_help("as it is spelled, it has no effect");
        self.findings.report(entry.key_span.clone(), warning);
    }

    pub fn string(&mut self, entry: &Entry<'a>) -> Option<Cow<'a, str>> {
        if let Some(text) = entry.value.as_str() {
            return Some(text);
        }
        // It is a string with a faulty escape, which serde_json can name.
        if entry.value.kind() == Kind::String {
            return self.typed::<String>(entry).map(Cow::Owned);
        }
        let message = format!("`{}` is {}, not a string", entry.key, entry.value.kind());
        let error = Diagnostic::error(message).with_help("put it in double quotes");
        self.findings.report(entry.value.span(), error);
        None
    }

    pub fn description(&mut self, entry: Option<&Entry<'a>>) -> Option<String> {
        self.string(entry?).filter(|text| !text.is_empty()).map(Cow::into_owned)
    }

    /// Looks the entry's value up in `choices`, or else among the spellings that mean `unset`.
    pub fn choice<T: Copy>(
        &mut self,
        entry: &Entry<'a>,
        what: &str,
        choices: &[(&str, T)],
        unset: &str,
    ) -> Option<T> {
        let written = entry.value.as_word();
        let word = written.trim();
        if word.is_empty() || word.eq_ignore_ascii_case(unset) {
            return None;
        }
        let choice = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        if choice.is_none() {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            self.findings.report(entry.value.span(), Diagnostic::unknown(what, word, &names));
        }
        choice.map(|(_, value)| *value)
    }

    pub fn typed<T: DeserializeOwned>(&mut self, entry: &Entry<'a>) -> Option<T> {
        let report = |error| {
            let message = format!("invalid `{}`: {}", entry.key, node::reason(&error));
            let help = "write it as in the Table resource of BigQuery's REST API";
            self.findings.report(entry.value.span(), Diagnostic::error(message).with_help(help));
        };
        T::deserialize(&entry.value).map_err(report).ok()
    }
}
