//! A Fortran file for `parac profile`: all the nests that can be lifted run as serial C, with probes.

use std::path::PathBuf;

use anyhow::Result;
use parac_fortran::{Found, PRELUDE};

use super::marks::Marking;
use super::text::Text;
use super::{flags, object};
use crate::flags::Input;
use crate::session::Session;

fn nests(session: &Session, text: &Text) -> Result<Found> {
    let mut found = text.read(parac_fortran::search)?.unwrap_or_default();
    found.refuse(|_| flags::obstacle(&session.line));
    Ok(found)
}

pub fn lifted(session: &Session, input: &Input) -> Result<Vec<u8>> {
    let found = nests(session, &Text::of(session, input)?)?;
    Ok(found.nests.iter().fold(PRELUDE.to_owned(), |all, it| all + &it.c).into_bytes())
}

/// `c` is [`lifted`] C with probes.
pub fn object(session: &Session, input: &Input, c: &[u8]) -> Result<PathBuf> {
    let text = Text::of(session, input)?;
    let found = nests(session, &text)?;
    let fortran = text.read(|it| parac_fortran::rewrite(it, &found))?;
    object::build(session, input, Ok(fortran), Some(c), &mut Marking::default()).map(|it| it.0)
}
