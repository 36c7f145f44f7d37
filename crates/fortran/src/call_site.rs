//! Puts a call before each nest, and keeps every line of the user's with its number.

use crate::lift::CALL_SITE_NAMES;
use crate::lift::interface::{ARRAYS, Fill, Output, Replica, Setting, Slot};
use crate::names::Scalar;
use crate::syntax::expr::joined;
use crate::syntax::lines::{Edge, LABEL_COLUMNS, Place, Semicolon, marker, physical_lines};
use crate::{Form, Found, Nest, Source};
use std::collections::BTreeMap;

/// With fewer iterations, the call would cost more than the nest could gain.
pub const LEAST_TRIPS: u32 = 100;
const GREATEST_LABEL: u32 = 99_999;
/// Fits either form.
pub(crate) const COLUMNS: usize = 60;

/// What goes between two statements.
#[derive(Default)]
struct Gap {
    text: String,
    /// Whether it has taken the label of the second.
    has_label: bool,
}

/// The file with calls to the nests that were found, which are in the order of their procedures.
pub fn rewrite(source: &Source, found: &Found) -> Vec<u8> {
    let form = source.form;
    // By line and semicolon. Without one, a gap is before its line.
    let mut gaps: BTreeMap<(usize, Option<Semicolon>), Gap> = BTreeMap::new();
    let mut afters = BTreeMap::new();
    let unused = (1..=GREATEST_LABEL).rev().filter(|it| !found.labels.contains(it));
    for (nest, done) in found.nests.iter().zip(unused) {
        let [Edge { index, place, semicolon }, last] = &nest.edges;
        let gap = gaps.entry((*index, *semicolon)).or_default();
        // A jump to the nest must reach its call.
        gap.has_label = nest.label.is_some();
        gap.text.extend(nest.label.map(|it| statement(form, Some(it), "continue")));
        for text in call(source, nest, done) {
            gap.text += &(marker(place) + &statement(form, None, &text));
        }
        gap.text += &marker(place);
        let (end, place) = (statement(form, Some(done), "continue"), last.place.clone());
        match last.semicolon {
            _ if nest.ends_outer_loop => {}
            None => {
                _ = afters
                    .insert(last.index, end + &marker(&Place { line: place.line + 1, ..place }))
            }
            cut => gaps.entry((last.index, cut)).or_default().text = end + &marker(&place),
        }
    }
    let mut text = marker(&Place { file: source.name.into(), line: 1 }).into_bytes();
    for (index, line) in physical_lines(source.text).enumerate() {
        let mut line = line.to_vec();
        for ((_, semicolon), gap) in gaps.range((index, None)..(index + 1, None)).rev() {
            let Some(Semicolon { offset, columns_before }) = *semicolon else { continue };
            let rest = [&b" ".repeat(columns_before + 1), &line[offset + 1..]].concat();
            line = [&line[..offset], b"\n", &gap.before(Form::Free, rest)].concat();
        }
        let line = found.edits.line(form, index, &line);
        text.extend(gaps.remove(&(index, None)).unwrap_or_default().before(form, line));
        text.extend(afters.remove(&index).unwrap_or_default().bytes());
    }
    text
}

impl Gap {
    fn before(&self, form: Form, mut line: Vec<u8>) -> Vec<u8> {
        if self.has_label {
            unlabel(form, &mut line);
        }
        [self.text.as_bytes(), &line].concat()
    }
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
    let fills = |is_as_written| {
        let own = interface
            .fills
            .iter()
            .filter(move |it| (it.setting == Setting::AsWritten) == is_as_written);
        own.flat_map(|it| fill(nest, it))
    };

    // gfortran gives a block its own copy of an undeclared name that it first meets there.
    let values = interface.fills.iter().filter(|it| it.setting == Setting::AsWritten);
    let mentions = values.map(|Fill { value, ty, .. }| match ty {
        Scalar::Logical(_) => format!("if ({value}) continue"),
        _ => format!("if (({value}) == 0) continue"),
    });
    let mut text = Vec::from_iter(["if (.false.) then".into()].into_iter().chain(mentions));
    text.extend([
        "end if".into(),
        format!("{block}: block"),
        "interface".into(),
        format!("pure subroutine {entry}({arrays}) bind(c)"),
    ]);
    text.extend(
        ARRAYS.map(|(name, ty)| format!("{}, target, intent(inout) :: {name}(*)", spelled(ty))),
    );
    text.extend([
        "end subroutine".into(),
        format!("pure subroutine {entry}_locate(it, address) bind(c)"),
        "type(*), target, intent(in) :: it".into(),
        "integer(8), intent(out) :: address".into(),
        "end subroutine".into(),
        format!("pure subroutine {entry}_may_run(is_so) bind(c)"),
        "integer(8), intent(out) :: is_so".into(),
        "end subroutine".into(),
        "end interface".into(),
    ]);
    let declaration =
        |ty, name: &str, length| format!("{}, target :: {name}({length})", spelled(ty));
    text.extend(
        ARRAYS
            .iter()
            .enumerate()
            .map(|(at, it)| declaration(it.1, it.0, interface.length(at) as i64)),
    );
    text.extend(interface.replicas.iter().map(|it| declaration(it.ty, &it.name, it.length)));
    let has_run = Slot::HAS_RUN.in_fortran();
    // Any file may have made exceptions halt the program.
    if interface.computes_early {
        text.extend([
            format!("call {entry}_may_run({has_run})"),
            unless(&format!("{has_run} /= 0")),
        ]);
    }
    text.extend(among_intrinsics(interface.guards.iter().map(|it| unless(it)).collect()));
    if !source.force {
        let product = |factors: &Vec<_>| {
            format!("1d0{}", joined(factors.iter().map(|it| format!(" * ({it})")), ""))
        };
        text.push(unless(&format!(
            "{} >= {LEAST_TRIPS}",
            joined(interface.trips.iter().map(product), " + ")
        )));
    }
    text.extend(
        interface.replicas.iter().map(|Replica { name, of, .. }| format!("{name} = [{of}]")),
    );
    text.extend(fills(true));
    text.extend(among_intrinsics(fills(false).collect()));
    text.extend([format!("call {entry}({arrays})"), unless(&format!("{has_run} /= 0"))]);
    for Output { name, slot, ty, has_changed } in &interface.outputs {
        let truth = if matches!(ty, Scalar::Logical(_)) { " /= 0" } else { "" };
        text.push(format!(
            "if ({} /= 0) {name} = {}{truth}",
            has_changed.in_fortran(),
            slot.in_fortran()
        ));
    }
    let onward = if nest.ends_outer_loop { "cycle".into() } else { format!("goto {done}") };
    text.extend([onward, format!("end block {block}")]);
    text
}

fn spelled(ty: Scalar) -> String {
    let name = match ty {
        Scalar::Integer(_) => "integer",
        Scalar::Real(_) => "real",
        Scalar::Complex(_) => "complex",
        Scalar::Logical(_) => "logical",
    };
    format!("{name}({})", ty.kind())
}

fn fill(nest: &Nest, Fill { slot, value, ty, setting }: &Fill) -> Vec<String> {
    let slot = slot.in_fortran();
    match ty {
        // `LOC` is not pure.
        _ if *setting == Setting::Located && nest.is_pure => {
            vec![format!("call {}_locate({value}, {slot})", nest.entry)]
        }
        _ if *setting == Setting::Located => vec![format!("{slot} = loc({value})")],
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
