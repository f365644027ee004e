//! Turns shapes into columns, and says where a type had to be widened.

use super::{Candidates, Fields, Hint, OddSpelling, Shape, Widening};
use crate::diagnostic::{Diagnostic, Diagnostics, Remedy};
use crate::layout::is_cdc_column;
use crate::row::Misreading;
use crate::schema::{Column, Mode, Type, fold_case};

pub(super) struct ColumnMaker<'a> {
    /// Whether the pseudo-columns of change data capture are expected among the keys.
    pub cdc: bool,
    pub widenings: &'a mut Vec<Widening>,
    pub problems: Diagnostics,
    pub hints: Vec<Hint>,
    /// Whether some column has a number such as `1,75`.
    pub has_decimal_commas: bool,
}

pub(super) fn has_decimal_commas(fields: &Fields) -> bool {
    fields.shapes.iter().any(|shape| !shape.candidates.contains(Candidates::NO_DECIMAL_COMMA))
}

impl ColumnMaker<'_> {
    /// Adds a column for each of the `fields` that the `columns` lack, at any depth.
    pub fn add_missing(&mut self, columns: &mut Vec<Column>, fields: &Fields, parent: &str) {
        let indexed = columns.iter().enumerate();
        let known: std::collections::HashMap<_, _> =
            indexed.map(|(index, column)| (fold_case(&column.name).into_owned(), index)).collect();
        for shape in &fields.shapes {
            let path = format!("{parent}{}", shape.name);
            match known.get(&*fold_case(&shape.name)) {
                Some(&index) => self.extend(&mut columns[index], shape, &path),
                None if parent.is_empty() && is_cdc_column(&shape.name) => {
                    self.check_change_key(shape)
                }
                None => columns.extend(self.column(shape, &path)),
            }
        }
    }

    /// For a column of the base, whose own values the encoder has checked.
    fn extend(&mut self, column: &mut Column, shape: &Shape, path: &str) {
        if !column.is_writable() {
            self.report(
                shape,
                format!("the rows have `{path}`, for which BigQuery takes no value"),
                None,
            );
        } else if let Type::Record(fields) = &mut column.kind {
            if !shape.candidates.contains(Candidates::RECORD) {
                let message =
                    format!("`{path}` is a RECORD, but has keys that cannot all be its fields");
                self.report(shape, message, None);
            }
            self.add_missing(fields, &shape.fields, &format!("{path}."));
        }
    }

    fn check_change_key(&mut self, shape: &Shape) {
        if !self.cdc {
            let message =
                format!("`{}` makes the rows upserts and deletes, and is no column", shape.name);
            self.report(shape, message, Some(Remedy::ReadRowsAsChanges));
        }
    }

    fn column(&mut self, shape: &Shape, path: &str) -> Option<Column> {
        let mut candidates = shape.candidates;
        // A RECORD needs a field.
        if shape.fields.shapes.is_empty() {
            candidates = candidates.without(Candidates::RECORD);
        }
        let doubt = match shape.odd_spelling() {
            Some(OddSpelling::Text(misreading, example)) => Some((*misreading, example)),
            // As a number, 1.200 would be a thousand times too small.
            Some(OddSpelling::Thousands(example))
                if self.has_decimal_commas
                    && candidates.contains(Candidates::GROUPED_INTEGER)
                    && !candidates.contains(Candidates::INT64) =>
            {
                candidates = candidates.without(Candidates::NUMBER);
                Some((Misreading::Thousands, example))
            }
            _ => None,
        };
        self.hints.extend(doubt.map(|(misreading, example)| Hint {
            column: path.to_owned(),
            example: example.clone(),
            misreading,
        }));
        let Some((mut kind, mode)) = candidates.choice() else {
            let message = format!(
                "no type holds all of `{path}`: it mixes other values with NaN, with JSON that is nearly 500 deep, or with strings that hold JSON"
            );
            self.report(shape, message, Some(Remedy::ChooseJsonStrings));
            return None;
        };
        self.note_widenings(shape, path);
        if let Type::Record(fields) = &mut kind {
            self.add_missing(fields, &shape.fields, &format!("{path}."));
        }
        Some(Column::new(&*shape.name, kind).with_mode(mode))
    }

    fn note_widenings(&mut self, shape: &Shape, path: &str) {
        let has_values = |remaining: &Candidates| !remaining.contains(Candidates::NO_VALUE);
        let mut earlier: Option<String> = None;
        for (remaining, place) in
            shape.history.iter().filter(|(remaining, _)| has_values(remaining))
        {
            let Some((kind, mode)) = remaining.choice() else { return };
            let current = in_words(&kind, mode);
            if let Some(from) = earlier.replace(current.clone()).filter(|from| *from != current) {
                self.widenings.push(Widening::new(path, from, current, place));
            }
        }
    }

    fn report(&mut self, shape: &Shape, message: String, remedy: Option<Remedy>) {
        let mut places = shape.history.iter();
        let fatal =
            places.find(|(remaining, _)| remaining.choice().is_none()).or(shape.history.last());
        let error = Diagnostic::error(match fatal {
            Some((_, place)) => format!("{}:{}: {message}", place.file.display(), place.line),
            None => message,
        });
        self.problems.push(remedy.into_iter().fold(error, Diagnostic::with_remedy));
    }
}

/// A type and a mode, as in `REPEATED STRING`.
pub(super) fn in_words(kind: &Type, mode: Mode) -> String {
    if mode == Mode::Nullable { kind.to_string() } else { format!("{} {kind}", mode.name()) }
}
