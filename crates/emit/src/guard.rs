//! The statements that can send a region back to its original code, and the care of `errno`.

use crate::function::{Function, Role};
use parac_ir::{AccessKind, Expr, Stmt, VarId};
use std::fmt::Display;

/// The runtime's state for this run of the region, as a pointer.
pub const STATE: &str = "__parac_state";

const MOST_SPANS_ON_STACK: i64 = 128;
const SPAN_BYTES: i64 = 24;

/// The C variables of one `RequireDisjoint`.
pub struct TouchList {
    spans: String,
    length: String,
    capacity: String,
}

impl Function<'_, '_> {
    pub fn fail_if(&mut self, condition: impl Display) {
        let result = match self.role {
            Role::Region => format!("__parac_leave_3({STATE}, 0)"),
            Role::Form => "0".to_owned(),
            Role::Entry | Role::Callback => {
                panic!("a guard stands where it cannot leave the region")
            }
        };
        let records = self.errno_records.iter().rev();
        let undo: String = records.map(|it| format!("__parac_errno_undo_3(&{it}); ")).collect();
        self.line(format!("if ({condition}) {{ {undo}return {result}; }}"));
    }

    pub fn require(&mut self, condition: &Expr) {
        let fails = self.expr(condition).prefix("!");
        self.fail_if(fails);
    }

    pub fn reserve(&mut self, base: VarId, bytes: &Expr) {
        let (base, bytes) = (self.var(base), self.expr(bytes));
        self.fail_if(format!("!({base} = __parac_reserve_3({STATE}, {bytes}))"));
    }

    pub fn require_disjoint(&mut self, count: &Expr, body: &[Stmt]) {
        let (length, capacity) =
            (self.temporary("long", "touched"), self.temporary("long", "room"));
        let count = count.clone().greatest(Expr::long(1));
        let room = self.expr(&count);
        self.line(format!("{length} = 0; {capacity} = {room};"));
        let spans = match count.as_int() {
            Some(count @ ..=MOST_SPANS_ON_STACK) => {
                let spans = self.appendix.new_name("spans");
                self.declarations.push(format!("struct __parac_span {spans}[{count}];"));
                spans
            }
            _ => {
                let spans = self.temporary("struct __parac_span *", "spans");
                let memory =
                    format!("(void *)__parac_reserve_3({STATE}, {capacity} * {SPAN_BYTES})");
                self.fail_if(format!(
                    "{capacity} > {}L || !({spans} = {memory})",
                    i64::MAX / SPAN_BYTES
                ));
                spans
            }
        };
        let fails = format!("{length} > {capacity} || !__parac_disjoint_3({spans}, {length})");
        self.touch_lists.push(TouchList { spans, length, capacity });
        self.block(body);
        self.touch_lists.pop();
        self.fail_if(fails);
    }

    pub fn touch(&mut self, start: &Expr, end: &Expr, access: AccessKind) {
        let (start, end) = (self.expr(start), self.expr(end));
        let written = u8::from(access != AccessKind::Read);
        let TouchList { spans, length, capacity } = self
            .touch_lists
            .last()
            .expect("a `Touch` is in a `RequireDisjoint` of its own function");
        let span = format!("(struct __parac_span){{ {start}, {end}, {written} }}");
        self.line(format!("if ({length}++ < {capacity}) {spans}[{length} - 1] = {span};"));
    }

    pub fn keep_errno(&mut self, address: VarId, body: &[Stmt]) {
        let (address, record) =
            (self.var(address), self.temporary("struct __parac_errno_record", "record"));
        self.line(format!("__parac_errno_keep_3(&{record}); {address} = (char *)&{record};"));
        self.errno_records.push(record.clone());
        self.block(body);
        self.errno_records.pop();
        self.line(format!("__parac_errno_settle_3(&{record});"));
    }
}
