//! Plays the outbox against a model of a stream, with no network.

use super::*;
use crate::Batch;
use crate::client::write::request::Draft;
use crate::ingest::Run;
use crate::row::Dynamic;

/// A request whose rows are each one byte: their own number.
fn request(numbers: std::ops::Range<u64>) -> Request {
    let mut batch = Batch::<Dynamic>::new();
    numbers.clone().for_each(|number| batch.push_encoded(&[number as u8]));
    let mut draft = Draft::default();
    draft.push(&Run { rows: batch.as_proto_rows(), numbers, missing_values: &[], origin: None });
    draft.seal()
}

fn outbox_of_single_rows(has_offsets: bool, rows: u64) -> Outbox {
    let mut outbox = Outbox::new(has_offsets, false);
    (0..rows).for_each(|number| outbox.push(request(number..number + 1)));
    outbox
}

/// A request as it travels.
#[derive(Clone, Debug, PartialEq)]
struct Sent {
    rows: Vec<u8>,
    offset: Option<u64>,
}

fn send_all(outbox: &mut Outbox) -> Vec<Sent> {
    let next = || {
        let (request, offset) = outbox.send_next()?;
        let rows = crate::row::Rows::new(&request.rows, request.row_count as usize);
        Some(Sent { rows: rows.map(|row| row[0]).collect(), offset })
    };
    std::iter::from_fn(next).collect()
}

fn first_row_refused() -> Answer {
    Answer::RowsRefused([(0, "no".to_owned())].into())
}

#[test]
fn a_replay_has_the_same_rows_at_the_same_offset() {
    let mut outbox = outbox_of_single_rows(true, 3);
    let first_try = send_all(&mut outbox);
    outbox.answer(Answer::Stored).unwrap();
    outbox.connection_lost(true);
    assert_eq!(outbox.counts(), Counts { stored: 1, maybe_repeated: 0, in_doubt: 2 });
    assert_eq!(send_all(&mut outbox), first_try[1..2]);
    assert!(matches!(outbox.answer(Answer::OffsetExists), Ok(Verdict::Stored(_))));
    assert_eq!(send_all(&mut outbox), first_try[2..]);
}

#[test]
fn an_offset_that_exists_on_the_first_try_is_not_ours() {
    let mut outbox = outbox_of_single_rows(true, 1);
    send_all(&mut outbox);
    assert!(matches!(outbox.answer(Answer::OffsetExists), Ok(Verdict::Failed)));
    assert_eq!(outbox.counts(), Counts::default());
}

#[test]
fn refused_rows_are_taken_out_in_place_when_every_request_was_answered() {
    let mut outbox = outbox_of_single_rows(true, 2);
    send_all(&mut outbox);
    outbox.answer(first_row_refused()).unwrap();
    assert!(!outbox.needs_retry() && !outbox.can_send());
    assert!(matches!(outbox.answer(Answer::NotStored), Ok(Verdict::FailedBehindAnother)));
    assert_eq!(outbox.retry().unwrap()[0].refusal.row, 0);
    assert_eq!(send_all(&mut outbox), [Sent { rows: vec![1], offset: Some(0) }]);
}

#[test]
fn offsets_do_not_move_while_a_lost_copy_may_land() {
    for (final_length, refused_rows) in [(0, 1), (1, 0)] {
        let mut outbox = outbox_of_single_rows(true, 2);
        send_all(&mut outbox);
        outbox.connection_lost(true);
        send_all(&mut outbox);
        outbox.answer(first_row_refused()).unwrap();
        assert_eq!(outbox.retry().unwrap_err(), StreamMustBeClosed);

        assert_eq!(outbox.stream_closed(final_length).unwrap().len() as u64, final_length);
        assert_eq!(outbox.retry().unwrap().len(), refused_rows);
        assert_eq!(send_all(&mut outbox), [Sent { rows: vec![1], offset: Some(0) }]);
    }
}

#[test]
fn a_refused_replay_on_the_default_stream_stays_in_doubt() {
    let mut outbox = Outbox::new(false, false);
    outbox.push(request(0..3));
    send_all(&mut outbox);
    outbox.connection_lost(true);
    send_all(&mut outbox);
    outbox.answer(first_row_refused()).unwrap();
    assert!(outbox.retry().unwrap()[0].refusal.is_in_doubt);
    assert_eq!(send_all(&mut outbox), [Sent { rows: vec![1, 2], offset: None }]);
    outbox.answer(Answer::Stored).unwrap();
    assert_eq!(outbox.counts(), Counts { stored: 2, maybe_repeated: 2, in_doubt: 1 });
}

#[test]
fn answers_that_cannot_be_true_are_errors() {
    let mut outbox = outbox_of_single_rows(true, 1);
    assert!(outbox.answer(Answer::Stored).is_err());
    send_all(&mut outbox);
    assert!(outbox.answer(Answer::RowsRefused([(1, String::new())].into())).is_err());
    outbox.connection_lost(true);
    assert!(outbox.stream_closed(2).is_err());
}

/// A stream as BigQuery documents it. It refuses row 5 only now and then, and every seventh always.
fn append(stream: &mut Vec<u8>, sent: &Sent, rng: &mut fastrand::Rng) -> Answer {
    let is_fickle = rng.bool();
    let positions =
        (0..).zip(&sent.rows).filter(|&(_, &row)| row % 7 == 0 || row == 5 && is_fickle);
    let refusals: BTreeMap<_, _> =
        positions.map(|(position, _)| (position, String::new())).collect();
    match sent.offset.unwrap().cmp(&(stream.len() as u64)) {
        std::cmp::Ordering::Less => Answer::OffsetExists,
        std::cmp::Ordering::Greater => Answer::NotStored,
        std::cmp::Ordering::Equal if !refusals.is_empty() => Answer::RowsRefused(refusals),
        std::cmp::Ordering::Equal => {
            stream.extend(&sent.rows);
            Answer::Stored
        }
    }
}

#[test]
fn however_late_lost_copies_land_each_row_is_stored_once_or_refused() {
    let mut closed_streams = 0;
    for seed in 0..2000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut outbox = Outbox::new(true, false);
        let mut next_row = 0;
        while next_row < 30 {
            let count = rng.u64(1..4);
            outbox.push(request(next_row..next_row + count));
            next_row += count;
        }
        let (mut table, mut stream, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        let (mut connection, mut lost) = (VecDeque::new(), Vec::<Sent>::new());
        while outbox.memory_bytes() > 0 {
            connection.extend(send_all(&mut outbox));
            match rng.u8(..10) {
                0 => {
                    lost.extend(connection.drain(..));
                    outbox.connection_lost(true);
                }
                1 => {
                    lost.extend(connection.pop_front());
                    outbox.answer(Answer::Unknown).unwrap();
                }
                2..5 => drop(rng.choice(&lost).map(|late| append(&mut stream, late, &mut rng))),
                _ => {
                    let answer = append(&mut stream, &connection.pop_front().unwrap(), &mut rng);
                    outbox.answer(answer).unwrap();
                }
            }
            if outbox.needs_retry() {
                let removed = outbox.retry().unwrap_or_else(|StreamMustBeClosed| {
                    outbox.stream_closed(stream.len() as u64).unwrap();
                    table.append(&mut stream);
                    lost.clear();
                    closed_streams += 1;
                    outbox.retry().unwrap()
                });
                refused.extend(removed.iter().map(|row| row.refusal.row as u8));
            }
        }
        lost.iter().for_each(|late| drop(append(&mut stream, late, &mut rng)));
        table.append(&mut stream);

        let wanted: Vec<_> = (0..next_row as u8).filter(|row| !refused.contains(row)).collect();
        assert_eq!(table, wanted, "seed {seed}");
        assert_eq!(outbox.counts(), Counts { stored: table.len() as u64, ..Counts::default() });
        assert!(refused.iter().all(|row| row % 7 == 0 || *row == 5), "seed {seed}");
    }
    assert!(closed_streams > 1000, "{closed_streams}");
}

#[test]
fn a_length_that_cannot_be_leaves_every_request_in_doubt() {
    let mut outbox = Outbox::new(true, false);
    outbox.push(request(0..10));
    outbox.push(request(10..20));
    send_all(&mut outbox);
    outbox.connection_lost(true);
    assert!(outbox.stream_closed(15).is_err());
    let doubts: Vec<_> = outbox.abandon().into_iter().map(|(_, is_in_doubt)| is_in_doubt).collect();
    assert_eq!(doubts, [true, true]);
}
