use ::time::{OffsetDateTime, PrimitiveDateTime};

use super::{date, time};
use crate::{Date, DateTime, Time, Timestamp};

const WIDER: &str = "the time crate's range is wider than BigQuery's";

from_instant!(OffsetDateTime, |instant| instant.unix_timestamp_nanos());
convert!(Timestamp => OffsetDateTime, |value| PrimitiveDateTime::from(value.to_utc()).assume_utc());

try_convert!(::time::Date => Date, |day| date(day.year(), day.month().into(), day.day()));
convert!(Date => ::time::Date, |value| {
    Self::from_julian_day(OffsetDateTime::UNIX_EPOCH.to_julian_day() + value.unix_days()).expect(WIDER)
});

try_convert!(::time::Time => Time, |clock| time(clock.hour(), clock.minute(), clock.second(), clock.nanosecond()));
convert!(Time => ::time::Time, |value| {
    let (hour, minute, second, micros) = value.parts();
    Self::from_hms_micro(hour, minute, second, micros).expect(WIDER)
});

try_convert!(PrimitiveDateTime => DateTime, |both| {
    Ok(Self::new(both.date().try_into()?, both.time().try_into()?))
});
convert!(DateTime => PrimitiveDateTime, |value| Self::new(value.date().into(), value.time().into()));

to_microsecond!(::time::Time, |clock| clock
    .replace_microsecond(clock.microsecond())
    .expect("it was in range"));
to_microsecond!(PrimitiveDateTime, |both| both.replace_time(both.time().to_microsecond()));
