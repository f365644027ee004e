//! The commands that make rows without BigQuery: `encode` and `fake`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use indicatif::HumanBytes;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::options::LayoutOptions;
use super::outcome::{self, Outcome, Status, count, say};
use super::rows::{OutputFile, Rejects, RowOptions, progress_bar};
use crate::fake::Faker;
use crate::ndjson::Encoder;

/// The fields of `AppendRowsRequest.ProtoData`, and of the `ProtoSchema` in it.
const WRITER_SCHEMA: u32 = 1;
const ROWS: u32 = 2;
const PROTO_DESCRIPTOR: u32 = 1;

#[derive(Args)]
pub(super) struct Encode {
    /// A schema file
    schema: PathBuf,
    #[command(flatten)]
    rows: RowOptions,
    /// Write one serialised AppendRowsRequest.ProtoData here; without it, only validate
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    layout: LayoutOptions,
}

/// The key and the length that go before `content`.
fn field_header(number: u32, content: &[u8]) -> Vec<u8> {
    let mut header = Vec::new();
    encode_key(number, WireType::LengthDelimited, &mut header);
    encode_varint(content.len() as u64, &mut header);
    header
}

impl Encode {
    pub fn run(self) -> Outcome {
        let started = Instant::now();
        let project = self.layout.load_one(&self.schema)?;
        let encoder = Encoder::new(&project.entries()[0].layout(), self.rows.dialect);
        let inputs = self.rows.inputs()?;
        self.rows.refuse_overlap(Some(&self.schema), self.out.as_deref())?;
        let mut rejects = Rejects::new(self.rows.rejects.as_deref())?;
        let mut out = self.out.as_deref().map(OutputFile::create).transpose()?;
        let mut write_field = |number, content: &[u8]| match &mut out {
            Some(out) => out.write(&field_header(number, content)).and_then(|_| out.write(content)),
            None => Ok(true),
        };
        write_field(
            WRITER_SCHEMA,
            &[&field_header(PROTO_DESCRIPTOR, encoder.descriptor()), encoder.descriptor()].concat(),
        )?;

        let (bar, mut rows, mut bytes) = (progress_bar(&inputs), 0, 0);
        let mut chunks = encoder.stream(inputs, self.rows.stream_options());
        while let Some(chunk) = chunks.next().transpose()? {
            chunk.rejects.iter().try_for_each(|reject| rejects.add(reject))?;
            if !chunk.batch.is_empty() && !write_field(ROWS, chunk.batch.as_proto_rows())? {
                return Ok(Status::Fine);
            }
            (rows, bytes) = (rows + chunk.batch.len(), bytes + chunk.batch.as_proto_rows().len());
            bar.set_position(chunks.bytes_read());
        }
        drop(bar);
        let (verb, has_rejects) =
            (if out.is_some() { "encoded" } else { "checked" }, rejects.count > 0);
        rejects.finish()?;
        out.map(OutputFile::finish).transpose()?;
        say(format!(
            "{verb} {} ({}) in {:.2?}",
            count(rows, "row"),
            HumanBytes(bytes as u64),
            started.elapsed()
        ));
        Ok(Status::unless(has_rejects))
    }
}

#[derive(Args)]
pub(super) struct Fake {
    /// A schema file
    schema: PathBuf,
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
        let (mut faker, mut text) =
            (Faker::new(&project.entries()[0].layout(), self.seed), Vec::new());
        for row in 1..=self.rows {
            faker.write_row(&mut text);
            if text.len() >= 64 << 10 || row == self.rows {
                if !outcome::print(&text)? {
                    break;
                }
                text.clear();
            }
        }
        Ok(Status::Fine)
    }
}
