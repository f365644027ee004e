//! Field numbers: a column keeps its number, and no number ever means two things.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::message::Member;
use super::{ProtoType, ValueType, is_cdc_column};
use crate::Wire;
use crate::schema::{Mode, fold_case};

/// Protobuf keeps these for itself.
pub(crate) const FORBIDDEN_NUMBERS: RangeInclusive<u32> = 19_000..=19_999;

/// The numbers that one message has handed out so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Numbers {
    /// By the column's name, case folded.
    pub columns: HashMap<String, Numbered>,
    /// Sorted, and no two touch.
    pub reserved: Vec<RangeInclusive<u32>>,
}

/// A number, and all that makes up its meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Numbered {
    pub number: u32,
    /// The column's `Type::name`.
    pub column_type: String,
    pub proto_type: ProtoType,
    pub is_repeated: bool,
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

impl Numbered {
    /// Whether the member's values would mean what this number's have meant.
    fn suits(&self, member: &Member<'_>, wire: Wire) -> bool {
        let has_same_wire_type = match member.value_type {
            // The bounds of a range are always numbered 1 and 2, so it changes its number for them.
            ValueType::Range(element) => {
                let bound_type = ValueType::of(&element.into()).proto_type(wire);
                let mut bounds = self.nested.iter().flat_map(|bounds| bounds.columns.values());
                bounds.all(|bound| bound.proto_type == bound_type)
            }
            other => other.proto_type(wire) == self.proto_type,
        };
        has_same_wire_type
            && self.column_type == member.column.kind.name()
            && self.is_repeated == (member.column.mode == Mode::Repeated)
    }
}

impl Numbers {
    /// The record of a message that has none.
    pub(super) fn none() -> &'static Self {
        static NONE: LazyLock<Numbers> = LazyLock::new(Numbers::default);
        &NONE
    }

    pub(super) fn assign(&self, members: &[Member<'_>], wire: Wire) -> Assignment<'_> {
        let recorded = |member: &Member<'_>| {
            let same_name = self.columns.get(fold_case(&member.column.name).as_ref());
            same_name.filter(|field| field.suits(member, wire))
        };
        let kept: Vec<_> = members.iter().map(recorded).collect();
        let in_use: HashSet<_> = kept.iter().flatten().map(|field| field.number).collect();
        let dropped: Vec<_> =
            self.columns.iter().filter(|(_, field)| !in_use.contains(&field.number)).collect();

        // Turning CDC on or off for one run does not make a record outdated.
        let is_known = |(member, kept): (&Member<'_>, &Option<_>)| {
            kept.is_some() || member.value_type.is_cdc()
        };
        let is_recorded = dropped.iter().all(|(name, _)| is_cdc_column(name))
            && members.iter().zip(&kept).all(is_known);

        let retired = dropped.iter().map(|(_, field)| field.number..=field.number);
        let reserved = merged(self.reserved.iter().cloned().chain(retired).collect());
        let barred = merged(reserved.iter().cloned().chain([FORBIDDEN_NUMBERS]).collect());
        let mut highest = self.columns.values().map(|field| field.number).max().unwrap_or(0);
        let fields = kept.iter().map(|kept| match kept {
            Some(field) => {
                let nested = field.nested.as_deref().unwrap_or(Self::none());
                AssignedNumber { number: field.number, nested }
            }
            None => {
                highest += 1;
                highest = range_holding(&barred, highest).map_or(highest, |range| range.end() + 1);
                AssignedNumber { number: highest, nested: Self::none() }
            }
        });
        Assignment { fields: fields.collect(), reserved, is_recorded }
    }
}

#[cfg(feature = "builder")]
impl Numbers {
    /// Whether some field, at any depth, has a type that only the packed wire gives its column.
    pub fn has_packed_field(&self) -> bool {
        self.columns.values().any(|field| match &field.nested {
            Some(nested) => nested.has_packed_field(),
            None => {
                let has_two_wires = ["TIME", "DATETIME", "NUMERIC", "BIGNUMERIC"];
                has_two_wires.contains(&&*field.column_type)
                    && field.proto_type != ProtoType::String
            }
        })
    }

    /// Whether these numbers could have grown out of the `earlier` ones, and kept at least one.
    pub fn continues(&self, earlier: &Self) -> bool {
        let is_kept = |(column, old): (&String, &Numbered)| {
            self.columns.get(column).is_some_and(|field| field.number == old.number)
        };
        earlier.columns.iter().any(is_kept) && self.respects(earlier)
    }

    /// Whether each of the `earlier` numbers still has its column, or is reserved.
    fn respects(&self, earlier: &Self) -> bool {
        let reserved = &self.reserved;
        let keeps_field = |(column, old): (&String, &Numbered)| match self
            .columns
            .get(column)
            .filter(|field| field.number == old.number)
        {
            Some(field) => field.nested.iter().zip(&old.nested).all(|(new, old)| new.respects(old)),
            None => range_holding(reserved, old.number).is_some(),
        };
        earlier.columns.iter().all(keeps_field)
            && earlier.reserved.iter().all(|range| covers(reserved, range))
    }
}

/// The one of some sorted `ranges` that has this number.
fn range_holding(ranges: &[RangeInclusive<u32>], number: u32) -> Option<&RangeInclusive<u32>> {
    let candidate = ranges.get(ranges.partition_point(|range| *range.end() < number));
    candidate.filter(|range| range.contains(&number))
}

/// Whether all of `range` is in some `ranges`, which are sorted and do not touch.
pub(crate) fn covers(ranges: &[RangeInclusive<u32>], range: &RangeInclusive<u32>) -> bool {
    range_holding(ranges, *range.start()).is_some_and(|holder| holder.contains(range.end()))
}

/// Sorts ranges and joins those that touch.
pub(crate) fn merged(mut ranges: Vec<RangeInclusive<u32>>) -> Vec<RangeInclusive<u32>> {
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
