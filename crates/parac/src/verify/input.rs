//! Gives several runs the same standard input.
//!
//! A file is rewound. Anything else is read only as fast as a run takes it and recorded for the
//! later ones, so a silent terminal or an endless pipe holds up no program that ignores it.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::{ChildStdin, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub struct SharedInput {
    source: File,
    kind: Kind,
}

enum Kind {
    File { start: u64 },
    Stream { record: File, ended: bool },
}

impl SharedInput {
    pub fn new(record: &Path) -> io::Result<Self> {
        let mut source = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let kind = if source.metadata()?.is_file() {
            Kind::File { start: source.stream_position()? }
        } else {
            Kind::Stream { record: File::create_new(record)?, ended: false }
        };
        Ok(Self { source, kind })
    }

    /// The standard input of the next run. If that is a pipe, [`Self::feed`] fills it.
    pub fn open(&mut self) -> io::Result<Stdio> {
        let Kind::File { start } = self.kind else { return Ok(Stdio::piped()) };
        self.source.seek(SeekFrom::Start(start))?;
        Ok(self.source.try_clone()?.into())
    }

    /// Copies the input from its start, until it ends or the run is over.
    pub fn feed(&mut self, mut pipe: ChildStdin, over: &AtomicBool) -> io::Result<()> {
        let Kind::Stream { record, ended } = &mut self.kind else { return Ok(()) };
        rustix::io::ioctl_fionbio(&pipe, true)?;
        let mut buffer = vec![0; 1 << 16];
        let mut sent = 0;
        while !over.load(Ordering::Relaxed) {
            let count = record.read_at(&mut buffer, sent)?;
            if count > 0 {
                match pipe.write(&buffer[..count]) {
                    Ok(written) => sent += written as u64,
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {
                        soon_ready(&pipe, PollFlags::OUT);
                    }
                    Err(_closed_by_the_program) => break,
                }
            } else if *ended {
                break;
            } else if soon_ready(&self.source, PollFlags::IN) {
                // An input that cannot be read, as under `nohup`, is an empty one.
                let count = self.source.read(&mut buffer).unwrap_or(0);
                record.write_all(&buffer[..count])?;
                *ended = count == 0;
            }
        }
        Ok(())
    }
}

fn soon_ready(file: &impl AsFd, wanted: PollFlags) -> bool {
    let patience = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
    poll(&mut [PollFd::new(file, wanted)], Some(&patience)).is_ok_and(|ready| ready > 0)
}
