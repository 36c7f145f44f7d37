//! `spawn` and `join`.
//!
//! ```c
//! spawn r = f(x);    =>    __parac_spawn_3(&goals, thunk, &(struct call){ f, &r, x }, …);
//! return r;          =>    if (__parac_join(&goals, …), 0); else return r;
//! ```
//!
//! In a function that never waits, each stands under a constant that its cheap forms set to 0.

use super::writer::Writer;
use crate::recursion::{OFFERS, type_name};
use parac_ir::goals::Spawn;
use parac_ir::markup::{Bytes, Construct, ConstructKind, Markup};
use parac_ir::sharing::Sharing;
use parac_ir::{Site, Technique, Verdict};

pub const DECLARE_GOALS: &str = "struct __parac_goals __parac_goals; __parac_goals.open = 0;";

/// Where the process or the function starts whose goals an offset sees.
pub fn owner(markup: &Markup, at: u32) -> u32 {
    let process = markup.innermost(ConstructKind::Processor, at);
    process.map_or(markup.routine_at(at).body.start, |it| it.bytes.start)
}

/// The keywords of the jumps that leave a block which is joined.
pub fn departures<'a>(
    text: &'a [u8],
    markup: &'a Markup,
    sharing: &'a Sharing,
) -> impl Iterator<Item = &'a Bytes> {
    let leaving = markup.jumps.iter().filter(|jump| {
        let mut scopes = sharing.joined.range(owner(markup, jump.from)..=jump.from).map(|it| it.1);
        jump.word.start == jump.from
            && text[jump.from as usize] != b'&'
            && scopes
                .any(|it| it.contains(&jump.from) && !(it.start + 1..it.end).contains(&jump.to))
    });
    leaving.map(|it| &it.word)
}

impl Writer<'_> {
    fn never_waits(&self, at: u32) -> bool {
        self.sharing.never_waiting.contains(&self.markup.routine_at(at).name)
    }

    pub fn thunk(&mut self, spawn: &Spawn) {
        let id = spawn.keyword.start;
        let mut members = format!("{} callee;", type_name(&spawn.callee.ty));
        let mut store = "";
        if let Some(result) = &spawn.result {
            members += &format!(" {} *result;", type_name(&result.ty));
            store = "*it->result = ";
        }
        let mut arguments = Vec::new();
        for (at, argument) in spawn.arguments.iter().enumerate() {
            members += &format!(" {} a{at};", type_name(&argument.ty));
            arguments.push(format!("it->a{at}"));
        }
        self.put(format!(
            " struct __parac_call{id} {{ {members} }}; static void __parac_goal{id}(void *__parac_call) \
             {{ struct __parac_call{id} *it = __parac_call; {store}it->callee({}); }}",
            arguments.join(", ")
        ));
        let line = self.lines.at(id);
        self.lowered.spawns.push(Site {
            file: String::from_utf8_lossy(&line.file()).into_owned(),
            line: line.number,
            function: self.markup.routine_at(id).name.clone(),
            verdict: Verdict::Rewritten([Technique::Threads, Technique::Goals].into()),
        });
    }

    pub fn spawn(&mut self, spawn: &Spawn) {
        let id = spawn.keyword.start;
        if let Some(processor) = &spawn.processor {
            self.put("__parac_spawn_on_3((");
            self.moved(processor);
            self.put("), ");
        } else if self.never_waits(id) {
            self.put(format!("if (!{OFFERS}) "));
            self.moved(&spawn.expression);
            self.put("; else __parac_offer_3(");
        } else {
            self.put("__parac_spawn_3(");
        }
        let record = format!("struct __parac_call{id}");
        self.put(format!("&__parac_goals, __parac_goal{id}, &({record}){{ "));
        self.moved(&spawn.callee.bytes);
        if let Some(result) = &spawn.result {
            self.put(", (void *)&(");
            self.moved(&result.bytes);
            self.put(")");
        }
        for argument in &spawn.arguments {
            self.put(", ");
            self.moved(&argument.bytes);
        }
        self.put(format!(" }}, sizeof({record}), __alignof__({record}), "));
        self.place_arguments(id);
        self.put(";");
        self.mark(spawn.bytes.end);
    }

    fn join_expression(&mut self, at: u32) {
        self.put(format!("!{OFFERS} ? (void)0 : __parac_join(&__parac_goals, "));
        self.place_arguments(at);
    }

    /// A statement, after which the text goes on at `end`.
    pub fn join(&mut self, at: u32, end: u32) {
        self.join_expression(at);
        self.put(";");
        self.mark(end);
    }

    pub fn departure(&mut self, keyword: &Bytes) {
        self.put("if (");
        self.join_expression(keyword.start);
        self.put(", 0); else ");
        self.verbatim(keyword.clone());
    }

    pub fn joined_body(&mut self, construct: &Construct) {
        let is_joined = self.sharing.joined.contains_key(&construct.bytes.start);
        if is_joined && construct.kind == ConstructKind::Processor {
            self.put(DECLARE_GOALS);
        }
        self.moved(&construct.body);
        if is_joined {
            self.join(construct.body.end, construct.body.end);
        }
    }
}
