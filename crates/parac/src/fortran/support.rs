//! The C that outlined loops and the module `parac` call, compiled for one object.

use std::path::{Path, PathBuf};

use anyhow::Result;
use parac_fortran::marked::{Marks, Outlined, STACK_BYTES, Start};

use super::object::undefined;
use super::reach::{Verdict, Verdicts};
use crate::backend::words;
use crate::flags::table;
use crate::session::Session;

pub const PROCESSES: &str = include_str!("../../../runtime/processes.h");
const LOOPS: &str = include_str!("../../../runtime/abi.h");
const TEAM: &str = include_str!("support/team.c");
const MESSAGES: &str = include_str!("support/messages.c");
/// Each block of machine code charges a few cycles.
const CHARGES: &str = "extern unsigned long __parac_cycles_3;
SHARED void __sanitizer_cov_trace_pc(void) { __parac_cycles_3 += 4; }\n";

/// What gfortran's outlined code calls, and what it gets instead, so that libgomp can be in the
/// same program.
const ENTRY_POINTS: [(&str, &str); 6] = [
    ("GOMP_loop_dynamic_start", "__parac_fortran_first"),
    ("GOMP_loop_dynamic_next", "__parac_fortran_next"),
    ("GOMP_loop_end_nowait", "__parac_fortran_end"),
    ("GOMP_barrier", "__parac_fortran_copied"),
    ("GOMP_atomic_start", "__parac_fortran_merge"),
    ("GOMP_atomic_end", "__parac_fortran_merged"),
];
pub const HIDDEN: &str = "__attribute__((visibility(\"hidden\")))";

pub fn calls_module(object: &[u8]) -> bool {
    undefined(object).iter().any(|it| it.starts_with("parac_fortran_"))
}

/// Also gives the calls of `calls` their new names.
pub fn for_object(
    session: &Session,
    calls: &Path,
    loops: &[&Outlined],
    verdicts: &Verdicts,
    marks: &Marks,
    calls_module: bool,
) -> Result<PathBuf> {
    let mut c = [LOOPS, PROCESSES, TEAM].concat();
    c.extend(
        calls_module
            .then_some(MESSAGES)
            .into_iter()
            .chain(session.line.simulated.then_some(CHARGES)),
    );
    if let Some(Outlined { mark: first, .. }) = loops.first() {
        let mut table = String::new();
        for Outlined { mark, number, .. } in loops {
            let is_closed = u8::from(verdicts.get(mark) == Some(&Verdict::Closed));
            c += &format!(
                "extern const int {mark}_verdict SHARED;\n{HIDDEN} void {mark}(void) {{}}\n"
            );
            table += &format!(
                "[{number}] = {{&{mark}_verdict, {is_closed}, {}}}, ",
                u8::from(session.line.force)
            );
        }
        c += &format!(
            "{HIDDEN} void {first}_run(void (*body)(void *), void *data, unsigned number) {{
                static struct loop loops[] = {{{table}}};
                __parac_fortran_loop(&loops[number], body, data);
            }}\n"
        );
        rename(session, calls, &format!("{first}_run"))?;
    }
    if marks.process_bytes > STACK_BYTES {
        c += &format!(
            "__attribute__((constructor)) static void make_room(void) {{ widen_stacks({}); }}\n",
            marks.process_bytes
        );
    }
    for Start { place, mark } in &marks.starts {
        let file: String = place.file.bytes().map(|it| format!("\\{it:03o}")).collect();
        c += &format!(
            "extern process_body *const {mark}_verdict SHARED;
            {HIDDEN} void {mark}(void) {{
                static const struct place place = {{\"{file}\", {}, &{mark}_verdict}};
                __parac_fortran_place = &place;
            }}\n",
            place.line
        );
    }
    compile(session, &c)
}

fn rename(session: &Session, calls: &Path, start: &str) -> Result<()> {
    let all = ENTRY_POINTS.into_iter().chain([("GOMP_parallel", start)]);
    let options = all.map(|(old, new)| format!("--redefine-sym={old}={new}"));
    session.back_end.run_tool(&[], "objcopy", &words![..options, calls])
}

pub fn compile(session: &Session, c: &str) -> Result<PathBuf> {
    let back_end = &session.back_end;
    let (source, object) =
        (back_end.fresh_file("support.c", c.as_bytes())?, back_end.fresh_path("support.o")?);
    let tools = session.line.matching(table::TOOLCHAIN).flat_map(|flag| &flag.words);
    let flags = ["-O2", "-ffp-contract=off", "-fPIC", "-w", "-c"];
    back_end.ask(&words![..tools, ..flags, source, "-o", &object]).map(|_| object)
}
