//! Goals: calls that may run anywhere, and the cells through which they talk.
//!
//! A goal is a process with no processor of its own. It lies in the `agenda` of the element that
//! spawned it until its `group` is joined, a thief takes it, or `dispatch` has sent it away.
//! A recursion that never waits makes goals only when its `watch` says that a thread wants some.

mod abi;
pub mod agenda;
pub mod cell;
pub mod dispatch;
pub mod group;
pub mod theft;
pub mod watch;
