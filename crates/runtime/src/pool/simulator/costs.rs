//! The simulated machine. Times are in picoseconds.

use crate::environment::{number, setting};
use core::ffi::CStr;

pub const NANOSECOND: u64 = 1000;
const MICROSECOND: u64 = 1000 * NANOSECOND;
const LARGEST_SETTING: i64 = 1_000_000_000;

pub struct Costs {
    pub latency: u64,
    pub dispatch: u64,
    pub suspension: u64,
    pub resumption: u64,
    bytes_per_microsecond: u64,
    cycles_per_microsecond: u64,
}

impl Costs {
    pub fn from_environment() -> Self {
        #[inline(never)]
        fn read(name: &CStr, unit: &str, least: i64, usual: i64) -> u64 {
            let parse =
                |text: &[u8]| number(text).filter(|n| (least..=LARGEST_SETTING).contains(n));
            let expected = format_args!("a number of {unit} from {least} to {LARGEST_SETTING}");
            setting(name, expected, parse).unwrap_or(usual) as u64
        }
        let time = |name, usual| read(name, "nanoseconds", 0, usual) * NANOSECOND;
        Self {
            latency: time(c"PARAC_SIMULATE_LATENCY", 100),
            dispatch: time(c"PARAC_SIMULATE_DISPATCH", 172),
            suspension: time(c"PARAC_SIMULATE_SUSPENSION", 45),
            resumption: time(c"PARAC_SIMULATE_RESUMPTION", 45),
            bytes_per_microsecond: read(c"PARAC_SIMULATE_BANDWIDTH", "MB/s", 1, 10_000),
            cycles_per_microsecond: read(c"PARAC_SIMULATE_CLOCK", "MHz", 1, 3000),
        }
    }

    pub fn of_bytes(&self, bytes: usize) -> u64 {
        time_of(bytes as u64, self.bytes_per_microsecond)
    }

    pub fn of_cycles(&self, cycles: u64) -> u64 {
        time_of(cycles, self.cycles_per_microsecond)
    }
}

fn time_of(amount: u64, per_microsecond: u64) -> u64 {
    amount / per_microsecond * MICROSECOND
        + amount % per_microsecond * MICROSECOND / per_microsecond
}
