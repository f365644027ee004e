//! The sink: receipts, outages, closing, and exactly once across restarts.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bqschema::client::*;
use futures_util::FutureExt;
use futures_util::future::join_all;
use tonic::Code;

use crate::exactly_once::{COLUMNS, encoder, row, table};
use crate::sandbox::{Sandbox, assert_has, schema, wait_until};
use crate::service::{Connect, Fault, REFUSED_TEXT, Service};

const PLENTY: Duration = Duration::from_secs(60);

fn schedules() -> u64 {
    std::env::var("BQSCHEMA_SCHEDULES").map_or(25, |count| count.parse().unwrap())
}

/// A few rows to a request, and a few requests in flight.
fn tiny(stream: StreamKind) -> SinkOptions {
    let mut options = SinkOptions::default();
    (options.stream, options.request_bytes, options.in_flight_bytes) = (stream, 400, 6000);
    options
}

/// A client that gives up after this many milliseconds.
fn impatient(service: &Service, milliseconds: u64) -> Client {
    Client::new(Config { retry_for: Duration::from_millis(milliseconds), ..service.config() })
        .unwrap()
}

async fn send_and_wait(sink: &Sink<str>, id: u64) -> Result<(), RowError> {
    sink.send(&row(id, false)).await.unwrap().await
}

#[test]
fn under_any_schedule_of_faults_each_receipt_is_true() {
    let mut seen = BTreeMap::<_, u64>::new();
    for seed in 0..schedules() {
        for stream in [StreamKind::Committed, StreamKind::Default] {
            let service = Service::with_table(schema(COLUMNS));
            service.state().random_faults = Some(fastrand::Rng::with_seed(seed));
            // With so little patience, some runs of faults count as an outage.
            let client = impatient(&service, seed % 4);
            let (outcomes, report) = service.runtime.block_on(async {
                let sink = loop {
                    if let Ok(sink) = client.sink(&table(), encoder(false), tiny(stream)).await {
                        break sink;
                    }
                };
                let senders =
                    (0..12).map(|sender| tokio::spawn(send_some(sink.clone(), seed, sender)));
                let outcomes: Vec<_> =
                    join_all(senders).await.into_iter().flat_map(Result::unwrap).collect();
                (outcomes, sink.close(PLENTY).await)
            });

            let ids = service.ids();
            let mut counts = BTreeMap::<_, u64>::new();
            for (id, is_bad, outcome) in outcomes {
                let copies = ids.iter().filter(|stored| **stored == id).count();
                let most = if stream == StreamKind::Committed { 1 } else { usize::MAX };
                let (name, is_true) = match &outcome {
                    Ok(()) => ("stored", !is_bad && (1..=most).contains(&copies)),
                    Err(RowError::Refused(_)) => ("refused", is_bad && copies == 0),
                    Err(RowError::NotStored(_)) => ("not stored", copies == 0),
                    Err(RowError::InDoubt(_)) => ("in doubt", copies <= most),
                    Err(_) => ("other", false),
                };
                assert!(
                    is_true,
                    "seed {seed}, {stream:?}: {copies} of row {id}, whose receipt is {outcome:?}"
                );
                *counts.entry(name).or_default() += 1;
                *seen.entry(name).or_default() += 1;
            }
            let counted = ["stored", "refused", "not stored", "in doubt"]
                .map(|name| counts.get(name).copied().unwrap_or(0));
            assert_eq!(
                counted,
                [report.stored, report.refused, report.not_stored, report.in_doubt],
                "seed {seed}"
            );
            assert_eq!(report.pending, 0);
        }
    }
    assert_eq!(seen.len(), 4, "the schedules should reach every outcome: {seen:?}");
}

/// Gives each row's id, whether it is a bad one, and its outcome. Some receipts are awaited at once.
async fn send_some(
    sink: Sink<str>,
    seed: u64,
    sender: u64,
) -> Vec<(u64, bool, Result<(), RowError>)> {
    let mut rng = fastrand::Rng::with_seed(seed * 100 + sender);
    let mut receipts = Vec::new();
    for id in sender * 10..sender * 10 + 8 {
        let is_bad = rng.u8(..20) == 0;
        let mut receipt = sink.send(&row(id, is_bad)).await.unwrap();
        if rng.bool() {
            drop((&mut receipt).await);
        }
        receipts.push(receipt.map(move |outcome| (id, is_bad, outcome)));
    }
    join_all(receipts).await
}

#[test]
fn a_bad_row_fails_only_its_own_receipt() -> Result<(), Error> {
    let service = Service::with_table(schema(COLUMNS));
    service.runtime.block_on(async {
        let sink =
            service.client().sink(&table(), encoder(false), SinkOptions::committed()).await?;
        let huge = format!("{{\"note\": \"{}\"}}", "x".repeat(20_000_000));
        let mut receipts = Vec::new();
        for text in [row(0, false), r#"{"id": "x"}"#.into(), row(2, true), huge, row(4, false)] {
            receipts.push(sink.send(&text).await?);
        }
        assert!(receipts.iter().map(|receipt| receipt.rows().start).eq(0..5));
        let [
            Ok(()),
            Err(RowError::Invalid(invalid)),
            Err(RowError::Refused(_)),
            Err(RowError::Invalid(_)),
            Ok(()),
        ] = &join_all(receipts).await[..]
        else {
            panic!("{:?}", sink.report());
        };
        assert_eq!(invalid.column(), Some("id"));
        let report = sink.close(PLENTY).await;
        assert_eq!(
            (report.stored, report.invalid, report.refused, report.failures.len()),
            (2, 2, 1, 3)
        );
        assert_eq!(sink.send(&row(5, false)).await.unwrap_err().kind(), ErrorKind::Closed);
        Ok::<_, Error>(())
    })?;
    assert_eq!(service.ids(), [0, 4]);
    Ok(())
}

#[test]
fn it_outlasts_an_outage_a_denial_and_an_expired_stream() -> Result<(), Error> {
    for stream in [StreamKind::Committed, StreamKind::Default] {
        let service = Service::with_table(schema(COLUMNS));
        service.runtime.block_on(async {
            let client = impatient(&service, 100);
            let sink = client.sink(&table(), encoder(false), tiny(stream)).await?;
            send_and_wait(&sink, 0).await?;
            service.state().is_down = true;
            assert!(matches!(send_and_wait(&sink, 1).await, Err(RowError::InDoubt(_))));
            service.state().is_down = false;
            send_and_wait(&sink, 2).await?;
            service.state().append_faults.push_back(Fault::Refuse(Code::PermissionDenied));
            let denied = send_and_wait(&sink, 3).await;
            assert!(matches!(denied, Err(RowError::NotStored(cause)) if cause.kind() == ErrorKind::Denied));
            service.state().append_faults.push_back(Fault::Refuse(Code::ResourceExhausted));
            send_and_wait(&sink, 4).await?;

            service.state().idle_limit = Some(Duration::from_millis(20));
            send_and_wait(&sink, 5).await?;
            wait_until(|| service.state().idle_closes > 0);
            tokio::time::sleep(Duration::from_millis(100)).await;
            service.state().expire_streams();
            send_and_wait(&sink, 6).await?;
            let counters = client.counters();
            assert!(counters.reconnects > 0 && counters.quota_waits == 1 && counters.retries > 1, "{counters:?}");
            Ok::<_, Error>(())
        })?;
        assert_eq!(service.ids(), [0, 2, 4, 5, 6]);
    }
    Ok(())
}

#[test]
fn a_stall_bounds_memory_and_close_accounts_for_every_row() -> Result<(), Error> {
    let service = Service::with_table(schema(COLUMNS));
    service.state().append_faults.push_back(Fault::StallAfter);
    service.runtime.block_on(async {
        let sink =
            service.client().sink(&table(), encoder(false), tiny(StreamKind::Committed)).await?;
        let mut taken = 0;
        // A `send` that is dropped while it waits has taken nothing.
        while let Ok(receipt) =
            tokio::time::timeout(Duration::from_millis(200), sink.send(&row(taken, false))).await
        {
            drop(receipt?);
            taken += 1;
        }
        assert!(sink.report().in_flight_bytes < 9000 && sink.report().pending == taken);
        let blocked = tokio::spawn({
            let sink = sink.clone();
            async move { sink.send(&row(999, false)).await }
        });
        assert!(sink.close(PLENTY).now_or_never().is_none());
        assert_eq!(blocked.await.unwrap().unwrap_err().kind(), ErrorKind::Closed);

        let report = sink.close(Duration::from_millis(10)).await;
        assert_eq!((report.in_doubt + report.not_stored, report.pending), (taken, 0));
        assert!(report.failures.iter().flat_map(|failed| failed.rows.clone()).eq(0..taken));
        assert!(matches!(report.failures[0].error, RowError::InDoubt(_)));
        Ok(())
    })
}

#[test]
fn rows_are_written_after_their_sink_is_dropped_and_settled_after_their_runtime_is() {
    let service = Service::with_table(schema(COLUMNS));
    let open_and_send = async |id| {
        let mut options = SinkOptions::default();
        options.linger = Duration::MAX;
        let sink = service.client().sink(&table(), encoder(false), options).await.unwrap();
        [sink.send(&row(id, false)).await.unwrap(), sink.send(&row(id + 1, false)).await.unwrap()]
    };
    let outcomes = service.runtime.block_on(async { join_all(open_and_send(0).await).await });
    assert!(outcomes.iter().all(Result::is_ok));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let [receipt, _] = runtime.block_on(open_and_send(2));
    drop(runtime);
    assert!(matches!(receipt.now_or_never(), Some(Err(RowError::NotStored(_)))));
    assert_eq!(service.ids(), [0, 1]);
}

/// A place for the token that takes only the successor of the one that it holds.
#[derive(Clone, Default)]
struct Store(Arc<Mutex<Option<ResumeToken>>>);

impl Store {
    fn last(&self) -> Option<ResumeToken> {
        self.0.lock().unwrap().clone()
    }

    /// `fails` says whether to report a failure, and if so whether the token is stored all the same.
    async fn resume(
        &self,
        client: &Client,
        mut fails: impl FnMut() -> Option<bool> + Send + 'static,
    ) -> Result<ResumableSink<str>, Error> {
        let slot = self.0.clone();
        let store = move |token: ResumeToken| {
            let mut stored = slot.lock().unwrap();
            let failure = if token.follows(stored.as_ref()) { fails() } else { Some(false) };
            if failure != Some(false) {
                *stored = Some(token.to_string().parse().unwrap());
            }
            std::future::ready(failure.map_or(Ok(()), |_| Err("the store has failed")))
        };
        client
            .resume_sink(&table(), encoder(false), tiny(StreamKind::Committed), self.last(), store)
            .await
    }
}

#[test]
fn under_any_schedule_of_faults_and_crashes_each_message_lands_exactly_once() {
    for seed in 0..schedules() {
        let (service, store) = (Service::with_table(schema(COLUMNS)), Store::default());
        let mut rng = fastrand::Rng::with_seed(seed);
        service.state().random_faults = Some(rng.fork());
        // The input has gaps, rows that the service refuses, and rows that are not valid.
        let message = |position| match rng.u8(..20) {
            0 => None,
            1 => Some((position, row(position, true), false)),
            2 => Some((position, "{".to_owned(), false)),
            _ => Some((position, row(position, false), true)),
        };
        let input: Vec<_> = (100..180).filter_map(message).collect();
        let client = impatient(&service, 2 + seed % 20);
        service.runtime.block_on(async {
            // Earlier processes that have not noticed that they are dead.
            let mut zombies = Vec::new();
            loop {
                let mut store_rng = rng.fork();
                let fails = move || (store_rng.u8(..25) == 0).then(|| store_rng.bool());
                let Ok(mut sink) = store.resume(&client, fails).await else { continue };
                let start = sink.position();
                let rest: Vec<_> =
                    input.iter().filter(|(position, ..)| *position >= start).collect();
                let crash_at = rng.usize(..60);
                for (position, text, _) in rest.iter().take(crash_at) {
                    match sink.send(*position, text).await {
                        Ok(receipt) if rng.u8(..8) == 0 => drop(receipt.await),
                        Ok(_) => {}
                        Err(_) => break,
                    }
                }
                let has_sent_all = rest.last().is_none_or(|(last, ..)| sink.position() > *last);
                if has_sent_all {
                    let report = sink.close(PLENTY).await;
                    if report.not_stored + report.in_doubt == 0 {
                        break;
                    }
                } else if rng.bool() {
                    zombies.push(sink);
                }
            }
        });
        let good: Vec<_> =
            input.iter().filter(|(.., is_good)| *is_good).map(|(position, ..)| *position).collect();
        assert_eq!(service.ids(), good, "seed {seed}");
    }
}

#[test]
fn closing_tells_of_a_refused_last_row_and_of_a_token_that_was_not_stored() -> Result<(), Error> {
    let (service, store) = (Service::with_table(schema(COLUMNS)), Store::default());
    let client = service.client();
    service.runtime.block_on(async {
        let mut sink = store.resume(&client, || None).await?;
        sink.send(0, &row(0, false)).await?.await?;
        assert!(sink.send(1, &row(1, true)).await?.await.is_err());
        assert!(sink.close(PLENTY).await.is_closed_cleanly);
        assert_eq!(store.last().unwrap().left_out(), std::slice::from_ref(&(1..2)));

        let mut outcomes = [None, Some(false)].into_iter();
        let mut sink = store.resume(&client, move || outcomes.next().flatten()).await?;
        assert_eq!(sink.position(), 2);
        assert!(!sink.close(PLENTY).await.is_closed_cleanly);
        Ok(())
    })
}

#[test]
fn an_expired_stream_is_a_doubt_unless_it_was_closed() -> Result<(), Error> {
    let (service, store) = (Service::with_table(schema(COLUMNS)), Store::default());
    let client = service.client();
    service.runtime.block_on(async {
        let mut sink = store.resume(&client, || None).await?;
        sink.send(0, &row(0, false)).await?.await?;
        assert_has(
            &sink.send(0, &row(0, false)).await.unwrap_err().to_string(),
            &["the next is 1"],
        );
        assert!(sink.close(PLENTY).await.is_all_stored());
        service.state().expire_streams();

        let mut old = store.resume(&client, || None).await?;
        old.send(1, &row(1, false)).await?.await?;
        let mut new = store.resume(&client, || None).await?;
        assert!(matches!(old.send(2, &row(2, false)).await?.await, Err(RowError::NotStored(_))));
        assert_eq!(old.send(3, &row(3, false)).await.unwrap_err().kind(), ErrorKind::Closed);
        new.send(new.position(), &row(2, false)).await?.await?;
        // A process that dies does not close its sink, as a drop would.
        std::mem::forget(new);
        service.state().expire_streams();

        let doubt = store.resume(&client, || None).await.unwrap_err();
        assert_eq!(doubt.kind(), ErrorKind::InDoubt);
        assert_has(&doubt.to_string(), &["from position 2 on"]);
        let settled = store.last().map(|token| token.settled_at(3));
        *store.0.lock().unwrap() = settled;
        assert_eq!(store.resume(&client, || None).await?.position(), 3);
        assert_eq!(service.ids(), [0, 1, 2]);
        Ok(())
    })
}

#[test]
fn events_tell_of_trouble_and_hold_no_row() {
    #[derive(Clone, Default)]
    struct Log(Arc<Mutex<Vec<u8>>>);
    impl std::io::Write for Log {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let (service, log) = (Service::with_table(schema(COLUMNS)), Log::default());
    let writer = log.clone();
    // A global subscriber, since events that other tests have met first can stay hidden from a local one.
    let subscriber = tracing_subscriber::fmt().with_writer(move || writer.clone()).finish();
    tracing::subscriber::set_global_default(subscriber).unwrap();
    service
        .state()
        .append_faults
        .extend([Fault::CutBefore, Fault::Refuse(Code::ResourceExhausted)]);
    service.runtime.block_on(async {
        let sink = service
            .client()
            .sink(&table(), encoder(false), SinkOptions::committed())
            .await
            .unwrap();
        for text in [row(0, false), row(1, true), r#"{"id": "a secret"}"#.to_owned()] {
            drop(sink.send(&text).await.unwrap().await);
        }
    });
    let text = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert_has(&text, &["reconnecting table=p.d.t", "quota", "BigQuery refused rows", "not valid"]);
    for private in ["a secret", REFUSED_TEXT, "not acceptable", "/streams/"] {
        assert!(!text.contains(private), "{private}");
    }
}

#[test]
fn the_command_line_says_that_it_retries_and_gives_up_on_silence() {
    let (service, sandbox) = (Service::with_table(schema(COLUMNS)), Sandbox::new());
    service.state().append_faults.extend([Fault::StallBefore; 9]);
    let ran =
        service.run(sandbox.write("rows", row(0, false)), "write p.d.t rows --retry-for 6", 2);
    assert_has(&ran.err, &["warning: retrying in", "has not answered for 5s"]);
    assert_eq!(service.state().append_faults.len(), 7);
}

#[test]
fn a_writer_tells_a_bad_row_from_its_own_end_and_keeps_its_refusals() -> Result<(), Error> {
    let service = Service::with_table(schema(COLUMNS));
    service.runtime.block_on(async {
        let options = WriterOptions { linger: Duration::MAX, ..WriterOptions::default() };
        let mut strict = service
            .client()
            .writer_with(&table(), CommittedStream, encoder(false), options)
            .await?;
        let bad_row = strict.write(r#"{"id": "x"}"#).await.unwrap_err();
        assert_eq!(
            (bad_row.kind(), bad_row.row_error().unwrap().column()),
            (ErrorKind::Invalid, Some("id"))
        );
        assert_eq!(strict.write(&row(1, true)).await?, 1);
        assert_eq!(strict.sync().await.unwrap_err().kind(), ErrorKind::Closed);
        assert_eq!(strict.write(&row(2, false)).await.unwrap_err().kind(), ErrorKind::Closed);

        let options = WriterOptions { skips_refused_rows: true, ..options };
        let mut lenient = service
            .client()
            .writer_with(&table(), CommittedStream, encoder(false), options)
            .await?;
        lenient.write(&row(0, true)).await?;
        lenient.sync().await?;
        service.state().append_faults.push_back(Fault::Refuse(Code::PermissionDenied));
        lenient.write(&row(1, false)).await?;
        let failure = lenient.finish().await.unwrap_err();
        assert_eq!((failure.kind(), failure.refusals()[0].row), (ErrorKind::Denied, 0));
        Ok(())
    })
}
