//! Under `-std=f2008` and its like, the name of an intrinsic beyond that standard is the user's.
//! The rewritten text needs `-std=gnu`, where the same name would call the intrinsic.

use std::ffi::OsString;

use anyhow::{Context, Result};

use super::flags;
use super::text::Text;
use crate::backend::words;
use crate::flags::Role;
use crate::session::Session;

pub const NAME_CLASH: &str = "this file or a callee's calls a procedure that is an intrinsic only \
    without `-std`; declare it `EXTERNAL`";

/// Whether the text, or that of a callee, calls a procedure of such a name.
pub fn has_name_clash(session: &Session, text: &Text) -> Result<bool> {
    let Session { line, back_end, .. } = session;
    if !line.has("-std=f*") || line.has("-fall-intrinsics") {
        return Ok(false);
    }
    let mut flags = line.words_for(&[Role::Compile]);
    let is_dropped = |flag: &OsString| {
        ["-J", "-W", "-w", "-pedantic", "-cpp"]
            .iter()
            .any(|it| flag.as_encoded_bytes().starts_with(it.as_bytes()))
    };
    flags.retain(|it| !is_dropped(it));
    for Text { input, bytes, .. } in text.with_neighbours() {
        let file = back_end.fresh_file(flags::copy_name(line, input), bytes)?;
        let folders = flags::folders(line, input).into_iter().flat_map(|it| words!["-I", it]);
        let modules = file.parent().context("no folder")?;
        let own = words!["-J", modules, "-fsyntax-only", "-Werror=intrinsics-std", &file];
        if back_end.ask(&words![..&flags, ..folders, ..own]).is_err() {
            return Ok(true);
        }
    }
    Ok(false)
}
