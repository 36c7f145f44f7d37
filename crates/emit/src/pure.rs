//! Calls to the user's own functions, which may run out of order.

use crate::code::{Code, declare, list, parameter_list};
use crate::function::Function;
use crate::math::errno;
use crate::prelude::{Prelude, scalar_type};
use parac_ir::{Effect, Expr, ExprKind, Object, Passing, PureFunction, Storage, Symbols, Type};

impl Function<'_, '_> {
    /// The name of a wrapper that makes the call and reports to the runtime if it sets `errno`.
    pub fn pure(&mut self, function: &PureFunction, arguments: &[Expr], result: Type) -> String {
        let names: Vec<_> = (0..arguments.len()).map(|at| format!("__parac_a{at}")).collect();
        let declared = arguments.iter().zip(&names);
        let parameters: Vec<_> =
            declared.map(|(it, name)| declare(scalar_type(it.ty.scalar), name)).collect();
        let (own, rest) = names.split_at(function.parameters.len());
        let result = scalar_type(result.scalar);

        let (mut stem, mut passed) = (stem(function, arguments), own.to_vec());
        for (at, callback) in named_callbacks(function, arguments, &self.region.symbols) {
            stem += &format!("__with{at}_{callback}");
            passed[at] = callback.to_owned();
        }
        let prelude = &mut self.appendix.prelude;
        let typed = prelude.define(format!("__parac_typed_{stem}"), |prelude, name| {
            let callee = match function.effect {
                Effect::None | Effect::Roam | Effect::Locate => function.name.clone(),
                _ => declare_library(prelude, function, &arguments[..own.len()], result),
            };
            let function = PureFunction { name: callee, ..function.clone() };
            let body = in_users_terms(&function, &passed, arguments, result);
            format!(
                "static {result} {name}({}) {{ {body} }}",
                parameter_list(&parameters[..own.len()])
            )
        });
        // In a schedule of statements, the runtime looks after `errno`.
        let Some((record, stamp)) = rest.split_first() else { return typed };
        let places = stamp.len();
        // Through a volatile pointer, the call is neither moved past the accesses to `errno` nor
        // inlined into code for other instructions.
        prelude.define(format!("__parac_pure{places}_{stem}"), |prelude, name| {
            let (errno, own, stamp) = (errno(prelude), list(own), list(stamp));
            format!(
                "static {result} {name}({}) {{
    __typeof__({typed}) *volatile __parac_callee = {typed};
    {result} __parac_result;
    {errno} = 0;
    __parac_result = __parac_callee({own});
    if ({errno}) {{
        long __parac_stamp[] = {{ {stamp} }};
        __parac_errno_report_3((struct __parac_errno_record *){record}, __parac_stamp, {places});
    }}
    return __parac_result;
}}",
                list(&parameters)
            )
        })
    }
}

/// The functions that a call hands to one of the user's. By name, the back end can still inline them.
fn named_callbacks<'a>(
    function: &PureFunction,
    arguments: &[Expr],
    symbols: &'a Symbols,
) -> Vec<(usize, &'a str)> {
    let named = |(at, (passing, argument)): (usize, (&Passing, &Expr))| {
        let ExprKind::Address(object) = argument.kind else { return None };
        let Object { name, storage, .. } = &symbols[object];
        let is_plain =
            *storage == Storage::File && name.chars().all(|it| it == '_' || it.is_alphanumeric());
        (*passing == Passing::Handle && function.effect == Effect::None && is_plain)
            .then_some((at, &name[..]))
    };
    function.parameters.iter().zip(arguments).enumerate().filter_map(named).collect()
}

/// A name of parac's own for it, since the call may come from a file with other headers.
fn declare_library(
    prelude: &mut Prelude,
    function: &PureFunction,
    arguments: &[Expr],
    result: &str,
) -> String {
    let PureFunction { name: symbol, parameters, effect, .. } = function;
    let mut types: Vec<_> = (arguments.iter().zip(parameters))
        .map(|(it, passing)| if *passing == Passing::Copy { Type::PTR } else { it.ty })
        .map(|ty| if ty == Type::PTR { "void *" } else { scalar_type(ty.scalar) }.to_owned())
        .collect();
    if symbol.contains("printf") {
        let is_format =
            |(it, passing): (&Expr, _)| it.ty == Type::PTR && passing == &Passing::AsItIs;
        let format = arguments.iter().zip(parameters).position(is_format);
        types.splice(format.expect("it has a format") + 1.., ["...".to_owned()]);
    }
    let result = match effect {
        _ if function.returns_nothing => "void",
        Effect::Output if symbol == "fwrite" => "unsigned long",
        Effect::Output => "int",
        _ => result,
    };
    if symbol.starts_with("lgamma") {
        prelude.define(Object::GAMMA_SIGN.into(), |_, name| {
            format!("extern int {name} __asm__(\"signgam\");")
        });
    }
    prelude.define(format!("__parac_library_{symbol}"), |_, name| {
        let parameters = parameter_list(&types);
        let declaration = format!("extern {result} {name}({parameters}) __asm__(\"{symbol}\");");
        // The first of these calls sets up constants that all share, without a lock.
        match *effect == Effect::Library && symbol.ends_with("rand48") {
            true => format!(
                "{declaration}\nstatic __attribute__((__constructor__)) void {name}_first(void) \
                 {{ unsigned short __parac_state[3] = {{ 0 }}; {name}(__parac_state); }}"
            ),
            false => declaration,
        }
    })
}

/// One function of the library may be called on arguments of many types.
fn stem(function: &PureFunction, arguments: &[Expr]) -> String {
    let types = arguments.iter().take(function.parameters.len()).map(|it| format!("_{}", it.ty));
    let copies = if function.parameters.contains(&Passing::Copy) { "_copy" } else { "" };
    match function.effect {
        Effect::None | Effect::Roam | Effect::Locate | Effect::Draw | Effect::Sort => {
            function.name.clone()
        }
        Effect::Output | Effect::Library => {
            format!("{}{copies}{}", function.name, types.collect::<String>())
        }
    }
}

pub fn in_users_terms(
    function: &PureFunction,
    names: &[String],
    values: &[Expr],
    result: &str,
) -> String {
    let all = function.parameters.iter().zip(names).zip(values);
    let arguments = all.filter_map(|((passing, name), value)| match passing {
        Passing::Result => None,
        Passing::Record(ty) => Some(format!("*({ty} *)(void *){name}")),
        Passing::Copy => Some(format!("&{name}")),
        _ if value.ty == Type::PTR => Some(format!("(void *){name}")),
        _ => Some(name.clone()),
    });
    let call = Code::call(&function.name, arguments);
    match (function.parameters.first(), names.first()) {
        (Some(Passing::Result), Some(place)) => format!(
            "__typeof__({call}) __parac_value = {call}; \
             return *({result} *)__builtin_memcpy({place}, &__parac_value, sizeof __parac_value);"
        ),
        _ if function.returns_nothing => format!("{call}; return 0;"),
        _ => format!("return ({result}){call};"),
    }
}
