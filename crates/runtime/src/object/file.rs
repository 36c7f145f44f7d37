//! Reading a file, and replacing one so that it is whole at every moment.

use crate::errno;
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::fmt::{self, Display, Formatter};
use rustix::fd::OwnedFd;
use rustix::fs::{self, FileType, FlockOperation, Mode, OFlags};
use rustix::io::{self, Errno};
use rustix::thread::{Timespec, nanosleep};

const SUFFIX: &[u8] = b".saving";
const BETWEEN_TRIES: Timespec = Timespec { tv_sec: 0, tv_nsec: 1_000_000 };

#[derive(Clone, Copy)]
pub enum Trouble {
    System(Errno),
    Irregular,
}

impl From<Errno> for Trouble {
    fn from(error: Errno) -> Self {
        Self::System(error)
    }
}

impl Display for Trouble {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self::System(error) = self else { return out.write_str("it is not a regular file") };
        // SAFETY: `strerror` returns a C string for any number.
        unsafe { CStr::from_ptr(libc::strerror(error.raw_os_error())) }
            .to_bytes()
            .escape_ascii()
            .fmt(out)
    }
}

fn regular(status: fs::Stat) -> Result<fs::Stat, Trouble> {
    let is_regular = FileType::from_raw_mode(status.st_mode) == FileType::RegularFile;
    if is_regular { Ok(status) } else { Err(Trouble::Irregular) }
}

pub struct Source {
    file: OwnedFd,
    /// The bytes that have not been read.
    pub left: u64,
}

impl Source {
    pub fn open(path: &CStr) -> Result<Self, Trouble> {
        let file =
            fs::open(path, OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK, Mode::empty())?;
        Ok(Self { left: regular(fs::fstat(&file)?)?.st_size as u64, file })
    }

    /// Fewer only at the end.
    pub fn read(&mut self, count: u64) -> Result<Vec<u8>, Trouble> {
        let (mut bytes, mut filled) = (alloc::vec![0; count.min(self.left) as usize], 0);
        while filled < bytes.len() {
            match io::retry_on_intr(|| io::read(&self.file, &mut bytes[filled..]))? {
                0 => bytes.truncate(filled),
                read => filled += read,
            }
        }
        self.left -= filled as u64;
        Ok(bytes)
    }
}

/// A file beside the one that it will replace. Its name is always the same, so the next save takes over
/// what a killed one left. A lock keeps two saves apart.
pub struct Draft {
    file: OwnedFd,
    path: CString,
    target: CString,
}

impl Draft {
    /// Whoever has the lock may need this thread to finish, so the wait for it lets others run.
    pub fn open(target: &CStr, let_others_run: impl Fn()) -> Result<Self, Trouble> {
        let target = through_links(target);
        let old = fs::stat(&*target).ok().map(regular).transpose()?;
        let path = CString::new([target.to_bytes(), SUFFIX].concat()).unwrap();
        let flags =
            OFlags::WRONLY | OFlags::CREATE | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
        loop {
            let file = fs::open(&*path, flags, Mode::from_raw_mode(0o666))?;
            // Some cluster file systems have no locks, so any other error is let pass.
            let lock = || fs::flock(&file, FlockOperation::NonBlockingLockExclusive);
            while io::retry_on_intr(lock) == Err(Errno::WOULDBLOCK) {
                let_others_run();
                let _ = nanosleep(&BETWEEN_TRIES);
            }
            let held = regular(fs::fstat(&file)?)?;
            // Whoever had the lock may have renamed it.
            if fs::lstat(&*path)
                .is_ok_and(|it| (it.st_dev, it.st_ino) == (held.st_dev, held.st_ino))
            {
                old.inspect(|old| _ = fs::fchmod(&file, Mode::from_raw_mode(old.st_mode)));
                return Ok(Self { file, path, target });
            }
        }
    }

    pub fn write_at(&self, mut offset: u64, mut bytes: &[u8]) -> Result<(), Trouble> {
        while !bytes.is_empty() {
            let written = io::retry_on_intr(|| io::pwrite(&self.file, bytes, offset))?;
            (offset, bytes) = (offset + written as u64, &bytes[written..]);
        }
        Ok(())
    }

    /// The bytes are on the disk before the name leads to them.
    pub fn publish(&self, length: u64) -> Result<(), Trouble> {
        fs::ftruncate(&self.file, length)?;
        fs::fsync(&self.file)?;
        fs::rename(&*self.path, &*self.target)?;
        let name = self.target.to_bytes();
        let folder =
            name.iter().rposition(|&it| it == b'/').map_or(&b"."[..], |slash| &name[..=slash]);
        let folder = fs::open(
            &*CString::new(folder).unwrap(),
            OFlags::RDONLY | OFlags::CLOEXEC,
            Mode::empty(),
        );
        // Not every folder can be read or synchronized. The file is whole either way.
        let _ = folder.and_then(fs::fsync);
        Ok(())
    }

    pub fn discard(&self) {
        let _ = fs::unlink(&*self.path);
    }
}

/// A rename would replace a link, and not the file to which it leads.
fn through_links(path: &CStr) -> CString {
    let mut buffer = [0; libc::PATH_MAX as usize];
    // SAFETY: the buffer has the size that `realpath` needs, and it leaves a C string there.
    unsafe {
        let real = errno::preserving(|| libc::realpath(path.as_ptr(), buffer.as_mut_ptr()));
        if real.is_null() { path } else { CStr::from_ptr(real) }.into()
    }
}
