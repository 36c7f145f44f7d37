//! Fortran programs of random nests, which print a hash of their arrays after each.

use fastrand::Rng;

const NESTS: usize = 6;
const COUNTERS: [&str; 3] = ["i", "j", "k"];
/// Each is a square with a margin, and `#` stands for its subscripts.
const REALS: [&str; 6] = ["a#", "a#", "b#", "s#", "p#%x", "p#%v(2)"];
const COMPLEXES: [&str; 2] = ["z#", "p#%z"];
/// No operation takes a magnitude past 1, so nothing overflows however often it is repeated.
const REAL_FORMS: [&str; 20] = [
    "(R + R) / 2",
    "(R - R) * 0.5",
    "R * R",
    "R * R",
    "R / (2 + R)",
    "(-R)",
    "abs(R)**3",
    "(R)**5",
    "max(R, 0.1d0)",
    "min(-0.25d0, R)",
    "sign(R + 0d0, R - 0.1d0)",
    "mod(R + 0d0, 0.3d0)",
    "modulo(R + 0d0, -0.7d0)",
    "sqrt(abs(R))",
    "merge(R + 0d0, 0.3d0, L)",
    "real(R)",
    "I / 9d0",
    "aimag(Z)",
    "(R / 2)**abs(I)",
    "nint(3 * R) / 4.",
];
const INTEGER_FORMS: [&str; 5] =
    ["mod(I * I + 3, 7)", "modulo(I - I, 5)", "int(6 * R)", "(I / 2)", "iand(I, 6)"];
const COMPLEX_FORMS: [&str; 6] =
    ["(Z + R) / 2", "Z * Z", "Z * R", "Z / (2 + Z)", "conjg(Z)", "cmplx(R, R, 8) / 2"];
const REDUCTIONS: [&str; 6] = [
    "sum(R) / n",
    "maxval(R)",
    "minval(R)",
    "sum(R, mask=L) / n",
    "dot_product(R, R) / n",
    "count(L) / real(n)",
];

const MAIN: &str = "
program nests
  use cases
  real(8), allocatable :: a(:, :), b(:, :)
  real, allocatable :: s(:, :)
  complex(8), allocatable :: z(:, :)
  integer, allocatable :: m(:, :)
  type(cell), allocatable :: p(:, :)
  do n = 1, 41, 10
    m = reshape([(mod(i * 37, 7), i = 1, (n + 4)**2)], [n + 4, n + 4])
    do number = 1, NESTS
      a = reshape([(mod(i * 7919, 201) / 101d0 - 1, i = 1, (n + 4)**2)], shape(m))
      b = reshape([(mod(i * 31, 97) / 97d0, i = 1, 4 * (n + 4)**2)], 2 * shape(m))
      s = real(a * a)
      z = cmplx(a, s, 8) / 2
      p = reshape([(cell(1, 1d0 / i, -1d0 / i, cmplx(0.5, 0.5 / i)), i = 1, size(m))], shape(m))
      t = 0.5
      total = 0
      select case (number)
CALLS
      end select
      print *, n, number, hash([a, b, dble(s), dble(z), aimag(z), dble(m), p%x, p%v(2), &
        dble(p%z), dble(aimag(p%z)), dble(t), dble(total)])
    end do
  end do
end program
";

const MODULE: &str = "module cases
  type cell
    integer :: id
    real(8) :: x, v(2)
    complex :: z
  end type
contains
  integer(8) function hash(values)
    real(8) :: values(:)
    hash = 0
    do i = 1, size(values)
      hash = ieor(ishftc(hash, 7), transfer(values(i), hash))
    end do
  end function
";

struct Author {
    rng: Rng,
    /// The loops around the statement at hand.
    depth: usize,
    /// That of the array expression at hand.
    rank: usize,
}

impl Author {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    fn element(&mut self, arrays: &[&str]) -> String {
        let first_range = if self.rank == 1 { self.rng.usize(..2) } else { 0 };
        let subscripts = [0, 1].map(|at| match at >= first_range && at < first_range + self.rank {
            true => self.pick(&["1:n", "1:n", "1:n", "0:n-1", "2:n+1", "n:1:-1"]).to_owned(),
            false if self.depth == 0 => self.pick(&["1", "n"]).to_owned(),
            false => {
                let usual = self.depth.saturating_sub(1 + at);
                let counter =
                    if self.rng.u8(..4) > 0 { usual } else { self.rng.usize(..self.depth) };
                COUNTERS[counter].to_owned() + self.pick(&["", "", "", "", "+1", "-1", "-2"])
            }
        });
        self.pick(arrays).replace('#', &format!("({})", subscripts.join(", ")))
    }

    /// Puts a value of the type in place of each capital.
    fn fill(&mut self, form: &str, size: usize) -> String {
        let value = |ty: char| if ty.is_uppercase() { self.value(ty, size) } else { ty.into() };
        form.chars().map(value).collect()
    }

    fn value(&mut self, ty: char, size: usize) -> String {
        let is_leaf = size == 0 || self.rng.u8(..4) == 0;
        let forms: &[&str] = match ty {
            'L' => &["R > 0.2", "I /= 3", "(R < 0 .or. I > 4)"],
            'R' if !is_leaf && self.rank == 0 && self.rng.u8(..8) == 0 => {
                return self.of_rank(1, |it| {
                    let form = it.pick(&REDUCTIONS);
                    it.fill(form, 1)
                });
            }
            'R' if is_leaf && self.rank == 0 && self.rng.u8(..5) == 0 => return "t".into(),
            'R' if is_leaf => return self.element(&REALS),
            'I' if is_leaf => return self.element(&["m#"]),
            'Z' if is_leaf => return self.element(&COMPLEXES),
            'R' => &REAL_FORMS,
            'I' => &INTEGER_FORMS,
            _ => &COMPLEX_FORMS,
        };
        let form = self.pick(forms);
        format!("({})", self.fill(form, size.saturating_sub(1)))
    }

    fn of_rank(&mut self, rank: usize, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = std::mem::replace(&mut self.rank, rank);
        let text = write(self);
        self.rank = outer;
        text
    }

    fn assignment(&mut self) -> String {
        let (arrays, ty): (&[&str], _) = match self.rng.u8(..6) {
            0 => (&COMPLEXES, 'Z'),
            1 => (&["m#"], 'I'),
            _ => (&REALS, 'R'),
        };
        let (target, value) = (self.element(arrays), self.value(ty, 2));
        if self.rank == 0 || ty != 'R' {
            return format!("{target} = {value}\n");
        }
        let scalar = self.of_rank(0, |it| it.value('R', 1));
        let value = match (self.rng.u8(..6), self.rank) {
            (0, _) => format!("cshift({value}, {})", self.pick(&["1", "-1", "-3", "n / 2"])),
            (1, 2) => format!("transpose({value})"),
            (1, _) => {
                self.of_rank(2, |it| format!("sum({}, {}) / n", it.value('R', 1), it.rng.u8(1..3)))
            }
            (2 | 3, _) => format!("{value} * {scalar}"),
            _ => value,
        };
        format!("{target} = {value}\n")
    }

    fn block(&mut self) -> String {
        (0..self.rng.usize(1..3)).map(|_| self.statement()).collect()
    }

    fn statement(&mut self) -> String {
        let rank = if self.depth == 0 { 2 } else { 1 };
        match self.rng.u8(..12) + [0, 2, 5, 5][self.depth] {
            ..7 if self.depth < 3 => {
                let range = self.pick(&["1, n", "1, n", "1, n", "n, 1, -1", "1, n, 2", "2, n - 1"]);
                let head =
                    format!("do {} = {range}{}", COUNTERS[self.depth], self.pick(&["\n", "; "]));
                self.depth += 1;
                let body = self.block();
                self.depth -= 1;
                format!("{head}{body}end do\n")
            }
            7 | 8 if self.depth < 2 => self.of_rank(rank, Self::assignment),
            9 if self.depth < 2 => self.of_rank(rank, |it| {
                let (mask, then, otherwise) = (it.value('L', 1), it.assignment(), it.assignment());
                format!("where ({mask})\n{then}elsewhere\n{otherwise}end where\n")
            }),
            10 => self.fill("t = R\n", 2),
            11 if self.depth > 0 => {
                let form = self.pick(&["if (L) cycle\n", "if (L) t = R\n", "total = total + R\n"]);
                self.fill(form, 1)
            }
            12 => format!("if ({}) then\n{}end if\n", self.value('L', 1), self.assignment()),
            _ => self.assignment(),
        }
    }

    fn program(&mut self) -> String {
        let (mut text, mut calls) = (MODULE.to_owned(), String::new());
        for number in 1..=NESTS {
            let shapes = ["(-1:n+2, -1:n+2)", "(-1:, -1:)", "(-1:n+2, -1:n+2)"];
            let [a, b, p] = [(); 3].map(|()| self.pick(&shapes));
            let part = self.pick(&["::2, ::2", ":n+4, 2:n+5", "n+4:1:-1, :n+4"]);
            text += &format!(
                "{}subroutine nest{number}(n, a, b, s, z, m, p, t, total)\n\
                 integer, intent(in) :: n\n\
                 real(8), intent(inout) :: a{a}, b{b}\n\
                 real, intent(inout) :: s{a}, t, total\n\
                 complex(8), intent(inout) :: z{a}\n\
                 integer, intent(inout) :: m{a}\n\
                 type(cell), intent(inout) :: p{p}\n{}end subroutine\n",
                self.pick(&["", "", "pure "]),
                self.block()
            );
            calls += &format!(
                "case ({number})\ncall nest{number}(n, a, b({part}), s, z, m, p, t, total)\n"
            );
        }
        text + "end module\n" + &MAIN.replace("NESTS", &NESTS.to_string()).replace("CALLS", &calls)
    }
}

pub fn fortran_program(seed: u64) -> String {
    Author { rng: Rng::with_seed(seed), depth: 0, rank: 0 }.program()
}
