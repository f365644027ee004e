use ::time::{OffsetDateTime, PrimitiveDateTime};

use super::{date, time};
use crate::{Date, DateTime, Time, Timestamp};

const WIDER: &str = "the time crate's range is wider than BigQuery's";

from_instant!(OffsetDateTime, |instant| instant.unix_timestamp_nanos());
convert!(Timestamp => OffsetDateTime, |own| PrimitiveDateTime::from(own.to_utc()).assume_utc());

try_convert!(::time::Date => Date, |day| date(day.year(), day.month().into(), day.day()));
convert!(Date => ::time::Date, |own| {
    Self::from_julian_day(OffsetDateTime::UNIX_EPOCH.to_julian_day() + own.unix_days()).expect(WIDER)
});

try_convert!(::time::Time => Time, |clock| time(clock.hour(), clock.minute(), clock.second(), clock.nanosecond()));
convert!(Time => ::time::Time, |own| {
    let (hour, minute, second, micros) = own.parts();
    Self::from_hms_micro(hour, minute, second, micros).expect(WIDER)
});

try_convert!(PrimitiveDateTime => DateTime, |both| {
    Ok(Self::new(both.date().try_into()?, both.time().try_into()?))
});
convert!(DateTime => PrimitiveDateTime, |own| Self::new(own.date().into(), own.time().into()));
