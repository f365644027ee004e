//! A learning-management service whose rows come from the schema files in `misc/schemas`.

bqschema::include_rows!();

use enrollments::{FeePayment, Progress, Required};

/// A student's place in a class, with the first instalment paid.
pub fn enroll(student_id: i64) -> Result<Enrollments, bqschema::value::Error> {
    Ok(Enrollments {
        fee_payment: vec![FeePayment {
            amount: Some("19.99".parse()?),
            paid_at: Some("2026-09-01 09:30:00 Europe/Amsterdam".parse()?),
            ..Default::default()
        }],
        progress: Some(Progress { lessons_done: Some(0), ..Default::default() }),
        ..Enrollments::new(Required { enrollment_id: format!("e{student_id}"), student_id })
    })
}
