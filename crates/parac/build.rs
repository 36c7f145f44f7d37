//! Builds the object files that parac adds to programs: the runtime, and the formats of fields.
//!
//! Link-time optimization puts all of a library's Rust code in a single object, in which only its
//! interface is global. Its sections then become one COMDAT group, so that a linker keeps one copy
//! however many of its inputs hold it.

use object::write::{self, Comdat, SymbolSection};
use object::{ComdatKind, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionFlags};
use object::{SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf};
use std::collections::HashMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Each crate, its level of optimization, and the symbol that names its group, which thereby
/// changes with the version of the interface.
const LIBRARIES: [(&str, &str, &str); 2] =
    [("runtime", "3", "__parac_enter_3"), ("formats", "1", "__parac_write_fields_1")];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // Clippy's run of this script has another `OUT_DIR`, and would build the same again.
    let shared = out.join("../../parac-libraries");
    for (name, level, group) in LIBRARIES {
        println!("cargo::rerun-if-changed=../{name}/src");
        println!("cargo::rerun-if-changed=../{name}/Cargo.toml");
        let compiled = fs::read(compile(&shared, name, level)?)?;
        fs::write(out.join(format!("{name}.o")), as_one_group(&compiled, group)?)?;
    }
    Ok(())
}

fn compile(out: &Path, name: &str, level: &str) -> Result<PathBuf> {
    let object = out.join(format!("ungrouped-{name}.o"));
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["rustc", "--package", &format!("parac-{name}"), "--profile", "runtime"]);
    cargo.env("CARGO_PROFILE_RUNTIME_OPT_LEVEL", level);
    cargo.args(["--crate-type", "staticlib", "--target", &env::var("TARGET")?]);
    cargo.arg("--target-dir").arg(out.join("target"));
    cargo.args(["--", "--emit"]).arg(format!("obj={}", object.display()));
    // Flags such as `target-cpu=native` are meant for parac, not for its users' programs.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "").env_remove("RUSTC_WORKSPACE_WRAPPER");
    if cargo.status()?.success() { Ok(object) } else { Err(format!("{name} did not build").into()) }
}

fn as_one_group(compiled: &[u8], group: &str) -> Result<Vec<u8>> {
    let input = object::File::parse(compiled)?;
    let mut output = write::Object::new(input.format(), input.architecture(), input.endianness());
    output.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);

    let (mut sections, mut members) = (HashMap::new(), Vec::new());
    for section in input.sections() {
        let SectionFlags::Elf { mut sh_flags } = section.flags() else { continue };
        if sh_flags & u64::from(elf::SHF_ALLOC) == 0 {
            continue;
        }
        let id = output.add_section(Vec::new(), section.name_bytes()?.into(), section.kind());
        sections.insert(section.index(), id);
        // Linkers prune the unwinding tables themselves, and expect them outside of any group.
        if section.name()? != ".eh_frame" {
            members.push(id);
            sh_flags |= u64::from(elf::SHF_GROUP);
        }
        let copy = output.section_mut(id);
        // Merging needs the size of an entry, which the copy does not keep.
        sh_flags &= !u64::from(elf::SHF_MERGE | elf::SHF_STRINGS);
        copy.flags = SectionFlags::Elf { sh_flags };
        if copy.is_bss() {
            copy.append_bss(section.size(), section.align());
        } else {
            copy.set_data(section.data()?, section.align());
        }
    }

    let mut symbols = HashMap::new();
    for symbol in input.symbols() {
        let section = match symbol.section_index().and_then(|index| sections.get(&index)) {
            Some(&id) if symbol.kind() == SymbolKind::Section => {
                symbols.insert(symbol.index(), output.section_symbol(id));
                continue;
            }
            Some(&id) => SymbolSection::Section(id),
            None if symbol.is_undefined() => SymbolSection::Undefined,
            None => continue,
        };
        let name = symbol.name()?;
        // A library's assembly code may define global names, which must not reach users' programs.
        let is_interface = symbol.is_undefined() || name.starts_with("__parac_");
        let copy = write::Symbol {
            name: name.into(),
            value: symbol.address(),
            size: symbol.size(),
            kind: match symbol.kind() {
                SymbolKind::Unknown if !symbol.is_undefined() => SymbolKind::Label,
                kind => kind,
            },
            scope: if is_interface { symbol.scope() } else { SymbolScope::Compilation },
            weak: is_interface && symbol.is_weak(),
            section,
            flags: SymbolFlags::None,
        };
        symbols.insert(symbol.index(), output.add_symbol(copy));
    }

    for section in input.sections() {
        let Some(&id) = sections.get(&section.index()) else { continue };
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(target) = relocation.target() else {
                return Err("the runtime has a relocation without a symbol".into());
            };
            let (symbol, addend, flags) =
                (symbols[&target], relocation.addend(), relocation.flags());
            output.add_relocation(id, write::Relocation { offset, symbol, addend, flags })?;
        }
    }

    let symbol = output.symbol_id(group.as_bytes()).ok_or("the group's symbol is missing")?;
    output.add_comdat(Comdat { kind: ComdatKind::Any, symbol, sections: members });
    Ok(output.write()?)
}
