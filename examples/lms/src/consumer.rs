//! Copies a log of students to their table exactly once, however often the process is killed.
//!
//! The log stands in for one partition of a queue: a message is a line, and its offset is its number.

use std::error::Error;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bqschema::client::{Dataset, ResumeToken, SinkReport};

use crate::Students;

pub async fn copy_log(dataset: &Dataset, log: &Path) -> Result<SinkReport, Box<dyn Error>> {
    let token_path = log.with_extension("token");
    let last_token = load_token(&token_path)?;
    let store = move |token| store_token(token_path.clone(), token);
    let mut sink = dataset.resume_sink::<Students, _, _>(last_token, store).await?;

    let messages = (0..).zip(BufReader::new(File::open(log)?).lines());
    for (offset, message) in messages.skip(sink.position() as usize) {
        match serde_json::from_str(&message?) {
            // The report has whatever a receipt would say.
            Ok(student) => drop(sink.send(offset, &student).await?),
            Err(error) => eprintln!("message {offset} is no student: {error}"),
        }
    }
    Ok(sink.close(Duration::from_secs(30)).await)
}

fn load_token(path: &Path) -> io::Result<Option<ResumeToken>> {
    if !path.try_exists()? {
        return Ok(None);
    }
    std::fs::read_to_string(path)?.parse().map(Some).map_err(io::Error::other)
}

/// With a database, this is one UPDATE on the condition that the stored generation is one less.
async fn store_token(path: PathBuf, token: ResumeToken) -> io::Result<()> {
    let replace_durably = move || {
        let path = std::path::absolute(path)?;
        let lock = File::create(path.with_extension("lock"))?;
        lock.lock()?;
        if !token.follows(load_token(&path)?.as_ref()) {
            return Err(io::Error::other("another sink has stored a token meanwhile"));
        }
        let folder = path.parent().unwrap_or(&path);
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(token.to_string().as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
        if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
    };
    tokio::task::spawn_blocking(replace_durably).await?
}
