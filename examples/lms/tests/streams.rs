//! Creates the tables, runs the program for each type of stream, and reads typed rows back.

use std::error::Error;
use std::process::Command;

use bqschema::client::{Client, CommittedStream, Config, DatasetId, Source};
use bqschema::project::Project;
use bqschema::row::json::Deserialize;
use lms::{Classes, Enrollments, samples};

async fn has_rows<T>(client: &Client, table: &str, wanted: &[T]) -> Result<bool, Box<dyn Error>>
where
    T: PartialEq + for<'de> Deserialize<'de>,
{
    let mut rows = client.read(Source::Table(table.parse()?), Default::default()).rows::<T>();
    let found = rows.next_batch(1000).await?.unwrap_or_default();
    Ok(wanted.iter().all(|row| found.contains(row)))
}

async fn write_and_read(dataset: &str, endpoint: Option<String>) -> Result<(), Box<dyn Error>> {
    let client = Client::new(Config {
        rest_endpoint: endpoint.clone(),
        grpc_endpoint: endpoint.clone(),
        ..Config::default()
    })?;
    let project = Project::load_schemas(&["../../misc/schemas"])?;
    client
        .plan(&dataset.parse::<DatasetId>()?, &project.subjects())
        .await?
        .run(None, |_| ())
        .await?;
    for stream in ["pending", "committed", "buffered", "default"] {
        let status = Command::new(env!("CARGO_BIN_EXE_lms"))
            .args([stream, dataset])
            .args(&endpoint)
            .args(&endpoint)
            .status()?;
        assert!(status.success(), "{stream}");
    }
    let defaulted = Enrollments { status: Some("pending".into()), ..samples::enrollment(7)? };
    assert!(has_rows(&client, &format!("{dataset}.students"), &samples::students()?).await?);
    assert!(has_rows(&client, &format!("{dataset}.enrollments"), &[defaulted]).await?);
    assert!(has_rows(&client, &format!("{dataset}.classes"), &samples::classes()?).await?);
    assert!(has_rows(&client, &format!("{dataset}.courses"), &samples::courses()?).await?);

    let class = &samples::classes()?[0];
    let mut writer = client.writer_for::<Classes, _>(&dataset.parse()?, CommittedStream).await?;
    writer.write(class).await?;
    assert_eq!(writer.finish().await?.rows, 1);
    Ok(())
}

#[tokio::test]
async fn on_the_fake_service() -> Result<(), Box<dyn Error>> {
    let bigquery = bqschema::testing::FakeBigQuery::start();
    write_and_read("p.d", Some(bigquery.url().to_owned())).await
}

#[tokio::test]
#[ignore = "creates tables in BigQuery, in the dataset that BQSCHEMA_LIVE_DATASET names"]
async fn on_bigquery() -> Result<(), Box<dyn Error>> {
    write_and_read(&std::env::var("BQSCHEMA_LIVE_DATASET")?, None).await
}
