//! Reads what follows `PARTITION BY`.

use super::parser::{Parsed, Parser};
use crate::schema::table::Draft;
use crate::schema::{PartitionRange, RangePartitioning, TimePartitioning, TimeUnit, Type};

const FORMS: &str = "write a DATE column, DATE(column), TIMESTAMP_TRUNC(column, DAY), \
                     _PARTITIONDATE or RANGE_BUCKET(column, GENERATE_ARRAY(0, 100, 10))";

impl Parser<'_> {
    pub fn partitioning(&mut self, draft: &mut Draft) -> Parsed<()> {
        let mut ahead = self.cursor;
        let first = ahead.advance();
        if !ahead.pass('(') {
            return self.by_date_column(draft);
        }
        let is_truncated =
            first.is_any_keyword(&["DATE_TRUNC", "DATETIME_TRUNC", "TIMESTAMP_TRUNC"]);
        if !is_truncated && !first.is_any_keyword(&["DATE", "RANGE_BUCKET"]) {
            let message = format!("a table cannot be partitioned by `{}`", first.text);
            return Err(self.error(first.span(), message, FORMS));
        }
        self.cursor = ahead;
        let column = self.name()?;
        if first.is_keyword("RANGE_BUCKET") {
            let range = self.partition_range()?;
            draft.properties.range_partitioning =
                Some(RangePartitioning { field: column.into(), range });
        } else {
            let unit = if is_truncated { self.time_unit()? } else { TimeUnit::Day };
            draft.properties.time_partitioning = Some(by_time(&column, unit));
        }
        self.expect(')', FORMS)
    }

    fn by_date_column(&mut self, draft: &mut Draft) -> Parsed<()> {
        let span = self.cursor.next.span();
        let name = self.name()?;
        let column = draft.columns.iter().find(|column| column.name.eq_ignore_ascii_case(&name));
        if let Some(kind @ (Type::Timestamp | Type::DateTime)) = column.map(|column| &column.kind) {
            let message = format!("a {kind} cannot partition a table as it is");
            self.error(span, message, &format!("write DATE({name})"));
        }
        draft.properties.time_partitioning = Some(by_time(&name, TimeUnit::Day));
        Ok(())
    }

    /// `, UNIT`.
    fn time_unit(&mut self) -> Parsed<TimeUnit> {
        self.expect(',', FORMS)?;
        let unit = TimeUnit::try_from(self.cursor.next.text.to_owned());
        let unit = unit.map_err(|_| self.expected("HOUR, DAY, MONTH or YEAR", FORMS))?;
        self.cursor.advance();
        Ok(unit)
    }

    /// `, GENERATE_ARRAY(START, END[, INTERVAL])`.
    fn partition_range(&mut self) -> Parsed<PartitionRange> {
        self.expect(',', FORMS)?;
        self.expect_keywords(&["GENERATE_ARRAY"], FORMS)?;
        self.expect('(', FORMS)?;
        let start = self.integer()?;
        self.expect(',', FORMS)?;
        let end = self.integer()?;
        let interval = if self.cursor.pass(',') { self.integer()? } else { 1 };
        self.expect(')', FORMS)?;
        Ok(PartitionRange { start, end, interval })
    }
}

fn by_time(column: &str, unit: TimeUnit) -> TimePartitioning {
    let is_ingestion_time =
        ["_PARTITIONDATE", "_PARTITIONTIME"].iter().any(|name| name.eq_ignore_ascii_case(column));
    let field = (!is_ingestion_time).then(|| column.to_owned());
    TimePartitioning { unit, field, ..TimePartitioning::default() }
}
