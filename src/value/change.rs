//! The two pseudo-columns of change data capture.

use std::io::Write;

use super::error::expected;
use super::{Cause, Error, Excess, MAX_TEXT, TextSpace};

/// What BigQuery does with a row: its `_CHANGE_TYPE`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ChangeType {
    /// Replaces the row with the same primary key, or adds it.
    Upsert,
    /// Removes the row with the same primary key.
    Delete,
}

impl ChangeType {
    pub(crate) fn parse(text: &[u8], _: Excess) -> Result<Self, Cause> {
        let is_named = |change: &Self| text.trim_ascii().eq_ignore_ascii_case(change.name());
        [Self::Upsert, Self::Delete]
            .into_iter()
            .find(is_named)
            .ok_or(expected!(Malformed, "UPSERT or DELETE"))
    }

    pub(crate) fn write_text(&self, space: &mut TextSpace) -> usize {
        space[..6].copy_from_slice(self.name());
        6
    }

    fn name(self) -> &'static [u8; 6] {
        match self {
            Self::Upsert => b"UPSERT",
            Self::Delete => b"DELETE",
        }
    }
}

/// Which of two changes to one key wins: its `_CHANGE_SEQUENCE_NUMBER`.
///
/// It is one to four numbers that compare from the left. As text they are hexadecimal: `1A/FF`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChangeSequence([Option<u64>; 4]);

impl ChangeSequence {
    const MALFORMED: Cause =
        expected!(Malformed, "one to four groups of up to 16 hexadecimal digits, joined by /");

    /// A sequence of one to four numbers, the most significant first.
    ///
    /// # Errors
    /// There are no numbers, or more than four.
    pub fn new(numbers: &[u64]) -> Result<Self, Error> {
        match numbers.len() {
            1..=4 => Ok(Self(std::array::from_fn(|index| numbers.get(index).copied()))),
            _ => Err(Self::MALFORMED.making("ChangeSequence", format_args!("{numbers:?}"))),
        }
    }

    pub(crate) fn parse(text: &[u8], _: Excess) -> Result<Self, Cause> {
        let mut groups = text.trim_ascii().split(|&byte| byte == b'/');
        let mut numbers = [None; 4];
        for (number, group) in numbers.iter_mut().zip(&mut groups) {
            let digits = str::from_utf8(group)
                .ok()
                .filter(|digits| digits.len() <= 16 && !digits.starts_with('+'));
            *number = Some(
                digits
                    .and_then(|digits| u64::from_str_radix(digits, 16).ok())
                    .ok_or(Self::MALFORMED)?,
            );
        }
        if groups.next().is_none() { Ok(Self(numbers)) } else { Err(Self::MALFORMED) }
    }

    pub(crate) fn write_text(&self, space: &mut TextSpace) -> usize {
        let mut rest = &mut space[..];
        for number in self.0.iter().flatten() {
            write!(rest, "{number:X}/").expect("four groups fit");
        }
        MAX_TEXT - rest.len() - 1
    }
}

impl From<u64> for ChangeSequence {
    fn from(number: u64) -> Self {
        Self([Some(number), None, None, None])
    }
}

text_forms!(ChangeType);
text_forms!(ChangeSequence);
