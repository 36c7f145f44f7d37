//! Only a link sees all that an outlined loop or a process leads to. It adds an object with its
//! verdicts, which also puts input and output in order.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::Result;
use bstr::ByteSlice;
use object::read::archive::ArchiveFile;

use super::reach::{IN_TURN, Luggage, Objects, Root, TRANSFERS, Verdict};
use super::support::{self, HIDDEN, PROCESSES};
use crate::backend::words;
use crate::flags::{CommandLine, table::listed};
use crate::language::Rejected;
use crate::report::Report;
use crate::session::Session;

const OUTPUT: &str = include_str!("support/output.c");
/// In each object that has a loop or a process to judge.
const SIGN: &str = "__parac_fortran_loop";

/// The inputs are objects and libraries, or sources in other languages.
pub fn link(mut session: Session) -> Result<ExitStatus> {
    if has_marks(&session.line) {
        let files = Vec::from_iter(inputs(&session.line).iter().flat_map(fs::read));
        let words = verdicts(&session, &Vec::from_iter(files.iter().flat_map(|it| members(it))))?;
        session.line.append(words)?;
    }
    crate::link::link_inputs(&session)
}

pub fn has_marks(line: &CommandLine) -> bool {
    !line.has("-r") && inputs(line).iter().flat_map(fs::read).any(|it| it.contains_str(SIGN))
}

/// With the static libraries that `-l` finds in the folders of `-L`.
fn inputs(line: &CommandLine) -> Vec<PathBuf> {
    let values = |pattern| {
        let typed = line
            .matching(pattern)
            .map(|it| String::from_iter(it.words.iter().map(|it| it.to_string_lossy())));
        Vec::from_iter(typed.map(|it| it[2..].to_owned()))
    };
    let folders = values("-L*");
    let libraries = values("-l*").into_iter().filter_map(|name| {
        folders.iter().map(|it| Path::new(it).join(format!("lib{name}.a"))).find(|it| it.is_file())
    });
    line.inputs().map(|it| it.path.clone()).filter(|it| it.is_file()).chain(libraries).collect()
}

fn members(file: &[u8]) -> Vec<&[u8]> {
    match ArchiveFile::parse(file) {
        Ok(archive) => archive.members().flatten().flat_map(|it| it.data(file)).collect(),
        Err(_)
            if object::File::parse(file)
                .is_ok_and(|it| object::Object::kind(&it) == object::ObjectKind::Relocatable) =>
        {
            vec![file]
        }
        Err(_) => Vec::new(),
    }
}

fn verdicts(session: &Session, files: &[&[u8]]) -> Result<Vec<OsString>> {
    let (line, objects) = (&session.line, Objects::new(files.iter().copied()));
    let is_for_ranks =
        line.mpi && !line.has("-shared --shared -static --static -static-libgfortran");
    let mut c = format!("#define ON_RANKS {}\n{PROCESSES}{OUTPUT}", u8::from(line.mpi));
    let (mut faults, mut seen) = (String::new(), BTreeSet::new());
    for root in objects.roots().iter().filter(|it| seen.insert(it.mark)) {
        let source = Report::all_in(files[root.object])
            .pop()
            .map_or("a Fortran file".into(), |it| it.source);
        let (place, mark) = (format!("{source}:{}", root.line), root.mark);
        let tell = |kind: &str, text: String| {
            (!line.has("-w")).then(|| eprintln!("{place}: {kind}: {text}"))
        };
        if root.kind == "loop" {
            let verdict = objects.verdict(root);
            if let Verdict::Serial(why) = &verdict {
                tell("warning", format!("this loop stays serial: {why}"));
            }
            c += &format!(
                "{HIDDEN} const int {mark}_verdict = {};\n",
                u8::from(!matches!(verdict, Verdict::Serial(_)))
            );
        } else if let Some(why) = objects.fault(root) {
            faults += &format!(
                "{place}: error: `{}` cannot run as several processes: {why}\n",
                root.name
            );
        } else if is_for_ranks {
            match objects.luggage(root) {
                Ok(luggage) => c += &plan(root, &luggage),
                Err(why) => _ = tell("note", format!("these processes stay on the host: {why}")),
            }
        }
    }
    if !faults.is_empty() {
        return Err(Rejected(faults).into());
    }
    let mut wrapped = objects.undefined();
    wrapped.retain(|it| listed(TRANSFERS, it) || listed(IN_TURN, it));
    for name in &wrapped {
        c += &format!("{}({name})\n", if listed(TRANSFERS, name) { "TRANSFER" } else { "IN_TURN" });
    }
    wrapped.extend(line.mpi.then_some("_gfortran_st_write_done"));
    let wraps = wrapped.iter().map(|it| format!("-Wl,--wrap={it}"));
    Ok(words![..wraps, "-x", "none", support::compile(session, &c)?])
}

/// See `processes.h`.
fn plan(Root { mark, .. }: &Root, luggage: &Luggage) -> String {
    let (mut c, mut data) = (String::new(), String::new());
    for (at, (symbol, bytes)) in luggage.iter().enumerate() {
        c += &format!("extern char {mark}_{at}[] __asm__(\"{symbol}\");\n");
        data += &format!("{{.global = {mark}_{at}, .bytes = {bytes}, .use = __parac_written}}, ");
    }
    c + &format!(
        "static void {mark}_body(void *distance) {{ __parac_fortran_process(distance); }}
        static const struct __parac_datum {mark}_data[] = {{{data}}};
        __attribute__((used, aligned(8), section(\"parac_plans\"))) static struct __parac_plan {mark}_plan =
            {{.body = {mark}_body, .data = {mark}_data, .count = {}, .is_attached = 1}};
        {HIDDEN} void (*const {mark}_verdict)(void *) = {mark}_body;\n",
        luggage.len()
    )
}
