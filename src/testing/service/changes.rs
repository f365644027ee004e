//! Applies rows, upserts and deletes to a table.

use serde_json::Value;

use super::LiveTable;

/// A decoded row, in the REST API's form.
pub struct Row {
    pub cells: Value,
    /// None for a plain row.
    pub is_upsert: Option<bool>,
    /// The sections of its `_CHANGE_SEQUENCE_NUMBER`.
    pub sequence: Option<Vec<u64>>,
}

impl LiveTable {
    /// The changes of one request have no order in BigQuery. Here the first to a key wins, which is the worst.
    pub(super) fn apply(&mut self, mut rows: Vec<Row>) {
        if rows[0].is_upsert.is_none() {
            return self.rows.extend(rows.into_iter().map(|row| row.cells));
        }
        rows.reverse();
        let key_columns = self.key_columns();
        let key_of = |row: &Value| -> String {
            key_columns.iter().map(|&column| row["f"][column].to_string()).collect()
        };
        for Row { cells, is_upsert, sequence } in rows {
            let key = key_of(&cells);
            if let Some(sequence) = sequence {
                let highest = self.sequences.entry(key.clone()).or_default();
                if sequence < *highest {
                    continue;
                }
                *highest = sequence;
            }
            self.rows.retain(|old| key_of(old) != key);
            if is_upsert != Some(false) {
                self.rows.push(cells);
            }
        }
    }

    /// The first column stands in for a primary key that the table does not state.
    fn key_columns(&self) -> Vec<usize> {
        let Some(names) = self.resource["tableConstraints"]["primaryKey"]["columns"].as_array()
        else {
            return vec![0];
        };
        let columns = self.resource["schema"]["fields"].as_array().into_iter().flatten();
        let is_key = |column: &Value| {
            let name = column["name"].as_str().unwrap_or_default();
            names.iter().filter_map(Value::as_str).any(|key| key.eq_ignore_ascii_case(name))
        };
        columns.enumerate().filter(|(_, column)| is_key(column)).map(|(index, _)| index).collect()
    }
}
