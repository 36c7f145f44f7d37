//! Work that ranks share. Its blocks become functions, which a table hands to the runtime.
//!
//! ```c
//! static struct __parac_loop loop = { …, footprint, share, merge };
//! …
//!     context.n = n;
//!     __parac_spread_3(&loop, &context, bounds, errno_record);
//! ```

use crate::code::{list, string_literal};
use crate::function::{Function, Role};
use crate::guard::STATE;
use crate::outline::{Context, SHARED};
use crate::scope::{Mentions, Value, is_local};
use parac_ir::spread::{Cut, Holder, Reach, Spread};
use parac_ir::{BinaryOp, Expr, ExprKind, Stmt, Type, VarId, Walk};

const HEADER: &str = include_str!("../../runtime/resident.h");
const SHARE: &str = "__parac_share";
const LIST: &str = "__parac_list";
const OTHER: &str = "__parac_other";
const RECORD: &str = "__parac_record";

fn ends(it: &Spread) -> [VarId; 4] {
    [it.share.steps.low, it.share.steps.high, it.share.rows.low, it.share.rows.high]
}

/// Where the running rank has the bytes that the host has at this address.
fn mirrored(address: Expr, [shift, mask]: [VarId; 2]) -> Expr {
    let moved = address.cast(Type::I64) + Expr::index(shift);
    moved.binary(BinaryOp::BitAnd, Expr::index(mask)).cast(Type::PTR)
}

fn mirror_loads<T: Walk + ?Sized>(code: &mut T, mirror: [VarId; 2]) {
    code.replace(&mut |expr| {
        let loads = matches!(expr.kind, ExprKind::Load(_) | ExprKind::StableLoad(_));
        (loads && expr.ty == Type::PTR).then(|| {
            let mut load = expr.clone();
            load.operands_mut().into_iter().for_each(|it| mirror_loads(it, mirror));
            mirrored(load, mirror)
        })
    });
}

impl Function<'_, '_> {
    pub fn spread(&mut self, it: &Spread) {
        self.appendix.prelude.define("__parac_loop".into(), |_, _| HEADER.into());
        let region = self.region;
        let mut values = self.scope.shared_with(&Mentions::of(&it.body[..]).and(&it.footprint[..]));
        values.retain(|value| match *value {
            Value::Var(var) => Some(var) != it.errno_record,
            Value::Address(object) => !is_local(region, object),
        });
        let context = self.capture(values);
        let functions = list([
            self.footprint(it, &context),
            self.share(it, &context),
            self.merge(it, &context),
        ]);
        let (cut, reach, sweeps, margins) = match &it.cut {
            Cut::Blocks { reach } => (0, *reach, 1, vec![0; 4]),
            Cut::Rounds { reach, inner, outer } => {
                let both = inner.of_sweeps.iter().zip(&outer.of_sweeps).flat_map(|(a, b)| [*a, *b]);
                let margins = [inner.slope, outer.slope].into_iter().chain(both).collect();
                (1, *reach, inner.of_sweeps.len(), margins)
            }
            Cut::Pipeline => (2, 0, 1, vec![0; 4]),
        };
        let (name, context) = (self.appendix.new_name("loop"), context.name);
        let (margins, is_forced) = (list(margins), u8::from(it.is_forced));
        let (is_steady, line) = (u8::from(it.is_steady), region.span.line);
        let file = self.appendix.files.get(region.span.file.0 as usize);
        let file = string_literal(file.map_or("", String::as_str));
        self.appendix.definitions += &format!(
            "static const long {name}_margins[] = {{ {margins} }};\n\
             static struct __parac_loop {name} = {{ {cut}, {reach}, {is_forced}, {sweeps}, \
             {name}_margins, sizeof(struct {context}), {functions}, {is_steady}, {file}, {line} }};\n"
        );
        let bounds = list(self.exprs(it.bounds.iter().chain([&it.cycles])));
        let record = it.errno_record.map_or("0".into(), |it| self.var(it).to_string());
        self.line(format!(
            "__parac_spread_3(&{name}, &{context}, (long[]){{ {bounds} }}, {record});"
        ));
        for partial in &it.partials {
            let whole = self.var(partial.whole);
            self.line(format!("{whole} = {context}.{whole};"));
        }
    }

    pub fn reach(&mut self, it: &Reach) {
        let holder = match it.holder {
            Holder::Array(number) => number as i64,
            Holder::Row => -1,
            Holder::Scratch => -2,
        };
        let kind = list([holder, it.usage as i64, it.is_certain.into()]);
        let (start, sizes) =
            (self.expr(&it.start), list(self.exprs([&it.bytes].into_iter().chain(&it.repeats))));
        self.line(format!("__parac_reach_3({LIST}, {start}, (long[]){{ {kind}, {sizes} }});"));
    }

    fn footprint(&mut self, it: &Spread, context: &Context) -> String {
        let name = self.appendix.new_name("footprint");
        let mut function =
            self.outlined((Role::Callback, self.target), context, &ends(it), &it.footprint);
        function.take_from_share(&ends(it));
        function.block(&it.footprint);
        // It runs a few times for each exchange, and is long.
        let parameters = format!("void *{SHARED}, const long *{SHARE}, void *{LIST}");
        function.finish(&format!("static __attribute__((__cold__)) void {name}({parameters})"));
        name
    }

    fn share(&mut self, it: &Spread, context: &Context) -> String {
        let (name, region) = (self.appendix.new_name("share"), self.region);
        let numbers = [&ends(it)[..], &it.mirror].concat();
        let parameters: Vec<_> = numbers.iter().copied().chain(it.errno_record).collect();
        let mut body = it.body.clone();
        mirror_loads(&mut body[..], it.mirror);
        let mut function = self.outlined((Role::Form, self.target), context, &parameters, &body);
        function.take_from_share(&numbers);
        if let Some(record) = it.errno_record {
            let record = function.declaration(Value::Var(record));
            function.declarations.push(format!("{record} = {RECORD};"));
        }
        for &pointer in context.values.iter().filter(|it| it.ty(region) == Type::PTR) {
            let address = match pointer {
                Value::Var(var) => region.symbols.read(var),
                Value::Address(object) => Expr::address(object),
            };
            let (pointer, moved) =
                (function.value(pointer), function.expr(&mirrored(address, it.mirror)));
            function.line(format!("{pointer} = {moved};"));
        }
        function.gather(it, context, &body);
        function.line("return 1;");
        let parameters = format!(
            "void *{SHARED}, struct __parac_region *{STATE}, const long *{SHARE}, char *{RECORD}"
        );
        let head = format!("{} int {name}({parameters})", function.target.outlined());
        function.finish(&head);
        name
    }

    fn merge(&mut self, it: &Spread, context: &Context) -> String {
        let name = self.appendix.new_name("merge");
        let parts: Vec<_> = it.partials.iter().map(|it| it.part).collect();
        let mut function = self.outlined((Role::Callback, self.target), context, &parts, &it.merge);
        for partial in &it.partials {
            let (part, whole) =
                (function.declaration(Value::Var(partial.part)), function.var(partial.whole));
            let context = &context.name;
            function.declarations.push(format!("{part} = ((struct {context} *){OTHER})->{whole};"));
        }
        function.gather(it, context, &it.merge);
        function.finish(&format!("static void {name}(void *{SHARED}, void *{OTHER})"));
        name
    }

    fn take_from_share(&mut self, vars: &[VarId]) {
        for (at, &var) in vars.iter().enumerate() {
            let var = self.declaration(Value::Var(var));
            self.declarations.push(format!("{var} = {SHARE}[{at}];"));
        }
    }

    /// Runs a block, and leaves the partial results in the context.
    fn gather(&mut self, it: &Spread, context: &Context, block: &[Stmt]) {
        self.block(block);
        for partial in &it.partials {
            let whole = self.var(partial.whole).to_string();
            self.line(format!("{} = {whole};", context.field(&whole)));
        }
    }
}
