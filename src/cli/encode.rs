//! The commands that make rows without BigQuery: `encode` and `fake`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use indicatif::HumanBytes;

use super::hints;
use super::options::{LayoutOptions, TableChoice};
use super::outcome::{self, Outcome, Status, count, say};
use super::payload::Payload;
use super::rows::{RowOptions, progress_bar};
use crate::ingest::{self, StreamOptions};
use crate::testing::Faker;

/// How much text `fake` gathers before it prints.
const PRINT_BYTES: usize = 64 << 10;

#[derive(Args)]
pub(super) struct Encode {
    /// A schema file
    schema: PathBuf,
    #[command(flatten)]
    table: TableChoice,
    #[command(flatten)]
    rows: RowOptions,
    /// Write one serialised AppendRowsRequest.ProtoData here; without it, only validate
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    layout: LayoutOptions,
}

impl Encode {
    pub fn run(self) -> Outcome {
        let started = Instant::now();
        let project = self.layout.load_one(&self.schema)?;
        let layout = self.table.pick(&project, None)?.layout();
        let inputs = self.rows.source.inputs()?;
        let mut rejects = self.rows.create_rejects(Some(&self.schema), self.out.as_deref())?;
        let create_payload = |path| Payload::create(path, &layout.descriptor());
        let mut payload = self.out.as_deref().map(create_payload).transpose()?;

        let bar = progress_bar(&inputs);
        let options = StreamOptions {
            threads: self.rows.source.threads,
            goes_past_rejects: rejects.is_some(),
            keeps_text: false,
        };
        let mut chunks = ingest::read(&layout, self.rows.dialect(), inputs, options);
        let (mut rows, mut bytes, mut rejected) = (0, 0, 0);
        let mut has_readers = true;
        while has_readers && let Some(chunk) = chunks.next().transpose()? {
            for reject in &chunk.rejects {
                let file = rejects.as_mut().ok_or_else(|| hints::first_bad_row(reject))?;
                has_readers &= file.add(reject)?;
                rejected += 1;
            }
            if let Some(payload) = &mut payload {
                has_readers &= payload.add_rows(chunk.batch.as_proto_rows())?;
            }
            rows += chunk.batch.len();
            bytes += chunk.batch.byte_len() as u64;
            bar.set_position(chunks.bytes_read());
        }
        drop(bar);

        rejects.map(|file| file.finish(rejected)).transpose()?;
        // A closed pipe is a quiet stop. The rows so far are not all the rows, so no file gets them.
        if has_readers {
            let verb = if payload.is_some() { "encoded" } else { "checked" };
            payload.map(Payload::finish).transpose()?;
            let (rows, bytes) = (count(rows, "row"), HumanBytes(bytes));
            say(format!("{verb} {rows} ({bytes}) in {:.2?}", started.elapsed()));
        }
        Ok(Status::at_fault_if(rejected > 0))
    }
}

#[derive(Args)]
pub(super) struct Fake {
    /// A schema file
    schema: PathBuf,
    #[command(flatten)]
    table: TableChoice,
    /// How many rows to print
    #[arg(long, value_name = "N")]
    rows: u64,
    /// The same seed gives the same rows
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    layout: LayoutOptions,
}

impl Fake {
    pub fn run(self) -> Outcome {
        let project = self.layout.load_one(&self.schema)?;
        let layout = self.table.pick(&project, None)?.layout();
        let mut faker = Faker::new(&layout, self.seed);
        let mut text = Vec::new();
        for row in 1..=self.rows {
            faker.write_row(&mut text);
            if text.len() >= PRINT_BYTES || row == self.rows {
                if !outcome::print(&text)? {
                    break;
                }
                text.clear();
            }
        }
        Ok(Status::Fine)
    }
}
