//! Decimals and JSON, for which text is the exact common ground.

#[cfg(feature = "rust_decimal")]
mod with_rust_decimal {
    use rust_decimal::Decimal;

    use super::super::BEYOND_TARGET;
    use crate::{BigNumeric, Numeric};

    try_convert!(Decimal => Numeric, |decimal| Ok(Self::new(decimal.mantissa(), decimal.scale())?));
    convert!(Decimal => BigNumeric, |decimal| {
        Self::new(decimal.mantissa(), decimal.scale()).expect("a Decimal has at most 28 places")
    });
    try_convert!(Numeric => Decimal, |value| Ok(BigNumeric::from(value).try_into()?));
    try_convert!(BigNumeric => Decimal, |value| Self::from_str_exact(&value.to_string()).map_err(|_| BEYOND_TARGET));
}

#[cfg(feature = "bigdecimal")]
mod with_bigdecimal {
    use bigdecimal::BigDecimal;

    use crate::{BigNumeric, Numeric};

    try_convert!(&BigDecimal => Numeric, |decimal| Ok(decimal.to_scientific_notation().parse()?));
    try_convert!(&BigDecimal => BigNumeric, |decimal| Ok(decimal.to_scientific_notation().parse()?));
    try_convert!(BigDecimal => Numeric, |decimal| Ok(Self::try_from(&decimal)?));
    try_convert!(BigDecimal => BigNumeric, |decimal| Ok(Self::try_from(&decimal)?));
    convert!(Numeric => BigDecimal, |value| BigNumeric::from(value).into());
    convert!(BigNumeric => BigDecimal, |value| value.to_string().parse().expect("a plain decimal"));
}

#[cfg(feature = "serde_json")]
mod with_serde_json {
    use serde_json::Value;

    use super::super::BEYOND_TARGET;
    use crate::Json;

    try_convert!(&Value => Json, |value| Ok(Self::new(value.to_string())?));
    try_convert!(Value => Json, |value| Ok(Self::try_from(&value)?));
    try_convert!(Json => Value, |json| Ok(Self::try_from(&json)?));
    try_convert!(&Json => Value, |value| value.as_str().parse().map_err(|_| BEYOND_TARGET));
}
