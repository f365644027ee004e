//! Without arguments, encodes a row. With a type of stream and `PROJECT.DATASET`, writes sample
//! rows to the tables that `bqschema apply misc/schemas` has created there. With the path of a
//! `.log` file in place of the type, copies its students. A REST and a gRPC endpoint may follow.

use std::error::Error;

use bqschema::client::{Client, Config, DatasetId};
use lms::{Enrollments, consumer, enrollments, samples, streams};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let (Some(stream), Some(dataset)) = (arguments.next(), arguments.next()) else {
        return encode();
    };
    let dataset: DatasetId = dataset.parse()?;
    let (rest_endpoint, grpc_endpoint) = (arguments.next(), arguments.next());
    let client = &Client::new(Config { rest_endpoint, grpc_endpoint, ..Config::default() })?;
    match stream.as_str() {
        "pending" => {
            streams::pending(client, &dataset.table("students")?, &samples::students()?).await?
        }
        "committed" => {
            streams::committed(client, &dataset.table("enrollments")?, &[samples::enrollment(7)?])
                .await?
        }
        "buffered" => {
            streams::buffered(client, &dataset.table("classes")?, &samples::classes()?).await?
        }
        "default" => {
            streams::default(client, &dataset.table("courses")?, &samples::courses()?).await?
        }
        log if log.ends_with(".log") => {
            let report = consumer::copy_log(&client.dataset(dataset), log.as_ref()).await?;
            if report.not_stored + report.in_doubt > 0 {
                return Err("some rows are left; run it again".into());
            }
        }
        _ => return Err("the stream is pending, committed, buffered or default".into()),
    }
    Ok(())
}

fn encode() -> Result<(), Box<dyn Error>> {
    use enrollments::{FeePayment, Required};

    let row = Enrollments {
        fee_payment: vec![FeePayment { amount: Some("19.99".parse()?), ..Default::default() }],
        ..Enrollments::new(Required { enrollment_id: "e1".into(), student_id: 7 })
    };
    let mut batch = bqschema::Batch::new();
    batch.push(&row)?; // wire bytes, in batch.rows()
    let descriptor: &[u8] = Enrollments::DESCRIPTOR; // self-contained, for any writer

    println!("a descriptor of {} bytes, and {batch:?}", descriptor.len());
    Ok(())
}
