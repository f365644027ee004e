use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{BEYOND_TARGET, thousandth, unix_nanos};
use crate::{Interval, PicoTimestamp, Timestamp};

from_instant!(SystemTime, |instant| match instant.duration_since(UNIX_EPOCH) {
    Ok(after) => after.as_nanos() as i128,
    Err(before) => -(before.duration().as_nanos() as i128),
});
try_convert!(Timestamp => SystemTime, |instant| Ok(PicoTimestamp::from(instant).try_into()?));
try_convert!(PicoTimestamp => SystemTime, |instant| {
    let nanos = unix_nanos(instant)?;
    let distance = Duration::from_nanos_u128(nanos.unsigned_abs());
    let step = if nanos < 0 { SystemTime::checked_sub } else { SystemTime::checked_add };
    step(&UNIX_EPOCH, distance).ok_or(BEYOND_TARGET)
});
try_convert!(Duration => Interval, "{:?}", |duration| Self::checked(0, 0, thousandth(duration.as_nanos() as i128)?));
