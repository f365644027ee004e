//! Field numbers: a column keeps its number, and no number ever means two things.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::is_cdc_column;
use super::message::Member;
use crate::schema::fold_case;

/// Protobuf keeps these for itself.
const FORBIDDEN: RangeInclusive<u32> = 19_000..=19_999;

/// The numbers that one message has handed out so far.
#[derive(Debug, Default)]
pub(crate) struct Numbers {
    /// By the column's name, case folded.
    pub columns: HashMap<String, Numbered>,
    pub reserved: Vec<RangeInclusive<u32>>,
}

#[derive(Debug)]
pub(crate) struct Numbered {
    pub number: u32,
    /// The column's `Type::name` when it got the number.
    pub kind: String,
    pub nested: Option<Box<Numbers>>,
}

pub(super) struct Assignment<'n> {
    pub fields: Vec<AssignedNumber<'n>>,
    pub reserved: Vec<RangeInclusive<u32>>,
    pub is_recorded: bool,
}

pub(super) struct AssignedNumber<'n> {
    pub number: u32,
    /// The record of the column's own fields.
    pub nested: &'n Numbers,
}

impl Numbers {
    pub(super) fn assign(&self, members: &[Member<'_>]) -> Assignment<'_> {
        static NONE: LazyLock<Numbers> = LazyLock::new(Numbers::default);
        let recorded = |Member { column, .. }: &Member<'_>| {
            let same_name = self.columns.get(fold_case(&column.name).as_ref());
            same_name.filter(|field| field.kind == column.kind.name())
        };
        let kept: Vec<_> = members.iter().map(recorded).collect();
        let in_use: HashSet<_> = kept.iter().flatten().map(|field| field.number).collect();
        let dropped: Vec<_> =
            self.columns.iter().filter(|(_, field)| !in_use.contains(&field.number)).collect();

        // `--cdc` alone does not make a record outdated.
        let is_recorded = dropped.iter().all(|(name, _)| is_cdc_column(name))
            && members
                .iter()
                .zip(&kept)
                .all(|(member, kept)| kept.is_some() || member.value_type.is_cdc());

        let retired = dropped.iter().map(|(_, field)| field.number..=field.number);
        let reserved = merged(self.reserved.iter().cloned().chain(retired).collect());
        let barred = merged(reserved.iter().cloned().chain([FORBIDDEN]).collect());
        let mut last = self.columns.values().map(|field| field.number).max().unwrap_or(0);
        let numbers = kept.iter().map(|kept| match kept {
            Some(field) => AssignedNumber {
                number: field.number,
                nested: field.nested.as_deref().unwrap_or(&NONE),
            },
            None => {
                last += 1;
                let next = barred.get(barred.partition_point(|range| *range.end() < last));
                last = next
                    .filter(|range| range.contains(&last))
                    .map_or(last, |range| range.end() + 1);
                AssignedNumber { number: last, nested: &NONE }
            }
        });
        Assignment { fields: numbers.collect(), reserved, is_recorded }
    }
}

/// Sorts ranges and joins those that touch.
fn merged(mut ranges: Vec<RangeInclusive<u32>>) -> Vec<RangeInclusive<u32>> {
    ranges.sort_by_key(|range| *range.start());
    ranges.dedup_by(|next, kept| {
        let touches = *next.start() <= kept.end() + 1;
        if touches {
            *kept = *kept.start()..=*kept.end().max(next.end());
        }
        touches
    });
    ranges
}
