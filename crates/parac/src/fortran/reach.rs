//! What the body of an outlined loop, or a process, can reach: by the relocations of objects, which
//! show every call and every variable, whatever the source did to name it.

use std::collections::{BTreeMap, BTreeSet};

use object::{
    Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SectionKind, SymbolKind,
};
use parac_fortran::marked::Statics;

use crate::elf;
use crate::flags::table::listed;

/// The section with the words of [`parac_fortran::marked::Facts`].
pub const FACTS: &str = ".parac.fortran";
pub const ONLY_PRINTS: &str = "only-prints";
/// No gfortran makes a smaller local array static by itself.
const LEAST_STATIC: u64 = 32_768;

/// libgfortran's functions that an iteration may call in its turn.
pub const TRANSFERS: &str = "_gfortran_st_write _gfortran_st_read";
pub const IN_TURN: &str = "_gfortran_st_open _gfortran_st_close _gfortran_st_inquire _gfortran_st_rewind \
    _gfortran_st_backspace _gfortran_st_endfile _gfortran_st_flush _gfortran_stop_* _gfortran_error_stop_* \
    _gfortran_exit_* _gfortran_abort";
/// Those whose results or effects depend on the thread or the order, and take no turn.
const WITH_STATE: &str = "_gfortran_rand* _gfortran_arandom* _gfortran_irand _gfortran_srand _gfortran_system \
    _gfortran_system_sub _gfortran_execute_command_line* _gfortran_fget* _gfortran_fput* _gfortran_fseek* \
    _gfortran_ftell* _gfortran_chdir* _gfortran_unlink* _gfortran_rename* _gfortran_pause* _gfortran_caf* \
    _gfortran_ieee_set* __ieee_exceptions_MOD_* rand random drand48 lrand48 printf fprintf puts putchar fputs fputc \
    fwrite __printf_chk __fprintf_chk mpi_* MPI_* parac_fortran_s* parac_fortran_r* parac_fortran_barrier";
/// Those that do the same on any thread and rank. libgfortran's are without their prefix.
const STATELESS_FORTRAN: &str = "transfer_* st_write_done st_read_done st_set_nml* runtime_* os_error* string_* \
    concat_string* compare_string* adjust* select_string* internal_* matmul* pow_* reshape* spread* pack* unpack* \
    cshift* eoshift* transpose* size* shape* sum* product* max* min* mmax* mmin* smax* smin* msum* findloc* count* any* \
    all* norm2* associated is_contiguous* system_clock* cpu_time* date_and_time ishftc* specific_* bessel* erfc_scaled* \
    selected_* generate_error";
const STATELESS_C: &str = "malloc calloc realloc free mem* _ZGV* __stack_chk_fail __pow* __mul* __div* __add* __sub* \
    __extend* __trunc* __float* __fix* _GLOBAL_OFFSET_TABLE_ __tls_get_addr __sanitizer_cov_trace_pc GOMP_*";
const MATHEMATICS: &str = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sincos asin acos atan atan2 sinh cosh \
    tanh asinh acosh atanh erf erfc hypot pow fmod floor ceil trunc round lround llround copysign tgamma lgamma frexp \
    ldexp scalbn nextafter fmax fmin abs j0 j1 jn y0 y1 yn";

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It may have threads, whatever it is linked with.
    Closed,
    /// It may if the link finds nothing against it, and puts its input and output in order.
    Open,
    Serial(String),
}

/// By the marks of loops.
pub type Verdicts = BTreeMap<String, Verdict>;

/// A symbol or a whole section of one object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Piece {
    object: usize,
    section: usize,
    start: u64,
    end: u64,
}

struct Symbol<'a> {
    name: &'a str,
    piece: Piece,
    kind: SymbolKind,
    is_global: bool,
    is_writable: bool,
}

/// What a relocation names.
#[derive(Clone, Copy)]
enum Target<'a> {
    Global(&'a str),
    Own(Piece),
}

#[derive(Default)]
pub struct Objects<'a> {
    symbols: Vec<Symbol<'a>>,
    globals: BTreeMap<&'a str, usize>,
    /// By object, section and offset.
    uses: BTreeMap<(usize, usize, u64), Target<'a>>,
    facts: Vec<BTreeSet<&'a str>>,
}

/// A function that calls a mark.
pub struct Root<'a> {
    pub mark: &'a str,
    pub kind: &'a str,
    pub line: &'a str,
    /// That of the subroutine which it starts.
    pub name: &'a str,
    pub object: usize,
    piece: Piece,
}

#[derive(Default)]
struct Reached<'a> {
    pieces: BTreeSet<Piece>,
    /// What no object defines, with the objects that name it.
    undefined: BTreeSet<(&'a str, usize)>,
}

/// What processes need on other ranks: these variables, with their bytes.
pub type Luggage<'a> = BTreeMap<&'a str, u64>;

/// As gfortran names a local variable.
fn local_name(symbol: &str) -> Option<&str> {
    symbol
        .split_once('.')
        .filter(|it| it.1.starts_with(|it: char| it.is_ascii_digit()))
        .map(|it| it.0)
}

fn shown(symbol: &str) -> &str {
    let name = symbol.rsplit("_MOD_").next().unwrap_or(symbol).trim_start_matches("_gfortran_");
    local_name(name).unwrap_or(name).trim_end_matches('_')
}

fn is_own(symbol: &str) -> bool {
    symbol.starts_with("parac_") || symbol.starts_with("__parac_")
}

fn is_stateless(name: &str) -> bool {
    let real = [name, name.trim_end_matches(['f', 'l', 'q'])];
    let mut forms = real.into_iter().flat_map(|it| [it, it.strip_prefix('c').unwrap_or(it)]);
    name.strip_prefix("_gfortran_").is_some_and(|it| listed(STATELESS_FORTRAN, it))
        || listed(STATELESS_C, name)
        || is_own(name)
        || forms.any(|it| listed(MATHEMATICS, it))
}

pub fn statics(object: &[u8]) -> Statics {
    let mut statics = Statics::new();
    for symbol in Objects::new([object]).symbols.iter().filter(|it| it.is_large_static()) {
        let bytes = statics.entry(shown(symbol.name).into()).or_default();
        *bytes = symbol.bytes().max(*bytes);
    }
    statics
}

impl Symbol<'_> {
    fn bytes(&self) -> u64 {
        self.piece.end - self.piece.start
    }

    fn is_large_static(&self) -> bool {
        self.is_writable
            && !self.is_global
            && self.bytes() > LEAST_STATIC
            && local_name(self.name).is_some()
    }
}

impl Piece {
    fn holds(self, other: Self) -> bool {
        (self.object, self.section) == (other.object, other.section)
            && self.start <= other.start
            && other.end <= self.end
    }
}

impl<'a> Objects<'a> {
    pub fn new(files: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut all = Self::default();
        for (index, bytes) in files.into_iter().enumerate() {
            let facts = elf::section(bytes, FACTS).and_then(|it| str::from_utf8(it).ok());
            all.facts.push(facts.unwrap_or_default().split(' ').collect());
            object::File::parse(bytes).inspect(|file| all.add(index, file)).ok();
        }
        all
    }

    fn add(&mut self, object: usize, file: &object::File<'a>) {
        let whole =
            |section: SectionIndex| Piece { object, section: section.0, start: 0, end: u64::MAX };
        let mut targets = BTreeMap::new();
        for symbol in file.symbols() {
            let (name, section) = (symbol.name().unwrap_or_default(), symbol.section_index());
            let start = if symbol.is_common() { 0 } else { symbol.address() };
            let number = section.map_or(usize::MAX - symbol.index().0, |it| it.0);
            let piece = Piece { object, section: number, start, end: start + symbol.size() };
            let target = match section {
                _ if symbol.is_global() => Target::Global(name),
                Some(section) if symbol.size() == 0 => Target::Own(whole(section)),
                _ => Target::Own(piece),
            };
            targets.insert(symbol.index().0, target);
            if !symbol.is_undefined() && symbol.size() > 0 {
                let home = section.and_then(|it| file.section_by_index(it).ok());
                let is_writable = home.is_none_or(|it| {
                    !matches!(
                        it.kind(),
                        SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString
                    ) && !it.name().is_ok_and(|it| it.starts_with(".data.rel.ro"))
                });
                let (kind, is_global) = (symbol.kind(), symbol.is_global());
                if is_global {
                    self.globals.entry(name).or_insert(self.symbols.len());
                }
                self.symbols.push(Symbol { name, piece, kind, is_global, is_writable });
            }
        }
        for section in file
            .sections()
            .filter(|it| !it.name().is_ok_and(|it| it.starts_with(".debug") || it == ".eh_frame"))
        {
            for (offset, relocation) in section.relocations() {
                if let RelocationTarget::Symbol(index) = relocation.target() {
                    self.uses.extend(
                        targets.get(&index.0).map(|&it| ((object, section.index().0, offset), it)),
                    );
                }
            }
        }
    }

    fn targets(
        &self,
        Piece { object, section, start, end }: Piece,
    ) -> impl Iterator<Item = Target<'a>> {
        self.uses.range((object, section, start)..(object, section, end)).map(|it| *it.1)
    }

    pub fn undefined(&self) -> BTreeSet<&'a str> {
        let named = self
            .uses
            .values()
            .filter_map(|it| if let Target::Global(name) = it { Some(*name) } else { None });
        named.filter(|it| !self.globals.contains_key(it)).collect()
    }

    pub fn roots(&self) -> Vec<Root<'a>> {
        let mut roots = Vec::new();
        for function in
            self.symbols.iter().filter(|it| it.kind == SymbolKind::Text && !is_own(it.name))
        {
            let root = |target| {
                let Target::Global(mark) = target else { return None };
                let mut parts = mark.strip_prefix("parac_")?.splitn(4, '_').skip(1);
                let (kind, line) =
                    (parts.next()?.trim_end_matches(|it: char| it.is_ascii_digit()), parts.next()?);
                let (name, piece) = (parts.next().unwrap_or_default(), function.piece);
                let is_root =
                    kind == "loop" && name.is_empty() || ["start", "stay"].contains(&kind);
                (is_root && line.parse::<u32>().is_ok()).then_some(Root {
                    mark,
                    kind,
                    line,
                    name,
                    object: piece.object,
                    piece,
                })
            };
            roots.extend(self.targets(function.piece).filter_map(root));
        }
        roots
    }

    /// Within one object, if that is given.
    fn reach(&self, starts: Vec<Piece>, only: Option<usize>) -> Reached<'a> {
        let (mut reached, mut open) = (Reached::default(), starts);
        while let Some(piece) = open.pop() {
            if only.is_some_and(|it| it != piece.object) || !reached.pieces.insert(piece) {
                continue;
            }
            for target in self.targets(piece) {
                match target {
                    Target::Own(own) => open.push(own),
                    Target::Global(name) => {
                        match self.globals.get(name).filter(|_| !is_own(name)) {
                            Some(&at) => open.push(self.symbols[at].piece),
                            None => _ = reached.undefined.insert((name, piece.object)),
                        }
                    }
                }
            }
            // A call within a section needs no relocation, but nothing calls the main program.
            let is_near = |it: &&Symbol| {
                (it.piece.object, it.piece.section) == (piece.object, piece.section)
                    && it.kind == SymbolKind::Text
                    && !it.is_global
                    && !it.name.starts_with("MAIN__")
            };
            open.extend(self.symbols.iter().filter(is_near).map(|it| it.piece));
        }
        reached
    }

    fn variables<'s>(&'s self, reached: &'s Reached) -> impl Iterator<Item = &'s Symbol<'a>> {
        // A relocation names a global variable by itself.
        let is_reached = |it: &Symbol| match it.is_global {
            true => reached.pieces.contains(&it.piece),
            false => reached.pieces.iter().any(|piece| piece.holds(it.piece)),
        };
        self.symbols.iter().filter(move |it| it.is_writable && is_reached(it))
    }

    /// Why calls of some code cannot run at once. Its own file's large arrays have been seen to.
    fn shared_local(&self, starts: &[Piece], reached: &Reached) -> Option<String> {
        let own = self.reach(starts.to_vec(), Some(starts.first()?.object));
        let is_seen_to = |it: &Symbol| own.pieces.iter().any(|piece| piece.holds(it.piece));
        self.variables(reached).find_map(|it| match shown(it.name) {
            "slen" if !it.is_global => Some("gfortran keeps the length of a function's deferred-length result in a static variable".into()),
            "is_recursive" if !it.is_global => Some("a procedure in another file checks that it is not entered twice; compile that with `-fcheck=no-recursion`".into()),
            name if it.is_large_static() && !is_seen_to(it) => Some(format!(
                "all calls of a procedure in another file share its large local array `{name}`; make the procedure `RECURSIVE`, or the array allocatable"
            )),
            _ => None,
        })
    }

    pub fn verdict(&self, root: &Root) -> Verdict {
        let reached = self.reach(vec![root.piece], None);
        let mut names = reached.undefined.iter().map(|it| it.0);
        let is_waiting = |name: &&str| listed(WITH_STATE, name) && *name != "parac_fortran_self";
        if let Some(name) = names.clone().find(is_waiting) {
            return Verdict::Serial(format!(
                "it leads to `{}`, whose calls must keep their order and their thread",
                shown(name)
            ));
        }
        if self
            .targets(root.piece)
            .any(|it| matches!(it, Target::Global(name) if name.starts_with("_ZGV")))
        {
            return Verdict::Serial("gfortran calls vector forms of libm in it, so its results would depend on where it is cut".into());
        }
        match self.shared_local(&[root.piece], &reached) {
            Some(why) => Verdict::Serial(why),
            None if names.all(is_stateless) => Verdict::Closed,
            None => Verdict::Open,
        }
    }

    pub fn verdicts(&self) -> Verdicts {
        let loops = self.roots().into_iter().filter(|it| it.kind == "loop");
        loops.map(|it| (it.mark.into(), self.verdict(&it))).collect()
    }

    /// The functions with the name of the subroutine that a root starts, among those that it names.
    fn started(&self, root: &Root) -> Vec<Piece> {
        let named = self.targets(root.piece).flat_map(|target| {
            self.symbols.iter().filter(move |it| match target {
                Target::Global(name) => it.is_global && it.name == name,
                Target::Own(piece) => piece.holds(it.piece),
            })
        });
        let own = named.filter(|it| {
            it.kind == SymbolKind::Text && shown(it.name) == root.name.trim_end_matches('_')
        });
        Vec::from_iter(BTreeSet::from_iter(own.map(|it| it.piece)))
    }

    /// Why its processes cannot run at all.
    pub fn fault(&self, root: &Root) -> Option<String> {
        let starts = self.started(root);
        // From the root, so that only its own file counts as seen to.
        let reached = self.reach(starts, None);
        self.shared_local(&[root.piece], &reached).filter(|it| !it.starts_with("gfortran"))
    }

    /// Or why its processes stay on the host.
    pub fn luggage(&self, root: &Root) -> Result<Luggage<'a>, String> {
        let starts = self.started(root);
        if starts.is_empty() {
            return Err("parac cannot tell which subroutine they run".into());
        }
        let reached = self.reach(starts, None);
        for &(name, object) in &reached.undefined {
            let prints = if object == root.object {
                root.kind == "start"
            } else {
                self.facts[object].contains(ONLY_PRINTS)
            };
            if listed("_gfortran_st_write _gfortran_st_flush _gfortran_flush_i4", name) {
                prints
                    .then_some(())
                    .ok_or("they may write to a unit other than the standard output or error")?;
            } else if !is_stateless(name)
                && !listed("_gfortran_stop_* _gfortran_error_stop_* _gfortran_exit_*", name)
            {
                return Err(format!("they use `{}`, which is the host's", shown(name)));
            }
        }
        let item = |it: &Symbol<'a>| {
            // Each file may give a common block another size, and other members.
            let mut all = self.symbols.iter().filter(|own| own.is_global && own.name == it.name);
            let bytes = all.clone().map(Symbol::bytes).max().filter(|_| it.is_global);
            let bytes =
                bytes.filter(|_| all.all(|own| self.facts[own.piece.object].contains(it.name)));
            bytes.map(|bytes| (it.name, bytes)).ok_or(format!(
                "they use `{}`, and only module variables and common blocks that hold plain numbers are copied between ranks",
                shown(it.name)
            ))
        };
        self.variables(&reached).map(item).collect()
    }
}
