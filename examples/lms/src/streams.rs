//! One way of writing for each type of stream.

use bqschema::client::{
    BufferedStream, Client, CommittedStream, DefaultStream, Error, PendingStream, TableId, Typed,
};

use crate::{Classes, Courses, Enrollments, Students};

/// An import: all of the students appear, or none.
pub async fn pending(client: &Client, table: &TableId, rows: &[Students]) -> Result<(), Error> {
    let mut writer = client.writer(table, PendingStream, Typed::new()).await?;
    for student in rows {
        writer.write(student).await?;
    }
    writer.finish().await?.commit().await
}

/// Payments: each appears at once, and exactly once.
pub async fn committed(
    client: &Client,
    table: &TableId,
    rows: &[Enrollments],
) -> Result<(), Error> {
    let mut writer = client.writer(table, CommittedStream, Typed::new()).await?;
    for enrollment in rows {
        writer.write(enrollment).await?;
    }
    writer.finish().await.map(drop)
}

/// A timetable: the classes of one course appear together.
pub async fn buffered(client: &Client, table: &TableId, rows: &[Classes]) -> Result<(), Error> {
    let mut writer = client.writer(table, BufferedStream, Typed::new()).await?;
    for course in rows.chunk_by(|one, next| one.course_id == next.course_id) {
        for class in course {
            writer.write(class).await?;
        }
        writer.flush().await?;
    }
    writer.finish().await.map(drop)
}

/// A short-lived job: no stream to create, and a course may appear twice.
pub async fn default(client: &Client, table: &TableId, rows: &[Courses]) -> Result<(), Error> {
    let mut writer = client.writer(table, DefaultStream, Typed::new()).await?;
    for course in rows {
        writer.write(course).await?;
    }
    writer.finish().await.map(drop)
}
