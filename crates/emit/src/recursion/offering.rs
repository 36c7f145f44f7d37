//! The form that makes goals, for each strategy.

use super::forms::Forms;
use super::guard::{guard, pointer};
use parac_ir::goals::{Role, Strategy, Turn};

/// C statements about the private places, where the members of the record are in scope.
#[derive(Default)]
struct Copies {
    /// An expression for their bytes in all.
    bytes: String,
    /// Makes them at `__parac_room`, and points the members at them.
    make: String,
    /// Brings back what the goal `__parac_it` did to its own.
    merge: String,
}

/// Adds the integer at one address to that at another, whatever their types are called.
fn add_to(to: &str, from: &str, bytes: &str) -> String {
    format!(
        "{{ unsigned long __parac_sum = 0, __parac_part = 0; __builtin_memcpy(&__parac_sum, {to}, {bytes});
           __builtin_memcpy(&__parac_part, {from}, {bytes});
           __parac_sum += __parac_part; __builtin_memcpy({to}, &__parac_sum, {bytes}); }}"
    )
}

impl Forms<'_> {
    pub fn offering(&mut self) {
        let arguments = self.arguments("").join(", ");
        let keep = self.keeping("__parac_it->__parac_value");
        let offering = self.named("offering");
        let run = match &self.plan.strategy {
            Strategy::Spawned => {
                self.copy("offering", None, ["", ""], |_| None);
                format!("{keep}{offering}({arguments});")
            }
            Strategy::Divided(turns) => self.divided(turns),
            Strategy::Rehearsed => self.rehearsed(),
        };
        let [offer, call] = ["offer", "call"].map(|it| self.named(it));
        let (escape, original) =
            (self.own_escape(), self.enter("original", None, "__parac_it->__parac_value"));
        let (members, guard) = (self.unpacked(), guard(self.plan));
        self.put(format!(
            "static void {offer}(void *__parac_call) {{ struct {call} *__parac_it = __parac_call; {members} {escape}
                 if ({guard}) {{ {run} }} else {original}
             }}\n"
        ));
    }

    /// Declares the members of `__parac_it` as variables.
    fn unpacked(&self) -> String {
        let pairs = self.declared().into_iter().zip(self.arguments("__parac_it->"));
        pairs.map(|(variable, member)| format!("{variable} = {member}; ")).collect()
    }

    /// Each goal has counters of its own. It adds them, and then its result, to its spawner's sums.
    fn divided(&mut self, turns: &[Turn]) -> String {
        let [call, goal, walk, result, offered, closing, paired, share, shares, run] = [
            "call", "goal", "walk", "result", "offered", "closing", "paired", "share", "shares",
            "run",
        ]
        .map(|it| self.named(it));
        let (parameters, arguments) = (self.declared().join(", "), self.arguments("").join(", "));
        let (place, count) = (self.definition.place(), self.plan.private.len() + 1);
        let [mut own, mut give, mut merge] = [(); 3].map(|()| String::new());
        // The sums are little-endian, so a narrower number is their first bytes.
        let mut carry = |number: usize, from: &str, to: &str, bytes: &str| {
            give += &format!(
                "{{ unsigned long __parac_part = 0; __builtin_memcpy(&__parac_part, {from}, {bytes});
                   __atomic_fetch_add(&__parac_it->sums[{number}], __parac_part, 0); }}"
            );
            merge += &add_to(to, &format!("&__parac_shares.sums[{number}]"), bytes);
        };
        for (number, private) in self.plan.private.iter().enumerate() {
            let (at, copy) = (pointer(self.plan, &private.place), format!("__parac_own{number}"));
            own += &format!(
                "long {copy}; __parac_it->call.{at} = __builtin_memset(&{copy}, 0, sizeof {copy});"
            );
            carry(number, &format!("&{copy}"), &at, &private.element.bytes().to_string());
        }
        if self.plan.returns_value {
            carry(
                count - 1,
                "&__parac_it->call.__parac_value",
                "&__parac_it->__parac_value",
                &format!("sizeof({result})"),
            );
        }
        let (value, keep, leave) = (self.value(), self.keeping("__parac_value"), self.leave());
        let header = format!("(struct {shares} *__parac_shares, {parameters})");
        self.put(format!(
            "struct {shares} {{ struct __parac_goals goals; unsigned long sums[{count}]; int is_second; }};
             struct {share} {{ struct {call} call; unsigned long *sums; }};
             static void {run}(void *__parac_call) {{ struct {share} *__parac_it = __parac_call; {own} {goal}(&__parac_it->call); {give} }}
             static {result} {offered}{header} {{
                 struct {share} __parac_it = {{ {{ {arguments} }}, __parac_shares->sums }}; {value}
                 __parac_offer_3(&__parac_shares->goals, {run}, &__parac_it, sizeof __parac_it, __alignof__(__parac_it), {place});
                 __parac_value = 0; {leave}
             }}
             static {result} {closing}{header} {{
                 {value} {keep}{walk}({arguments}); __parac_join(&__parac_shares->goals, {place}); {leave}
             }}
             static __inline__ {result} {paired}{header} {{
                 return ((__parac_shares->is_second ^= 1) ? {offered} : {closing})(__parac_shares, {arguments});
             }}\n"
        ));
        let callee = |at: usize| match turns[at] {
            Turn::Offered => Some("offered"),
            Turn::Closing => Some("closing"),
            Turn::Paired => Some("paired"),
        };
        self.copy(
            "offering",
            Some((&format!("struct {shares} *"), "__parac_shares")),
            ["", ""],
            callee,
        );
        let offering = self.enter("offering", Some("&__parac_shares"), "__parac_it->__parac_value");
        format!(
            "struct {shares} __parac_shares; __parac_shares.goals.open = __parac_shares.is_second = 0;
             __builtin_memset(__parac_shares.sums, 0, sizeof __parac_shares.sums);
             {offering} __parac_join(&__parac_shares.goals, {place}); {merge}"
        )
    }

    fn copies(&self) -> Copies {
        let mut copies = Copies { bytes: "0".to_owned(), ..Copies::default() };
        for private in &self.plan.private {
            let (at, size) = (pointer(self.plan, &private.place), private.element.bytes());
            let (bytes, fill) = match &private.role {
                Role::Counter => {
                    copies.merge += &add_to(&at, &format!("__parac_it->{at}"), &size.to_string());
                    (size.to_string(), format!("__builtin_memset(__parac_room, 0, {size});"))
                }
                Role::Trail { depth, length } => {
                    let (known, blank) = (format!("(long){depth} * {size}"), Role::BLANK);
                    let (count, bytes) = (
                        format!("(long){}", length.spelled()),
                        format!("(long){} * {size}", length.spelled()),
                    );
                    copies.merge += &format!(
                        "__parac_merge_trail((char *){at} + {known}, (char *)__parac_it->{at} + {known}, {count} - {depth}, {size}, {blank});"
                    );
                    let fill = format!(
                        "__builtin_memset(__parac_room, {blank}, {bytes}); __builtin_memcpy(__parac_room, {at}, {known});"
                    );
                    (bytes, fill)
                }
                Role::Restored { bytes, .. } => {
                    (bytes.to_string(), format!("__builtin_memcpy(__parac_room, {at}, {bytes});"))
                }
            };
            // Two goals' copies share no line of the cache.
            let room = format!("({bytes} + 127 & -64L)");
            copies.bytes += &format!(" + {room}");
            copies.make += &format!("{fill} {at} = __parac_room; __parac_room += {room};");
        }
        copies
    }

    fn rehearsed(&mut self) -> String {
        let [call, result, goal, walk, take, play, step, offering] =
            ["call", "result", "goal", "walk", "take", "play", "step", "offering"]
                .map(|it| self.named(it));
        let (parameters, arguments) = (self.declared().join(", "), self.arguments("").join(", "));
        let (place, Copies { bytes, make, merge }) = (self.definition.place(), self.copies());
        let (value, leave) = (self.value(), self.leave());
        let align = "__parac_room += -(long)__parac_room & 63;";
        self.put(format!(
            "struct {take} {{ struct __parac_take take; struct {call} call; }};
             static void {play}(void *__parac_call) {{
                 struct {take} *it = *(void **)__parac_call;
                 *__parac_own_errno() = 0; {goal}(&it->call); it->take.error = *__parac_own_errno();
             }}
             static {result} {step}(struct __parac_stage *__parac_stage, {parameters}) {{
                 struct {take} *__parac_take = (void *)__parac_stage->first; {value}
                 __builtin_memset(&__parac_value, 0, sizeof __parac_value);
                 if (!__parac_stage->is_rehearsal) {{
                     struct {call} *__parac_it;
                     if (!__parac_take) return {walk}({arguments});
                     __parac_it = &__parac_take->call; __parac_stage->first = __parac_take->take.next; {merge}
                     __parac_value = __parac_it->__parac_value;
                     if (__parac_take->take.error) *__parac_own_errno() = __parac_take->take.error;
                     __builtin_free(__parac_take);
                 }} else if ((__parac_take = __parac_new_take(__parac_stage, sizeof *__parac_take + 64 + {bytes}))) {{
                     char *__parac_room = (char *)(__parac_take + 1); {align} {make}
                     {{ struct {call} __parac_new = {{ {arguments} }}; __builtin_memcpy(&__parac_take->call, &__parac_new, sizeof __parac_new); }}
                     __parac_offer_3(&__parac_stage->goals, {play}, &__parac_take, sizeof __parac_take, sizeof __parac_take, {place});
                 }}
                 {leave}
             }}\n"
        ));
        self.copy("offering", Some(("struct __parac_stage *", "__parac_stage")), ["", ""], |_| {
            Some("step")
        });
        // A rehearsal that made no call and used no copy was the real thing.
        let shares_all = u8::from(self.plan.private.is_empty());
        let (members, keep) = (self.unpacked(), self.keeping("__parac_it->__parac_value"));
        format!(
            "struct __parac_stage __parac_stage = {{ {{ 0 }}, 0, &__parac_stage.first, 0, 1 }};
             int __parac_error = *__parac_own_errno();
             char *__parac_block = __builtin_malloc(64 + {bytes}), *__parac_room = __parac_block;
             if (__parac_block) {{ {members} {align} {make} {keep}{offering}(&__parac_stage, {arguments}); }}
             __parac_join(&__parac_stage.goals, {place});
             __builtin_free(__parac_block);
             if ({shares_all} && __parac_block && !__parac_stage.takes) return;
             *__parac_own_errno() = __parac_error; __parac_stage.is_rehearsal = 0;
             {keep}{offering}(&__parac_stage, {arguments});"
        )
    }
}
