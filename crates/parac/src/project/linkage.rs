//! Which definition a name reaches, and which names the code that parac cannot see may use. Both
//! come from the symbol tables of what the linker took.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use object::{Object, ObjectKind, ObjectSymbol};

use super::trace::{Declined, Piece, Place, Trace};
use super::trust::Doubts;
use crate::elf::{Elf, Symbols};
use crate::flags::{CommandLine, table};
use crate::report::Report;

/// Flags for the linker whose files may define or use any symbol.
const SCRIPTS: &str =
    "-T* -dT --script* -script* --default-script* -c --mri-script* -R --just-symbols* @*";

/// The C library, and what stands in for its functions without changing their meaning.
const TOOLCHAIN_ARCHIVES: &str = "libc.a libc_nonshared.a libm.a libm-2.* libmvec.a libgcc* \
    libclang_rt.* libasan.a libhwasan.a liblsan.a libtsan.a libubsan.a";

pub struct Linkage {
    pub is_library: bool,
    /// Of each piece of the trace.
    pub symbols: Vec<Symbols>,
    /// For each name that surely reaches one piece's definition, that piece.
    pub definers: BTreeMap<String, usize>,
    /// The names that flags or other modules may use.
    pub public: BTreeSet<String>,
    pub doubts: Doubts,
}

impl Linkage {
    pub fn of(line: &CommandLine, trace: &Trace, reports: &[Report]) -> Result<Self> {
        let mut symbols = Vec::new();
        for piece in &trace.pieces {
            let is_plain_script = || piece.bytes.is_ascii() && !piece.bytes.contains(&b'=');
            symbols.push(match Elf::parse(&*piece.bytes) {
                Ok(object) if object.kind() == ObjectKind::Relocatable => Symbols::of(&object),
                Ok(_) => Symbols::default(),
                Err(_) if is_plain_script() => Symbols::default(),
                Err(_) => bail!(Declined(format!("it cannot read {}", piece.name.display()))),
            });
        }
        let (mut definers, mut doubtful) = (BTreeMap::new(), named_by_flags(line)?);
        let own = symbols.iter().zip(&trace.pieces).filter(|it| !is_of_toolchain(it.1));
        let doubts = Doubts::of(&own.map(|it| it.0).collect::<Vec<_>>(), &doubtful, reports);
        let mut public = doubtful.clone();
        for (piece, symbols) in symbols.iter().enumerate() {
            for name in &symbols.strong {
                doubtful.extend(definers.insert(name.clone(), piece).map(|_| name.clone()));
            }
        }
        let is_library = line.has("-shared --shared");
        for symbol in Elf::parse(&*trace.output)?.dynamic_symbols() {
            let name = symbol.name()?;
            public.insert(name.to_owned());
            // The loader looks in the program first, so only a library's names can be interposed.
            doubtful.extend(is_library.then(|| name.to_owned()));
        }
        definers.retain(|name, _| !doubtful.contains(name));
        Ok(Self { is_library, symbols, definers, public, doubts })
    }
}

fn is_of_toolchain(piece: &Piece) -> bool {
    let Place::Member { archive, .. } = &piece.place else { return false };
    table::listed(TOOLCHAIN_ARCHIVES, &archive.file_name().unwrap_or_default().to_string_lossy())
}

/// The symbols of `--wrap`, `--defsym`, `-e` and their like, and some words that are none.
fn named_by_flags(line: &CommandLine) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    let flags = line.matching("-Wl,* -Xlinker -T* -e* -specs* --specs*");
    for word in flags.flat_map(|flag| &flag.words).map(|word| word.to_string_lossy()) {
        for part in word.split(',') {
            let sets_address = table::listed("-Tbss* -Tdata* -Ttext*", part);
            if table::listed(SCRIPTS, part) && !sets_address
                || table::listed("-specs* --specs*", part)
            {
                bail!(Declined(format!("`{part}` may give any name another meaning")));
            }
            let value = part.strip_prefix("-e").unwrap_or(part);
            let words = value.split(|it: char| !it.is_alphanumeric() && !matches!(it, '_' | '$'));
            names.extend(words.filter(|_| !part.contains('/')).map(str::to_owned));
        }
    }
    Ok(names)
}
