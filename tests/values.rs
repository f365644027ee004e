//! The value types, against published vectors and against themselves.

use std::fmt::{Debug, Display};
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bqschema::row::{Buffer, Record, Value};
use bqschema::value::{Error, ErrorKind};
use bqschema::*;

struct Packed<T>(T);

impl<T: Value> Record for Packed<T> {
    fn encode(&self, out: &mut Buffer) {
        out.required(1, &self.0);
    }
}

impl<T: Value> Row for Packed<T> {
    const DESCRIPTOR: &[u8] = &[];
    const WIRE: Wire = Wire::Packed;
}

fn packed_hex(decimal: impl Value) -> String {
    let mut batch = Batch::new();
    batch.push(&Packed(decimal)).unwrap();
    batch.rows().next().unwrap()[2..].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Parses, and checks that what is then displayed reads back the same.
fn read<T: FromStr<Err = Error> + Display + PartialEq + Debug>(text: &str) -> Result<T, Error> {
    let value: T = text.parse()?;
    assert_eq!(value.to_string().parse().as_ref(), Ok(&value), "{text}");
    Ok(value)
}

fn shows<T: FromStr<Err = Error> + Display + PartialEq + Debug>(pairs: &[(&str, &str)]) {
    for (text, shown) in pairs {
        assert_eq!(read::<T>(text).map(|value| value.to_string()).as_deref(), Ok(*shown), "{text}");
    }
}

fn refuses<T: FromStr<Err = Error> + Debug>(kind: ErrorKind, texts: &[&str]) {
    for text in texts {
        assert_eq!(text.parse::<T>().expect_err(text).kind(), kind, "{text}");
    }
}

#[test]
fn every_vector_gives_its_wire_value() -> Result<(), Error> {
    let vectors: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("data/vectors.json")).unwrap();
    assert_eq!(vectors.len(), 104);
    for vector in vectors {
        let text = vector["text"].as_str().unwrap();
        let wire = match vector["type"].as_str().unwrap() {
            "DATE" => read::<Date>(text)?.unix_days().to_string(),
            "TIME" => read::<Time>(text)?.packed().to_string(),
            "DATETIME" => read::<DateTime>(text)?.packed().to_string(),
            "TIMESTAMP" => read::<Timestamp>(text)?.unix_micros().to_string(),
            "NUMERIC" => packed_hex(read::<Numeric>(text)?),
            _ => packed_hex(read::<BigNumeric>(text)?),
        };
        assert_eq!(wire, vector["wire"], "{text}");
    }
    Ok(())
}

#[test]
fn timestamps_take_every_documented_form() {
    shows::<Timestamp>(&[
        ("2024-5-7", "2024-05-07T00:00:00Z"),
        ("2024/05/07 UTC", "2024-05-07T00:00:00Z"),
        ("2024-05-07t1:2:3.5z", "2024-05-07T01:02:03.500000Z"),
        ("2024-05-07 12:00-8", "2024-05-07T20:00:00Z"),
        ("2024-05-07 12:00:00 +0530", "2024-05-07T06:30:00Z"),
        ("2016-12-31 23:59:60", "2017-01-01T00:00:00Z"),
        ("2024-05-07T12:00:00.123456000Z", "2024-05-07T12:00:00.123456Z"),
        ("2024-03-10 02:30:00 America/Los_Angeles", "2024-03-10T10:30:00Z"),
        ("2024-11-03 01:30:00 America/Los_Angeles", "2024-11-03T08:30:00Z"),
        ("9999-12-31 23:00:00 Asia/Tokyo", "9999-12-31T14:00:00Z"),
        ("1534680695.25", "2018-08-19T12:11:35.250000Z"),
        ("-1.5", "1969-12-31T23:59:58.500000Z"),
    ]);
    shows::<PicoTimestamp>(&[(
        "1969-12-31 23:59:59.999999999999",
        "1969-12-31T23:59:59.999999999999Z",
    )]);
    refuses::<Timestamp>(
        ErrorKind::Malformed,
        &["", "20240507", "2024-05-07 24:00", "2024-05-07 1:00 PM", "2024-05/07"],
    );
    refuses::<Timestamp>(ErrorKind::Ambiguous, &["01/02/2024 10:00"]);
    refuses::<Timestamp>(ErrorKind::UnknownEpochUnit, &["1.534680695e12", "157766400000"]);
    refuses::<Timestamp>(
        ErrorKind::OutOfRange,
        &["2023-02-29", "0001-01-01 00:30+01", "9999-12-31 23:59:60"],
    );
    refuses::<Timestamp>(ErrorKind::TooPrecise, &["2024-05-07 12:00:00.0000001", "1.0000001"]);
    refuses::<PicoTimestamp>(ErrorKind::TooPrecise, &["2024-05-07 12:00:00.0000000000001"]);
}

#[test]
fn civil_times_have_no_zone() {
    shows::<Time>(&[("7:05", "07:05:00"), ("23:59:60", "00:00:00")]);
    shows::<DateTime>(&[
        ("2024-02-29", "2024-02-29T00:00:00"),
        ("2024-02-29 23:59:60", "2024-03-01T00:00:00"),
    ]);
    refuses::<DateTime>(
        ErrorKind::Malformed,
        &["2024-02-29T00:00:00Z", "2024-02-29T", "2024-02-29 10:00:00."],
    );
    refuses::<Date>(ErrorKind::OutOfRange, &["0000-01-01", "2024-13-01", "1900-02-29"]);
    refuses::<Date>(ErrorKind::Ambiguous, &["1/2/2024", "31.01.2024"]);
}

#[test]
fn decimals_are_exact() {
    shows::<Numeric>(&[
        ("+.50", "0.5"),
        ("5.", "5"),
        ("-0e999999999", "0"),
        ("1.0000000000000", "1"),
        ("12E-3", "0.012"),
    ]);
    refuses::<Numeric>(
        ErrorKind::Malformed,
        &["", ".", "1,5", "1 000", "1e", "NaN", "--1", "0x10"],
    );
    refuses::<Numeric>(ErrorKind::OutOfRange, &["1e29", "-1e999999999"]);
    refuses::<Numeric>(ErrorKind::TooPrecise, &["1e-10", "1e-999999999"]);
    refuses::<BigNumeric>(ErrorKind::OutOfRange, &["6e38", "-6e38", "2e39"]);
    assert_eq!(Numeric::new(1999, 2), "19.99".parse());
    assert_eq!(Numeric::new(10_i128.pow(20), 21), "0.1".parse());
    assert_eq!(BigNumeric::new(i128::MIN, 0).unwrap().to_string(), i128::MIN.to_string());
    assert_eq!(Numeric::try_from(BigNumeric::from(Numeric::MIN)), Ok(Numeric::MIN));
}

#[test]
fn intervals_ranges_json_and_shapes() {
    shows::<Interval>(&[
        ("-1-2 +3 -4:5:6.789", "-1-2 3 -4:5:6.789"),
        ("0-14 0 0:90:0", "1-2 0 1:30:0"),
        ("P7Y11M9DT4H15M37.123456S", "7-11 9 4:15:37.123456"),
        ("P-10000Y0M-3660000DT-87840000H0M0S", "-10000-0 -3660000 -87840000:0:0"),
        ("PT-0.5S", "0-0 0 -0:0:0.500"),
        ("-P1W", "0-0 -7 0:0:0"),
    ]);
    refuses::<Interval>(ErrorKind::Malformed, &["P", "PT", "P1H", "P1D1Y", "P1.5D", "1-2", "P1DT"]);
    refuses::<Interval>(ErrorKind::OutOfRange, &["10000-1 0 0:0:0"]);
    shows::<Range<Date>>(&[("[2024-1-1, null)", "[2024-01-01, UNBOUNDED)")]);
    refuses::<Range<Date>>(ErrorKind::OutOfRange, &["[2024-01-01, 2024-01-01)"]);
    let nested = |depth| "[".repeat(depth) + r#""[\"[""# + &"]".repeat(depth);
    shows::<Json>(&[(&nested(500), &nested(500))]);
    refuses::<Json>(ErrorKind::OutOfRange, &[&nested(501)]);
    refuses::<Json>(ErrorKind::Malformed, &["abc", "{} {}", ""]);
    shows::<Geography>(&[("point empty", "point empty"), ("POINT (1 2)", "POINT (1 2)")]);
    refuses::<Geography>(ErrorKind::Malformed, &["52.4, 4.9", "POINT(1 2", "{"]);
    shows::<ChangeSequence>(&[("0a/ffffffffffffffff/0/1", "A/FFFFFFFFFFFFFFFF/0/1")]);
    refuses::<ChangeSequence>(ErrorKind::Malformed, &["", "1/", "1/2/3/4/5", "g"]);
}

#[test]
fn damaged_text_never_panics_and_what_parses_round_trips() {
    let seeds = [
        "2024-05-17 09:41:07.123456+05:30",
        "9999-12-31",
        "23:59:59.9",
        "-123.456e7",
        "1-2 3 4:5:6.7",
        "P1Y2DT3.4S",
    ];
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..50_000 {
        let mut text: Vec<_> = rng.choice(seeds).unwrap().chars().collect();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..text.len());
            let new = rng.choice("0199-:. TZe/é".chars().collect::<Vec<_>>()).unwrap();
            text.splice(
                at..at + rng.usize(..2),
                std::iter::repeat_n(new, rng.choice([0, 1, 1, 30]).unwrap()),
            );
        }
        let text = &String::from_iter(text);
        let results = [
            read::<Date>(text).is_ok(),
            read::<Time>(text).is_ok(),
            read::<DateTime>(text).is_ok(),
            read::<Timestamp>(text).is_ok(),
            read::<PicoTimestamp>(text).is_ok(),
            read::<Numeric>(text).is_ok(),
            read::<BigNumeric>(text).is_ok(),
            read::<Interval>(text).is_ok(),
        ];
        accepted += usize::from(results.contains(&true));
    }
    assert!(accepted > 5000, "{accepted}");
}

/// Converts to another crate's type and back.
fn through<Other, Ours>(text: &str) -> Other
where
    Ours: FromStr<Err = Error> + Copy + PartialEq + Debug + TryFrom<Other, Error: Debug>,
    Other: Clone + TryFrom<Ours, Error: Debug>,
{
    let ours: Ours = text.parse().unwrap();
    let other = Other::try_from(ours).unwrap();
    assert_eq!(Ours::try_from(other.clone()).unwrap(), ours);
    other
}

#[test]
fn std_and_jiff_convert_exactly_or_not_at_all() {
    assert_eq!(through::<SystemTime, Timestamp>("-1.5"), UNIX_EPOCH - Duration::from_millis(1500));
    assert_eq!(through::<jiff::Timestamp, PicoTimestamp>("-0.000000001").as_nanosecond(), -1);
    assert_eq!(
        through::<jiff::civil::DateTime, DateTime>("0001-02-03 4:5:6.7").to_string(),
        "0001-02-03T04:05:06.7"
    );
    assert!(jiff::Timestamp::try_from(Timestamp::MAX).is_err());
    let fine = UNIX_EPOCH - Duration::from_nanos(100);
    assert_eq!(Timestamp::try_from(fine).unwrap_err().kind(), ErrorKind::TooPrecise);
    assert_eq!(Timestamp::truncating(fine).unwrap().unix_micros(), -1);
}

#[test]
#[cfg(all(
    feature = "chrono",
    feature = "time",
    feature = "rust_decimal",
    feature = "bigdecimal",
    feature = "serde_json"
))]
fn other_crates_convert_exactly_or_not_at_all() {
    let last = "9999-12-31 23:59:59.999999";
    assert_eq!(
        through::<chrono::DateTime<chrono::Utc>, Timestamp>(last).timestamp_micros(),
        Timestamp::MAX.unix_micros()
    );
    assert_eq!(through::<chrono::NaiveDateTime, DateTime>(last).to_string(), last);
    assert_eq!(through::<time::OffsetDateTime, Timestamp>("-1").unix_timestamp(), -1);
    assert_eq!(through::<time::PrimitiveDateTime, DateTime>(last).microsecond(), 999_999);
    assert_eq!(
        through::<rust_decimal::Decimal, Numeric>("-19.99"),
        rust_decimal::Decimal::new(-1999, 2)
    );
    assert!(rust_decimal::Decimal::try_from(Numeric::MAX).is_err());
    assert_eq!(
        BigNumeric::try_from(&bigdecimal::BigDecimal::from(BigNumeric::MIN)),
        Ok(BigNumeric::MIN)
    );
    let fine = "9999-12-31T23:59:59.999999999".parse::<chrono::NaiveDateTime>().unwrap();
    assert_eq!(DateTime::truncating(fine), last.parse());
    assert_eq!(Time::truncating(time::Time::MAX), Ok(Time::MAX));
    let value = serde_json::json!({"a": ["b"]});
    assert_eq!(serde_json::Value::try_from(&Json::try_from(&value).unwrap()), Ok(value));
}

#[test]
fn everyday_values_convert_and_an_error_says_how_to_go_on() {
    let fine = jiff::civil::date(2024, 5, 17).at(23, 59, 59, 999_999_999);
    assert_eq!(DateTime::truncating(fine).unwrap().to_string(), "2024-05-17T23:59:59.999999");
    assert_eq!(Time::truncating(fine.time()), Ok(Time::MAX));
    assert_eq!(Numeric::rounding(0.1 + 0.2).unwrap().to_string(), "0.3");
    assert_eq!(Numeric::rounding("-0.0000000005").unwrap().to_string(), "-0.000000001");
    assert_eq!(Numeric::from(u64::MAX).to_string(), u64::MAX.to_string());
    assert_eq!(u128::try_from(BigNumeric::from(u128::MAX)), Ok(u128::MAX));
    assert!(u64::try_from(Numeric::from(-1)).is_err() && Numeric::rounding(f64::NAN).is_err());

    let long = "9".repeat(1000);
    for (error, words) in [
        (
            DateTime::try_from(fine).unwrap_err(),
            ["`DateTime` of `2024-05-17T23:59:59.999999999`", "`DateTime::truncating`"],
        ),
        (
            Time::try_from(fine.time()).unwrap_err(),
            ["`Time` of `23:59:59.999999999`", "`Time::truncating`"],
        ),
        (
            "0.1234567891".parse::<Numeric>().unwrap_err(),
            ["`Numeric` of `0.1234567891`", "`Numeric::rounding`"],
        ),
        (Numeric::try_from(u128::MAX).unwrap_err(), ["`Numeric` of `3402823669", "BIGNUMERIC"]),
        (Date::new(2026, 2, 29).unwrap_err(), ["`Date` of `2026-02-29`", "a day that exists"]),
        (long.parse::<Numeric>().unwrap_err(), ["99...`", "29 digits"]),
    ] {
        assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
    }
}
