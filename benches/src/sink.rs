//! The sink, beside a tuned actor on gcloud-bigquery and prost. Both give each row a receipt.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bqschema::client::{Sink, SinkOptions, Typed, WriterOptions};
use futures_util::future::join_all;
use gcloud_bigquery::client::{Client, ClientConfig};
use gcloud_bigquery::storage_write::AppendRowsRequestBuilder;
use prost::Message;
use tokio::runtime::Runtime;
use tokio::sync::{mpsc, oneshot};

use crate::server::{Loopback, client_at};
use crate::{data, ndjson, peak_memory, plain, race, this_program, typed};

const DIFFERENT_ROWS: usize = 10_000;
/// The most rows that the actor puts in one request, which is then about 1 MB.
const ACTOR_BATCH: usize = 4096;

/// Something that takes the sample row of an index, and gives a future for its receipt.
trait Contender: Clone + Send + Sync + 'static {
    fn send(
        &self,
        index: usize,
    ) -> impl Future<Output = impl Future<Output = ()> + Send + use<Self>> + Send;
}

#[derive(Clone)]
struct Ours(Sink<typed::Students>, Arc<[typed::Students]>);

impl Contender for Ours {
    async fn send(&self, index: usize) -> impl Future<Output = ()> + Send + use<> {
        let receipt = self.0.send(&self.1[index % DIFFERENT_ROWS]).await.unwrap();
        async { receipt.await.unwrap() }
    }
}

/// Senders encode their own rows, so that the actor's task only gathers and sends.
#[derive(Clone)]
struct Actor(mpsc::Sender<(Vec<u8>, oneshot::Sender<()>)>, Arc<[plain::Students]>);

impl Contender for Actor {
    async fn send(&self, index: usize) -> impl Future<Output = ()> + Send + use<> {
        let (acknowledge, receipt) = oneshot::channel();
        self.0.send((self.1[index % DIFFERENT_ROWS].encode_to_vec(), acknowledge)).await.unwrap();
        async { receipt.await.unwrap() }
    }
}

/// It takes all that is waiting, and does not wait for one request's answer before it sends the next.
async fn start_actor(address: &str, rows: Arc<[plain::Students]>) -> Actor {
    let client = Client::new(ClientConfig::new_with_emulator(address, format!("http://{address}")))
        .await
        .unwrap();
    let writer = client.default_storage_writer();
    let stream =
        Arc::new(writer.create_write_stream("projects/p/datasets/d/tables/t").await.unwrap());
    let descriptor = bqschema::row::to_descriptor_proto(plain::Students::DESCRIPTOR).unwrap();
    let (sender, mut inbox) = mpsc::channel::<(Vec<u8>, oneshot::Sender<()>)>(16 * ACTOR_BATCH);
    tokio::spawn(async move {
        let mut waiting = Vec::new();
        let calls = Arc::new(tokio::sync::Semaphore::new(actor_calls()));
        while let Ok(permit) = calls.clone().acquire_owned().await
            && inbox.recv_many(&mut waiting, ACTOR_BATCH).await > 0
        {
            let (rows, acknowledgements): (Vec<_>, Vec<_>) = waiting.drain(..).unzip();
            let (request, stream) =
                (AppendRowsRequestBuilder::new(descriptor.clone(), rows), stream.clone());
            tokio::spawn(async move {
                stream.append_rows(vec![request]).await.unwrap().message().await.unwrap().unwrap();
                acknowledgements.into_iter().for_each(|acknowledge| acknowledge.send(()).unwrap());
                drop(permit);
            });
        }
    });
    Actor(sender, rows)
}

/// How many calls the actor has open at once. `ACTOR_CALLS` is for finding its best number.
fn actor_calls() -> usize {
    std::env::var("ACTOR_CALLS").map_or(2, |count| count.parse().unwrap())
}

fn sample_rows() -> (Arc<[typed::Students]>, Arc<[plain::Students]>) {
    let text = data::fake("students", DIFFERENT_ROWS);
    let typed_rows = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let batch = ndjson::encode("students", &text);
    (typed_rows, batch.rows().map(|row| plain::Students::decode(row).unwrap()).collect())
}

async fn open_sink(url: &str, rows: Arc<[typed::Students]>) -> Ours {
    let table = "p.d.t".parse().unwrap();
    Ours(client_at(url).sink(&table, Typed::new(), SinkOptions::default()).await.unwrap(), rows)
}

/// Each sender keeps up to `window` receipts open.
async fn load(contender: &impl Contender, senders: usize, window: usize, rows: usize) {
    let send_share = |sender: usize| {
        let contender = contender.clone();
        tokio::spawn(async move {
            let mut receipts = VecDeque::new();
            for index in (sender..rows).step_by(senders) {
                receipts.push_back(contender.send(index).await);
                if receipts.len() == window {
                    receipts.pop_front().unwrap().await;
                }
            }
            for receipt in receipts {
                receipt.await;
            }
        })
    };
    join_all((0..senders).map(send_share)).await.into_iter().for_each(Result::unwrap);
}

pub fn run() {
    let (runtime, (typed_rows, plain_rows)) = (Runtime::new().unwrap(), sample_rows());
    let server = Loopback::start("students", 0, 0);
    let ours = runtime.block_on(open_sink(&server.url, typed_rows.clone()));
    let actor = runtime.block_on(start_actor(&server.address, plain_rows));
    println!(
        "| Senders | Open receipts of each | Sink, rows/s | Actor, rows/s | Ratio |\n|---|---|---|---|---|"
    );
    for (senders, window, rows) in
        [(1, 1, 5000), (1, 20_000, 1_000_000), (200, 1, 400_000), (200, 100, 1_000_000)]
    {
        let [sink_time, actor_time] = race(
            5,
            [&mut || runtime.block_on(load(&ours, senders, window, rows)), &mut || {
                runtime.block_on(load(&actor, senders, window, rows))
            }],
        );
        let [sink_rate, actor_rate] = [sink_time, actor_time].map(|seconds| rows as f64 / seconds);
        println!(
            "| {senders} | {window} | {sink_rate:.0} | {actor_rate:.0} | {:.2}x |",
            sink_rate / actor_rate
        );
    }
    let [writer_time] =
        race(5, [&mut || runtime.block_on(write_all(&server.url, &typed_rows, 1_000_000))]);
    println!("\nA `Writer` takes {:.0} rows/s.", 1e6 / writer_time);

    let slow = Loopback::start("students", 30, 0);
    let slowest_receipt = runtime.block_on(async {
        let sink = open_sink(&slow.url, typed_rows).await;
        let mut slowest = Duration::ZERO;
        for index in 0..20 {
            let started = Instant::now();
            sink.send(index).await.await;
            slowest = slowest.max(started.elapsed());
        }
        slowest
    });
    println!(
        "With acknowledgements after 30 ms, the slowest of 20 lone receipts takes {slowest_receipt:.1?}."
    );

    let stalled = Loopback::start("students", 3_600_000, 0);
    let [million, ten_million, stall] =
        [(&slow, "1000000"), (&slow, "10000000"), (&stalled, "10000000")].map(|(server, rows)| {
            peak_memory("timeout", &["20", &this_program(), "sink-memory", &server.url, rows])
        });
    println!(
        "Peak MB: {million} for a million rows, {ten_million} for ten million, {stall} in a stall of 20 s."
    );
}

async fn write_all(url: &str, rows: &[typed::Students], count: usize) {
    let (table, stream) = ("p.d.t".parse().unwrap(), bqschema::client::PendingStream);
    let mut writer = client_at(url)
        .writer_with(&table, stream, Typed::new(), WriterOptions::default())
        .await
        .unwrap();
    for row in rows.iter().cycle().take(count) {
        writer.write(row).await.unwrap();
    }
    writer.finish().await.unwrap().commit().await.unwrap();
}

/// Sends as fast as the sink takes rows, and keeps no receipt.
#[tokio::main]
pub async fn send_for_memory(url: &str, rows: &str) {
    let ours = open_sink(url, sample_rows().0).await;
    for index in 0..rows.parse().unwrap() {
        drop(ours.send(index).await);
    }
    assert!(ours.0.close(Duration::MAX).await.is_all_stored());
}
