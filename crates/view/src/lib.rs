//! What does it look like? The gravity layout of a program's graph, its clusters, and the page.
//! Nothing here analyses a program. See `docs/view.md`.

pub mod clusters;
mod forest;
pub mod layout;
mod network;
mod page;
mod traffic;
mod view;

pub use network::{Network, Pull};
pub use page::{Listing, Site, has_picture};
pub use view::{Tag, View, proposal};
