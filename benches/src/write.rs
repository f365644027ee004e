//! `bqschema write` against a tuned program on gcloud-bigquery, serde_json and prost.

use std::io::{BufRead, BufReader};

use gcloud_bigquery::client::{Client, ClientConfig};
use gcloud_bigquery::storage_write::AppendRowsRequestBuilder;

use crate::server::Loopback;
use crate::{BQSCHEMA, data, ndjson, peak_memory, peers, plain, race, run as spawn, this_program};

const REQUEST_BYTES: usize = 1 << 20;
const REQUESTS_PER_CALL: usize = 4;

fn command<'a>(server: &'a Loopback, input: &'a str) -> [&'a str; 7] {
    ["write", "p.d.t", input, "--grpc-endpoint", &server.url, "--rest-endpoint", &server.url]
}

pub fn run() {
    let [input, flattering] = ["rows", "flattering"].map(data::scratch);
    println!("| A million rows | bqschema | gcloud-bigquery | Ratio |\n|---|---|---|---|");
    for table in ["students", "narrow"] {
        let text = data::fake(table, 100_000);
        std::fs::write(
            &flattering,
            peers::for_prost(table, ndjson::encode(table, &text).rows()).repeat(10),
        )
        .unwrap();
        std::fs::write(&input, text.repeat(10)).unwrap();
        let server = Loopback::start(table, 0, 0);
        let mut theirs =
            || spawn(&this_program(), &["write-peer", table, &flattering, &server.address]);
        let [ours, theirs] =
            race(7, [&mut || spawn(BQSCHEMA, &command(&server, &input)), &mut theirs]);
        println!("| {table} | {ours:.3} s | {theirs:.3} s | {:.2}x |", theirs / ours);
    }
    println!(
        "\n| Ten million rows | At once | After 100 ms | Share kept | Peak MB | Stalled, peak MB |\n|---|---|---|---|---|---|"
    );
    for table in ["narrow", "students"] {
        std::fs::write(&input, data::fake(table, 100_000).repeat(100)).unwrap();
        let [quick, slow, stalled] =
            [0, 100, 3_600_000].map(|delay| Loopback::start(table, delay, 0));
        let [at_once, delayed] = race(
            3,
            [&mut || spawn(BQSCHEMA, &command(&quick, &input)), &mut || {
                spawn(BQSCHEMA, &command(&slow, &input))
            }],
        );
        let peak = peak_memory(BQSCHEMA, &command(&slow, &input));
        let stalled =
            peak_memory("timeout", &[&["4", BQSCHEMA], &command(&stalled, &input)[..]].concat());
        println!(
            "| {table} | {at_once:.2} s | {delayed:.2} s | {:.0}% | {peak} | {stalled} |",
            100.0 * at_once / delayed
        );
    }
    std::fs::remove_file(input).unwrap();
    println!("\n`commit` of 1,000 streams takes {:.1} ms.", commit_seconds(1000) * 1e3);
}

fn commit_seconds(stream_count: usize) -> f64 {
    let server = Loopback::start("narrow", 0, 0);
    let stream = |number| format!("projects/p/datasets/d/tables/t/streams/s{number}");
    let streams: Vec<_> = (0..stream_count).map(stream).collect();
    let mut arguments = vec!["commit", "p.d.t", "--grpc-endpoint", &server.url];
    arguments.extend(streams.iter().map(String::as_str));
    race(7, [&mut || spawn(BQSCHEMA, &arguments)])[0]
}

pub fn peer(table: &str, input: &str, address: &str) {
    match table {
        "narrow" => send::<plain::Narrow>(plain::Narrow::DESCRIPTOR, input, address),
        _ => send::<plain::Students>(plain::Students::DESCRIPTOR, input, address),
    }
}

/// One thread parses and encodes while another sends, to a pending stream with offsets.
#[tokio::main]
async fn send<M: prost::Message + serde::de::DeserializeOwned>(
    descriptor: &[u8],
    input: &str,
    address: &str,
) {
    let descriptor = bqschema::row::to_descriptor_proto(descriptor).unwrap();
    let mut lines = BufReader::with_capacity(256 << 10, std::fs::File::open(input).unwrap());
    let (sender, mut calls) = tokio::sync::mpsc::channel(4);
    std::thread::spawn(move || {
        let (mut line, mut offset) = (String::new(), 0);
        let mut request = || {
            let (mut rows, mut bytes) = (Vec::new(), 0);
            while bytes < REQUEST_BYTES && lines.read_line(&mut line).unwrap() > 0 {
                let row = serde_json::from_str::<M>(&line).unwrap().encode_to_vec();
                bytes += row.len();
                rows.push(row);
                line.clear();
            }
            let first = offset;
            offset += rows.len() as i64;
            (bytes > 0)
                .then(|| AppendRowsRequestBuilder::new(descriptor.clone(), rows).with_offset(first))
        };
        loop {
            let call: Vec<_> = std::iter::from_fn(&mut request).take(REQUESTS_PER_CALL).collect();
            if call.is_empty() || sender.blocking_send(call).is_err() {
                break;
            }
        }
    });
    let client = Client::new(ClientConfig::new_with_emulator(address, format!("http://{address}")))
        .await
        .unwrap();
    let mut writer = client.pending_storage_writer("projects/p/datasets/d/tables/t");
    let stream = writer.create_write_stream().await.unwrap();
    while let Some(call) = calls.recv().await {
        let mut answers = stream.append_rows(call).await.unwrap();
        while answers.message().await.unwrap().is_some() {}
    }
    assert_eq!(stream.finalize().await.unwrap(), 1_000_000);
    writer.commit().await.unwrap();
}
