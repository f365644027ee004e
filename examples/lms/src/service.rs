//! Handlers of a service that never stops. Each answers only once its row is in the table.

use std::error::Error;

use bqschema::client::{RowError, Sink};

use crate::{Students, changes};

/// What becomes of the message that a row came from.
#[derive(Debug, PartialEq)]
pub enum Reply {
    Acknowledge,
    DeadLetter(String),
    Redeliver,
}

pub async fn register(students: &Sink<Students>, student: &Students) -> Reply {
    let Ok(receipt) = students.send(student).await else {
        return Reply::Redeliver; // The sink is closed: the service is shutting down.
    };
    match receipt.await {
        Ok(()) => Reply::Acknowledge,
        Err(RowError::Invalid(error)) => Reply::DeadLetter(error.to_string()),
        Err(RowError::Refused(reason)) => Reply::DeadLetter(reason),
        Err(_) => Reply::Redeliver, // It is not stored, or in doubt.
    }
}

/// Replaces one enrollment with another.
pub async fn transfer(
    enrollments: &Sink<changes::Enrollments>,
    old: changes::enrollments::Deletion,
    new: changes::Enrollments,
) -> Result<(), Box<dyn Error>> {
    let upserted = enrollments.send(&new).await?;
    let deleted = enrollments.send(&changes::Enrollments::delete(old)).await?;
    upserted.await?;
    Ok(deleted.await?)
}
