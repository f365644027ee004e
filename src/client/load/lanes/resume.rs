//! Takes up the streams of an earlier run.

use super::{Lanes, Slot, Stage};
use crate::client::{Error, ErrorKind, StreamKind, StreamName};

impl Lanes<'_> {
    /// Closes the streams that an earlier run left open, and works out where each lane goes on.
    pub async fn recover(&mut self) -> Result<(), Error> {
        for (index, mut saved) in std::mem::take(&mut self.saved).into_iter().enumerate() {
            if let Some(stream) = saved.open.take() {
                let rows = self
                    .close_abandoned(&stream)
                    .await
                    .map_err(|error| error.context(format_args!("cannot resume {stream}")))?;
                saved.closed.extend((rows > 0).then_some((stream, rows)));
            }
            // A refusal at or past the end is forgotten, since that row is about to be sent again.
            let mut resumes_at: u64 = saved.closed.iter().map(|(_, rows)| rows).sum();
            saved.refused.sort_by_key(|refusal| refusal.row);
            let is_complete = self.stage != Stage::Writing;
            saved.refused.retain(|refusal| {
                let is_passed = refusal.row < resumes_at || is_complete;
                resumes_at += u64::from(is_passed);
                is_passed
            });
            let refused_earlier =
                saved.refused.iter().map(|own| (own.row, own.message.clone())).collect();
            self.slots[index] = Slot {
                closed: saved.closed.clone(),
                resumes_at,
                refused_earlier,
                ..Slot::default()
            };
            self.journal.update(|all| all.lanes[index] = saved)?;
        }
        self.is_recovered = true;
        Ok(())
    }

    /// How many rows of such a stream count, once no append that is still on its way can add to them.
    async fn close_abandoned(&self, stream: &StreamName) -> Result<u64, Error> {
        if self.load.stream != StreamKind::Buffered {
            return match self.client.finalize(stream).await {
                // Rows that were never committed can simply be sent again.
                Err(error)
                    if self.load.stream == StreamKind::Pending
                        && error.kind() != ErrorKind::Denied =>
                {
                    Ok(0)
                }
                counted => counted,
            };
        }
        // A finalized stream cannot be flushed, and nothing else tells its length. So search for
        // the longest flush that it takes; any rows beyond that never appear.
        let (mut has, mut lacks) = (0, 1 << 40);
        while lacks - has > 1 {
            let middle = has + (lacks - has) / 2;
            *(if self.client.flush(stream, middle).await? { &mut has } else { &mut lacks }) =
                middle;
        }
        Ok(has)
    }
}
