//! Putting run-time checks into the user's text, which keeps every line number.
//!
//! ```c
//! a[i]
//! ```
//! becomes
//! ```c
//! a[({ long index = (i); if (index is outside a) index = __parac_bad_index(...); index; })]
//! ```
//!
//! The result must be compiled with `-w` and `-fno-finite-math-only`.

mod conditions;

use crate::code::line_marker;
use crate::splice::top;
use bstr::ByteSlice;
use parac_ir::check::{Base, Bytes, Check, Conversion, Operation, Side, Subject, Target};

const RUNTIME_HEADER: &str = include_str!("../../../runtime/processes.h");
const REPORTS: &str = include_str!("reports.c");
const PROTOTYPES: &str = "__attribute__((__cold__, __noinline__)) static long
    __parac_bad_index(const char *, int, const char *, long, long, int);
__attribute__((__cold__, __noinline__)) static void
    __parac_bad_division(const char *, int, const char *, int),
    __parac_bad_truncation(const char *, int, const char *),
    __parac_not_finite(const char *, int, const char *, int,
                       long double, long double, long double, long double);
";

/// The preprocessed text with its checks.
pub fn insert_checks(preprocessed: &[u8], checks: &[Check]) -> Vec<u8> {
    let (top, resume) = top(preprocessed);
    let output = [&preprocessed[..top], PROTOTYPES.as_bytes(), resume].concat();
    let mut writer = Writer { text: preprocessed, output };
    writer.copy(top as u32..preprocessed.len() as u32, checks);
    // Lowered PARAC has the header already.
    let header = if preprocessed.contains_str("__parac_checks_on_3") { "" } else { RUNTIME_HEADER };
    writer.put(&format!("\n{}{header}\n{REPORTS}", line_marker(1, "<parac>")));
    writer.output
}

struct Writer<'a> {
    text: &'a [u8],
    output: Vec<u8>,
}

impl Writer<'_> {
    fn put(&mut self, c: &str) {
        self.output.extend(c.bytes());
    }

    fn verbatim(&mut self, bytes: Bytes) {
        self.output.extend(&self.text[bytes.start as usize..bytes.end as usize]);
    }

    /// Copies a range, with those of the checks that start in it.
    fn copy(&mut self, bytes: Bytes, checks: &[Check]) {
        let from = |checks: &[Check], offset| checks.partition_point(|it| it.bytes.start < offset);
        let mut checks = &checks[from(checks, bytes.start)..from(checks, bytes.end)];
        let mut copied = bytes.start;
        while let Some((check, rest)) = checks.split_first() {
            let inner;
            (inner, checks) = rest.split_at(from(rest, check.bytes.end));
            self.verbatim(copied..check.bytes.start);
            self.check(check, inner);
            copied = check.bytes.end;
        }
        self.verbatim(copied..bytes.end);
    }

    /// Copies only the line breaks and directives of a range.
    fn copy_layout(&mut self, bytes: Bytes) {
        for line in self.text[bytes.start as usize..bytes.end as usize].split_str("\n").skip(1) {
            self.output.push(b'\n');
            self.output.extend(if line.starts_with(b"#") { line } else { b"" });
        }
    }

    /// Copies all the rest of a range, onto one line.
    fn copy_flat(&mut self, bytes: Bytes, checks: &[Check]) {
        let start = self.output.len();
        self.copy(bytes, checks);
        let copy = self.output.split_off(start);
        let lines = copy.split_str("\n").filter(|line| !line.starts_with(b"#"));
        self.output.extend(bstr::join(" ", lines));
    }

    fn check(&mut self, check: &Check, inner: &[Check]) {
        let place = &conditions::place(check);
        let (before, after) = match &check.subject {
            Subject::Operation(operation) => return self.operation(place, operation, inner),
            Subject::Update(operation, target, conversion) => {
                return self.update(place, operation, target, *conversion, inner);
            }
            Subject::Index(extent, reach) => (
                "({ long __parac_i = (".to_owned(),
                format!("); {} __parac_i; }})", conditions::index(place, extent, *reach)),
            ),
            Subject::Converted(conversion) => (
                "({ __auto_type __parac_v = +(".to_owned(),
                format!("); {} __parac_v; }})", conditions::conversion(place, *conversion)),
            ),
            Subject::MathCall(types, pole) => (
                format!("({{ {} __auto_type __parac_v = ", conditions::arguments(types)),
                format!("; {} __parac_v; }})", conditions::call(place, types.len(), *pole)),
            ),
            Subject::Argument(position) => (format!("(__parac_a{position} = ("), "))".to_owned()),
            Subject::Body { blocks } => {
                let size = |block| format!("unsigned long __parac_size{block} = ~0UL; ");
                (format!("{{ {}", (0..*blocks).map(size).collect::<String>()), " }".to_owned())
            }
            Subject::Size { block, scale } => (
                "({ __auto_type __parac_n = +(".to_owned(),
                format!("); __parac_size{block} = __parac_n * {scale}UL; __parac_n; }})"),
            ),
        };
        self.put(&before);
        self.copy(check.bytes.clone(), inner);
        self.put(&after);
    }

    fn operation(&mut self, place: &str, operation: &Operation, inner: &[Check]) {
        let left = ["__auto_type __parac_l = +(", ");"];
        self.operands(operation, left, operation.left.clone(), inner);
        self.put(&format!(" {} __parac_v; }})", conditions::operation(place, operation)));
    }

    fn update(
        &mut self,
        place: &str,
        operation: &Operation,
        Target { base, members }: &Target,
        conversion: Option<Conversion>,
        inner: &[Check],
    ) {
        let nothing = operation.left.start..operation.left.start;
        let (around, bytes, base) = match base {
            Base::Variable(name) => (["", ""], nothing, name.as_str()),
            Base::Pointer(it) => (["__auto_type __parac_p = (", ");"], it.clone(), "__parac_p"),
            Base::Addressable(it) => {
                (["__auto_type __parac_p = &(", ");"], it.clone(), "(*__parac_p)")
            }
        };
        self.operands(operation, around, bytes, inner);
        let compute = conditions::operation(place, operation);
        let convert = conversion.map(|it| conditions::conversion(place, it)).unwrap_or_default();
        self.put(&format!(
            " __auto_type __parac_l = +{base}{members}; {compute} {convert} \
             {base}{members} = __parac_v; }})"
        ));
    }

    /// Opens a block that evaluates, in the back end's order, the right operand and a part of the
    /// left one. The part goes between the two pieces of C.
    fn operands(&mut self, operation: &Operation, c: [&str; 2], part: Bytes, inner: &[Check]) {
        let Operation { left, right, first, .. } = operation;
        self.put("({ ");
        if *first == Side::Left {
            self.copy_layout(left.start..part.start);
            self.put(c[0]);
            self.copy(part.clone(), inner);
            self.put(c[1]);
        }
        self.copy_layout(if *first == Side::Left { part.end } else { left.start }..right.start);
        self.put(" __auto_type __parac_r = +(");
        self.copy(right.clone(), inner);
        self.put("); ");
        if *first == Side::Right {
            self.put(c[0]);
            self.copy_flat(part, inner);
            self.put(c[1]);
        }
    }
}
