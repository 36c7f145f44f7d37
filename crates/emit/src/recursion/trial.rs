//! Forms that run on trial. Each takes an escape, and encloses its part in a fence, which its
//! callees get. A walk that fails jumps to its escape, and the entry then undoes the whole call.

use super::forms::Forms;
use super::guard::{bounds, guard};
use super::text::Edit;
use parac_ir::Options;
use parac_ir::goals::{Fence, Recursion};

pub const FENCE: &str = include_str!("fence.c");
pub const TRIAL: &str = include_str!("trial.c");
pub const ESCAPE: &str = "__parac_escape";
pub const IS_FENCED: &str = "enum { __parac_is_fenced = 1 };";

/// Fewer elements do not repay the copy and the threads.
const LEAST_ELEMENTS: i64 = 4096;

/// The fence around the part that the parameters give.
pub fn enclosure(plan: &Recursion, fence: &Fence, escape: &str) -> String {
    format!("__parac_enclose({escape}, {})", bounds(plan, &fence.part).join(", "))
}

impl Forms<'_> {
    /// What starts each form.
    pub fn fencing(&self) -> String {
        self.plan.fence.as_ref().map_or(String::new(), |fence| {
            let enclosure = enclosure(self.plan, fence, ESCAPE);
            format!("{IS_FENCED} struct __parac_fence __parac_fence = {enclosure};")
        })
    }

    /// Declares the escape that `enter` needs. It must last until the goals have been joined.
    pub fn own_escape(&self) -> &'static str {
        if self.plan.fence.is_some() { "struct __parac_escape __parac_own;" } else { "" }
    }

    /// A statement that calls a form with the members, and this before them. It may put a function.
    pub fn enter(&mut self, form: &str, first: Option<&str>, place: &str) -> String {
        let arguments = |first: Option<&str>, prefix| {
            let all = first.map(str::to_owned).into_iter().chain(self.arguments(prefix));
            format!("{}({})", self.named(form), all.collect::<Vec<_>>().join(", "))
        };
        if self.plan.fence.is_none() {
            return format!("{}{};", self.keeping(place), arguments(first, ""));
        }
        let (call, thunk) = (self.named("call"), self.named(&format!("try{}", self.out.len())));
        let made = arguments(first.and(Some("__parac_first")), "__parac_it->");
        self.put(format!(
            "static void {thunk}(void *__parac_first, void *__parac_call) {{
                 struct {call} *__parac_it = __parac_call; {made};
             }}\n"
        ));
        let (first, members) = (first.unwrap_or("0"), self.arguments("").join(", "));
        format!("__parac_attempt(&__parac_own, {thunk}, {first}, &(struct {call}){{ {members} }});")
    }

    /// The function as it was, and then its entry. After one failure a thread tries no more.
    pub fn trial_entry(&mut self, fence: &Fence, options: &Options) {
        let [unfenced, walk] = ["unfenced", "walk"].map(|it| self.named(it));
        self.put(format!("static void {unfenced}"));
        self.put(self.definition.parameters(&[]));
        self.put(self.definition.body("", "", |word, is_call| {
            let is_own = is_call && word == self.plan.function;
            if is_own { Edit::Rename(unfenced.clone()) } else { Edit::Keep }
        }));
        let (guard, [start, end]) = (guard(self.plan), bounds(self.plan, &fence.part));
        let arguments = self.arguments("")[1..].join(", ");
        let least = if options.force { 1 } else { LEAST_ELEMENTS * fence.part.element_bytes };
        let gives_up = u8::from(!options.force);
        self.put(self.definition.header());
        self.put(format!(
            "{{ static __thread int __parac_has_failed; struct __parac_trial __parac_trial;
                 if ({guard} && ({end}) - ({start}) >= {least} && !__parac_has_failed
                     && __parac_begin_trial(&__parac_trial, {start}, {end})) {{
                     {walk}(&__parac_trial.escape, {arguments});
                     if (__parac_end_trial(&__parac_trial)) return;
                     __parac_has_failed = {gives_up};
                 }}
                 {unfenced}({arguments});
             }}"
        ));
    }
}
