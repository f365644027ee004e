use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, SubsecRound, TimeZone, Timelike, Utc};

use super::{date, time};
use crate::{Date, DateTime, Time, Timestamp};

const WIDER: &str = "chrono's range is wider than BigQuery's";

from_instant!(chrono::DateTime<Zone> where Zone: TimeZone, |instant| {
    i128::from(instant.timestamp()) * 1_000_000_000 + i128::from(instant.timestamp_subsec_nanos())
});
convert!(Timestamp => chrono::DateTime<Utc>, |value| Self::from_timestamp_micros(value.unix_micros()).expect(WIDER));

try_convert!(NaiveDate => Date, |day| date(day.year(), day.month() as u8, day.day() as u8));
convert!(Date => NaiveDate, |value| Self::from_epoch_days(value.unix_days()).expect(WIDER));

try_convert!(NaiveTime => Time, |clock| {
    time(clock.hour() as u8, clock.minute() as u8, clock.second() as u8, clock.nanosecond())
});
convert!(Time => NaiveTime, |value| {
    let (hour, minute, second, micros) = value.parts();
    Self::from_hms_micro_opt(hour.into(), minute.into(), second.into(), micros).expect(WIDER)
});

try_convert!(NaiveDateTime => DateTime, "{:?}", |both| Ok(Self::new(both.date().try_into()?, both.time().try_into()?)));
convert!(DateTime => NaiveDateTime, |value| Self::new(value.date().into(), value.time().into()));

to_microsecond!(NaiveTime, |clock| clock.trunc_subsecs(6));
to_microsecond!(NaiveDateTime, |both| both.trunc_subsecs(6));
