//! The library functions that compute a value from their arguments and touch nothing but `errno`.

use crate::Scalar;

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
    /// For a function of complex numbers, each of which is two arguments: the part that it gives.
    pub part: Option<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    Real,
    Imaginary,
}

impl Part {
    /// In the order in which memory has them.
    pub const BOTH: [Self; 2] = [Self::Real, Self::Imaginary];

    /// GNU C's operator for it.
    pub fn operator(self) -> &'static str {
        if self == Self::Real { "__real__" } else { "__imag__" }
    }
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
         asinh acosh atanh erf erfc tgamma lround llround lrint llrint logb ilogb",
    ),
    (2, Errno::MaySet, "pow atan2 hypot fmod remainder fdim ldexp scalbn nextafter"),
];

const COMPLEX_FAMILIES: [(usize, Errno, &str); 2] = [
    (
        2,
        Errno::MaySet,
        "cabs carg cexp clog csqrt csin ccos ctan casin cacos catan csinh ccosh ctanh casinh \
         cacosh catanh",
    ),
    (4, Errno::MaySet, "cpow"),
];

const INTEGER_FUNCTIONS: &str = "abs labs llabs popcount popcountl popcountll clz clzl clzll ctz \
                                 ctzl ctzll bswap32 bswap64";

fn find(list: &'static str, name: &str) -> Option<&'static str> {
    list.split(' ').find(|known| *known == name)
}

impl MathFunction {
    /// It is called only where the plain formula gives a NaN, or on operands that never change.
    pub const PRODUCT: &str = "cmul";
    pub const QUOTIENT: &str = "cdiv";

    /// The function that the C library, or the compiler with `__builtin_` in front, calls `name`.
    /// The caller checks that the program does not define that name itself.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix("__builtin_").unwrap_or(name);
        if let Some(family) = find(INTEGER_FUNCTIONS, name) {
            let errno = Errno::Untouched;
            return Some(Self { family, single: false, arguments: 1, errno, part: None });
        }
        Self::among(&FLOAT_FAMILIES, name, None)
    }

    /// The same for the real part of a function of complex numbers.
    pub fn complex(name: &str) -> Option<Self> {
        Self::among(&COMPLEX_FAMILIES, name, Some(Part::Real))
    }

    /// The real part of what the back end makes of [`Self::PRODUCT`] or [`Self::QUOTIENT`].
    pub fn complex_operator(family: &'static str, part: Scalar) -> Self {
        let (single, errno) = (part == Scalar::F32, Errno::Untouched);
        Self { family, single, arguments: 4, errno, part: Some(Part::Real) }
    }

    fn among(
        families: &[(usize, Errno, &'static str)],
        name: &str,
        part: Option<Part>,
    ) -> Option<Self> {
        families.iter().find_map(|&(arguments, errno, list)| {
            let double = find(list, name);
            let family = double.or_else(|| find(list, name.strip_suffix('f')?))?;
            Some(Self { family, single: double.is_none(), arguments, errno, part })
        })
    }

    /// Whether the library's result may be another than the nearest to the true one.
    pub fn is_approximate(self) -> bool {
        let exact = "sqrt lround llround lrint llrint fmod remainder fdim ldexp scalbn logb ilogb \
                     nextafter";
        self.is_rough() || self.errno == Errno::MaySet && find(exact, self.family).is_none()
    }

    /// Whether it often is.
    pub fn is_rough(self) -> bool {
        let rough = "cbrt expm1 log10 log1p sinh cosh tanh asinh acosh atanh erf erfc tgamma";
        self.part.is_some() || find(rough, self.family).is_some()
    }

    pub fn name(self) -> String {
        format!("{}{}", self.family, if self.single { "f" } else { "" })
    }
}
