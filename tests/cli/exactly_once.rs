//! The library's writer and loader, under faults.

use std::time::Duration;

use bqschema::Wire;
use bqschema::client::*;
use bqschema::layout::{Format, Layout};
use bqschema::ndjson::{Encoder, Input};
use bqschema::schema::Table;
use futures_util::FutureExt;
use serde_json::json;
use tonic::Code;

use crate::sandbox::{schema, wait_until};
use crate::service::{Connect, Fault, REFUSED_TEXT, Service};

pub const COLUMNS: &str = "id:INT64 note:STRING";

pub fn row(id: u64, is_refused: bool) -> String {
    json!({"id": id, "note": if is_refused { REFUSED_TEXT } else { "fine" }}).to_string()
}

pub fn table() -> TableId {
    "p.d.t".parse().unwrap()
}

pub fn encoder(cdc: bool) -> Encoder {
    encoder_for(&schema(COLUMNS), Wire::Text, cdc)
}

fn encoder_for(columns: &serde_json::Value, wire: Wire, cdc: bool) -> Encoder {
    let table = Table::parse("t", columns.to_string()).unwrap();
    let mut format = Format::default();
    (format.wire, format.cdc) = (wire, cdc);
    Encoder::new(&Layout::new(&table, format), Default::default())
}

/// A few rows to a request, and a few requests in flight.
fn tiny() -> WriterOptions {
    WriterOptions { request_bytes: 400, in_flight_bytes: 6000, ..WriterOptions::default() }
}

/// `BQSCHEMA_SCHEDULES=1000` runs the full share.
#[test]
fn under_any_schedule_of_faults_each_row_lands_exactly_once() {
    let schedules = std::env::var("BQSCHEMA_SCHEDULES").map_or(25, |count| count.parse().unwrap());
    let kinds =
        [StreamKind::Pending, StreamKind::Committed, StreamKind::Buffered, StreamKind::Default];
    let mut repeats_on_default = 0;
    for (seed, kind) in (0..schedules).flat_map(|seed| kinds.map(|kind| (seed, kind))) {
        let (service, mut rng) =
            (Service::with_table(schema(COLUMNS)), fastrand::Rng::with_seed(seed));
        let refused: Vec<_> = (0..80).filter(|_| rng.u8(..20) == 0).collect();
        service.state().random_faults = Some(rng);
        // Each input is a chunk, and enough of them reach a second connection.
        let inputs = (0..80).step_by(2).map(|first| {
            let lines = [first, first + 1].map(|id| row(id, refused.contains(&id)));
            Input::reader(first.to_string(), std::io::Cursor::new(lines.join("\n\n")))
        });
        let (mut load, mut rejects) = (Load::new(table()), Vec::new());
        (load.stream, load.goes_past_rejects, load.connections) =
            (kind, true, 2.try_into().unwrap());
        load.writer = WriterOptions { in_flight_bytes: 12_000, ..tiny() };
        let report = service.runtime.block_on(service.client().load(
            &load,
            inputs.collect(),
            &mut rejects,
            std::future::pending(),
        ));

        let wanted: Vec<_> = (0..80).filter(|id| !refused.contains(id)).collect();
        let mut ids = service.sorted_ids();
        let repeated = ids.chunk_by(PartialEq::eq).filter(|copies| copies.len() > 1).count() as u64;
        let most_repeated = if kind == StreamKind::Default { report.in_table } else { 0 };
        assert!(
            (repeated..=most_repeated).contains(&report.maybe_repeated),
            "seed {seed}, {kind:?}: {report:?}"
        );
        repeats_on_default += repeated;
        ids.dedup();
        let doubtful = rejects.iter().filter(|reject| reject.is_in_doubt).count();
        assert!(doubtful == 0 || kind == StreamKind::Default);
        assert_eq!(ids, wanted, "seed {seed}, {kind:?}: {report:?}");
        let counts = (
            report.in_table as usize,
            report.not_in_table as usize,
            report.in_doubt,
            report.error.is_none(),
        );
        assert_eq!(
            counts,
            (wanted.len(), refused.len() - doubtful, doubtful as u64, true),
            "seed {seed}, {kind:?}: {report:?}"
        );
        let mut rejected: Vec<_> = rejects
            .iter()
            .map(|reject| reject.file.to_str().unwrap().parse::<u64>().unwrap() + reject.line / 3)
            .collect();
        assert!(
            rejects
                .iter()
                .zip(&rejected)
                .all(|(reject, id)| reject.text == Some(row(*id, true).into_bytes()))
        );
        rejected.sort_unstable();
        assert_eq!(rejected, refused);
    }
    assert!(
        repeats_on_default > 0,
        "the faults should be real enough to repeat rows where that is allowed"
    );
}

#[test]
fn each_type_of_stream_shows_its_rows_when_it_should() -> Result<(), Error> {
    let service = Service::with_table(schema(COLUMNS));
    let client = service.client();
    service.runtime.block_on(async {
        let mut pending = client.writer(&table(), PendingStream, encoder(false)).await?;
        let mut buffered = client.writer(&table(), BufferedStream, encoder(false)).await?;
        let mut committed = client.writer(&table(), CommittedStream, encoder(false)).await?;
        let mut dropped = client.writer(&table(), BufferedStream, encoder(false)).await?;
        pending.write(&row(1, false)).await?;
        buffered.write(&row(2, false)).await?;
        assert_eq!(
            committed.write("{\"id\": \"x\"}").await.unwrap_err().kind(),
            ErrorKind::Invalid
        );
        assert_eq!(committed.write(&row(3, false)).await?, 1);
        dropped.write(&row(4, false)).await?;
        tokio::try_join!(pending.sync(), buffered.sync(), committed.sync(), dropped.sync())?;
        drop(dropped);
        let finalized = pending.finish().await?;
        assert_eq!((service.ids(), committed.offset()), (vec![3], 1));
        buffered.flush().await?;
        assert_eq!(service.ids(), [3, 2]);
        finalized.commit().await?;
        finalized.commit().await?;
        assert_eq!(
            (buffered.finish().await?.rows, committed.finish().await?.rows, service.ids()),
            (1, 1, vec![3, 2, 1])
        );
        Ok(())
    })
}

#[test]
fn a_refused_row_fails_the_writer_or_is_skipped_and_either_way_is_named() -> Result<(), Error> {
    let service = Service::with_table(schema(COLUMNS));
    service.runtime.block_on(async {
        for skips_refused_rows in [false, true] {
            let options = WriterOptions { skips_refused_rows, ..WriterOptions::default() };
            let mut writer = service
                .client()
                .writer_with(&table(), PendingStream, encoder(false), options)
                .await?;
            for id in 0..5 {
                writer.write(&row(id, id == 3)).await?;
            }
            let refused = writer
                .finish()
                .await
                .map(|finalized| finalized.summary.refused)
                .map_err(|error| error.refusals().to_vec());
            assert_eq!(
                (refused.is_ok(), refused.unwrap_or_else(|refusals| refusals)[0].row),
                (skips_refused_rows, 3)
            );
        }
        Ok(())
    })
}

#[test]
fn requests_are_bounded_in_size_in_time_and_in_flight() -> Result<(), Error> {
    let service = Service::with_table(schema(COLUMNS));
    service.runtime.block_on(async {
        let options = WriterOptions { skips_refused_rows: true, ..WriterOptions::default() };
        let mut writer =
            service.client().writer_with(&table(), DefaultStream, encoder(false), options).await?;
        writer.write(&row(0, false)).await?;
        wait_until(|| !service.ids().is_empty());
        for bytes in [900_000, 900_000, 900_000, 5_000_000, 20_000_000, 1] {
            writer.write(&format!("{{\"id\":1,\"note\":\"{}\"}}", "x".repeat(bytes))).await?;
        }
        assert_eq!(writer.finish().await?.refused[0].row, 5);
        let sizes = std::mem::take(&mut service.state().request_sizes);
        assert_eq!(
            sizes
                .iter()
                .filter(|&&size| size > 2 << 20)
                .map(|size| size / 1000)
                .collect::<Vec<_>>(),
            [5000]
        );

        service.state().append_faults.push_back(Fault::StallBefore);
        let mut writer =
            service.client().writer_with(&table(), CommittedStream, encoder(false), tiny()).await?;
        let taken = (0..10_000)
            .take_while(|&id| writer.write(&row(id, false)).now_or_never().is_some())
            .count();
        assert!((1..100).contains(&taken), "{taken}");
        Ok(())
    })
}

#[test]
fn a_writer_goes_on_after_its_idle_call_is_closed() -> Result<(), Error> {
    let service = Service::with_table(schema(COLUMNS));
    service.state().idle_limit = Some(Duration::from_millis(200));
    let client = Client::new(service.config())?;
    service.runtime.block_on(async {
        let mut writer = client.writer(&table(), DefaultStream, encoder(false)).await?;
        for id in 0..2 {
            writer.write(&row(id, false)).await?;
            writer.sync().await?;
            wait_until(|| service.state().idle_closes > id as usize);
        }
        assert_eq!((writer.finish().await?.rows, service.ids()), (2, vec![0, 1]));
        Ok(())
    })
}

#[test]
fn a_writer_outlasts_lag_silence_expired_tokens_and_aborted_calls() -> Result<(), Error> {
    let service = Service::with_table(schema(COLUMNS));
    let ends = [Code::NotFound, Code::Unauthenticated, Code::Aborted].map(Fault::End);
    service.state().call_faults.extend([("CreateWriteStream", Fault::End(Code::NotFound)); 2]);
    service.state().append_faults.extend(ends.into_iter().chain([Fault::StallAfter]));
    service.state().notice_of_new_schema = true;
    let client =
        Client::new(Config { response_timeout: Duration::from_secs(2), ..service.config() })?;
    service.runtime.block_on(async {
        let mut writer = client.writer(&table(), CommittedStream, encoder(false)).await?;
        for id in 0..2 {
            writer.write(&row(id, false)).await?;
            writer.sync().await?;
        }
        assert_eq!(writer.updated_schema().unwrap().columns().len(), 2);
        assert_eq!((writer.finish().await?.rows, service.ids()), (2, vec![0, 1]));
        let missing = client.writer(&"p.d.other".parse()?, PendingStream, encoder(false)).await;
        assert_eq!(missing.unwrap_err().kind(), ErrorKind::NotFound);

        service.state().append_faults.push_back(Fault::Refuse(Code::AlreadyExists));
        let mut writer = client.writer(&table(), CommittedStream, encoder(false)).await?;
        writer.write(&row(2, false)).await?;
        assert!(
            writer.finish().await.is_err(),
            "an offset that exists on the first attempt is someone else's row"
        );
        Ok(())
    })
}

#[test]
fn changes_keep_their_order_under_faults() -> Result<(), Error> {
    for seed in 0..10 {
        let service = Service::with_table(schema(COLUMNS)).with_primary_key();
        // Only sequence numbers can guard against a request that lands after its own retry.
        let faults = [
            Fault::None,
            Fault::CutBefore,
            Fault::CutAfter,
            Fault::LoseAnswer,
            Fault::Refuse(Code::ResourceExhausted),
        ];
        let mut rng = fastrand::Rng::with_seed(seed);
        service.state().append_faults = (0..30).map(|_| rng.choice(faults).unwrap()).collect();
        service.runtime.block_on(async {
            assert!(service.client().writer(&table(), PendingStream, encoder(true)).await.is_err());
            let mut writer =
                service.client().writer(&table(), DefaultStream, encoder(true)).await?;
            for (id, change) in (0..20).flat_map(|id| [(id + 1, "UPSERT"), (id, "DELETE")]) {
                writer.write(&json!({"id": id, "_CHANGE_TYPE": change}).to_string()).await?;
            }
            writer.finish().await
        })?;
        assert_eq!(service.ids(), [20], "seed {seed}");
    }
    Ok(())
}

#[test]
fn a_request_ends_at_a_repeated_key_however_that_is_spelled() -> Result<(), Error> {
    for (key, values, requests) in [
        (json!({"type": "STRING"}), ["a", "A", "b"], 1),
        (json!({"type": "STRING"}), ["a", "b", "a"], 2),
        (json!({"type": "STRING", "collation": "und:ci"}), ["a", "b", "A"], 2),
        (json!({"type": "NUMERIC"}), ["1.5", "-1.5", "15e-1"], 2),
        (json!({"type": "NUMERIC", "precision": 9, "scale": 1}), ["1", "2", "3"], 1),
        // BigQuery rounds the second, and it could become either neighbour.
        (json!({"type": "NUMERIC", "precision": 9, "scale": 1}), ["1", "1.04", "1"], 3),
        (json!({"type": "DATETIME"}), ["2024-1-1", "2024-1-2", "2024-01-01T0:0"], 2),
    ] {
        for (wire, has_key) in [(Wire::Text, true), (Wire::Packed, true), (Wire::Text, false)] {
            let mut columns = json!([key]);
            columns[0]["name"] = json!("the key");
            let service = Service::with_table(columns.clone());
            let service = if has_key { service.with_primary_key() } else { service };
            service.runtime.block_on(async {
                let options = WriterOptions { linger: Duration::MAX, ..WriterOptions::default() };
                let rows = encoder_for(&columns, wire, true);
                let mut writer =
                    service.client().writer_with(&table(), DefaultStream, rows, options).await?;
                for value in values {
                    writer
                        .write(&json!({"the key": value, "_CHANGE_TYPE": "UPSERT"}).to_string())
                        .await?;
                }
                writer.finish().await
            })?;
            let wanted = if has_key { requests } else { values.len() };
            assert_eq!(service.state().request_sizes.len(), wanted, "{key} {values:?} {wire:?}");
        }
    }
    Ok(())
}

#[test]
fn a_writer_that_skips_a_refused_row_after_a_lost_connection_moves_to_a_new_stream()
-> Result<(), Error> {
    let service = Service::with_table(schema(COLUMNS));
    service.runtime.block_on(async {
        let options = WriterOptions {
            request_bytes: 1,
            skips_refused_rows: true,
            ..WriterOptions::default()
        };
        let mut writer =
            service.client().writer_with(&table(), PendingStream, encoder(false), options).await?;
        service.state().append_faults.extend([Fault::None, Fault::CutAndApplyLate]);
        for id in 0..5 {
            writer.write(&row(id, id == 1)).await?;
        }
        let finalized = writer.finish().await?;
        assert_eq!((finalized.streams.len(), finalized.summary.rows), (2, 4));
        finalized.commit().await
    })?;
    assert_eq!(service.sorted_ids(), [0, 2, 3, 4]);
    Ok(())
}

#[test]
fn prost_messages_are_written_by_their_descriptor() -> Result<(), Error> {
    #[derive(prost::Message)]
    struct Message {
        #[prost(int64, optional, tag = "1")]
        id: Option<i64>,
    }
    let service = Service::with_table(schema(COLUMNS));
    service.runtime.block_on(async {
        let mut writer = service
            .client()
            .writer(&table(), DefaultStream, Prost::new(encoder(false).descriptor()))
            .await?;
        writer.write(&Message { id: Some(0) }).await?;
        writer.finish().await
    })?;
    assert_eq!(service.ids(), [0]);
    Ok(())
}
