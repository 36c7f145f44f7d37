//! parac's own sections in objects and programs. None of them is loaded.

use std::collections::{BTreeMap, BTreeSet};

use object::elf::{FileHeader64, SHN_LORESERVE, SHT_PROGBITS, SectionHeader64};
use object::read::elf::{ElfFile64, FileHeader, SectionHeader};
use object::{NativeEndian as Native, Object, ObjectSection, ObjectSymbol, SymbolKind, pod};

/// Where gcc lists the symbols of an object that `-flto` made.
const LTO_SYMBOLS: &str = ".gnu.lto_.symtab";

pub type Elf<'a> = ElfFile64<'a, Native>;

pub fn section<'a>(file: &'a [u8], name: &str) -> Option<&'a [u8]> {
    Elf::parse(file).ok()?.section_by_name(name)?.data().ok()
}

/// The file with one more section, whose data comes last. Nothing that was in it moves.
pub fn with_section(file: &[u8], name: &str, flags: u32, data: &[u8]) -> Option<Vec<u8>> {
    let mut header = *FileHeader64::<Native>::parse(file).ok()?;
    let mut sections = header.section_headers(Native, file).ok()?.to_vec();
    if sections.len() + 1 >= SHN_LORESERVE.into() {
        return None;
    }
    let mut added: SectionHeader64<Native> = *sections.first()?;
    let table = sections.get_mut(usize::from(header.e_shstrndx.get(Native)))?;
    let names = table.data(Native, file).ok()?;
    let mut bytes = [file, names, name.as_bytes(), b"\0"].concat();
    table.sh_offset.set(Native, file.len() as u64);
    table.sh_size.set(Native, (bytes.len() - file.len()) as u64);
    bytes.resize(bytes.len().next_multiple_of(8), 0);

    header.e_shoff.set(Native, bytes.len() as u64);
    header.e_shnum.set(Native, sections.len() as u16 + 1);
    added.sh_name.set(Native, names.len() as u32);
    added.sh_type.set(Native, SHT_PROGBITS);
    added.sh_flags.set(Native, flags.into());
    added.sh_offset.set(Native, (bytes.len() + size_of_val(&added) * (sections.len() + 1)) as u64);
    added.sh_size.set(Native, data.len() as u64);
    added.sh_addralign.set(Native, 1);
    sections.push(added);
    bytes[..size_of_val(&header)].copy_from_slice(pod::bytes_of(&header));
    bytes.extend(pod::bytes_of_slice(&sections));
    bytes.extend(data);
    Some(bytes)
}

/// The names by which an object meets others.
#[derive(Default)]
pub struct Symbols {
    /// Defined, and not weak or common.
    pub strong: BTreeSet<String>,
    /// Defined, unless another object does that.
    pub weak: BTreeSet<String>,
    pub undefined: BTreeSet<String>,
    /// The variables that share their place with another.
    pub aliased: BTreeSet<String>,
}

impl Symbols {
    pub fn of(object: &Elf) -> Self {
        let mut symbols = Self::default();
        for symbol in object.symbols().filter(|it| it.is_global()) {
            let set = match (symbol.is_undefined(), symbol.is_weak() || symbol.is_common()) {
                (true, _) => &mut symbols.undefined,
                (false, true) => &mut symbols.weak,
                (false, false) => &mut symbols.strong,
            };
            set.extend(symbol.name().map(str::to_owned));
        }
        let mut places = BTreeMap::<_, Vec<_>>::new();
        for symbol in object.symbols().filter(|it| it.is_global() && it.kind() != SymbolKind::Text)
        {
            if let Some(section) = symbol.section_index() {
                places.entry((section.0, symbol.address())).or_default().extend(symbol.name());
            }
        }
        let shared = places.into_values().filter(|names| names.len() > 1);
        symbols.aliased = shared.flatten().map(str::to_owned).collect();
        for table in
            object.sections().filter(|it| it.name().is_ok_and(|it| it.starts_with(LTO_SYMBOLS)))
        {
            let mut rest = table.data().unwrap_or_default();
            while let Some(next) = symbols.add_lto_entry(rest) {
                rest = next;
            }
        }
        symbols
    }

    /// An entry is a name and a group, each ended by a zero, and 14 bytes that start with its kind.
    fn add_lto_entry<'a>(&mut self, entries: &'a [u8]) -> Option<&'a [u8]> {
        let mut parts = entries.splitn(3, |&byte| byte == 0);
        let (name, (fields, rest)) = (parts.next()?, parts.nth(1)?.split_first_chunk::<14>()?);
        let set = match fields[0] {
            0 => &mut self.strong,
            2 | 3 => &mut self.undefined,
            _ => &mut self.weak,
        };
        set.insert(String::from_utf8_lossy(name).into());
        Some(rest)
    }

    pub fn holds_runtime(&self) -> bool {
        self.strong.iter().any(|it| it.starts_with("__parac_enter_"))
    }

    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.strong.iter().chain(&self.weak).chain(&self.undefined)
    }
}
