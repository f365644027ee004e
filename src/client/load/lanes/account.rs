//! Counts which rows are in the table, which are not, and which are in doubt.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;

use super::{Lanes, Slot, Stage};
use crate::client::{LoadReport, StreamKind};

/// How long a load that has failed waits for the answers that settle its doubts.
const GRACE: Duration = Duration::from_secs(3);

impl Lanes<'_> {
    /// After a failure, settles as much of the doubt as it can in a short time.
    pub async fn wind_down(&mut self) {
        let (kind, may_finalize) = (self.load.stream, self.journal.0.is_none());
        let settling =
            self.slots.iter_mut().filter(|_| kind != StreamKind::Pending).map(async |slot| {
                let Some(lane) = &mut slot.lane else { return };
                let _ = timeout(GRACE, lane.stop()).await;
                let _ = timeout(GRACE, lane.flush()).await;
                if kind == StreamKind::Committed && may_finalize && lane.tally().in_doubt > 0 {
                    slot.settled =
                        timeout(GRACE, lane.target().client.finalize(&lane.target().stream))
                            .await
                            .ok()
                            .and_then(Result::ok);
                }
            });
        join_all(settling).await;
    }

    pub fn written(&self) -> u64 {
        let of = |slot: &Slot| {
            slot.closed.iter().map(|(_, rows)| rows).sum::<u64>()
                + slot.lane.as_ref().map_or(0, |lane| lane.tally().stored)
        };
        self.slots.iter().map(of).sum()
    }

    pub fn report(&self) -> LoadReport {
        let (mut in_table, mut in_doubt, mut maybe_repeated) = (self.written(), 0, self.resent);
        for (lane, settled) in
            self.slots.iter().filter_map(|slot| Some((slot.lane.as_ref()?, slot.settled)))
        {
            let tally = lane.tally();
            maybe_repeated += tally.resent;
            match (self.load.stream, settled) {
                (_, Some(rows)) => in_table = in_table + rows - tally.stored,
                (StreamKind::Buffered, _) => {
                    in_table -= tally.stored - lane.flushed().0;
                    in_doubt += lane.flushed().1 - lane.flushed().0;
                }
                _ => in_doubt += tally.in_doubt,
            }
        }
        if self.load.stream == StreamKind::Pending {
            (in_table, in_doubt) = match self.stage {
                Stage::Writing | Stage::Offered => (0, 0),
                Stage::Committing => (0, self.written()),
                Stage::Committed => (self.written(), 0),
            };
        }
        let not_in_table = self.rows_read.saturating_sub(in_table + in_doubt);
        LoadReport {
            in_table,
            maybe_repeated,
            in_doubt,
            not_in_table,
            has_unread_input: !self.has_read_all,
            ..LoadReport::default()
        }
    }
}
