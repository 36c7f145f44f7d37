//! A grid whose cells each wait for the cell above, with no barrier.
//!
//! Participants claim rows in order and run them from left to right. The row above is always in the
//! hands of a thread that has begun it, so the topmost unfinished row can always advance.
//!
//! A row publishes its progress as the number of cells up to its last finished one, counted over the
//! whole grid. Rows finish in order, and no more are under way than there are participants, so a
//! ring of that many counters is enough: when a row reuses a counter, its last user has finished,
//! and the larger numbers still tell that user's reader the truth.

use crate::pool::crowding::{self, LOST_SLICE};
use crate::pool::idle::Moment;
use crate::pool::team::{Counters, Team};
use crate::protocol::spin::Padded;
use core::hint::spin_loop;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{AcqRel, Relaxed};
use core::time::Duration;

/// Looking takes the counter's cache line from its writer, so a reader pauses between looks. The row
/// above then gets through a run of empty cells undisturbed.
const PAUSES_PER_LOOK: u32 = 16;
const LOOKS_BEFORE_YIELDING: u32 = 32;

#[derive(Clone, Copy)]
pub struct Grid {
    pub rows: u64,
    pub columns: u64,
    /// A bit for each column whose cells do not wait. The last always does, so rows end in order.
    pub free_columns: u64,
}

impl Grid {
    pub fn waits(self, column: u64) -> bool {
        self.free_columns >> column.min(63) & 1 == 0
    }
}

/// Calls `body(worker, row, column)` for each cell.
pub fn run(grid: Grid, threads: u64, body: impl Fn(usize, u64, u64) + Sync + Copy) {
    let Grid { rows, columns, free_columns } = grid;
    let widest = if free_columns == 0 { columns } else { rows };
    for first in 0..rows {
        let participants = threads.min(rows - first).min(widest);
        if participants > 1
            && let Some(team) = Team::try_take()
        {
            return pipeline(
                team,
                participants,
                Grid { rows: rows - first, ..grid },
                move |worker, row, column| {
                    body(worker, first + row, column);
                },
            );
        }
        (0..columns).for_each(|column| body(0, first, column));
    }
}

fn pipeline(mut team: Team, participants: u64, grid: Grid, body: impl Fn(usize, u64, u64) + Sync) {
    let Grid { rows, columns, .. } = grid;
    let progress = team.counters(rows * columns);
    let next_row = Padded(AtomicU64::new(0));
    let counter_of = |row: u64| (row % participants) as usize;
    team.run(participants as usize, &|worker| {
        loop {
            // Orders this row's use of its counter after the last user's.
            let row = next_row.fetch_add(1, AcqRel);
            if row >= rows {
                return;
            }
            let (own, above) = (counter_of(row), counter_of(row + participants - 1));
            let (mut finished_above, mut lost) = (0, Duration::ZERO);
            for column in 0..columns {
                let cell = row * columns + column;
                if cell >= finished_above + columns && grid.waits(column) {
                    finished_above = wait_past(progress, above, cell - columns, &mut lost);
                }
                body(worker, row, column);
                if grid.waits(column) {
                    progress.set(own, cell + 1);
                }
            }
            if worker != 0 && !lost.is_zero() {
                crowding::stay_away(lost, || next_row.load(Relaxed) >= rows);
            }
        }
    });
}

/// Adds to `lost` the time in which another program had the core.
fn wait_past(progress: Counters, counter: usize, cell: u64, lost: &mut Duration) -> u64 {
    let mut looks = 0;
    loop {
        let finished = progress.get(counter);
        if finished > cell {
            return finished;
        }
        if looks < LOOKS_BEFORE_YIELDING {
            looks += 1;
            (0..PAUSES_PER_LOOK).for_each(|_| spin_loop());
        } else {
            let before = Moment::now();
            rustix::thread::sched_yield();
            *lost += Some(before.elapsed()).filter(|&it| it > LOST_SLICE).unwrap_or_default();
        }
    }
}
