//! The types of a nest's data.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    Double,
    Float,
    LongDouble,
    Int,
    Long,
    SignedChar,
    UnsignedChar,
    Short,
    UnsignedShort,
    Unsigned,
    UnsignedLong,
}

/// What happens to a value that grows too large. A nest writes arrays of one class only.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Floating,
    /// It must not.
    Signed,
    /// It wraps around, at the latest when it is stored.
    Wrapping,
}

impl Element {
    pub fn name(self) -> &'static str {
        match self {
            Self::Double => "double",
            Self::Float => "float",
            Self::LongDouble => "long double",
            Self::Int => "int",
            Self::Long => "long",
            Self::SignedChar => "signed char",
            Self::UnsignedChar => "unsigned char",
            Self::Short => "short",
            Self::UnsignedShort => "unsigned short",
            Self::Unsigned => "unsigned",
            Self::UnsignedLong => "unsigned long",
        }
    }

    pub fn class(self) -> Class {
        match self {
            Self::Double | Self::Float | Self::LongDouble => Class::Floating,
            Self::Int | Self::Long => Class::Signed,
            _ => Class::Wrapping,
        }
    }

    pub fn is_integer(self) -> bool {
        self.class() != Class::Floating
    }

    /// Its bits, if C promotes it to `int`.
    pub fn promoted_bits(self) -> Option<u32> {
        match self {
            Self::SignedChar | Self::UnsignedChar => Some(8),
            Self::Short | Self::UnsignedShort => Some(16),
            _ => None,
        }
    }
}
