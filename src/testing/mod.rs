//! Stand-ins for real data.

mod rows;

pub(crate) use rows::Faker;
