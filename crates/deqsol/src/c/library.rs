//! The functions and tables that the scheme's code calls on. Only those that it names are written.
//!
//! The files of `support` are C for any number of dimensions. In them:
//!
//! | Mark | Meaning |
//! |---|---|
//! | `//: names` | Starts a piece that defines these names. It may use earlier pieces. |
//! | `//: @ names`, `//: ~ names` | The same, once for each axis, or for `double` and `float` |
//! | `//: set_up` | The rest of the piece runs when the program starts |
//! | `@` before a line, or `«` and `»` around some text | Once for each axis |
//! | `$name` | What [`Writer::along`] and [`Writer::templates`] give for it |

use std::collections::BTreeMap;

use super::Writer;
use super::arrays::Content;
use super::checks::kept;
use super::nest::{COUNTERS, LETTERS, Nest};
use super::reductions::extreme;
use super::text::{C, Line, quote};
use crate::mesh::Axis;
use crate::program::Precision;
use crate::stencil::Stencil;

const RUN: &str = include_str!("support/run.c");
const BASICS: [&str; 2] = [include_str!("support/memory.c"), include_str!("support/mesh.c")];
const SERVICES: [&str; 4] = [
    include_str!("support/fields.c"),
    include_str!("support/files.c"),
    include_str!("support/multigrid.c"),
    include_str!("support/solvers.c"),
];

#[derive(Default)]
struct Piece {
    names: Vec<String>,
    definition: String,
    set_up: String,
}

impl Piece {
    fn new(name: &str, definition: String, set_up: String) -> Self {
        Self { names: vec![name.into()], definition, set_up }
    }
}

impl Writer<'_> {
    /// Each piece stands for the source line that first needs it.
    pub(super) fn support(&mut self, users: &[&[Line]]) -> Vec<Line> {
        let mut pieces = self.templates(RUN);
        pieces.extend(self.gradings());
        pieces.extend(BASICS.iter().flat_map(|it| self.templates(it)));
        pieces.extend(self.storage().into_iter().chain(self.sweeps()));
        pieces.extend(SERVICES.iter().flat_map(|it| self.templates(it)));

        let mut wanted = BTreeMap::new();
        users.iter().copied().flatten().for_each(|it| note_names(&it.text, it.origin, &mut wanted));
        let (mut chosen, mesh_line) = (Vec::new(), self.line_of(self.program.mesh_span));
        for piece in pieces.into_iter().rev() {
            let Some(origin) = piece.names.iter().filter_map(|it| wanted.get(it).copied()).min()
            else {
                continue;
            };
            for text in [&piece.definition, &piece.set_up] {
                text.lines().for_each(|it| note_names(it, origin, &mut wanted));
            }
            chosen.insert(0, (piece, origin));
        }
        let lines = |text: &str, origin| {
            Vec::from_iter(text.lines().map(|it| Line { origin, text: it.into() }))
        };
        let (mut all, mut set_up) = (Vec::new(), lines("static void set_up(void)\n{", mesh_line));
        for (piece, origin) in chosen {
            let gap = if piece.definition.trim().contains('\n') { "\n\n" } else { "" };
            if !gap.is_empty() && all.last().is_some_and(|it: &Line| !it.text.is_empty()) {
                all.extend(lines("\n", origin));
            }
            all.extend(lines(&(piece.definition.trim().to_owned() + gap), origin));
            set_up.extend(lines(piece.set_up.trim(), origin));
        }
        [all, lines("\n", mesh_line), set_up, lines("}\n\n", mesh_line)].concat()
    }

    fn gradings(&mut self) -> Vec<Piece> {
        let axes = &self.program.mesh.axes;
        let piece = |(axis, letter): (&Axis, &str)| {
            let body = axis.grading.as_ref().map_or("position".into(), |it| self.uniform(it).text);
            let definition =
                format!("static double {letter}_grading(double position)\n{{\nreturn {body};\n}}");
            Piece::new(&format!("{letter}_grading"), definition, String::new())
        };
        axes.iter().zip(LETTERS).map(piece).collect()
    }

    fn storage(&self) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (number, (axis, Stencil { degree, first, last })) in self.stencils.iter().enumerate() {
            let (name, count) = (format!("{}_weights{number}", LETTERS[*axis]), last - first + 1);
            let set_up =
                format!("weigh_nodes({name}, $x_nodes, $intervals, {first}, {count}, {degree});");
            pieces.push(Piece::new(
                &name,
                format!("static real *{name}[{count}];"),
                self.along(*axis, &set_up),
            ));
        }
        let arrays = self.arrays.iter().filter(|it| !matches!(it.content, Content::Trial(_)));
        for name in arrays.flat_map(|it| [it.name.clone(), it.spare()]) {
            pieces.push(Piece::new(
                &name,
                format!("static layer *{name};"),
                format!("{name} = new_field();"),
            ));
        }
        for name in self.arrays[..self.program.fields.len()].iter().map(|it| kept(&it.name)) {
            pieces.push(Piece::new(&name, format!("static layer *{name};"), String::new()));
        }
        let scalars = (0..self.program.scalars.len()).map(|it| self.scalar_name(it));
        for name in scalars.flat_map(|it| [kept(&it), it]) {
            pieces.push(Piece::new(&name, format!("static double {name};"), String::new()));
        }
        pieces.push(Piece::new(
            "written",
            format!("static long written[{}];", self.series.len()),
            String::new(),
        ));
        pieces
    }

    /// The functions whose loops differ too much with the mesh for a template.
    fn sweeps(&self) -> Vec<Piece> {
        let nest = Nest::whole(self.program);
        let size = C::call(&format!("fabs{}", self.suffix(&nest)), &[nest.here("field")]);
        let largest = format!(
            "// NaN if any value is not finite.
            static double largest(layer *field)\n{{\n{}\nreturn size;\n}}",
            extreme(nest.clone(), size, "size", ">", "INFINITY")
        );
        let weights = (0..nest.ranges.len()).map(|it| nest.entry("weights", it, 0));
        let product =
            weights.fold(nest.here("a").prefix("(double)") * nest.here("b"), |all, it| all * it);
        let dot = format!(
            "static double dot(layer *a, layer *b{})\n{{\n{}\nreturn add_parts();\n}}",
            self.expand("«, const real *$x_weights»"),
            nest.summing(product)
        );
        let mut wrap = String::new();
        let axes = 0..self.program.mesh.dimensions();
        for axis in axes.clone().filter(|&it| self.program.mesh.axes[it].is_periodic) {
            let others = axes.clone().filter(|&it| it != axis);
            wrap.extend(
                others
                    .map(|it| self.along(it, "for (long $i = HALO; $i < HALO + count_$x; $i++)\n")),
            );
            wrap += &self.along(
                axis,
                "{
                const long $i = HALO, at = $flat;
                values[at - $stride] = values[at + (count_$x - 1) * $stride];
                values[at + count_$x * $stride] = values[at];
                }\n",
            );
        }
        let head = "// Gives each periodic axis its ghosts.
            static void wrap(const long *count, const long *size, real *values)\n{
            @const long count_$x = count[$a], size_$x = size[$a];";
        let wrap = self.expand(&format!("{head}\n{wrap}}}"));
        [("largest", largest), ("dot", dot), ("wrap", wrap)]
            .map(|it| Piece::new(it.0, it.1, String::new()))
            .into()
    }

    fn templates(&self, file: &str) -> Vec<Piece> {
        let mut texts: Vec<String> = Vec::new();
        for text in file.split("//: ").skip(1) {
            match text.strip_prefix("set_up") {
                Some(rest) => texts.last_mut().expect("a piece comes first").extend(["\0", rest]),
                None => texts.push(text.into()),
            }
        }
        let variants = texts.iter().flat_map(|text| match text.split_at(1) {
            ("@", rest) => {
                Vec::from_iter((0..self.program.mesh.dimensions()).map(|it| self.along(it, rest)))
            }
            ("~", rest) => [("double", ""), ("float", "f")]
                .map(|it| rest.replace("$type", it.0).replace("$f", it.1))
                .into(),
            _ => vec![text.clone()],
        });
        let piece = |text: String| {
            let text = self.expand(&text);
            let (names, rest) = text.split_once('\n').unwrap_or_default();
            let (definition, set_up) = rest.split_once('\0').unwrap_or((rest, ""));
            Piece {
                names: names.split_whitespace().map(Into::into).collect(),
                definition: definition.into(),
                set_up: set_up.into(),
            }
        };
        variants.map(piece).collect()
    }

    fn expand(&self, template: &str) -> String {
        let axes = || 0..self.program.mesh.dimensions();
        let mut text = String::new();
        for line in template.lines() {
            if let Some(repeated) = line.trim_start().strip_prefix('@') {
                text.extend(axes().map(|it| self.along(it, repeated) + "\n"));
                continue;
            }
            for (number, part) in line.split(['«', '»']).enumerate() {
                match number % 2 {
                    0 => text += part,
                    _ => text.extend(axes().map(|it| self.along(it, part))),
                }
            }
            text += "\n";
        }
        let flat = |index: &str, size: &str| {
            let step = |all: String, axis| {
                let all = if axis > 1 { format!("({all})") } else { all };
                format!("{all} * {} + {}", self.along(axis, size), self.along(axis, index))
            };
            axes().skip(1).fold(self.along(0, index), step)
        };
        let is_single = self.program.precision == Precision::Single;
        let values = [
            ("$flat", flat("$i", "size_$x")),
            ("$dense", flat("$i", "$nodesL")),
            ("$node", axes().map(|it| format!("[{}]", COUNTERS[it])).collect()),
            ("$parts", Nest::whole(self.program).parts().to_string()),
            ("$layers", self.along(0, "$size")),
            ("$total", format!("{:?}", self.program.mesh.nodes())),
            ("$mesh_line", self.line_of(self.program.mesh_span).to_string()),
            ("$huge", if is_single { "1e20" } else { "1e60" }.into()),
            ("$tiny", if is_single { "1e-33" } else { "1e-140" }.into()),
            ("$epsilon", if is_single { "0x1p-23" } else { "0x1p-52" }.into()),
            ("$f", if is_single { "f" } else { "" }.into()),
        ];
        values.iter().fold(text, |text, (mark, value)| text.replace(mark, value))
    }

    /// Fills in the marks that belong to one axis.
    fn along(&self, number: usize, template: &str) -> String {
        let axis = &self.program.mesh.axes[number];
        let later = Vec::from_iter(
            LETTERS[number + 1..self.program.mesh.dimensions()]
                .iter()
                .map(|it| format!("size_{it}")),
        );
        let wraps = if axis.is_periodic { format!(" % {}", axis.intervals) } else { String::new() };
        let values = [
            ("$intervals", axis.intervals.to_string()),
            ("$is_periodic", u8::from(axis.is_periodic).to_string()),
            ("$is_graded", u8::from(axis.grading.is_some()).to_string()),
            ("$nodes", (axis.intervals + 1).to_string()),
            ("$distinct", (axis.last_distinct() + 1).to_string()),
            ("$size", self.size(number).to_string()),
            ("$stride", if later.is_empty() { "1".into() } else { later.join(" * ") }),
            ("$low", format!("{:?}", axis.low)),
            ("$high", format!("{:?}", axis.high)),
            ("$name", quote(axis.name.as_bytes())),
            ("$wraps", wraps),
            ("$slab", if number == 0 { "first + " } else { "" }.into()),
            (
                "$extent",
                if number == 0 { "count".into() } else { (axis.intervals + 1).to_string() },
            ),
            ("$x", LETTERS[number].into()),
            ("$i", COUNTERS[number].into()),
            ("$a", number.to_string()),
        ];
        values.iter().fold(template.into(), |text: String, (mark, value)| text.replace(mark, value))
    }
}

/// Those of a line's code, outside of its strings.
fn note_names(line: &str, origin: usize, wanted: &mut BTreeMap<String, usize>) {
    let code = line.split('"').step_by(2).filter(|_| !line.trim_start().starts_with("//"));
    for name in code.flat_map(|it| it.split(|it: char| !it.is_ascii_alphanumeric() && it != '_')) {
        let first = wanted.entry(name.into()).or_insert(origin);
        *first = origin.min(*first);
    }
}
