//! What did the user ask for? Flags, files, processes and the terminal. This crate decides nothing
//! about a loop.

#[macro_use]
mod stderr;

mod advice;
mod backend;
mod checks;
mod cleanup;
mod cli;
mod commands;
mod concurrently;
mod containment;
mod database;
mod elf;
mod equations;
mod flags;
mod fortran;
mod installed;
mod language;
mod link;
#[cfg(test)]
mod mutants;
mod nests;
pub mod pipeline;
mod project;
mod proposal;
mod recursion;
mod report;
pub mod runtime;
mod session;
mod simulation;
mod source;
mod statements;
mod target;
mod trifles;
mod verify;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

/// Carries out a command line, given without the program's name.
pub fn main(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    match cli::dispatch(words.into_iter().collect()) {
        Ok(code) => code.into(),
        Err(error) => {
            // A reader such as `head` that has seen enough is no cause for a message.
            if let Some(language::Rejected(messages)) = error.downcast_ref() {
                eprint!("{messages}");
            } else if error.downcast_ref().map(io::Error::kind) != Some(io::ErrorKind::BrokenPipe) {
                eprintln!("parac: error: {error:#}");
            }
            ExitCode::FAILURE
        }
    }
}
