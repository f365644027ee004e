//! Counts which rows are in the table, which are not, and which are in doubt.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;

use super::ledger::{Ledger, Stage};
use super::{Load, LoadReport};
use crate::client::StreamKind;
use crate::client::write::Lane;

/// How long a load that has failed waits for each answer that could settle its doubts.
const GRACE: Duration = Duration::from_secs(3);

/// What this run's lanes have done. For pending streams, `visible` is what a commit would show.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    visible: u64,
    maybe_repeated: u64,
    in_doubt: u64,
}

impl Totals {
    pub fn of(lanes: &[Lane]) -> Self {
        lanes.iter().map(Self::of_lane).sum()
    }

    fn of_lane(lane: &Lane) -> Self {
        let counts = lane.counts();
        if lane.destination().kind == StreamKind::Buffered {
            // However an append fared, its rows appear only through a flush.
            let flushed = lane.flushed();
            let in_doubt = flushed.attempted - flushed.confirmed;
            return Self { visible: flushed.confirmed, maybe_repeated: 0, in_doubt };
        }
        Self {
            visible: counts.stored,
            maybe_repeated: counts.maybe_repeated,
            in_doubt: counts.in_doubt,
        }
    }
}

impl std::iter::Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(totals: I) -> Self {
        totals.fold(Self::default(), |sum, next| Self {
            visible: sum.visible + next.visible,
            maybe_repeated: sum.maybe_repeated + next.maybe_repeated,
            in_doubt: sum.in_doubt + next.in_doubt,
        })
    }
}

/// After a failure, stops the lanes and settles as much of the doubt as a short time allows.
pub(super) async fn wind_down(load: &Load, lanes: &mut [Lane]) -> Totals {
    join_all(lanes.iter_mut().map(|lane| wind_down_lane(load, lane))).await.into_iter().sum()
}

async fn wind_down_lane(load: &Load, lane: &mut Lane) -> Totals {
    // What cannot be learnt in time stays in doubt, so errors and timeouts are passed over here.
    if load.stream != StreamKind::Pending {
        let _ = timeout(GRACE, lane.stop()).await;
    }
    lane.abort().await;
    let _ = timeout(GRACE, lane.flush()).await;
    let totals = Totals::of_lane(lane);

    // With a checkpoint this is left to the next run, since a second finalize may not give the length.
    let can_ask = load.stream == StreamKind::Committed && load.checkpoint.is_none();
    let open_stream = lane.streams().pop().filter(|stream| stream.is_open);
    let Some(stream) = open_stream.filter(|_| can_ask && totals.in_doubt > 0) else {
        return totals;
    };
    match timeout(GRACE, lane.destination().client.finalize(&stream.name)).await {
        Ok(Ok(length)) => {
            Totals { visible: totals.visible - stream.rows + length, in_doubt: 0, ..totals }
        }
        _ => totals,
    }
}

/// `earlier_rows` are those that the streams of earlier runs hold.
pub(super) fn report(
    ledger: &Ledger,
    totals: Totals,
    earlier_rows: u64,
    committed_by_others: u64,
    load: &Load,
) -> LoadReport {
    let written = earlier_rows + totals.visible;
    let (in_table, in_doubt) = match ledger.stage {
        _ if load.stream != StreamKind::Pending => (written, totals.in_doubt),
        Stage::Writing | Stage::Offered => (committed_by_others, 0),
        Stage::Committing => (committed_by_others, written - committed_by_others),
        Stage::Committed => (written, 0),
    };
    LoadReport {
        in_table,
        maybe_repeated: totals.maybe_repeated,
        in_doubt,
        not_in_table: ledger.rows_read.saturating_sub(in_table + in_doubt),
        rejected: ledger.rejected,
        has_unread_input: ledger.unsent.has_open_end(),
        ..LoadReport::default()
    }
}
