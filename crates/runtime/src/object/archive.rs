//! `parac_save` and `parac_load`. `docs/objects.md` has the format.

use super::file::{Draft, Source, Trouble};
use super::manager::id::{Id, LAST_TIME, Number};
use super::manager::image::{self, Image};
use super::manager::wire::{MOST_BYTES, Question};
use super::operations::Client;
use crate::failure::fail;
use crate::protocol::identity::{Site, Text};
use alloc::vec::Vec;
use core::ffi::CStr;
use core::fmt::{self, Display, Formatter};

const MAGIC: &[u8; 8] = b"PARACOBJ";
const VERSION: u32 = 1;
const HEADER_BYTES: u64 = 36;
/// A block's length and its checksum.
const HEADING_BYTES: u64 = 8;

struct Header {
    managers: u32,
    /// No id in the file is younger, nor any that was deleted.
    clock: u64,
    /// Of the whole file.
    length: u64,
}

enum Flaw {
    Trouble(Trouble),
    Foreign,
    Version(u32),
    Header,
    Length { found: u64, expected: u64 },
    Block { offset: u64 },
}

impl From<Trouble> for Flaw {
    fn from(trouble: Trouble) -> Self {
        Self::Trouble(trouble)
    }
}

impl Display for Flaw {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Trouble(trouble) => trouble.fmt(out),
            Self::Foreign => {
                out.write_str("it is not a file of parac_save, or its start is damaged")
            }
            Self::Version(version) => {
                write!(
                    out,
                    "its format has version {version}, and this program reads version {VERSION}"
                )
            }
            Self::Header => out.write_str("it is damaged: its header fails its checksum"),
            Self::Length { found, expected } => {
                let flaw = if found < expected { "truncated" } else { "too long" };
                write!(
                    out,
                    "it is damaged: it is {flaw}, with {found} bytes in place of {expected}"
                )
            }
            Self::Block { offset } => {
                write!(out, "it is damaged: the block at byte {offset} fails its checksum")
            }
        }
    }
}

impl Header {
    fn to_bytes(&self) -> Vec<u8> {
        let words = [VERSION, self.managers].map(u32::to_le_bytes);
        let longs = [self.clock, self.length].map(u64::to_le_bytes);
        let mut bytes = [MAGIC, words.as_flattened(), longs.as_flattened()].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    fn read(source: &mut Source) -> Result<Self, Flaw> {
        let (found, bytes) = (source.left, source.read(HEADER_BYTES)?);
        if !bytes.iter().zip(MAGIC).all(|(one, other)| one == other) {
            return Err(Flaw::Foreign);
        }
        let short = || Flaw::Length { found, expected: HEADER_BYTES };
        let word = |at: usize| {
            bytes
                .get(at..)
                .and_then(<[u8]>::first_chunk)
                .map(|it| u32::from_le_bytes(*it))
                .ok_or_else(short)
        };
        let long = |at| Ok::<_, Flaw>(u64::from(word(at)?) | u64::from(word(at + 4)?) << u32::BITS);
        if word(8)? != VERSION {
            return Err(Flaw::Version(word(8)?));
        }
        let (header, _) =
            (Self { managers: word(12)?, clock: long(16)?, length: long(24)? }, word(32)?);
        if header.to_bytes() != bytes || header.clock > LAST_TIME {
            return Err(Flaw::Header);
        }
        let expected = header.length;
        if found == expected { Ok(header) } else { Err(Flaw::Length { found, expected }) }
    }
}

/// It goes on from that of the block before, so a block that is out of place fails too.
fn checksum(before: u32, block: &[u8]) -> u32 {
    let mut sum = crc32fast::Hasher::new_with_initial(before);
    sum.update(&(block.len() as u32).to_le_bytes());
    sum.update(block);
    sum.finalize()
}

fn checked(path: Text, site: Site) -> &'static CStr {
    path.as_c_string().unwrap_or_else(|| fail(format_args!("{site}: the path is null")))
}

pub fn save(path: Text, site: Site) {
    let client = Client::outside_methods("parac_save", site);
    let mut activity = client.await_quiet().letters;
    let outcome = Draft::open(checked(path, site), || _ = client.await_quiet()).and_then(|draft| {
        let mut attempt = || loop {
            let length = write(&client, &draft)?;
            // Another process may have used objects meanwhile, and then the parts do not fit together.
            if core::mem::replace(&mut activity, client.await_quiet().letters) == activity {
                return draft.publish(length);
            }
        };
        attempt().inspect_err(|_| draft.discard())
    });
    if let Err(trouble) = outcome {
        fail(format_args!("{site}: cannot save the objects to {path}: {trouble}"));
    }
    client.conclude();
}

/// Gives the length.
fn write(client: &Client, draft: &Draft) -> Result<u64, Trouble> {
    let (mut length, mut sum) = (HEADER_BYTES, 0);
    for manager in client.all_managers() {
        let mut answer = client.ask(manager, Question::Dump { cursor: 0 });
        while let Some((block, cursor)) = image::split_dump(&answer) {
            sum = checksum(sum, block);
            draft
                .write_at(length, [block.len() as u32, sum].map(u32::to_le_bytes).as_flattened())?;
            draft.write_at(length + HEADING_BYTES, block)?;
            length += HEADING_BYTES + block.len() as u64;
            answer = client.ask(manager, Question::Dump { cursor });
        }
    }
    let clock = client.station.with(|desk| desk.manager.clock());
    draft.write_at(0, &Header { managers: client.layout.managers(), clock, length }.to_bytes())?;
    Ok(length)
}

pub fn load(path: Text, site: Site) {
    let client = Client::outside_methods("parac_load", site);
    client.await_quiet();
    if let Err(flaw) = read(&client, checked(path, site)) {
        fail(format_args!("{site}: cannot load the objects of {path}: {flaw}"));
    }
    client.await_quiet();
    client.conclude();
}

fn read(client: &Client, path: &CStr) -> Result<(), Flaw> {
    let mut source = Source::open(path)?;
    let (header, mut sum) = (Header::read(&mut source)?, 0);
    client.station.with(|desk| desk.manager.skip_to(header.clock));
    client.all_managers().for_each(|manager| _ = client.ask(manager, Question::Clear));
    while source.left > 0 {
        let offset = header.length - source.left;
        let heading = source.read(HEADING_BYTES)?;
        let &[length, expected] = heading.as_chunks().0 else { return Err(Flaw::Block { offset }) };
        let block = source.read(u32::from_le_bytes(length).into())?;
        sum = checksum(sum, &block);
        let is_sound =
            sum.to_le_bytes() == expected && block.len() == u32::from_le_bytes(length) as usize;
        is_sound
            .then(|| restore(client, &header, &block))
            .flatten()
            .ok_or(Flaw::Block { offset })?;
        client.ask(client.station.number, Question::Settle);
    }
    Ok(())
}

/// With as many managers as before, each object goes back to the one that had it.
fn restore(client: &Client, header: &Header, mut block: &[u8]) -> Option<()> {
    let is_possible = |it: &Image| {
        it.id != Id::NONE
            && it.id.time() <= header.clock
            && it.manager < header.managers
            && it.state.len() <= MOST_BYTES
    };
    while !block.is_empty() {
        let image = Image::read(&mut block).filter(is_possible)?;
        let manager =
            (header.managers == client.layout.managers()).then_some(image.manager as Number);
        client.station.with(|desk| desk.manager.restore(&image, manager));
    }
    Some(())
}
