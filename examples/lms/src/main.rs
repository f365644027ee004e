//! Encodes a few rows, as any Write API client would send them.

use bqschema::Batch;
use lms::Enrollments;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut batch = Batch::new();
    for student_id in 1..=3 {
        batch.push(&lms::enroll(student_id)?)?;
    }
    println!("descriptor: {} bytes", Enrollments::DESCRIPTOR.len());
    batch.rows().for_each(|row| println!("row: {} bytes", row.len()));
    Ok(())
}
