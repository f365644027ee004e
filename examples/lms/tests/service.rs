//! The service and the consumer, against the fake that the `testing` feature gives.

use std::error::Error;
use std::process::{Command, Stdio};
use std::time::Duration;

use bqschema::client::{RowError, SinkOptions, Source};
use bqschema::schema::{Column, Table, Type};
use bqschema::testing::{FakeBigQuery, Fault, REFUSED_TEXT};
use bqschema::{Batch, ChangeType};
use lms::service::{Reply, register, transfer};
use lms::{Enrollments, LabSessions, Students, changes};

const SCHEMAS: &str = "../../misc/schemas";

#[tokio::test]
async fn a_student_is_stored_once_though_the_connection_is_cut() -> Result<(), Box<dyn Error>> {
    let bigquery = FakeBigQuery::with_schemas(SCHEMAS)?;
    let students = bigquery.sample_rows::<Students>(3, 7)?;
    let sink = bigquery.dataset().sink_with(SinkOptions::committed()).await?;

    bigquery.inject(Fault::CutAfter);
    for student in &students {
        assert_eq!(register(&sink, student).await, Reply::Acknowledge);
    }
    assert_eq!(bigquery.rows::<Students>().await?, students);
    Ok(())
}

#[tokio::test]
async fn a_batch_has_one_receipt_that_names_its_bad_rows() -> Result<(), Box<dyn Error>> {
    let bigquery = FakeBigQuery::with_schemas(SCHEMAS)?;
    let mut students = bigquery.sample_rows::<Students>(500, 1)?;
    students[3].name = REFUSED_TEXT.into();
    students[400].name = "x".repeat(20_000_000);
    let mut batch = Batch::new();
    students.iter().try_for_each(|student| batch.push(student))?;

    let mut options = SinkOptions::committed();
    options.request_bytes = 20_000;
    let sink = bigquery.dataset().sink_with::<Students>(options).await?;
    sink.send_batch(&Batch::new()).await?.await?;
    let failures = sink.send_batch(&batch).await?.failures().await;
    let found: Vec<_> = failures
        .iter()
        .map(|failed| (failed.rows.start, matches!(failed.error, RowError::Refused(_))))
        .collect();
    assert_eq!(found, [(3, true), (400, false)]);
    assert_eq!(bigquery.rows::<Students>().await?.len(), 498);
    Ok(())
}

#[tokio::test]
async fn an_enrollment_is_replaced() -> Result<(), Box<dyn Error>> {
    use changes::enrollments::Required;

    let bigquery = FakeBigQuery::with_schemas(SCHEMAS)?;
    let sink = bigquery.dataset().sink().await?;
    let enrollment = |id: &str| {
        changes::Enrollments::new(Required {
            enrollment_id: id.into(),
            student_id: 7,
            change_type: ChangeType::Upsert,
        })
    };
    sink.send(&enrollment("old")).await?.await?;
    transfer(
        &sink,
        changes::enrollments::Deletion { enrollment_id: "old".into(), student_id: 7 },
        enrollment("new"),
    )
    .await?;

    let [stored] = &bigquery.rows::<Enrollments>().await?[..] else { panic!("not one row") };
    assert_eq!((&*stored.enrollment_id, stored.status.as_deref()), ("new", Some("pending")));
    assert!(stored.enrolled_at.is_some(), "it defaults to the current time");
    Ok(())
}

#[tokio::test]
async fn columns_that_are_added_later_break_no_reader() -> Result<(), Box<dyn Error>> {
    #[derive(serde::Deserialize)]
    struct Wrapped {
        #[serde(flatten)]
        student: Students,
    }
    let bigquery = FakeBigQuery::with_schemas(SCHEMAS)?;
    let (students, sessions) =
        (bigquery.sample_rows::<Students>(50, 2)?, bigquery.sample_rows::<LabSessions>(50, 3)?);
    let (student_sink, session_sink) =
        (bigquery.dataset().sink().await?, bigquery.dataset().sink().await?);
    for (student, session) in students.iter().zip(&sessions) {
        student_sink.send(student).await?.await?;
        session_sink.send(session).await?.await?;
    }
    let mut columns = Table::read(format!("{SCHEMAS}/students.json"))?.columns().to_vec();
    for column in &mut columns {
        if let Type::Record(fields) = &mut column.kind {
            fields.push(Column::new("added", Type::Json));
        }
    }
    columns.push(Column::new("added", Type::Date));
    bigquery.create_table("students", &Table::new("students", columns, Default::default())?);

    assert_eq!(bigquery.rows::<Students>().await?, students);
    assert_eq!(bigquery.rows::<LabSessions>().await?, sessions);
    let table = Source::Table(bigquery.dataset().table::<Students>()?);
    let first = bigquery.client().read(table, Default::default()).rows::<Wrapped>().next().await?;
    assert_eq!(first.map(|wrapped| wrapped.student).as_ref(), students.first());
    Ok(())
}

#[tokio::test]
async fn the_consumer_stores_each_message_once_however_often_it_is_killed()
-> Result<(), Box<dyn Error>> {
    let bigquery = FakeBigQuery::with_schemas(SCHEMAS)?;
    let folder = tempfile::tempdir()?;
    let log = folder.path().join("students.log");
    let message = |id: i64| match id % 700 {
        5 => "no JSON\n".to_owned(),
        9 => format!("{{\"student_id\": {id}, \"name\": \"{REFUSED_TEXT}\"}}\n"),
        _ => format!("{{\"student_id\": {id}, \"name\": \"Ada\"}}\n"),
    };
    let consumer = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lms"));
        command.arg(&log).args(["test.test", bigquery.url(), bigquery.url()]).stderr(Stdio::null());
        command
    };
    // Each run finds more messages, and is killed while it waits for an answer or soon after its start.
    for run in 1..=8 {
        std::fs::write(&log, (0..run * 500).map(message).collect::<String>())?;
        let fault =
            [Fault::StallAfter, Fault::StallBefore, Fault::CutAndApplyLate, Fault::CutAfter];
        [Fault::None, fault[run as usize % 4], Fault::StallAfter]
            .into_iter()
            .for_each(|fault| bigquery.inject(fault));
        let mut process = consumer().spawn()?;
        tokio::time::sleep(Duration::from_millis(40 * run as u64)).await;
        process.kill()?;
        process.wait()?;
    }
    assert!(
        !bigquery.rows::<Students>().await?.is_empty(),
        "the killed runs should have stored some rows"
    );
    bigquery.clear_faults();
    assert!(consumer().status()?.success() && consumer().status()?.success());

    let ids: Vec<_> =
        bigquery.rows::<Students>().await?.iter().map(|student| student.student_id).collect();
    assert!(ids.into_iter().eq((0..4000).filter(|id| ![5, 9].contains(&(id % 700)))));
    Ok(())
}
