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
    handwritten = "handwritten",
    prost_cases = "prost_cases",
    prost_packed = "prost_packed",
    prost_text = "prost_text",
    typed_cases = "typed_cases",
    typed_packed = "typed_packed",
    typed_text = "typed_text",
    wide = "wide",
    wide_and_deep = "wide_and_deep",
}
