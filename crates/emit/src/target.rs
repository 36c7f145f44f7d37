//! The compiler and the instructions that a function is written for.

use parac_ir::Width;

/// The back-end compiler, with its major version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    Gcc(u32),
    Clang(u32),
}

pub const IS_X86: bool = cfg!(target_arch = "x86_64");

#[derive(Clone, Copy)]
pub struct Target {
    pub compiler: Compiler,
    /// The width that the user's flags allow everywhere.
    pub baseline: Width,
    /// The width of this function's vector registers, which is at least that.
    pub width: Width,
}

impl Target {
    pub fn is_gcc(self) -> bool {
        matches!(self.compiler, Compiler::Gcc(_))
    }

    /// The attributes that give a function its instructions. Each is followed by a comma.
    fn instructions(self) -> String {
        let features = match self.width {
            width if width == self.baseline || !IS_X86 => "",
            Width::Bytes64 => "__target__(\"avx512f,avx512dq,avx512bw,avx512vl\"), ",
            _ => "__target__(\"avx2\"), ",
        };
        let may_be_halved = !self.is_gcc() && self.width == Width::Bytes64;
        format!("{features}{}", if may_be_halved { "__min_vector_width__(512), " } else { "" })
    }

    /// What comes before the type of a function that holds a region's statements.
    pub fn outlined(self) -> String {
        let separate = match self.compiler {
            // Before version 12, `optimize` may reset flags such as `-ffp-contract=off`.
            Compiler::Gcc(..12) => "__noipa__",
            Compiler::Gcc(_) => "__noipa__, __optimize__(\"O2,no-tree-vectorize\")",
            Compiler::Clang(_) => "__noinline__",
        };
        format!("static __attribute__(({}{separate}))", self.instructions())
    }

    /// What comes before the type of a function that stands for one operation.
    pub fn inlined(self) -> String {
        format!("static __inline__ __attribute__(({}__always_inline__))", self.instructions())
    }

    pub fn at_baseline(self) -> Self {
        Self { width: self.baseline, ..self }
    }
}
