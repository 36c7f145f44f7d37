//! The original and the watchful form, the entry, and the record that carries a call between them.

use super::text::{Definition, Edit};
use super::trial::{ESCAPE, IS_FENCED};
use super::{OFFERS, type_name};
use parac_ir::goals::{Carried, Place, Recursion, Strategy};
use parac_ir::{Options, Scalar};

const WATCH: (&str, &str) = ("struct __parac_watch *", "__parac_watch");

pub struct Forms<'a> {
    pub plan: &'a Recursion,
    pub definition: &'a Definition<'a>,
    accomplices: Vec<&'a Definition<'a>>,
    /// The globals of which goals have copies. Each form takes their addresses first.
    pub globals: Vec<&'a str>,
    /// Those addresses, or the escape of a trial, and the function's own parameters, as the record holds them.
    pub members: Vec<(String, Carried)>,
    pub out: Vec<u8>,
}

pub fn address_of(global: &str) -> String {
    format!("__parac_at_{global}")
}

fn name_of(what: &str, function: &str) -> String {
    format!("__parac_{what}_{function}")
}

impl<'a> Forms<'a> {
    pub fn new(plan: &'a Recursion, definition: &'a Definition, all: &'a [Definition]) -> Self {
        let globals = plan.private.iter().filter_map(|it| match &it.place {
            Place::Global(name) => Some(name.as_str()),
            Place::Behind(_) => None,
        });
        let globals: Vec<_> = globals.collect();
        let escape = plan.fence.as_ref().map(|_| ESCAPE.to_owned());
        let hidden = escape.into_iter().chain(globals.iter().map(|it| address_of(it)));
        let hidden = hidden.map(|it| (it, Carried::Scalar(Scalar::Ptr)));
        let members = hidden.chain(plan.parameters.iter().cloned()).collect();
        let accomplices =
            all.iter().filter(|it| plan.accomplices.iter().any(|name| name == it.name()));
        Self {
            plan,
            definition,
            accomplices: accomplices.collect(),
            globals,
            members,
            out: Vec::new(),
        }
    }

    /// The name of one of the things that the function gets.
    pub fn named(&self, what: &str) -> String {
        name_of(what, &self.plan.function)
    }

    pub fn put(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend(text.as_ref());
    }

    /// The members as arguments, each after a prefix.
    pub fn arguments(&self, prefix: &str) -> Vec<String> {
        self.members.iter().map(|it| format!("{prefix}{}", it.0)).collect()
    }

    /// The members as parameters.
    pub fn declared(&self) -> Vec<String> {
        self.members.iter().map(|(name, ty)| format!("{} {name}", type_name(ty))).collect()
    }

    /// What goes before a call, to keep its value in a place if it has one.
    pub fn keeping(&self, place: &str) -> String {
        if self.plan.returns_value { format!("{place} = ") } else { String::new() }
    }

    /// Declares `__parac_value`, which `leave` returns.
    pub fn value(&self) -> String {
        format!("{} __parac_value;", self.named("value"))
    }

    pub fn leave(&self) -> &'static str {
        if self.plan.returns_value { "return __parac_value;" } else { "return;" }
    }

    /// The types and names of what a copy takes before its own parameters.
    fn hidden(
        &self,
        definition: &Definition,
        first: Option<(&str, &str)>,
    ) -> Vec<(String, String)> {
        let trial = match self.accomplices.iter().any(|it| it.name() == definition.name()) {
            true => ("struct __parac_fence ", "__parac_fence"),
            false => ("void *", ESCAPE),
        };
        let named = first.into_iter().chain(self.plan.fence.as_ref().and(Some(trial)));
        let addresses =
            self.globals.iter().map(|it| (format!("__typeof__({it}) *"), address_of(it)));
        named.map(|(ty, name)| (ty.to_owned(), name.to_owned())).chain(addresses).collect()
    }

    fn redirect(&self, name: String, like: &Definition, first: Option<(&str, &str)>) -> Edit {
        Edit::Redirect(name, self.hidden(like, first).into_iter().map(|it| it.1).collect())
    }

    fn header(&self, definition: &Definition, name: &str, first: Option<(&str, &str)>) -> Vec<u8> {
        let hidden = self.hidden(definition, first).into_iter().map(|(ty, name)| ty + &name);
        [name.as_bytes(), &definition.parameters(&hidden.collect::<Vec<_>>())].concat()
    }

    fn form_header(&self, form: &str, first: Option<(&str, &str)>) -> Vec<u8> {
        let inline = if form == "watchful" { "__inline__ " } else { "" };
        let specifiers = format!("static {inline}{} ", self.named("result"));
        [specifiers.into_bytes(), self.header(self.definition, &self.named(form), first)].concat()
    }

    fn accomplice_header(&self, it: &Definition) -> Vec<u8> {
        let specifiers =
            String::from_utf8_lossy(it.source(&(it.outline.start..it.outline.name.start)));
        let is_static = specifiers.split_whitespace().any(|it| it == "static");
        let specifiers = format!("\n{}{specifiers} ", if is_static { "" } else { "static " });
        let name = self.named(&format!("with_{}", it.name()));
        [specifiers.into_bytes(), self.header(it, &name, None)].concat()
    }

    fn edit(&self, word: &str, is_call: bool) -> Edit {
        if self.globals.contains(&word) {
            Edit::Rename(format!("(*{})", address_of(word)))
        } else if is_call && let Some(it) = self.accomplices.iter().find(|it| it.name() == word) {
            self.redirect(self.named(&format!("with_{word}")), it, None)
        } else {
            Edit::Keep
        }
    }

    /// A copy of the function. Its nth recursive call goes to the form that `callee` names.
    pub fn copy(
        &mut self,
        form: &str,
        first: Option<(&str, &str)>,
        [opening, test]: [&str; 2],
        callee: impl Fn(usize) -> Option<&'static str>,
    ) {
        let (mut calls, opening) = (0, format!("{opening}{}", self.fencing()));
        let body = self.definition.body(&opening, test, |word, is_call| {
            if !is_call || self.plan.cycle.iter().all(|it| it != word) {
                return self.edit(word, is_call);
            }
            calls += 1;
            let redirect = |form| self.redirect(name_of(form, word), self.definition, first);
            callee(calls - 1).map_or(Edit::Keep, redirect)
        });
        self.put(self.form_header(form, first));
        self.put(body);
    }

    /// What follows the declarations of all functions of the cycle.
    pub fn definitions(mut self, options: &Options) -> Vec<u8> {
        let opening = if self.plan.fence.is_some() { IS_FENCED } else { "" };
        for it in self.accomplices.clone() {
            self.put(self.accomplice_header(it));
            self.put(it.body(opening, "", |word, is_call| self.edit(word, is_call)));
        }
        let plain = format!("enum {{ {OFFERS} = 0 }};");
        self.copy("original", None, [&plain, ""], |_| Some("original"));
        self.offering();
        let arguments = self.arguments("").join(", ");
        let test = format!(
            "if (__parac_must_divert(__parac_watch)) return {}({arguments}); ",
            self.named("divert")
        );
        self.copy("watchful", Some(WATCH), [&plain, &test], |_| Some("watchful"));
        self.walk();
        match &self.plan.fence {
            Some(fence) => self.trial_entry(fence, options),
            None => self.entry(options),
        }
        self.out
    }

    pub fn declarations(mut self) -> Vec<u8> {
        let [call, result, value, walk, divert, goal, offer] =
            ["call", "result", "value", "walk", "divert", "goal", "offer"].map(|it| self.named(it));
        let dummy = |(_, ty): &(String, Carried)| format!("*({} *)0", type_name(ty));
        let dummies = self.plan.parameters.iter().map(dummy).collect::<Vec<_>>().join(", ");
        let held = if self.plan.returns_value { &result } else { "char" };
        let (members, parameters) = (self.declared().join("; "), self.declared().join(", "));
        let (function, place) = (&self.plan.function, self.definition.place());
        let (arguments, from_record) =
            (self.arguments("").join(", "), self.arguments("__parac_it->").join(", "));
        let keep = self.keeping("__parac_it->__parac_value");
        let give = if self.plan.returns_value { "return __parac_it.__parac_value;" } else { "" };
        self.put(format!(
            "typedef __typeof__({function}({dummies})) {result}; typedef {held} {value};
             struct {call} {{ {members}; {value} __parac_value; }};
             static {result} {walk}({parameters}); static void {offer}(void *);
             static void {goal}(void *__parac_call) {{ struct {call} *__parac_it = __parac_call; {keep}{walk}({from_record}); }}
             static __attribute__((__noinline__, __cold__)) {result} {divert}({parameters}) {{
                 struct {call} __parac_it = {{ {arguments} }};
                 __parac_divert_3({offer}, {goal}, &__parac_it, {place}); {give}
             }}\n"
        ));
        let forms = [self.form_header("original", None), self.form_header("watchful", Some(WATCH))];
        let accomplices =
            Vec::from_iter(self.accomplices.iter().map(|it| self.accomplice_header(it)));
        for header in forms.into_iter().chain(accomplices) {
            self.put(header);
            self.put(";\n");
        }
        if self.plan.strategy == Strategy::Rehearsed {
            let step = self.named("step");
            self.put(format!("static {result} {step}(struct __parac_stage *, {parameters});\n"));
        }
        self.out
    }

    fn walk(&mut self) {
        let [result, walk, mut original] = ["result", "walk", "original"].map(|it| self.named(it));
        let (parameters, arguments) = (self.declared().join(", "), self.arguments("").join(", "));
        // gcc moves the base cases in front of each recursive call, which saves a quarter of a tree
        // walk's instructions, but not in a function that it sees called from just one place.
        if self.plan.strategy == Strategy::Spawned {
            let address = self.named("address");
            self.put(format!("static __typeof__(&{original}) volatile {address} = {original};"));
            original = address;
        }
        let alone = match self.plan.fence {
            None => format!("return {original}({arguments});"),
            Some(_) => format!("{{ {} return; }}", self.enter("original", None, "")),
        };
        let watched = self.enter("watchful", Some(WATCH.1), "__parac_value");
        let origin = if self.plan.strategy == Strategy::Spawned { "spawned" } else { "found" };
        let (value, escape, leave) = (self.value(), self.own_escape(), self.leave());
        self.put(format!(
            "static {result} {walk}({parameters}) {{
                 struct __parac_watch *__parac_watch = __parac_walk_3(__parac_{origin}); {value} {escape}
                 if (!__parac_watch) {alone}
                 {watched}
                 __parac_end_walk(__parac_watch); {leave}
             }}\n"
        ));
    }

    fn entry(&mut self, options: &Options) {
        self.put(self.definition.header());
        let addresses = self.globals.iter().map(|it| format!("&{it}"));
        let arguments = addresses.chain(self.plan.parameters.iter().map(|it| it.0.clone()));
        let arguments = arguments.collect::<Vec<_>>().join(", ");
        let [walk, original, patience] = ["walk", "original", "patience"].map(|it| self.named(it));
        if options.force || self.plan.strategy == Strategy::Spawned {
            return self.put(format!("{{ return {walk}({arguments}); }}"));
        }
        let (value, keep, leave) = (self.value(), self.keeping("__parac_value"), self.leave());
        self.put(format!(
            "{{ static __thread struct __parac_patience {patience}; unsigned long long __parac_start; {value}
                 if (__builtin_expect({patience}.left > 0, 1)) return {patience}.left--, {original}({arguments});
                 __parac_start = __builtin_ia32_rdtsc();
                 {keep}{walk}({arguments});
                 __parac_note_length(&{patience}, __parac_start); {leave}
             }}"
        ));
    }
}
