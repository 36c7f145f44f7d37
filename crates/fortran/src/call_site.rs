//! Puts a call before each nest, and keeps every line of the user's with its number.

use crate::lift::CALL_SITE_NAMES;
use crate::lift::interface::{ARRAYS, Fill, Output, Setting, Slot};
use crate::names::Scalar;
use crate::syntax::expr::joined;
use crate::syntax::lines::{LABEL_COLUMNS, Place, marker, physical_lines};
use crate::{Form, Found, Nest, Source};

/// With fewer iterations, the call would cost more than the nest could gain.
const LEAST_TRIPS: u32 = 100;
const GREATEST_LABEL: u32 = 99_999;
/// Fits either form.
pub(crate) const COLUMNS: usize = 60;

/// The file with calls to the nests that were found, which are in the order of their procedures.
pub fn rewrite(source: &Source, found: &Found) -> Vec<u8> {
    let lines = physical_lines(source.text).enumerate();
    let mut lines = Vec::from_iter(lines.map(|(at, it)| found.edits.line(source.form, at, it)));
    let mut afters = vec![String::new(); lines.len()];
    let unused = (1..=GREATEST_LABEL).rev().filter(|it| !found.labels.contains(it));
    for (nest, done) in found.nests.iter().zip(unused) {
        let [first, last] = &nest.edges;
        let line = &mut lines[first.index];
        // A jump to the nest must reach its call.
        unlabel(source.form, line);
        let mut before =
            joined(nest.label.map(|it| statement(source.form, Some(it), "continue")), "");
        for text in call(source, nest, done) {
            before += &(marker(&first.place) + &statement(source.form, None, &text));
        }
        line.splice(..0, (before + &marker(&first.place)).into_bytes());
        let next = Place { line: last.place.line + 1, ..last.place.clone() };
        afters[last.index] = statement(source.form, Some(done), "continue") + &marker(&next);
    }
    let top = marker(&Place { file: source.name.into(), line: 1 }).into_bytes();
    let lines = lines.into_iter().zip(afters).flat_map(|(line, after)| [line, after.into_bytes()]);
    [top].into_iter().chain(lines).flatten().collect()
}

pub(crate) fn unlabel(form: Form, line: &mut [u8]) {
    let field = if form == Form::Free { line.len() } else { LABEL_COLUMNS };
    let label = line
        .iter_mut()
        .take(field)
        .take_while(|it| it.is_ascii_digit() || it.is_ascii_whitespace());
    label.filter(|it| it.is_ascii_digit()).for_each(|it| *it = b' ');
}

fn call(source: &Source, nest: &Nest, done: u32) -> Vec<String> {
    let Nest { entry, interface, .. } = nest;
    let (block, arrays) = (format!("{entry}_call"), joined(ARRAYS.map(|it| it.0), ", "));
    let unless = |test: &str| format!("if (.not. ({test})) exit {block}");
    let among_intrinsics = |body: Vec<String>| {
        let head = ["block".into(), format!("intrinsic {}", CALL_SITE_NAMES.replace(' ', ", "))];
        head.into_iter().chain(body).chain(["end block".into()])
    };
    let fills =
        |setting| interface.fills.iter().filter(move |it| it.setting == setting).flat_map(fill);

    // gfortran gives a block its own copy of an undeclared name that it first meets there.
    let values = interface.fills.iter().filter(|it| it.setting == Setting::AsWritten);
    let mention =
        format!("if (.false.) print *{}", joined(values.map(|it| format!(", {}", it.value)), ""));
    let mut text = vec![
        mention,
        format!("{block}: block"),
        "interface".into(),
        format!("subroutine {entry}({arrays}) bind(c)"),
    ];
    text.extend(ARRAYS.map(|(name, ty)| format!("{ty}, target :: {name}(*)")));
    text.extend(["end subroutine".into(), "end interface".into()]);
    text.extend(
        ARRAYS
            .iter()
            .enumerate()
            .map(|(at, (name, ty))| format!("{ty}, target :: {name}({})", interface.length(at))),
    );
    text.extend(among_intrinsics(interface.guards.iter().map(|it| unless(it)).collect()));
    if !source.force {
        let factors = interface.trips.iter().map(|it| format!(" * ({it})"));
        text.push(unless(&format!("1d0{} >= {LEAST_TRIPS}", joined(factors, ""))));
    }
    text.extend(fills(Setting::AsWritten));
    text.extend(among_intrinsics(fills(Setting::AmongIntrinsics).collect()));
    text.extend([
        format!("call {entry}({arrays})"),
        unless(&format!("{} /= 0", Slot::HAS_RUN.in_fortran())),
    ]);
    for Output { name, slot, ty, has_changed } in &interface.outputs {
        let truth = if matches!(ty, Scalar::Logical(_)) { " /= 0" } else { "" };
        text.push(format!(
            "if ({} /= 0) {name} = {}{truth}",
            has_changed.in_fortran(),
            slot.in_fortran()
        ));
    }
    text.extend([format!("goto {done}"), format!("end block {block}")]);
    text
}

fn fill(Fill { slot, value, ty, .. }: &Fill) -> Vec<String> {
    let slot = slot.in_fortran();
    match ty {
        Scalar::Logical(_) => vec![format!("{slot} = 0"), format!("if ({value}) {slot} = 1")],
        _ => vec![format!("{slot} = {value}")],
    }
}

/// In as many lines as it needs. In both forms a word may go on after an `&` in the next line.
pub(crate) fn statement(form: Form, label: Option<u32>, text: &str) -> String {
    let pieces = text.as_bytes().chunks(COLUMNS).map(String::from_utf8_lossy);
    let between = if form == Form::Free { "&\n     &" } else { "\n     &" };
    format!("{:>5} {}\n", joined(label, ""), joined(pieces, between))
}
