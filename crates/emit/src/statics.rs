//! How a region reaches a `static` of a function that it has inlined, which has no name outside.
//!
//! ```text
//! static double w[9];     =>     static double w[9];  static void *entry[2] = { &key, &w };
//! ```
//!
//! The linker gathers the entries in a section, where the region looks for its key.

use crate::code::Code;
use crate::prelude::Prelude;
use parac_ir::{Object, Storage};

const SECTION: &str = "parac_statics";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    /// The offset at which its declaration ends.
    pub at: u32,
    name: String,
}

impl Listed {
    pub fn of(object: &Object) -> Option<Self> {
        let Storage::Callees { declaration_end } = object.storage else { return None };
        Some(Self { at: declaration_end, name: object.name.clone() })
    }

    fn key(&self) -> String {
        format!("__parac_key{}_{}", self.at, self.name)
    }

    /// Goes at the top of the file.
    pub fn key_declaration(&self) -> String {
        format!("static char {};\n", self.key())
    }

    /// Goes after the object's declaration.
    pub fn entry(&self) -> String {
        let (key, name) = (self.key(), &self.name);
        format!(
            " static const volatile void *{key}_entry[2] \
             __attribute__((__used__, __section__(\"{SECTION}\"))) = {{ &{key}, &{name} }};"
        )
    }

    /// Null if the compiler or the linker has dropped the entry.
    pub fn address(&self, prelude: &mut Prelude) -> Code {
        let find = prelude.define("__parac_find_static".to_owned(), |_, name| {
            let bound = "__attribute__((__weak__, __visibility__(\"hidden\")))";
            format!(
                "extern char *__start_{SECTION}[] {bound}, *__stop_{SECTION}[] {bound};
static __attribute__((__const__, __noinline__)) char *{name}(char *__parac_key) {{
    char **__parac_at;
    for (__parac_at = __start_{SECTION}; __parac_at < __stop_{SECTION}; __parac_at += 2)
        if (*__parac_at == __parac_key) return __parac_at[1];
    return 0;
}}"
            )
        });
        Code::call(&find, [format!("&{}", self.key())])
    }
}
