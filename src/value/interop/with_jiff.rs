use jiff::civil;

use super::{BEYOND_TARGET, date, thousandth, time, unix_nanos};
use crate::{Date, DateTime, Interval, PicoTimestamp, Time, Timestamp};

from_instant!(jiff::Timestamp, |instant| instant.as_nanosecond());
// jiff's range ends a day before BigQuery's.
try_convert!(Timestamp => jiff::Timestamp, |instant| Ok(PicoTimestamp::from(instant).try_into()?));
try_convert!(PicoTimestamp => jiff::Timestamp, |instant| {
    Self::from_duration(jiff::SignedDuration::from_nanos_i128(unix_nanos(instant)?)).map_err(|_| BEYOND_TARGET)
});

try_convert!(civil::Date => Date, |day| date(day.year().into(), day.month() as u8, day.day() as u8));
convert!(Date => civil::Date, |value| {
    let (year, month, day) = value.parts();
    civil::date(year as i16, month as i8, day as i8)
});

try_convert!(civil::Time => Time, |clock| {
    time(clock.hour() as u8, clock.minute() as u8, clock.second() as u8, clock.subsec_nanosecond() as u32)
});
convert!(Time => civil::Time, |value| {
    let (hour, minute, second, micros) = value.parts();
    civil::time(hour as i8, minute as i8, second as i8, micros as i32 * 1000)
});

try_convert!(civil::DateTime => DateTime, |both| Ok(Self::new(both.date().try_into()?, both.time().try_into()?)));
convert!(DateTime => civil::DateTime, |value| Self::from_parts(value.date().into(), value.time().into()));

try_convert!(jiff::SignedDuration => Interval, |duration| Self::checked(0, 0, thousandth(duration.as_nanos())?));

to_microsecond!(civil::Time, |clock| clock.with().nanosecond(0).build().expect("0 is in range"));
to_microsecond!(civil::DateTime, |both| Self::from_parts(
    both.date(),
    both.time().to_microsecond()
));
