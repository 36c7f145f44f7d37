//! Packets between the ranks of one node, through memory that they share.
//!
//! Each rank has a lobby, with a ring of slots for each neighbour. A slot's first cache line holds its
//! serial number and the start of its packet, so a small packet moves one line between the cores.
//!
//! **The door.** A courier that is about to sleep arms its door and looks once more. A sender fills
//! a slot and then knocks. Both write and then read, `SeqCst`, so one sees the other. A rank in which
//! some thread is looking leaves its door unarmed, and its senders make no system call.

use crate::protocol::spin::Padded;
use arrayvec::ArrayString;
use core::cell::UnsafeCell;
use core::fmt::Write;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU32, fence};
use core::time::Duration;
use core::{ptr, slice};
use rustix::fd::{AsRawFd, OwnedFd};
use rustix::fs::{self, MemfdFlags, Mode, OFlags};
use rustix::mm::{self, MapFlags, ProtFlags};
use rustix::thread::futex;

/// A node with more ranks uses MPI alone: rings take memory in the square of their number.
pub const MOST_NEIGHBOURS: usize = 16;
const SLOTS: u32 = 32;
/// An odd number of cache lines, so that the slots' first lines fall into different sets.
pub const SLOT_BYTES: usize = 8192 + 64 - 4;

const UNARMED: u32 = 0;
const ARMED: u32 = 1;

pub struct Door(AtomicU32);

impl Door {
    pub const fn new() -> Self {
        Self(AtomicU32::new(UNARMED))
    }

    pub fn arm(&self) {
        self.0.store(ARMED, SeqCst);
        fence(SeqCst);
    }

    pub fn disarm(&self) {
        self.0.store(UNARMED, Relaxed);
    }

    pub fn knock(&self) {
        fence(SeqCst);
        if self.0.load(Relaxed) == ARMED {
            self.wake();
        }
    }

    /// Also ends a short sleep, for which the door is not armed.
    pub fn wake(&self) {
        self.0.store(UNARMED, SeqCst);
        let _ = futex::wake(&self.0, futex::Flags::empty(), 1);
    }

    /// Returns at once if there was a knock since `arm`.
    pub fn sleep_armed(&self, limit: Duration) {
        self.sleep(ARMED, limit);
    }

    /// Another thread may arm the door meanwhile, and a knock then ends this too.
    pub fn doze(&self, limit: Duration) {
        self.sleep(self.0.load(SeqCst), limit);
    }

    fn sleep(&self, state: u32, limit: Duration) {
        let limit = futex::Timespec::try_from(limit).ok();
        let _ = futex::wait(&self.0, futex::Flags::empty(), state, limit.as_ref());
    }
}

#[repr(C, align(64))]
struct Slot {
    /// Half of it is one more than the number of its packet, and half is that one's length.
    label: AtomicU32,
    bytes: UnsafeCell<[u8; SLOT_BYTES]>,
}

#[repr(C)]
struct Ring {
    taken: Padded<AtomicU32>,
    slots: [Slot; SLOTS as usize],
}

/// All zeros when new. Only the pages in use take memory.
#[repr(C)]
pub struct Lobby {
    pub door: Padded<Door>,
    rings: [Ring; MOST_NEIGHBOURS],
}

/// How a neighbour finds a lobby.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Key {
    process: i32,
    descriptor: i32,
    /// Ranks that see other processes under these numbers find no file of this name.
    token: u64,
}

impl Key {
    fn name(self) -> ArrayString<32> {
        let mut name = ArrayString::new();
        let _ = write!(name, "parac-{:x}", self.token);
        name
    }
}

impl Lobby {
    /// The key works for as long as the file is open.
    pub fn create(token: u64) -> Option<(&'static Self, Key, OwnedFd)> {
        let key = Key { process: crate::pool::thread::process_id(), descriptor: 0, token };
        let file = fs::memfd_create(key.name().as_str(), MemfdFlags::CLOEXEC).ok()?;
        fs::ftruncate(&file, size_of::<Self>() as u64).ok()?;
        Some((Self::map(&file)?, Key { descriptor: file.as_raw_fd(), ..key }, file))
    }

    pub fn find(key: Key) -> Option<&'static Self> {
        let (mut path, mut target) = (ArrayString::<64>::new(), [0; 64]);
        write!(path, "/proc/{}/fd/{}", key.process, key.descriptor).ok()?;
        fs::readlinkat_raw(fs::CWD, path.as_str(), &mut target[..]).ok()?;
        target.strip_prefix(b"/memfd:")?.strip_prefix(key.name().as_bytes())?;
        Self::map(&fs::open(path.as_str(), OFlags::RDWR | OFlags::CLOEXEC, Mode::empty()).ok()?)
    }

    fn map(file: &OwnedFd) -> Option<&'static Self> {
        let (access, bytes) = (ProtFlags::READ | ProtFlags::WRITE, size_of::<Self>());
        // SAFETY: the mapping is new and never unmapped, and the file holds a lobby.
        unsafe {
            let start = mm::mmap(ptr::null_mut(), bytes, access, MapFlags::SHARED, file, 0);
            start.ok()?.cast::<Self>().as_ref()
        }
    }

    /// There may be one of each for a neighbour.
    pub fn writer(&'static self, neighbour: usize) -> Writer {
        Writer { ring: &self.rings[neighbour], door: &self.door, filled: 0, taken: 0 }
    }

    pub fn reader(&'static self, neighbour: usize) -> Reader {
        Reader { ring: &self.rings[neighbour], taken: 0 }
    }
}

pub struct Writer {
    ring: &'static Ring,
    door: &'static Door,
    filled: u32,
    /// As last seen, which spares a look at the reader's cache line.
    taken: u32,
}

impl Writer {
    pub fn door(&self) -> &'static Door {
        self.door
    }

    /// Makes one packet of the parts, unless the ring is full.
    #[inline]
    pub fn write(&mut self, parts: &[&[u8]]) -> bool {
        if self.filled.wrapping_sub(self.taken) == SLOTS {
            self.taken = self.ring.taken.load(Acquire);
            if self.filled.wrapping_sub(self.taken) == SLOTS {
                return false;
            }
        }
        let (slot, mut length) = (&self.ring.slots[(self.filled % SLOTS) as usize], 0);
        // SAFETY: the reader has left this slot, and comes back only after the new label.
        unsafe {
            for part in parts {
                (&mut *slot.bytes.get())[length..length + part.len()].copy_from_slice(part);
                length += part.len();
            }
        }
        self.filled = self.filled.wrapping_add(1);
        slot.label.store(self.filled << u16::BITS | length as u32, Release);
        self.door.knock();
        true
    }
}

pub struct Reader {
    ring: &'static Ring,
    taken: u32,
}

impl Reader {
    /// Whether there was a packet.
    #[inline]
    pub fn read(&mut self, take: impl FnOnce(&[u8])) -> bool {
        let (slot, next) =
            (&self.ring.slots[(self.taken % SLOTS) as usize], self.taken.wrapping_add(1));
        let label = slot.label.load(Acquire);
        if (label >> u16::BITS) as u16 != next as u16 {
            return false;
        }
        // SAFETY: the writer has filled this much, and leaves the slot alone until it is taken.
        take(unsafe { slice::from_raw_parts(slot.bytes.get().cast(), usize::from(label as u16)) });
        self.taken = next;
        self.ring.taken.store(next, Release);
        true
    }
}
