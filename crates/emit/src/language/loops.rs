//! What a loop does for other processes.
//!
//! ```c
//! while (!flag);    =>    { unsigned turns = 0; while (!flag) { __parac_spin_3(&turns, …); ; } }
//! ```

use super::writer::Writer;
use parac_ir::sharing::Duty;

/// `__atomic_thread_fence(__ATOMIC_ACQ_REL)`, which on x86 binds only the compiler.
const FENCE: &str = "__atomic_thread_fence(4);";

impl Writer<'_> {
    pub fn source_loop(&mut self, at: usize) {
        let fence = self.sharing.fenced.contains(&at).then(|| [FENCE, self.gate()].concat());
        let fence = fence.unwrap_or_default();
        self.put(format!("{{ unsigned __parac_turns{at} = 0; {fence} "));
        self.copy(self.markup.loops[at].bytes.clone());
        self.put(format!(" {fence} }}"));
    }

    pub fn loop_body(&mut self, at: usize) {
        let it = &self.markup.loops[at];
        match self.sharing.duties[at] {
            Duty::Nothing | Duty::Poll => self.put("{ __parac_poll("),
            _ if it.is_goto() => self.put("{ __parac_yield_3("),
            Duty::Share => self.put(format!("{{ __parac_share(&__parac_turns{at}")),
            Duty::Spin => self.put(format!("{{ __parac_spin_3(&__parac_turns{at}, ")),
        }
        match self.sharing.duties[at] {
            Duty::Spin if !it.is_goto() => self.place_arguments(it.bytes.start),
            _ => self.put(")"),
        }
        self.put("; ");
        self.copy(it.body.clone());
        self.put(" }");
    }
}
