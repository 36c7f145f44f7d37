//! Feeds damaged copies of good input to each of parac's own parsers. Any answer will do but a
//! panic. `PARAC_MUTANTS` sets the number of copies for each parser, and `PARAC_SEED` the first.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use bstr::ByteSlice;
use fastrand::Rng;
use parac_advice::openmp::{Price, claims};
use parac_advice::{File, answers, clusters, profile::Profile};
use parac_fortran::{Form, Kinds, Source};
use parac_front::{Dialect, Masked, Preprocessor};

use crate::backend::words;
use crate::containment::{catch_panic, contain};
use crate::flags::{CommandLine, response};
use crate::project::Record;
use crate::report::{self, LinkReport, Report};
use crate::{elf, runtime, target};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Pieces that lie at some parser's edge.
const ODDITIES: &str = "( ) [ ] { } ' \" \\ , ; : :: = * ** & ! # @ - -1 0 . 1e999 nan 2147483648 \
    9223372036854775807 99999999999999999999999 é 語 \u{feff} \0 \r\n \n \t";

fn mutate(samples: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    let mut text = random.choice(samples).unwrap().clone();
    for _ in 0..random.usize(1..=3) {
        let (at, donor) = (random.usize(..=text.len()), random.choice(samples).unwrap());
        let extent = |is_inside: fn(&u8) -> bool| {
            let before = text[..at].iter().rev().take_while(|it| is_inside(it)).count();
            at - before..at + text[at..].iter().take_while(|it| is_inside(it)).count()
        };
        let (word, line) = (extent(u8::is_ascii_alphanumeric), extent(|&it| it != b'\n'));
        let oddity = random.choice(Vec::from_iter(ODDITIES.split(' '))).unwrap().as_bytes();
        let words = Vec::from_iter(donor.split(|it| !it.is_ascii_alphanumeric()));
        let (range, new): (_, &[u8]) = match random.u8(..16) {
            0 => (at..text.len(), b""),
            1 | 2 => (at..text.len().min(at + random.usize(1..8)), b""),
            3 => (at..text.len().min(at + 1), &[random.u8(..)]),
            4 | 5 => (at..at, oddity),
            6..9 => (word, oddity),
            9..13 => (word, random.choice(words).unwrap()),
            13 => (line, b""),
            _ => (line, random.choice(Vec::from_iter(donor.lines())).unwrap_or_default()),
        };
        text.splice(range, new.iter().copied());
    }
    text
}

/// `accepts` must take some of the copies and refuse some, or they prove little.
fn fuzz(samples: &[Vec<u8>], usual_count: u64, accepts: impl Fn(&[u8]) -> bool + Sync) {
    let setting = |name| env::var(name).ok().map(|it| it.parse::<u64>().unwrap());
    let first = setting("PARAC_SEED").unwrap_or(0);
    let seeds = first..first + setting("PARAC_MUTANTS").unwrap_or(usual_count);
    let outcome = |seed| {
        let text = mutate(samples, &mut Rng::with_seed(seed));
        catch_panic(|| accepts(&text)).map_err(|panic| {
            let mut file = tempfile::NamedTempFile::new().unwrap();
            std::io::Write::write_all(&mut file, &text).unwrap();
            format!("seed {seed}, kept as {}: {panic}", file.keep().unwrap().1.display())
        })
    };
    let outcomes: Vec<_> = contain(|| Ok(seeds.map(outcome).collect())).unwrap();
    let panics: Vec<_> = outcomes.iter().filter_map(|it| it.as_ref().err()).collect();
    assert!(panics.is_empty(), "{panics:#?}");
    assert!(outcomes.contains(&Ok(true)) && outcomes.contains(&Ok(false)));
}

fn samples(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let files = walkdir::WalkDir::new(Path::new(ROOT).join(folder)).sort_by_file_name();
    let paths = files.into_iter().map(|it| it.unwrap().into_path());
    let chosen = paths.filter(|it| it.extension().is_some_and(|it| it == extension));
    chosen.map(|it| fs::read(it).unwrap()).collect()
}

#[test]
fn keywords() {
    fuzz(&samples("tests/programs/language", "parac"), 400, |text| {
        Masked::new(text).map(|it| it.for_diagnosis()).is_ok()
    });
}

#[test]
fn equations() {
    fuzz(&samples("examples/equations", "deq"), 400, |text| {
        parac_deqsol::translate(text, b"a.deq", &[]).map(|it| it.marked()).is_ok()
    });
}

fn lifts(text: &[u8], form: Form) -> bool {
    let source = Source {
        name: "a",
        text,
        form,
        kinds: Kinds { integer: 4, real: 4, double: 8 },
        habits: Default::default(),
        neighbours: &[],
        id: 0,
        force: true,
        read: &|_| Some(b"      integer, parameter :: n = 9\n".into()),
        is_intrinsic: &|_| false,
    };
    parac_fortran::search(&source).map(|it| parac_fortran::rewrite(&source, &it)).is_some()
}

#[test]
fn free_fortran() {
    fuzz(&samples("tests/fortran", "f90"), 60, |text| lifts(text, Form::Free));
}

#[test]
fn fixed_fortran() {
    fuzz(&samples("tests/fortran", "f"), 60, |text| lifts(text, Form::Fixed { columns: 72 }));
}

#[test]
fn flags_and_response_files() {
    let samples = [
        "-O2 -c 'a b.c' -o a.o -DS=\\\"x\\\" -I inc -Wp,-MD,a.d,-DN=3 -fparac-force\n",
        "-x c - -xnone --std=c11 -fsanitize=address,thread -fno-parac-auto --output=b -lm\n",
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    let word = OsString::from_vec([b"@", file.path().as_os_str().as_encoded_bytes()].concat());
    let expand = |text: &[u8]| {
        fs::write(&file, text).unwrap();
        response::expand(vec![word.clone()]).unwrap()
    };
    fuzz(&samples.map(Vec::from), 400, |text| {
        let words = expand(text);
        assert_eq!(expand(&response::join(&words)), words);
        CommandLine::parse(words).map(|it| (it.outputs(), target::flag_obstacle(&it))).is_ok()
    });
}

#[test]
fn saved_answers_and_clusters() {
    let samples = samples("crates/parac/tests", "toml");
    let answer = answers::read(samples[0].to_str().unwrap()).unwrap().remove(0).1;
    fuzz(&samples, 300, |text| {
        let text = text.to_str_lossy();
        if let Ok(Some(saved)) = clusters::read(&text, &answer.file) {
            clusters::put(&text, &answer.file, &saved).ok();
        }
        let added = answers::add(&text, &answer, Some(&answer));
        answers::read(&text).is_ok() && added.is_ok_and(|it| answers::read(&it).is_ok())
    });
}

#[test]
fn profiles() {
    fuzz(&samples("crates/parac/tests", "profile"), 300, |text| {
        Profile::read(&text.to_str_lossy()).map(Profile::write).is_ok()
    });
}

#[test]
fn openmp_pragmas() {
    let samples = [
        "parallel for private(t) schedule(static, 4) if(n > 9) shared(a, s)\natomic update",
        "parallel for firstprivate(n) private(t) reduction(+: s) num_threads(4)\n",
        "parallel for simd lastprivate(t), collapse(1) reduction(max: h[:4]) ordered\ncritical (a)",
    ];
    let dialect = Dialect { preprocessor: Preprocessor::Gcc, flags: Vec::new() };
    fuzz(&samples.map(Vec::from), 60, |pragmas| {
        let (outer, inner) = pragmas.split_once_str("\n").unwrap_or((pragmas, b""));
        let prefix: &[u8] = if inner.is_empty() { b"" } else { b"#pragma omp " };
        let text = [
            b"# 1 \"a.c\"\nint s, h[4]; void f(int n, int *a) { int t;\n#pragma omp ",
            outer,
            b"\nfor (int i = 0; i < n; i++) { t = a[i];\n",
            prefix,
            inner,
            b"\ns += t; } }\n",
        ]
        .concat();
        parac_front::parse_marked(&Masked::plain(&text), &dialect).is_ok_and(|marked| {
            let sources = [("a.c".into(), text.clone())].into();
            let claims = claims(&File::new(&text, &marked), &sources, Price::Ignored);
            claims.iter().any(|it| it.edits.is_ok())
        })
    });
}

/// A program whose runtime holds the parser. It must refuse a file with status 1 and its name.
struct Reader(tempfile::TempDir);

impl Reader {
    fn new(name: &str, source: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [file, program] = [name, "program"].map(|it| folder.path().join(it));
        fs::write(&file, source).unwrap();
        assert_eq!(crate::commands::cc::cc(words![file, "-O0", "-o", program]).unwrap(), 0);
        Self(folder)
    }

    fn accepts(&self, name: &str, bytes: &[u8]) -> bool {
        let folder = self.0.path();
        fs::write(folder.join(name), bytes).unwrap();
        let output = Command::new(folder.join("program")).current_dir(folder).output().unwrap();
        let is_refused = output.status.code() == Some(1) && output.stderr.contains_str(name);
        assert!(output.status.success() || is_refused, "{output:?}");
        !is_refused
    }
}

fn fuzz_field(name: &str, samples: &[Vec<u8>]) {
    let source = format!(
        "PROG a; DOMAIN x = [0:1], y = [0:2]; MESH x = 2, y = 2; VAR u;
        SCHEME; READ u FROM '{name}'; END SCHEME; END PROG;"
    );
    let reader = Reader::new("a.deq", &source);
    assert!(samples.iter().all(|it| reader.accepts(name, it)));
    fuzz(samples, 150, |bytes| reader.accepts(name, bytes));
}

#[test]
fn tables() {
    let rows = (0..9).map(|it| format!("{},{},{it}e-1\n", f64::from(it / 3) / 2.0, it % 3));
    let samples = [
        format!("x,y,u\n{}", String::from_iter(rows)),
        "\u{feff}# a matrix\r\n1,5;2;3\r\n4;\"5\";6\r\n7;8;9\r\n".into(),
        ",0,1,2\n0,1,2,3\n1,4,5,6\n2,7,8,9\n".into(),
    ];
    fuzz_field("u.csv", &samples.map(Vec::from));
}

#[test]
fn numpy_arrays() {
    let array = |(kind, by_columns, bytes): (_, _, usize)| {
        let head = format!("{{'descr': '{kind}', 'fortran_order': {by_columns}, 'shape': (3, 3)}}");
        [b"\x93NUMPY\x01\0\x46\0", format!("{head:69}\n").as_bytes(), &vec![1; 9 * bytes]].concat()
    };
    fuzz_field("u.npy", &[("<f8", "False", 8), (">i2", "True", 2), ("|b1", "False", 1)].map(array));
}

#[test]
fn records_in_objects() {
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("a.o");
    let mut compile = Command::new("cc");
    compile.args(["-c", &format!("{ROOT}/examples/matmul.c"), "-o"]).arg(&object);
    assert!(compile.status().unwrap().success());
    let recipe = serde_json::from_str(r#"{"back_end": "12", "flags": ["-O2"]}"#).ok();
    let mut record =
        Record { report: Report::default(), recipe, text: runtime::HEADER[..99].into() };
    let sample = record.add_to(&fs::read(object).unwrap()).unwrap();
    assert!(Record::of_object(&sample).is_some_and(|it| it.recipe.is_some()));
    fuzz(std::slice::from_ref(&sample), 600, |bytes| {
        // Nearly all changes of length destroy the file, so the damage is also laid over the rest.
        let changed = bytes.iter().zip(&sample).position(|it| it.0 != it.1).unwrap_or(0);
        let (mut in_place, end) =
            (sample.clone(), (changed + 8).min(bytes.len()).min(sample.len()));
        in_place[changed..end].copy_from_slice(&bytes[changed..end]);
        for bytes in [bytes, &in_place] {
            assert!(Record::of_object(bytes).is_none() || bytes == sample);
            Record::of_sites(&[]).add_to(bytes);
            LinkReport::of(bytes).unwrap_or_default().add_to(bytes);
            Report::all_in(bytes);
        }
        elf::section(bytes, report::SECTION).is_some()
    });
}
