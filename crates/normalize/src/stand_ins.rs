//! Bodies for the functions of the C library that are given the address of a few numbers. The real
//! call gets a copy, so that the caller's variable or element is read and written in plain sight.
//!
//! ```text
//! rand_r(p)    =>    *&own = load.u32(p);  r = rand_r(&own);  *p = load.u32(&own);  return r
//! ```

use crate::library::{has_plain_state, is_library, kept};
use crate::strings;
use parac_ir::{BinaryOp, Block, Effect, Expr, ExprKind, Function, Object, Passing, Scalar, Span};
use parac_ir::{Stmt, StmtKind, Storage, Symbols, Type, Unit, VarId};

#[derive(Clone, Copy)]
enum Role {
    Value(Type),
    /// It points to so many numbers, which the function reads and writes.
    State(Scalar, i64),
    /// It points to a number that the function only writes.
    Out(Type),
    /// Unless it is null, it points to where the function leaves a pointer into its first argument.
    End,
    /// The caller does not pass it: it is the address of `signgam`.
    GammaSign,
}

fn signature(name: &str) -> Option<(Type, Vec<Role>)> {
    use Role::{End, GammaSign, Out, State, Value};
    let real = if name.ends_with('f') && name != "modf" { Type::F32 } else { Type::F64 };
    let (text, int) = (Value(Type::PTR), Type::I32);
    Some(match name {
        "rand_r" => (int, vec![State(Scalar::U32, 1)]),
        "erand48" => (real, vec![State(Scalar::U16, 3)]),
        "nrand48" | "jrand48" => (Type::I64, vec![State(Scalar::U16, 3)]),
        "frexp" | "frexpf" => (real, vec![Value(real), Out(int)]),
        "modf" | "modff" => (real, vec![Value(real), Out(real)]),
        "sincos" | "sincosf" => (Type::VOID, vec![Value(real), Out(real), Out(real)]),
        "lgamma" | "lgammaf" => (real, vec![Value(real), GammaSign]),
        "strtod" | "strtof" => (real, vec![text, End]),
        "strtol" | "strtoll" => (Type::I64, vec![text, End, Value(int)]),
        "strtoul" | "strtoull" => (Type::U64, vec![text, End, Value(int)]),
        _ => return None,
    })
}

/// Its statements have no span, and take that of each call.
pub fn named(unit: &Unit, name: &str) -> Option<Function> {
    let mut it = StandIn::default();
    match name {
        "tolower" | "toupper" => it.change_case(name),
        _ => it.call_on_copies(unit, name)?,
    }
    (is_library(unit, name) && has_plain_state(unit)).then(|| Function {
        name: name.to_owned(),
        span: Span::default(),
        symbols: it.symbols,
        parameters: it.parameters,
        passing: None,
        restricted: Vec::new(),
        body: it.body,
        loop_texts: Default::default(),
        inlinable: true,
        untouchable: None,
    })
}

#[derive(Default)]
struct StandIn {
    symbols: Symbols,
    parameters: Vec<VarId>,
    body: Block,
}

impl StandIn {
    fn parameter(&mut self, ty: Type) -> Expr {
        self.parameters.push(self.symbols.temporary("argument", ty));
        Expr::var(self.parameters[self.parameters.len() - 1], ty)
    }

    fn object(&mut self, name: &str, storage: Storage, bytes: i64) -> Expr {
        let object = Object::new(name.to_owned(), storage, Some(bytes));
        Expr::address(self.symbols.add_object(object))
    }

    fn copy(&mut self, bytes: i64) -> Expr {
        self.object("copy", Storage::Automatic { declared_at: 0 }, bytes)
    }

    fn change_case(&mut self, name: &str) {
        let (letter, int) = (self.parameter(Type::I32), |it| Expr::int(Type::I32, it));
        let table = strings::table(&mut self.symbols, &format!("__ctype_{name}_loc"), Scalar::I32);
        let entry = table.element(letter.clone().cast(Type::I64), Expr::long(4)).load(Type::I32);
        let (from, to) = (int(strings::CHARACTERS.start), int(strings::CHARACTERS.end));
        let is_listed = from.at_most(letter.clone()).and(letter.clone().below(to));
        self.body.push(StmtKind::Return(Some(is_listed.select(entry, letter))).into());
    }

    fn call_on_copies(&mut self, unit: &Unit, name: &str) -> Option<()> {
        let (result, roles) = signature(name)?;
        let (mut arguments, mut after) = (Vec::<Expr>::new(), Block::new());
        let mut symbol = name.to_owned();
        for &role in &roles {
            arguments.push(match role {
                Role::Value(ty) => self.parameter(ty),
                Role::State(scalar, count) => {
                    let (ty, state) = (Type::of(scalar), self.parameter(Type::PTR));
                    let copy = self.copy(count * ty.bytes());
                    for index in 0..count {
                        let at = |it: &Expr| {
                            it.clone().element(Expr::long(index), Expr::long(ty.bytes()))
                        };
                        self.body.push(Stmt::store(at(&copy), at(&state).load(ty)));
                        after.push(Stmt::store(at(&state), at(&copy).load(ty)));
                    }
                    copy
                }
                Role::Out(ty) => {
                    let copy = self.copy(ty.bytes());
                    after.push(Stmt::store(self.parameter(Type::PTR), copy.clone().load(ty)));
                    copy
                }
                Role::End => {
                    let (end, copy) = (self.parameter(Type::PTR), self.copy(Type::PTR.bytes()));
                    let text = arguments[0].clone();
                    let length = self.symbols.temporary("length", Type::I64);
                    // With an invalid base, the function leaves it as it is.
                    self.body.push(Stmt::store(copy.clone(), Expr::long(0)));
                    let reached = copy.clone().load(Type::I64);
                    let is_set = reached.clone().binary(BinaryOp::Ne, Expr::long(0));
                    let is_wanted = end.clone().binary(BinaryOp::Ne, Expr::zero(Type::PTR));
                    let tell = vec![
                        Stmt::assign(length, reached - text.clone().cast(Type::I64)),
                        Stmt::store(end, text.offset(Expr::index(length))),
                    ];
                    let has_base = roles.len() > 2;
                    after.push(Stmt::when(is_wanted.and(Expr::truth(!has_base).or(is_set)), tell));
                    copy
                }
                Role::GammaSign => {
                    symbol += "_r";
                    let sign = self.object(gamma_sign(unit)?, Storage::File, Type::I32.bytes());
                    let copy = self.copy(Type::I32.bytes());
                    after.push(Stmt::store(sign, copy.clone().load(Type::I32)));
                    copy
                }
            });
        }
        let passing =
            |it: &Role| if let Role::Value(_) = it { Passing::AsItIs } else { Passing::Written };
        let callee = kept(&symbol, roles.iter().map(passing).collect(), Effect::Library, result);
        let value =
            self.symbols.temporary(name, if result == Type::VOID { Type::I32 } else { result });
        let call = Expr::new(self.symbols[value].ty, ExprKind::Call(callee, arguments));
        self.body.push(Stmt::assign(value, call));
        self.body.extend(after);
        self.body.push(
            StmtKind::Return((result != Type::VOID).then(|| self.symbols.read(value))).into(),
        );
        Some(())
    }
}

/// None if the program has a variable of its own with that name, as ISO C allows.
fn gamma_sign(unit: &Unit) -> Option<&'static str> {
    const NAME: &str = "signgam";
    let mut objects = unit.functions.iter().flat_map(|it| &it.symbols.objects);
    match objects.any(|it| it.name == NAME) {
        true => unit.imported.contains(NAME).then_some(NAME),
        false => (unit.imported.contains(NAME) || !unit.exported.contains(NAME))
            .then_some(Object::GAMMA_SIGN),
    }
}
