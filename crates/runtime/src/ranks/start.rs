//! Before the program starts, the ranks meet: they take the host's settings, check that they would
//! compute alike, find their neighbours on the node, and divide its cores.

use super::image::{self, mix};
use super::ring::{Door, Key, Lobby, MOST_NEIGHBOURS};
use super::shim::{self, Shim};
use super::{COUNT, HOST, RANK, are_on, courier, delivery, ending, is_element, orders, post, rank};
use crate::environment::{complain, switch, variable};
use crate::pool::idle::Moment;
use crate::pool::thread::Thread;
use crate::sync::{sleep_on, wake_on};
use crate::{cgroup, distant, float, report, stats};
use alloc::vec;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char};
use core::fmt;
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// Launchers do not pass the environment on to other nodes unless they are told to.
const SETTINGS: [&CStr; 10] = [
    c"PARAC_CHECK",
    c"PARAC_DISPATCH",
    c"PARAC_DISPATCH_RATE",
    c"PARAC_PATIENCE",
    c"PARAC_SEED",
    c"PARAC_SHARED_MEMORY",
    c"PARAC_SIMULATE",
    c"PARAC_STATS",
    c"PARAC_THREADS",
    c"PARAC_VECTOR_BYTES",
];
/// Each node may have its own.
const OWN_SETTINGS: [&CStr; 2] = [c"PARAC_THREADS", c"PARAC_VECTOR_BYTES"];
/// An element only needs to know that `PARAC_STATS` is set, so longer values are cut.
const SETTING_BYTES: usize = 128;

/// Open MPI sets these when the user has said where ranks go.
const PLACEMENTS: [&CStr; 7] = [
    c"OMPI_MCA_hwloc_base_binding_policy",
    c"OMPI_MCA_hwloc_base_cpu_list",
    c"OMPI_MCA_hwloc_base_cpu_set",
    c"OMPI_MCA_orte_rankfile",
    c"OMPI_MCA_rmaps_base_mapping_policy",
    c"PRTE_MCA_hwloc_default_binding_policy",
    c"PRTE_MCA_rmaps_default_mapping_policy",
];

/// The main thread and the courier take turns: it joins the others, the main thread prepares for
/// their messages, and only then does the courier deliver any.
static HAS_JOINED: Signal = Signal(AtomicU32::new(0));
static IS_PREPARED: Signal = Signal(AtomicU32::new(0));
/// This rank's cores, or 0.
static SHARE: AtomicU32 = AtomicU32::new(0);
static IS_CROWDED: AtomicBool = AtomicBool::new(false);
static MAY_USE_NETWORK: AtomicBool = AtomicBool::new(false);

struct Signal(AtomicU32);

impl Signal {
    fn give(&self) {
        self.0.store(1, Release);
        wake_on(&self.0);
    }

    fn wait(&self) {
        while self.0.load(Acquire) == 0 {
            sleep_on(&self.0, 0, None);
        }
    }
}

/// What each rank tells the others.
#[derive(Clone, Copy)]
#[repr(C)]
struct Card {
    program: u64,
    loaded_at: usize,
    libm: u64,
    node: u64,
    lobby: Key,
    cores: CpuSet,
}

/// Of the cores that this process may use, those that are not its neighbours'.
pub fn share_of(cores: i64) -> i64 {
    match SHARE.load(Relaxed) {
        0 => cores,
        share => cores.min(share.into()),
    }
}

pub fn may_use_network() -> bool {
    MAY_USE_NETWORK.load(Relaxed)
}

/// Whether the node has more ranks than cores.
pub fn is_crowded() -> bool {
    IS_CROWDED.load(Relaxed)
}

#[unsafe(no_mangle)]
extern "C" fn __parac_ranks_join_3(shim: &'static Shim) -> u32 {
    shim::install(shim);
    unbind();
    if Thread::spawn(courier::main, 0).is_none() {
        ending::abandon(format_args!("the system refuses a thread for MPI"));
    }
    HAS_JOINED.wait();
    rank()
}

#[unsafe(no_mangle)]
extern "C" fn __parac_ranks_serve_3() {
    if are_on() {
        stats::start();
        ending::watch();
        // It starts workers, which look for messages when they are idle.
        delivery::exclusively(distant::start);
    }
    IS_PREPARED.give();
    if is_element() {
        orders::serve();
    }
    crate::resident::start();
    // MPI's libraries compute as they are loaded.
    float::Environment::current().without_flags().install();
}

/// Open MPI binds each rank to a core or a socket unasked, which suits programs without threads.
fn unbind() {
    let is_unasked = variable(c"OMPI_COMM_WORLD_SIZE").is_some()
        && PLACEMENTS.iter().all(|name| variable(name).is_none());
    if is_unasked && let Ok(launchers) = sched_getaffinity(rustix::process::getppid()) {
        let _ = sched_setaffinity(None, &launchers);
    }
}

/// On the courier, so that MPI's threads inherit its blocked signals. Returns whether there are others.
pub fn join_the_others() -> bool {
    let (mpi, mut rank, mut count) = (shim::table(), 0, 0);
    (mpi.start)(&mut rank, &mut count);
    if mpi.announced != 0 && mpi.announced != u64::from(count) {
        refuse(
            rank,
            format_args!(
                "the launcher started {} processes, but MPI has joined {count}: the launcher belongs \
                 to another MPI than the program. Use the mpirun of the mpicc that built it, or srun --mpi=…",
                mpi.announced
            ),
        );
    }
    if count > 1 {
        meet(mpi, rank, count);
    } else {
        mpi.end();
    }
    HAS_JOINED.give();
    IS_PREPARED.wait();
    count > 1
}

fn refuse(rank: u32, why: fmt::Arguments) -> ! {
    if rank == HOST {
        complain(why);
    }
    shim::table().end();
    ending::leave(1)
}

fn meet(mpi: &Shim, rank: u32, count: u32) {
    take_settings(mpi, rank);
    if variable(c"PARAC_SIMULATE").is_some() {
        refuse(rank, format_args!("a simulation runs in one process; start it without a launcher"));
    }
    let may_share = switch(c"PARAC_SHARED_MEMORY") != Some(false);
    let lobby = may_share.then(|| Lobby::create(Moment::now().nanoseconds())).flatten();
    let node_of = |digest, path| report::read(&[path]).map_or(digest, |text| mix(digest, &text));
    let own = Card {
        program: image::survey(),
        loaded_at: image::start(),
        libm: (mpi.digest_libm)(),
        node: [&b"/proc/sys/kernel/hostname"[..], b"/proc/sys/kernel/random/boot_id"]
            .into_iter()
            .fold(0, node_of),
        lobby: lobby.as_ref().map(|it| it.1).unwrap_or_default(),
        cores: sched_getaffinity(None).unwrap_or_default(),
    };
    let cards = gather(mpi, own, count);
    MAY_USE_NETWORK.store(cards.iter().any(|it| it.node != own.node), Relaxed);
    if let Some(other) = cards.iter().position(|it| it.program != cards[0].program) {
        refuse(
            rank,
            format_args!(
                "rank {other} runs a different binary than rank 0; give every node the same build"
            ),
        );
    }
    if let Some(other) = cards.iter().position(|it| it.libm != cards[0].libm) {
        refuse(
            rank,
            format_args!(
                "the libm of rank {other} may round differently from that of rank 0; \
                 use nodes with the same C library and the same kind of processor"
            ),
        );
    }
    image::note_starts(cards.iter().map(|it| it.loaded_at).collect());
    let neighbours: Vec<u32> =
        (0..count).filter(|&it| cards[it as usize].node == own.node).collect();
    divide_cores(own.cores, neighbours.iter().map(|&it| cards[it as usize].cores));

    let find = |&it: &u32| Lobby::find(cards[it as usize].lobby);
    let is_possible = lobby.is_some() && neighbours.len() <= MOST_NEIGHBOURS;
    let lobbies: Option<Vec<_>> =
        is_possible.then(|| neighbours.iter().map(find).collect()).flatten();
    let successes = gather(mpi, lobbies.is_some(), count);
    MAY_USE_NETWORK.fetch_or(successes.contains(&false), Relaxed);
    let lobbies = lobbies.filter(|_| neighbours.iter().all(|&it| successes[it as usize]));
    RANK.store(rank, Relaxed);
    COUNT.store(count, Relaxed);
    connect(rank, count, &neighbours, lobbies.as_deref().unwrap_or_default());
}

/// `lobbies` are those of the neighbours, this rank among them, or none.
fn connect(rank: u32, count: u32, neighbours: &[u32], lobbies: &[&'static Lobby]) {
    static OWN_DOOR: Door = Door::new();
    let place = |rank: u32| neighbours.binary_search(&rank).ok().filter(|_| !lobbies.is_empty());
    let own = place(rank);
    courier::open(own.map_or(&OWN_DOOR, |own| &lobbies[own].door));
    post::open((0..count).map(|to| Some(lobbies[place(to)?].writer(own?))));
    let reader = |from| Some((from, lobbies[own?].reader(place(from)?)));
    delivery::open((0..count).filter(|&from| from != rank).filter_map(reader).collect());
}

fn gather<T: Copy>(mpi: &Shim, own: T, count: u32) -> Vec<T> {
    let mut all = vec![MaybeUninit::<T>::uninit(); count as usize];
    let (from, to, bytes) =
        ((&raw const own).cast(), all.as_mut_ptr().cast(), size_of::<T>() as i32);
    // SAFETY: both outlast the request, which fills each place with another rank's value.
    unsafe {
        mpi.complete(|request| (mpi.gather)(from, to, bytes, request));
        all.iter().map(|it| it.assume_init()).collect()
    }
}

fn take_settings(mpi: &Shim, rank: u32) {
    let mut values = SETTINGS.map(|name| {
        let (mut padded, value) = ([0; SETTING_BYTES], variable(name).unwrap_or_default());
        padded.iter_mut().take(SETTING_BYTES - 1).zip(value).for_each(|(to, from)| *to = *from);
        padded
    });
    let (start, bytes) = (values.as_mut_ptr().cast(), size_of_val(&values) as i32);
    // SAFETY: the values outlast the request.
    mpi.complete(|request| unsafe { (mpi.broadcast)(start, bytes, request) });
    for (name, value) in SETTINGS.iter().zip(&values).filter(|_| rank != HOST) {
        let overrides = !OWN_SETTINGS.contains(name);
        // SAFETY: both are C strings, and the program has not started.
        unsafe { libc::setenv(name.as_ptr(), value.as_ptr().cast::<c_char>(), overrides.into()) };
    }
}

/// Ranks that may use the same cores divide them evenly, and all on the node divide its quota.
fn divide_cores(own: CpuSet, neighbours: impl ExactSizeIterator<Item = CpuSet>) {
    let quota = cgroup::cores().map_or(u32::MAX, |cores| cores as u32 / neighbours.len() as u32);
    let overlaps =
        |other: &CpuSet| (0..CpuSet::MAX_CPU).any(|it| own.is_set(it) && other.is_set(it));
    let share = own.count().checked_div(neighbours.filter(overlaps).count() as u32);
    let share = share.unwrap_or(u32::MAX).min(quota);
    IS_CROWDED.store(share == 0, Relaxed);
    SHARE.store(share.max(1), Relaxed);
}
