//! What is true of a program? Nothing here changes it.
//!
//! A region is first turned into a [`Model`]: statements with their sets of instances and the
//! elements that each instance touches. The other modules ask questions of the model.

pub mod band;
pub mod cost;
pub mod dependence;
pub mod gathering;
pub mod graph;
pub mod heat;
pub mod inner_loops;
mod intervals;
pub mod liveness;
pub mod measured;
mod members;
pub mod model;
pub mod origins;
pub mod poly;
pub mod processes;
pub mod product;
pub mod reduction;
pub mod rows;
pub mod scan;
pub mod skew;
pub mod statements;
pub mod stepping;
mod taint;
pub mod tally;
pub mod trial;
pub mod varying;
pub mod weight;

pub use model::Model;
