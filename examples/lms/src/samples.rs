//! A few rows of each table.

use bqschema::value::Error;
use bqschema::{Date, Numeric, Time};

use crate::enrollments::{FeePayment, Progress};
use crate::{Classes, Courses, Enrollments, Students, classes, courses, enrollments, students};

pub fn students() -> Result<Vec<Students>, Error> {
    let born_on = Some(Date::new(2004, 2, 29)?);
    let student = |student_id| Students {
        born_on,
        is_active: Some(false),
        ..Students::new(students::Required { student_id, name: format!("Student {student_id}") })
    };
    Ok((7..10).map(student).collect())
}

/// A student's place in a class, with the first instalment paid.
pub fn enrollment(student_id: i64) -> Result<Enrollments, Error> {
    Ok(Enrollments {
        fee_payment: vec![FeePayment {
            amount: Some("19.99".parse()?),
            paid_at: Some("2026-09-01 09:30:00 Europe/Amsterdam".parse()?),
            ..Default::default()
        }],
        enrolled_at: Some("2026-08-30".parse()?),
        progress: Some(Progress { lessons_done: Some(0), ..Default::default() }),
        ..Enrollments::new(enrollments::Required {
            enrollment_id: format!("e{student_id}"),
            student_id,
        })
    })
}

pub fn classes() -> Result<Vec<Classes>, Error> {
    let monday = classes::meetings::Required { weekday: 1, starts_at: Time::new(9, 30, 0, 0)? };
    let class = |class_id: &str| Classes {
        meetings: vec![classes::Meetings::new(monday.clone())],
        ..Classes::new(classes::Required {
            class_id: class_id.into(),
            course_id: "MATH-101".into(),
        })
    };
    Ok(vec![class("autumn"), class("spring")])
}

pub fn courses() -> Result<Vec<Courses>, Error> {
    let required = courses::Required { course_id: "MATH-101".into(), title: "Calculus".into() };
    Ok(vec![Courses { list_price: Some(Numeric::new(24_950, 2)?), ..Courses::new(required) }])
}
