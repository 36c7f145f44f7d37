//! Iterations that run on trial, and take effect in their turn.
