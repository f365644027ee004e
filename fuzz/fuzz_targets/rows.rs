//! What the targets for files of rows share.

use std::io::{Cursor, Read};

use bqschema::ingest::{self, Input, InputOptions, StreamOptions};
use bqschema::layout::Layout;
use bqschema::schema::Table;

/// Gives `step` bytes at a time, so that pieces end at every kind of place.
struct Trickle {
    text: Cursor<Vec<u8>>,
    step: usize,
}

impl Read for Trickle {
    fn read(&mut self, space: &mut [u8]) -> std::io::Result<usize> {
        let length = space.len().min(self.step);
        self.text.read(&mut space[..length])
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub rows: Vec<Vec<u8>>,
    /// The line and the text of each.
    pub rejects: Vec<(u64, Vec<u8>)>,
    pub error: Option<String>,
}

pub fn encode(table: &Table, options: &InputOptions, text: &[u8], step: usize) -> Outcome {
    let input = Input::reader("rows", Trickle { text: Cursor::new(text.to_vec()), step });
    let mut stream_options = StreamOptions::default();
    stream_options.threads = 1.try_into().ok();
    stream_options.goes_past_rejects = true;
    let layout = Layout::new(table, Default::default());
    let inputs = vec![input.with_options(options.clone())];
    let mut outcome = Outcome::default();
    for chunk in ingest::read(&layout, Default::default(), inputs, stream_options) {
        match chunk {
            Ok(chunk) => {
                outcome.rows.extend(chunk.batch.rows().map(<[u8]>::to_vec));
                let rejects = chunk.rejects.into_iter();
                outcome.rejects.extend(rejects.map(|reject| (reject.line, reject.text.unwrap())));
            }
            Err(error) => outcome.error = Some(error.to_string()),
        }
    }
    outcome
}
