//! The library functions that compute a value from their arguments and touch nothing but `errno`.

/// What a function may store in `errno`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Errno {
    Untouched,
    MaySet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MathFunction {
    /// The name of its `double` or integer form.
    pub family: &'static str,
    /// Whether this is the `float` form, whose name ends in `f`.
    pub single: bool,
    pub arguments: usize,
    pub errno: Errno,
}

/// Families by number of arguments and effect on `errno`.
const FLOAT_FAMILIES: [(usize, Errno, &str); 5] = [
    (1, Errno::Untouched, "fabs floor ceil trunc round rint nearbyint cbrt"),
    (2, Errno::Untouched, "fmin fmax copysign"),
    (3, Errno::Untouched, "fma"),
    (
        1,
        Errno::MaySet,
        "sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh \
         asinh acosh atanh erf erfc tgamma lround llround lrint llrint",
    ),
    (2, Errno::MaySet, "pow atan2 hypot fmod remainder fdim ldexp"),
];

const INTEGER_FUNCTIONS: &str = "abs labs llabs popcount popcountl popcountll clz clzl clzll ctz \
                                 ctzl ctzll bswap32 bswap64";

impl MathFunction {
    /// The function that the C library, or the compiler with `__builtin_` in front, calls `name`.
    /// The caller checks that the program does not define that name itself.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix("__builtin_").unwrap_or(name);
        let find = |list: &'static str, name: &str| list.split(' ').find(|known| *known == name);
        if let Some(family) = find(INTEGER_FUNCTIONS, name) {
            return Some(Self { family, single: false, arguments: 1, errno: Errno::Untouched });
        }
        FLOAT_FAMILIES.iter().find_map(|&(arguments, errno, list)| {
            let double = find(list, name);
            let family = double.or_else(|| find(list, name.strip_suffix('f')?))?;
            Some(Self { family, single: double.is_none(), arguments, errno })
        })
    }

    /// Whether the library's result may be another than the nearest to the true one.
    pub fn is_approximate(self) -> bool {
        const EXACT: [&str; 9] =
            ["sqrt", "lround", "llround", "lrint", "llrint", "fmod", "remainder", "fdim", "ldexp"];
        self.family == "cbrt" || self.errno == Errno::MaySet && !EXACT.contains(&self.family)
    }

    /// Whether it often is.
    pub fn is_rough(self) -> bool {
        let rough = "cbrt expm1 log10 log1p sinh cosh tanh asinh acosh atanh erf erfc tgamma";
        rough.split(' ').any(|family| family == self.family)
    }

    pub fn name(self) -> String {
        format!("{}{}", self.family, if self.single { "f" } else { "" })
    }
}
