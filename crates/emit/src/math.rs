//! Calls, most of which are to libm.

use crate::code::{Code, declare, list};
use crate::function::Function;
use crate::prelude::{Prelude, scalar_type};
use crate::target::IS_X86;
use parac_ir::{Callee, Expr, MathFunction, Type};

impl Function<'_, '_> {
    pub fn call(&mut self, callee: &Callee, arguments: &[Expr], result: Type) -> Code {
        let function = match callee {
            Callee::Function(name) => name.clone(),
            Callee::Math(function) if result.is_vector() => self.vectors().math(*function, result),
            Callee::Math(function) => self.math(*function),
            Callee::StampedMath(function) => self.stamped(*function, arguments, result),
            Callee::Transfer(transfer) => format!("__builtin_{}", transfer.kind.name()),
            Callee::Pure(function) => self.pure(function, arguments, result),
            Callee::OneOf(_) => panic!("a call through a pointer was not inlined"),
        };
        let takes_any_pointer = matches!(callee, Callee::Function(_));
        let arguments = arguments.iter().map(|argument| match self.expr(argument) {
            code if argument.ty == Type::PTR && takes_any_pointer => code.cast("void *"),
            code => code,
        });
        let call = Code::call(&function, arguments);
        if result.is_vector() || result.scalar.is_float() {
            call
        } else {
            call.cast(scalar_type(result.scalar))
        }
    }

    /// The name of the C function for it.
    pub fn math(&mut self, function: MathFunction) -> String {
        let Some(part) = function.part else { return format!("__builtin_{}", function.name()) };
        let (attributes, is_gcc) = (self.target.at_baseline().inlined(), self.target.is_gcc());
        let (symbol, real) = (function.name(), if function.single { "float" } else { "double" });
        self.appendix.prelude.define(format!("__parac_{symbol}_{part:?}"), |prelude, name| {
            let names: Vec<_> = (0..function.arguments).map(|at| format!("__parac_a{at}")).collect();
            let pairs = names.chunks(2).map(|it| format!("__builtin_complex({})", list(it)));
            let pairs: Vec<_> = pairs.collect();
            let whole = match function.family {
                MathFunction::PRODUCT => pairs.join(" * "),
                MathFunction::QUOTIENT => pairs.join(" / "),
                _ if is_gcc => format!("__builtin_{symbol}({})", list(pairs)),
                // With `const`, clang too makes one call for both parts.
                family => {
                    let complex = format!("{real} _Complex");
                    let result = if ["cabs", "carg"].contains(&family) { real } else { &complex };
                    let parameters = list(pairs.iter().map(|_| &complex));
                    let callee = prelude.define(format!("__parac_library_{symbol}"), |_, name| {
                        format!("extern {result} {name}({parameters}) __asm__(\"{symbol}\") __attribute__((__const__));")
                    });
                    Code::call(&callee, pairs).to_string()
                }
            };
            let parameters = list(names.iter().map(|it| declare(real, it)));
            format!("{attributes} {real} {name}({parameters}) {{ return {} ({whole}); }}", part.operator())
        })
    }

    /// A wrapper that reports the call to the runtime if it sets `errno`. It is inlined, so that the
    /// compiler treats constant arguments as it does in the serial build.
    fn stamped(&mut self, function: MathFunction, arguments: &[Expr], result: Type) -> String {
        let places = arguments.len() - function.arguments - 1;
        let attributes = self.target.at_baseline().inlined();
        let callee = self.math(function);
        let name = format!("__parac_stamped{places}_{}", callee.trim_start_matches("__builtin_"));
        self.appendix.prelude.define(name, |prelude, name| {
            let names: Vec<_> = (0..arguments.len()).map(|at| format!("__parac_a{at}")).collect();
            let parameters = arguments.iter().zip(&names);
            let parameters =
                list(parameters.map(|(it, name)| declare(scalar_type(it.ty.scalar), name)));
            let (own, rest) = names.split_at(function.arguments);
            let (record, stamp) =
                (&rest[0], list(rest[1..].iter().map(String::as_str).chain(["0"])));
            let (errno, ty, result) = (errno(prelude), result, scalar_type(result.scalar));
            let call = Code::call(&callee, own);
            // Compilers take some of these, such as `sin`, for functions without effects, and would
            // move them past the accesses to `errno`. Empty statements pin the operand and result.
            let (before, after) = match own {
                [operand] if function.family != "sqrt" => (
                    format!(
                        "if (!__builtin_constant_p({operand})) {}",
                        pin(operand, arguments[0].ty)
                    ),
                    pin("__parac_result", ty),
                ),
                _ if function.part.is_some() => (String::new(), pin("__parac_result", ty)),
                _ => Default::default(),
            };
            format!(
                "{attributes} {result} {name}({parameters}) {{
    {result} __parac_result;
    {errno} = 0; {before}
    __parac_result = {call}; {after}
    if ({errno}) {{
        long __parac_stamp[] = {{ {stamp} }};
        __parac_errno_report_3((struct __parac_errno_record *){record}, __parac_stamp, {places});
    }}
    return __parac_result;
}}"
            )
        })
    }
}

fn pin(variable: &str, ty: Type) -> String {
    let float_register = if IS_X86 { "x" } else { "w" };
    let place = if ty.scalar.is_float() { float_register } else { "r" };
    format!("__asm__ __volatile__(\"\" : \"+{place}\"({variable}));")
}

/// `errno`, under a name that cannot clash with whatever the file declares.
pub fn errno(prelude: &mut Prelude) -> String {
    let location = prelude.define("__parac_errno".to_owned(), |_, name| {
        format!(
            "extern int *{name}(void) __asm__(\"__errno_location\") __attribute__((__const__));"
        )
    });
    format!("*(volatile int *){location}()")
}
