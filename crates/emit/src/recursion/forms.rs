//! The original and the watchful form, the entry, and the record that carries a call between them.

use super::text::{Definition, Edit};
use super::{OFFERS, type_name};
use parac_ir::goals::{Carried, Place, Recursion, Strategy};
use parac_ir::{Options, Scalar};

pub struct Forms<'a> {
    pub plan: &'a Recursion,
    pub definition: &'a Definition<'a>,
    accomplices: Vec<&'a Definition<'a>>,
    /// The globals of which goals have copies. Each form takes their addresses first.
    pub globals: Vec<&'a str>,
    /// Those addresses and the function's own parameters, as the record holds them.
    pub members: Vec<(String, Carried)>,
    pub out: Vec<u8>,
}

pub fn address_of(global: &str) -> String {
    format!("__parac_at_{global}")
}

impl<'a> Forms<'a> {
    pub fn new(plan: &'a Recursion, definition: &'a Definition, all: &'a [Definition]) -> Self {
        let globals = plan.private.iter().filter_map(|it| match &it.place {
            Place::Global(name) => Some(name.as_str()),
            Place::Behind(_) => None,
        });
        let globals: Vec<_> = globals.collect();
        let addresses = globals.iter().map(|it| (address_of(it), Carried::Scalar(Scalar::Ptr)));
        let members = addresses.chain(plan.parameters.iter().cloned()).collect();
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
        format!("__parac_{what}_{}", self.plan.function)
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

    fn addresses(&self) -> Vec<String> {
        self.globals.iter().map(|it| address_of(it)).collect()
    }

    /// `first` is the parameter, by type and name, that comes before all others.
    fn header(&self, definition: &Definition, name: &str, first: Option<(&str, &str)>) -> Vec<u8> {
        let addresses =
            self.globals.iter().map(|it| format!("__typeof__({it}) *{}", address_of(it)));
        let first = first.map(|(ty, name)| format!("{ty}{name}")).into_iter().chain(addresses);
        [name.as_bytes(), &definition.parameters(&first.collect::<Vec<_>>())].concat()
    }

    fn edit(&self, word: &str, is_call: bool) -> Edit {
        if self.globals.contains(&word) {
            Edit::Rename(format!("(*{})", address_of(word)))
        } else if is_call && self.plan.accomplices.iter().any(|it| it == word) {
            Edit::Redirect(self.named(&format!("with_{word}")), self.addresses())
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
        let mut calls = 0;
        let body = self.definition.body(opening, test, |word, is_call| {
            if !is_call || word != self.plan.function {
                return self.edit(word, is_call);
            }
            calls += 1;
            let first = first.map(|it| it.1.to_owned()).into_iter().chain(self.addresses());
            callee(calls - 1)
                .map_or(Edit::Keep, |it| Edit::Redirect(self.named(it), first.collect()))
        });
        let inline = if form == "watchful" { "__inline__ " } else { "" };
        self.put(format!("static {inline}{} ", self.named("result")));
        self.put(self.header(self.definition, &self.named(form), first));
        self.put(body);
    }

    /// Each is defined before the function and the accomplices that call it.
    fn copy_accomplices(&mut self) {
        for it in self.accomplices.clone() {
            let specifiers =
                String::from_utf8_lossy(it.source(&(it.outline.start..it.outline.name.start)));
            let is_static = specifiers.split_whitespace().any(|it| it == "static");
            self.put(format!("\n{}{specifiers} ", if is_static { "" } else { "static " }));
            self.put(self.header(it, &self.named(&format!("with_{}", it.name())), None));
            self.put(it.body("", "", |word, is_call| self.edit(word, is_call)));
        }
    }

    pub fn all(mut self, options: &Options) -> Vec<u8> {
        let outline = self.definition.outline;
        let own_header = self.definition.source(&(outline.start..outline.body.start));
        let own_header = [&self.definition.marker(outline.start), own_header].concat();
        self.put(&own_header);
        self.put(";\n");
        self.declarations();
        self.copy_accomplices();
        let plain = format!("enum {{ {OFFERS} = 0 }};");
        self.copy("original", None, [&plain, ""], |_| Some("original"));
        self.offering();
        let arguments = self.arguments("").join(", ");
        let test = format!(
            "if (__parac_must_divert(__parac_watch)) return {}({arguments}); ",
            self.named("divert")
        );
        let watch = Some(("struct __parac_watch *", "__parac_watch"));
        self.copy("watchful", watch, [&plain, &test], |_| Some("watchful"));
        self.walk();
        self.put(&own_header);
        self.entry(options);
        self.out
    }

    fn declarations(&mut self) {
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
    }

    fn walk(&mut self) {
        let [result, walk, original, watchful] =
            ["result", "walk", "original", "watchful"].map(|it| self.named(it));
        let (parameters, arguments) = (self.declared().join(", "), self.arguments("").join(", "));
        let origin = if self.plan.strategy == Strategy::Spawned { "spawned" } else { "found" };
        let (value, keep, leave) = (self.value(), self.keeping("__parac_value"), self.leave());
        self.put(format!(
            "static {result} {walk}({parameters}) {{
                 struct __parac_watch *__parac_watch = __parac_walk_3(__parac_{origin}); {value}
                 if (!__parac_watch) return {original}({arguments});
                 {keep}{watchful}(__parac_watch, {arguments});
                 __parac_end_walk(__parac_watch); {leave}
             }}\n"
        ));
    }

    fn entry(&mut self, options: &Options) {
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
