//! Functions of two values that a nest may call. No integer result is much larger than they are.

use crate::element::Element;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Callee {
    /// Returns from several places.
    Clamped,
    /// Passes and returns structs.
    Spread,
    /// Has a callee write through a pointer.
    Halved,
    /// Fills a static buffer before it reads it.
    Buffered,
    /// Sometimes reads what its last call left in a static buffer.
    Stale,
    Recursive,
    /// A function pointer. One of its two targets counts its calls in a global.
    Chosen,
}

impl Callee {
    pub fn name(self, seed: u64) -> String {
        format!("{self:?}{seed}").to_lowercase()
    }

    pub fn definition(self, element: Element, seed: u64) -> String {
        // `T` stands for the element type, and `$` for the seed.
        let text = match self {
            Self::Clamped => {
                "static T clamped$(T a, T b) { if (a < 0) return 0; if (a > b) return b; return a; }\n"
            }
            Self::Spread => {
                "struct pair$ { T low, high; };\n\
                 static struct pair$ ordered$(struct pair$ two) \
                 { return two.low < two.high ? two : (struct pair$){ two.high, two.low }; }\n\
                 static T spread$(T a, T b) \
                 { struct pair$ two = ordered$((struct pair$){ a, b }); return (two.high - two.low) / 2; }\n"
            }
            Self::Halved => {
                "static void add_half$(T *total, T a) { *total += a / 2; }\n\
                 static T halved$(T a, T b) { T total = 0; add_half$(&total, a); add_half$(&total, b); return total; }\n"
            }
            Self::Buffered => {
                "static T buffered$(T a, T b) { static T parts[3]; \
                 for (int i = 0; i < 3; i++) parts[i] = a / (i + 2); return parts[b < a] + parts[2]; }\n"
            }
            Self::Stale => {
                "static T stale$(T a, T b) { static T kept[2]; kept[b < a] = a; return kept[0]; }\n"
            }
            Self::Recursive => {
                "static T descend$(T a, T b, int depth) \
                 { return depth && a < b ? descend$(b / 2, a, depth - 1) + 1 : a; }\n\
                 static T recursive$(T a, T b) { return descend$(a, b, 3); }\n"
            }
            Self::Chosen => {
                "static T plain$(T a, T b) { return a / 2 - b / 4; }\n\
                 static T counted$(T a, T b) { counted_calls++; return b; }\n\
                 static T (*chosen$)(T, T);\n"
            }
        };
        text.replace('T', element.name()).replace('$', &seed.to_string())
    }
}
