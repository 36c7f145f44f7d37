//! The object of one Fortran file: its text with calls, and the C of the nests that gain.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use object::{Object, ObjectSymbol};
use parac_fortran::{Form, Found, Nest, PRELUDE, Source, Wanted};
use parac_front::{Dialect, Preprocessor};
use parac_ir::{Obstacle, Options, Site, Verdict};

use super::flags;
use crate::backend::words;
use crate::containment::contain;
use crate::flags::{Input, Role};
use crate::installed::digest;
use crate::pipeline::{self, Compiled};
use crate::project::Record;
use crate::report::Report;
use crate::session::Session;

/// The beginning of the names of glibc's vector functions, which gfortran calls where it can.
const VECTOR_LIBM: &str = "_ZGV";

/// `serial` is gfortran's own object.
pub fn improved(session: &Session, input: &Input, serial: &[u8]) -> Result<Vec<u8>> {
    let (line, name) = (&session.line, input.path.to_string_lossy());
    let text = match flags::is_preprocessed(line, input) {
        true => {
            let flags = line.words_for(&[Role::Preprocess, Role::Compile]);
            session.back_end.ask(&words![..flags, "-w", "-E", ..input.words()])?
        }
        false => fs::read(&input.path)?,
    };
    let folders = flags::folders(line, input);
    let (read, is_intrinsic) =
        (|wanted: Wanted| read(&folders, wanted), |name: &str| is_intrinsic(session, name));
    let id = digest((&text, &name, line.words_for(&[Role::Compile])));
    let (form, kinds, force) = (flags::form(line, input), flags::kinds(line), line.force);
    let source = || Source {
        name: &name,
        text: &text,
        form,
        kinds,
        id,
        force,
        read: &read,
        is_intrinsic: &is_intrinsic,
    };
    let found = contain(|| Ok(parac_fortran::search(&source())))?;
    let mut found = found.unwrap_or_default();

    let needed = undefined(serial);
    let obstacle = flags::obstacle(line).or(session.obstacle()?);
    let has_vector_libm = needed.iter().any(|it| it.starts_with(VECTOR_LIBM));
    let vector_libm = "gfortran calls vector forms of libm in this file, which round otherwise than the plain ones";
    found.refuse(|nest| {
        obstacle.clone().or((has_vector_libm && nest.calls_libm).then(|| vector_libm.into()))
    });
    let (Compiled { c, sites }, mut report) = analyze(session, &found)?;
    let gains = |nest: &Nest| {
        sites
            .iter()
            .any(|it| it.function == nest.function && !matches!(it.verdict, Verdict::Serial(_)))
    };
    speak_fortran(&mut report, &found);
    found.nests.retain(gains);

    let object = match c.filter(|_| !found.nests.is_empty()) {
        Some(c) => {
            fs::read(build(session, input, form, &parac_fortran::rewrite(&source(), &found), &c)?)?
        }
        None => serial.to_vec(),
    };
    ensure!(
        needed.is_subset(&undefined(&object)) || !line.has("-std=f*"),
        "an intrinsic of GNU's has the name of a procedure"
    );
    let source = input.path.file_name().unwrap_or_default().display().to_string();
    let mut record =
        Record { report: Report { id, source, ..report }, recipe: None, text: Vec::new() };
    Ok(record.add_to(&object).filter(|_| !line.bare).unwrap_or(object))
}

fn analyze(session: &Session, found: &Found) -> Result<(Compiled, Report)> {
    if found.nests.is_empty() {
        return Ok((Compiled { c: None, sites: Vec::new() }, Report::default()));
    }
    let (target, line) = (session.target()?, &session.line);
    let c: String = [PRELUDE].into_iter().chain(found.nests.iter().map(|it| &it.c[..])).collect();
    let dialect = Dialect {
        preprocessor: Preprocessor::Gcc,
        flags: vec!["-O2".into(), "-fno-math-errno".into()],
    };
    let usual = target.options(line);
    let options = Options {
        whole_program: false,
        exact_float_flags: usual.exact_float_flags || found.uses_ieee,
        ..usual
    };
    let (compiled, report) = contain(|| {
        let (compiled, unit) =
            pipeline::compile(c.as_bytes(), &dialect, &options, target.compiler())?;
        let report = Report::new(&unit, &compiled.sites);
        Ok((compiled, report))
    })?;
    Ok((session.settle(compiled)?, report))
}

/// Keeps one form of each nest, under its procedure's name, and adds the loops that were not lifted.
fn speak_fortran(report: &mut Report, found: &Found) {
    report.statements.clear();
    report.loops.retain_mut(|it| {
        let nest = found.nests.iter().find(|nest| nest.function == it.function);
        nest.inspect(|nest| it.function.clone_from(&nest.procedure)).is_some()
    });
    for refusal in &found.refusals {
        let (file, function) = (refusal.place.file.to_string(), refusal.procedure.clone());
        let verdict = Verdict::Serial(Obstacle::Build(refusal.reason.clone()));
        report.loops.push((&Site { file, line: refusal.place.line, function, verdict }).into());
    }
    report.loops.sort_by_key(|it| (it.file.clone(), it.line));
    // An array assignment is several loops on one line.
    report.loops.dedup_by_key(|it| (it.file.clone(), it.line, it.reason.clone()));
}

fn build(
    session: &Session,
    input: &Input,
    form: Form,
    fortran: &[u8],
    c: &[u8],
) -> Result<PathBuf> {
    let Session { line, back_end, .. } = session;
    let [nests, calls, both] = ["nests.o", "calls.o", "both.o"].map(|it| back_end.fresh_path(it));
    let (nests, calls, both) = (nests?, calls?, both?);
    let file =
        back_end.fresh_file(if form == Form::Free { "calls.f90" } else { "calls.f" }, fortran)?;
    let mut flags = line.words_for(&[Role::Compile]);
    flags.retain(|it| {
        !it.as_encoded_bytes().starts_with(b"-J") && it != "-pedantic-errors" && it != "-cpp"
    });
    let folders = flags::folders(line, input).into_iter().flat_map(|it| words!["-I", it]);
    let standard = line.has("-std=f*").then_some("-std=gnu");
    // The modules that users get are those of their own text.
    let own = words![
        "-J",
        calls.parent().context("no folder")?,
        "-w",
        "-fno-lto",
        "-c",
        file,
        "-o",
        &calls
    ];
    let words = words![..flags, ..session.target()?.exact_math(line), ..standard, ..folders, ..own];
    let (of_calls, of_nests) = crate::concurrently::both(
        || back_end.ask(&words).context("gfortran rejects the rewritten text"),
        || session.compile_rewritten(c, &words!["-fno-math-errno", "-c", "-o", &nests]),
    );
    of_calls.and(of_nests)?;
    back_end.run_tool(&[], "ld", &words!["-r", calls, nests, "-o", &both])?;
    session.merge_runtime(&both, &super::object_name(input))
}

/// None if the folders hold none, or several that differ.
fn read(folders: &[PathBuf], wanted: Wanted) -> Option<Vec<u8>> {
    match wanted {
        Wanted::Include(name) => folders.iter().find_map(|it| fs::read(it.join(name)).ok()),
        Wanted::Module(name) => {
            let name = format!("{name}.mod");
            let mut files: BTreeSet<_> =
                folders.iter().flat_map(|it| fs::read(it.join(&name))).collect();
            let packed =
                fs::read(name).ok().or_else(|| files.pop_first().filter(|_| files.is_empty()))?;
            let mut text = Vec::new();
            GzDecoder::new(&packed[..]).read_to_end(&mut text).ok().map(|_| text)
        }
    }
}

fn is_intrinsic(session: &Session, name: &str) -> bool {
    let probe =
        session.back_end.fresh_file("probe.f90", format!("intrinsic {name}\nend\n").as_bytes());
    !probe.is_ok_and(|file| session.back_end.ask(&words!["-fsyntax-only", file]).is_err())
}

fn undefined(object: &[u8]) -> BTreeSet<String> {
    let file = object::File::parse(object);
    let symbols = file.iter().flat_map(|it| it.symbols()).filter(|it| it.is_undefined());
    symbols.flat_map(|it| it.name().map(str::to_owned)).collect()
}
