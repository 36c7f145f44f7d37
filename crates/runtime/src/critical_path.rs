//! Work and critical path, for the statistics. Their ratio is the most threads that the program's
//! tasks could keep busy. Times are each thread's own, so they hold on a machine with fewer cores.
//! The same two are also counted in tasks, which no clock disturbs.

use crate::scratch::Reserved;
use crate::stats::{self, Event};
use crate::wavefront::Grid;
use crate::{tasks, wavefront};
use core::slice;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use rustix::time::{ClockId, clock_gettime};

/// Runs a task, and gives its nanoseconds.
fn timed(task: impl FnOnce()) -> u64 {
    let now = || {
        let time = clock_gettime(ClockId::ThreadCPUTime);
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    };
    let start = now();
    task();
    let took = now() - start;
    stats::add(Event::Work, took);
    took
}

pub fn of_tasks(count: u64, threads: u64, body: impl Fn(usize, u64) + Sync + Copy) {
    let longest = &AtomicU64::new(0);
    tasks::run(count, threads, move |worker, index| {
        longest.fetch_max(timed(|| body(worker, index)), Relaxed);
    });
    stats::add(Event::CriticalPath, longest.load(Relaxed));
    stats::add(Event::Task, count);
    stats::add(Event::ChainedTask, count.min(1));
}

/// A cell ends its own time after the later of the cell above and the cell to its left. The
/// wavefront's waits order these accesses.
pub fn of_wavefront(grid: Grid, threads: u64, body: impl Fn(usize, u64, u64) + Sync + Copy) {
    let columns = grid.columns;
    stats::add(Event::Task, grid.rows * columns);
    stats::add(
        Event::ChainedTask,
        (grid.rows + columns).saturating_sub(1).min(grid.rows * columns),
    );
    let (mut memory, length) = (Reserved::default(), (columns + threads) as usize);
    let Some(start) = memory.reserve(length * size_of::<AtomicU64>()) else {
        return wavefront::run(grid, threads, body);
    };
    // SAFETY: the bytes are aligned, ours until `release`, and set before they are read.
    let ends: &[AtomicU64] = unsafe {
        start.cast::<u64>().write_bytes(0, length);
        slice::from_raw_parts(start.cast(), length)
    };
    let (above, left) = ends.split_at(columns as usize);
    wavefront::run(grid, threads, move |worker, row, column| {
        let beside = if column == 0 { 0 } else { left[worker].load(Relaxed) };
        let above = &above[column as usize];
        let before = if grid.waits(column) { above.load(Relaxed) } else { 0 };
        let end = beside.max(before) + timed(|| body(worker, row, column));
        above.store(end, Relaxed);
        left[worker].store(end, Relaxed);
    });
    stats::add(Event::CriticalPath, above.last().map_or(0, |end| end.load(Relaxed)));
    memory.release();
}
