//! Ends the processes that parac started, and those that they started: a compiler's driver passes
//! no signal on.

use std::collections::HashSet;
use std::time::{Duration, Instant};
use std::{fs, thread};

use bstr::ByteSlice;
use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, waitpid,
};

/// How long a process may take to end by itself. An MPI launcher needs some of it.
const PATIENCE: Duration = Duration::from_secs(3);

pub fn end(started: &[Pid]) {
    // parac may have inherited children, as from a shell's `2> >(tee log)`.
    let foreign: HashSet<_> = children().filter(|it| !started.contains(it)).collect();
    set_child_subreaper(Some(getpid())).ok();
    let (start, mut asked) = (Instant::now(), HashSet::new());
    let mut left = started.to_vec();
    while !left.is_empty() && start.elapsed() < 2 * PATIENCE {
        for child in left {
            if start.elapsed() > PATIENCE {
                kill_process(child, Signal::KILL).ok();
            } else if asked.insert(child) {
                kill_process(child, Signal::TERM).ok();
            }
            waitpid(Some(child), WaitOptions::NOHANG).ok();
        }
        thread::sleep(Duration::from_millis(5));
        left = children().filter(|it| !foreign.contains(it)).collect();
    }
}

fn children() -> impl Iterator<Item = Pid> {
    let own = getpid().to_string();
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = fs::read(entry.path().join("stat")).ok()?;
        let parent = status.rsplit_once_str(") ")?.1.split_str(" ").nth(1)?;
        (parent == own.as_bytes()).then_some(pid)
    })
}
