//! A fake of BigQuery on loopback, and seeded sample rows, for tests.
//!
//! ```
//! # #[cfg(feature = "testing")]
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use bqschema::testing::{FakeBigQuery, Fault};
//!
//! let bigquery = FakeBigQuery::with_schemas("misc/schemas")?;
//! bigquery.inject(Fault::CutAfter);
//! let table = bigquery.dataset().id().table("students")?;
//! assert_eq!(bigquery.client().table(&table).await?.columns()[0].name, "student_id");
//! # Ok(()) }
//! # #[cfg(not(feature = "testing"))] fn main() {}
//! ```

#[cfg(feature = "testing")]
mod fake;
mod rows;
/// The inside of the fake, for bqschema's own tests. It changes without notice.
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod service;

#[cfg(feature = "testing")]
pub use fake::FakeBigQuery;
pub(crate) use rows::Faker;
#[cfg(feature = "testing")]
pub use service::{Fault, REFUSED_TEXT};
#[cfg(feature = "testing")]
#[doc(no_inline)]
pub use tonic::Code;
