//! The floating-point environment, which is per thread: modes go to the workers, flags come back.

pub use processor::{Environment, flags, raise};

#[cfg(target_arch = "x86_64")]
mod processor {
    use core::arch::asm;

    /// The six exceptions have the same order in every register.
    const EXCEPTIONS: u32 = 0x3f;

    #[derive(Clone, Copy)]
    pub struct Environment {
        mxcsr: u32,
        x87_control: u16,
    }

    impl Environment {
        /// As a program starts.
        pub const DEFAULT: Self = Self { mxcsr: 0x1f80, x87_control: 0x37f };

        pub fn current() -> Self {
            let mut x87_control = 0;
            // SAFETY: stores two bytes in the variable.
            unsafe { asm!("fnstcw [{}]", in(reg) &raw mut x87_control, options(nostack)) };
            Self { mxcsr: mxcsr(), x87_control }
        }

        /// All that `install` needs to put the thread back as it is now.
        pub fn with_all_flags() -> Self {
            let current = Self::current();
            Self { mxcsr: current.mxcsr | x87_flags(), ..current }
        }

        pub fn without_flags(self) -> Self {
            Self { mxcsr: self.mxcsr & !EXCEPTIONS, ..self }
        }

        pub fn traps(self) -> bool {
            (self.mxcsr >> 7) & u32::from(self.x87_control) & EXCEPTIONS != EXCEPTIONS
        }

        /// Flags that were raised already.
        pub fn flags(self) -> u32 {
            self.mxcsr & EXCEPTIONS
        }

        /// Takes on these modes and flags. Each write is slow, and usually not needed.
        pub fn install(self) {
            let current = Self::current();
            if current.mxcsr != self.mxcsr {
                set_mxcsr(self.mxcsr);
            }
            if current.x87_control != self.x87_control || x87_flags() != 0 {
                // SAFETY: the runtime does no arithmetic that these modes could change.
                unsafe { asm!("fnclex", "fldcw [{}]", in(reg) &self.x87_control, options(nostack)) }
            }
        }
    }

    pub fn flags() -> u32 {
        mxcsr() & EXCEPTIONS | x87_flags()
    }

    /// `fetestexcept` reads the union of both units' flags, so one unit can hold them all.
    pub fn raise(flags: u32) {
        set_mxcsr(mxcsr() | flags);
    }

    fn x87_flags() -> u32 {
        let status: u16;
        // SAFETY: only reads a register.
        unsafe { asm!("fnstsw ax", out("ax") status, options(nostack)) };
        u32::from(status) & EXCEPTIONS
    }

    fn mxcsr() -> u32 {
        let mut value = 0;
        // SAFETY: stores four bytes in the variable.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut value, options(nostack)) };
        value
    }

    fn set_mxcsr(value: u32) {
        // SAFETY: the runtime does no arithmetic that these modes could change.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &value, options(nostack)) }
    }
}

#[cfg(target_arch = "aarch64")]
mod processor {
    use core::arch::asm;

    const EXCEPTIONS: u64 = 0x9f;

    #[derive(Clone, Copy)]
    pub struct Environment {
        control: u64,
        status: u64,
    }

    impl Environment {
        /// As a program starts.
        pub const DEFAULT: Self = Self { control: 0, status: 0 };

        pub fn current() -> Self {
            let (control, status);
            // SAFETY: only reads registers.
            unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status) };
            Self { control, status }
        }

        pub fn with_all_flags() -> Self {
            Self::current()
        }

        pub fn without_flags(self) -> Self {
            Self { status: self.status & !EXCEPTIONS, ..self }
        }

        pub fn traps(self) -> bool {
            (self.control >> 8) & EXCEPTIONS != 0
        }

        /// Flags that were raised already.
        pub fn flags(self) -> u32 {
            (self.status & EXCEPTIONS) as u32
        }

        pub fn install(self) {
            // SAFETY: the runtime does no arithmetic that these modes could change.
            unsafe {
                asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) self.control, in(reg) self.status)
            }
        }
    }

    pub fn flags() -> u32 {
        Environment::current().flags()
    }

    pub fn raise(flags: u32) {
        let current = Environment::current();
        Environment { status: current.status | u64::from(flags), ..current }.install();
    }
}
