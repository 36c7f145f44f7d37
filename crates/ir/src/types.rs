//! The types of values. Aggregates are not values: they live in memory and move field by field.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    /// The result of a call that returns nothing.
    Void,
    /// The result of a comparison, and C's `_Bool`: 0 or 1, one byte in memory.
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    /// A byte address, whatever it points to.
    Ptr,
}

impl Scalar {
    pub fn bytes(self) -> i64 {
        match self {
            Self::Void => 0,
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Ptr => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// The signed integer type of this many bytes.
    pub fn signed(bytes: i64) -> Self {
        match bytes {
            1 => Self::I8,
            2 => Self::I16,
            4 => Self::I32,
            _ => Self::I64,
        }
    }

    /// The unsigned integer type of this many bytes.
    pub fn unsigned(bytes: i64) -> Self {
        match bytes {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }

    /// The least and the greatest value of an integer type or of `Bool`.
    pub fn range(self) -> (i128, i128) {
        let bits = self.bytes() * 8;
        match self {
            Self::Bool => (0, 1),
            _ if self.is_signed() => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
            _ => (0, (1 << bits) - 1),
        }
    }

    /// What converting `value` to this type gives. A `U64` above `i64::MAX` keeps its bits.
    pub fn wrap(self, value: i64) -> i64 {
        let unused = 64 - self.bytes() * 8;
        match self {
            Self::Bool => i64::from(value != 0),
            _ if self.is_signed() => value << unused >> unused,
            _ => ((value as u64) << unused >> unused) as i64,
        }
    }
}

/// A scalar, or a vector of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Type {
    pub const VOID: Self = Self::of(Scalar::Void);
    pub const BOOL: Self = Self::of(Scalar::Bool);
    pub const I32: Self = Self::of(Scalar::I32);
    pub const I64: Self = Self::of(Scalar::I64);
    pub const U32: Self = Self::of(Scalar::U32);
    pub const U64: Self = Self::of(Scalar::U64);
    pub const F32: Self = Self::of(Scalar::F32);
    pub const F64: Self = Self::of(Scalar::F64);
    pub const PTR: Self = Self::of(Scalar::Ptr);

    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }

    pub fn with_lanes(self, lanes: u8) -> Self {
        Self { lanes, ..self }
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn bytes(self) -> i64 {
        self.scalar.bytes() * i64::from(self.lanes)
    }

    /// What comparing two values of this type gives: `Bool`, or a mask whose lanes are 0 or -1.
    pub fn truth(self) -> Self {
        if self.is_vector() {
            Self { scalar: Scalar::signed(self.scalar.bytes()), ..self }
        } else {
            Self::BOOL
        }
    }
}
