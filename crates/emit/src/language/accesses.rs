//! Loads that acquire and stores that release.
//!
//! ```c
//! flag = ready + 1;    =>    __atomic_store_n(&(flag), (__atomic_load_n(&(ready), 2) + 1), 3);
//! ```

use super::writer::Writer;
use parac_ir::markup::{Access, Action, Assignment, Bytes};

const ACQUIRE: u8 = 2;
const RELEASE: u8 = 3;

impl Writer<'_> {
    pub fn atomic(&mut self, access: &Access) {
        match &access.action {
            Action::Write(assignment) => self.store(&access.place, assignment),
            _ if self.is_for_ranks() => {
                let at = format!("__parac_word{}_{}", access.place.start, access.place.end);
                self.put(format!("({{ __auto_type {at} = &("));
                self.copy(access.place.clone());
                self.put(format!(
                    "); (__typeof__((void)0, *{at}))__parac_load({at}, sizeof *{at}); }})"
                ));
            }
            _ => {
                self.put("__atomic_load_n(&(");
                self.copy(access.place.clone());
                self.put(format!("), {ACQUIRE})"));
            }
        }
    }

    fn store(&mut self, place: &Bytes, Assignment { bytes, operator, value_is_used }: &Assignment) {
        let symbol = String::from_utf8_lossy(self.source(operator));
        let is_prefix = operator.start < place.start;
        // Each goes with the blanks and line markers beside it.
        let (target, operand) = match is_prefix {
            true => (operator.end..bytes.end, bytes.end..bytes.end),
            false => (bytes.start..operator.start, operator.end..bytes.end),
        };
        if symbol == "=" && !value_is_used && !self.is_for_ranks() {
            self.put("__atomic_store_n(&(");
            self.copy(target);
            self.put("), (");
            self.copy(operand);
            return self.put(format!("), {RELEASE})"));
        }
        let [at, value, new, old] =
            ["at", "value", "new", "old"].map(|it| format!("__parac_{it}{}", operator.start));
        self.put(format!("({{ __auto_type {at} = &("));
        self.copy(target);
        let ty = format!("__typeof__((void)0, *{at})");
        let mut result = &new;
        if symbol == "=" {
            self.put(format!("); {ty} {new} = ("));
            self.copy(operand);
            self.put(");");
        } else if operand.is_empty() {
            self.put(format!("); {ty} {old} = *{at}, {new} = {old}; {new}{symbol};"));
            result = if is_prefix { &new } else { &old };
        } else {
            self.put(format!("); __auto_type {value} = +("));
            self.copy(operand);
            self.put(format!("); {ty} {new} = *{at}; {new} {symbol} {value};"));
        }
        self.put(self.gate());
        self.put(format!(" __atomic_store_n({at}, {new}, {RELEASE}); {result}; }})"));
    }
}
