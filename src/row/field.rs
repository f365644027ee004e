//! How each type of value goes on the wire.

use super::{Buffer, Record};
use crate::value::{ChangeSequence, ChangeType, TextSpace};
use crate::{
    BigNumeric, Date, DateTime, Geography, Interval, Json, Numeric, PicoTimestamp, Range, Time,
    Timestamp, Wire,
};

/// Anything that a column can hold. The implementations here are all that there is need for.
pub trait Value: Sized {
    /// Writes one field.
    #[doc(hidden)]
    fn encode_field(&self, number: u32, out: &mut Buffer);

    /// Whether an array of these is one field of bare elements.
    #[doc(hidden)]
    #[inline]
    fn is_packed(_: Wire) -> bool {
        false
    }

    /// Writes one element of a packed array.
    #[doc(hidden)]
    fn encode_element(&self, _: &mut Buffer) {}

    #[doc(hidden)]
    #[inline]
    fn encode_array(values: &[Self], number: u32, out: &mut Buffer) {
        if Self::is_packed(out.wire) {
            let open = out.open(number, 1);
            values.iter().for_each(|value| value.encode_element(out));
            out.close(open);
        } else {
            values.iter().for_each(|value| value.encode_field(number, out));
        }
    }
}

/// `$bits` is the varint. With `or text`, the type is a string on the text wire.
macro_rules! varint {
    ($type:ty, |$value:ident| $bits:expr $(, or $text:ident)?) => {
        impl Value for $type {
            #[inline(always)]
            fn encode_field(&self, number: u32, out: &mut Buffer) {
                $(if out.wire == Wire::Text {
                    return out.short_field(number, |space| self.$text(space));
                })?
                let $value = *self;
                out.varint_field(number, $bits);
            }

            #[inline]
            fn is_packed(_wire: Wire) -> bool {
                true $(&& { let _ = Self::$text; _wire == Wire::Packed })?
            }

            #[inline]
            fn encode_element(&self, out: &mut Buffer) {
                let $value = *self;
                out.varint($bits);
            }
        }
    };
}
varint!(i64, |number| number as u64);
varint!(bool, |flag| flag.into());
varint!(Date, |date| i64::from(date.unix_days()) as u64);
varint!(Timestamp, |instant| instant.unix_micros() as u64);
varint!(Time, |time| time.packed() as u64, or write_text);
varint!(DateTime, |both| both.packed() as u64, or write_text);

impl Value for f64 {
    #[inline]
    fn encode_field(&self, number: u32, out: &mut Buffer) {
        out.fixed64_field(number, self.to_bits());
    }

    #[inline]
    fn is_packed(_: Wire) -> bool {
        true
    }

    #[inline]
    fn encode_element(&self, out: &mut Buffer) {
        out.fixed64(self.to_bits());
    }
}

macro_rules! delimited {
    ($($type:ty),+ => |$value:ident, $number:ident, $out:ident| $body:expr) => {$(
        impl Value for $type {
            #[inline(always)]
            fn encode_field(&self, $number: u32, $out: &mut Buffer) {
                let $value = self;
                $body
            }
        }
    )+};
}
delimited!(Vec<u8> => |bytes, number, out| out.bytes_field(number, bytes));
delimited!(String, Json, Geography => |text, number, out| out.bytes_field(number, text.as_str().as_bytes()));
delimited!(PicoTimestamp, Interval, ChangeType, ChangeSequence => |value, number, out| {
    out.short_field(number, |space| value.write_text(space))
});
delimited!(Numeric, BigNumeric => |decimal, number, out| match out.wire {
    Wire::Text => out.short_field(number, |space| decimal.write_text(space)),
    Wire::Packed => out.short_field(number, |space| first_bytes(decimal.packed(), space)),
});

#[inline]
fn first_bytes<const N: usize>((bytes, length): ([u8; N], usize), space: &mut TextSpace) -> usize {
    space[..N].copy_from_slice(&bytes);
    length
}

impl<T: Value + Copy + Ord> Record for Range<T> {
    #[inline]
    fn encode(&self, out: &mut Buffer) {
        out.optional(1, &self.start());
        out.optional(2, &self.end());
    }
}

impl<T: Record> Value for T {
    #[inline]
    fn encode_field(&self, number: u32, out: &mut Buffer) {
        let open = out.open(number, 1);
        self.encode(out);
        out.close(open);
    }
}
