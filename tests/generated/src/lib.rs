//! Generated code, which must build without a warning and hold no doctest.

#![deny(warnings)]

macro_rules! generated {
    ($($module:ident = $folder:literal),* $(,)?) => {$(
        pub mod $module {
            bqschema::include_rows!($folder);
        }
    )*};
}

generated! {
    changes = "changes",
    domain = "domain",
    handwritten = "handwritten",
    prost_cases = "prost_cases",
    prost_packed = "prost_packed",
    prost_text = "prost_text",
    random_0 = "random_0",
    random_1 = "random_1",
    random_2 = "random_2",
    typed_cases = "typed_cases",
    typed_packed = "typed_packed",
    typed_text = "typed_text",
    wide = "wide",
    wide_and_deep = "wide_and_deep",
}

/// Rows that the first release generated, as a user would have checked them in.
#[rustfmt::skip]
#[path = "../../data/released/project/rows/mod.rs"]
pub mod released;

/// A user's own type for a column, with no `Default` and an error that has no `Display`.
#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Open,
    Shipped,
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl std::str::FromStr for Status {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        [Self::Open, Self::Shipped].into_iter().find(|status| status.to_string() == text).ok_or(())
    }
}
