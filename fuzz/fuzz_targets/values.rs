//! Whatever parses must display as text that parses to the same value.

#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;

use bqschema::*;

fn round_trip<T: FromStr<Err: Debug> + Display + PartialEq + Debug>(text: &str) {
    if let Ok(value) = text.parse::<T>() {
        assert_eq!(value.to_string().parse::<T>().unwrap(), value);
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    round_trip::<Date>(text);
    round_trip::<Time>(text);
    round_trip::<DateTime>(text);
    round_trip::<Timestamp>(text);
    round_trip::<PicoTimestamp>(text);
    round_trip::<Numeric>(text);
    round_trip::<BigNumeric>(text);
    round_trip::<Interval>(text);
    round_trip::<Range<Timestamp>>(text);
    round_trip::<Json>(text);
    round_trip::<Geography>(text);
    round_trip::<ChangeSequence>(text);
});
