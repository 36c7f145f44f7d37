//! The threads, and what each does with its time: processes first, else a share of a loop.

pub mod crowding;
pub mod deadlock;
pub mod gate;
pub mod idle;
pub mod roster;
pub mod scheduler;
pub mod simulator;
pub mod stack;
pub mod stay;
pub mod task;
pub mod team;
pub mod thread;
