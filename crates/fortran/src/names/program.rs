//! Gives each unit of a file its scope and its body.

use super::uses::{Use, intrinsic_module};
use super::{Attribute, Meaning, Names, Scalar, Scope, Type, Variable, module_file};
use crate::syntax::expr::Expr;
use crate::syntax::text::{assignment, group, is_name, list, name, split_once, words};
use crate::syntax::tree::{self, Block, Kind, Scoping, Stmt};
use crate::syntax::units::{Heading, Role, Specification, Unit};
use crate::{Source, Wanted};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub struct Procedure<'a> {
    pub heading: &'a Heading,
    pub unit: &'a Unit,
    pub scope: Rc<Scope>,
    /// None if it is not understood.
    pub body: Option<Block>,
    /// Whether it, or its host, may call only pure procedures.
    pub is_pure: bool,
    /// The names that its inner procedures and statement functions mention, and those that a
    /// construct hides or gives another name.
    pub lent: BTreeSet<String>,
    /// The variables that nothing declares. Such a word may be none, as the keyword in `err=9`, so
    /// an inner procedure with other implicit types cannot tell which it has.
    guessed: Vec<(String, Type)>,
    /// Those of its `BLOCK` and `ASSOCIATE` constructs.
    scopes: BTreeMap<*const Stmt, Rc<Scope>>,
}

impl Procedure<'_> {
    /// The scope inside a construct that has one.
    pub fn scope_in(&self, stmt: &Stmt) -> Option<&Rc<Scope>> {
        self.scopes.get(&std::ptr::from_ref(stmt))
    }

    pub fn has_intent(&self, dummy: &str, intent: &str) -> bool {
        self.unit.declarations().any(|text| {
            let (attributes, entities) = split_once(text, "::").unwrap_or((text, ""));
            let entities =
                attributes.strip_prefix(intent).filter(|_| entities.is_empty()).unwrap_or(entities);
            attributes.contains(intent)
                && list(entities).into_iter().filter_map(name).any(|it| it.0 == dummy)
        })
    }

    /// Whether gfortran may refuse an assignment to a name in the place of some of its statements.
    pub fn must_not_assign(&self, name: &str, variable: &Variable, place: &[Stmt]) -> bool {
        let is_plain = !variable.is(Attribute::Parameter)
            && !variable.is(Attribute::ReadOnly)
            && variable.selector.is_none()
            && (!variable.is(Attribute::Dummy) || self.scope.declares(variable));
        let assigns = |it: &&Stmt| it.assigns() == Some(name);
        let encloses = |it: &Stmt| it.all().into_iter().any(|it| std::ptr::eq(it, &place[0]));
        let all = self.body.iter().flatten().flat_map(Stmt::all);
        !place.iter().flat_map(Stmt::all).any(|it| assigns(&it))
            && (!is_plain
                || self.has_intent(name, "intent(in)")
                || all.filter(assigns).any(encloses))
    }
}

pub struct Program<'a> {
    pub procedures: Vec<Procedure<'a>>,
    /// The places of those that stand in no other unit.
    externals: BTreeMap<&'a str, usize>,
    /// The place of the first that is in the file at hand, and not in one of its neighbours.
    pub first_own: usize,
    /// Whether it uses a module that can read floating-point flags.
    pub uses_ieee: bool,
    pub source: &'a Source<'a>,
    modules: BTreeMap<String, Option<Names>>,
}

impl<'a> Program<'a> {
    pub fn new(source: &'a Source<'a>, units: &'a [Unit]) -> Self {
        Self::among(source, &[], units)
    }

    pub fn among(source: &'a Source<'a>, neighbours: &'a [Unit], units: &'a [Unit]) -> Self {
        let (procedures, externals, uses_ieee, modules) = Default::default();
        let first_own = neighbours.iter().map(count).sum();
        let mut program = Self { procedures, externals, first_own, uses_ieee, source, modules };
        for unit in neighbours.iter().chain(units) {
            if matches!(unit.heading.role, Role::Subroutine | Role::Function) {
                program.externals.insert(&unit.heading.name, program.procedures.len());
            }
            program.add(source, unit, None);
        }
        program
    }

    fn add(&mut self, source: &Source, unit: &'a Unit, host: Option<usize>) {
        let (at, heading) = (self.procedures.len(), &unit.heading);
        let mut scope = self.declared(source, unit, host);
        let mut next = at + 1;
        for inner in &unit.contained {
            scope.own.entry(inner.heading.name.clone()).or_insert(Meaning::Procedure(next));
            scope.own.extend(inner.entries().map(|it| (it.into(), Meaning::Unknown)));
            next += count(inner);
        }
        unit.declarations().for_each(|it| scope.declare_listed(it));
        let texts = unit.statements.iter().map(|it| &it.text[..]);
        let functions: Vec<_> =
            texts.take_while(|it| scope.define_function(it).is_some()).collect();
        let body = unit.body(functions.len());
        let mut lent: BTreeSet<_> =
            functions.into_iter().flat_map(words).map(str::to_owned).collect();
        let mut guessed = Vec::new();
        for name in body.iter().flat_map(|it| tree::mentions(it)).chain(lent.clone()) {
            let is_variable = unit.statements.iter().any(|it| stands_alone(&it.text, &name));
            if scope.find(&name).is_none() && is_name(&name) && is_variable {
                scope.change(&name, |it| guessed.push((name.clone(), it.ty.clone())));
            }
        }
        scope.is_open |= body.is_none();
        lent.extend(unit.contained.iter().flat_map(all_words));
        let is_pure = heading.is_pure || host.is_some_and(|it| self.procedures[it].is_pure);
        if heading.role == Role::Module {
            self.publish(source, &heading.name, &scope);
        }
        let (scope, scopes) = (Rc::new(scope), BTreeMap::new());
        let mut procedure = Procedure {
            heading,
            unit,
            scope: scope.clone(),
            body: None,
            is_pure,
            lent,
            guessed,
            scopes,
        };
        body.iter().for_each(|it| self.add_constructs(&mut procedure, &scope, it));
        self.procedures.push(Procedure { body, ..procedure });
        unit.contained.iter().for_each(|inner| self.add(source, inner, Some(at)));
    }

    fn add_constructs(&mut self, procedure: &mut Procedure, host: &Rc<Scope>, block: &[Stmt]) {
        for stmt in block {
            if let Kind::Other(other) = &stmt.kind
                && let Some(scoping) = &other.scoping
            {
                let mut scope = host.construct(procedure.scopes.len());
                match scoping {
                    Scoping::Block(all) => self.specify(self.source, &mut scope, all),
                    Scoping::Associate(all) => {
                        all.iter()
                            .for_each(|(name, selector)| scope.associate(host, name, selector));
                        procedure.lent.extend(other.mentions.iter().cloned());
                    }
                }
                let is_typed = |name: &&String| {
                    host.variable(name).is_some_and(|it| matches!(it.ty, Type::Scalar(_)))
                };
                procedure.lent.extend(scope.own.keys().filter(is_typed).cloned());
                procedure.scopes.insert(stmt, scope.into());
            }
            let scope = procedure.scope_in(stmt).unwrap_or(host).clone();
            stmt.blocks().into_iter().for_each(|it| self.add_constructs(procedure, &scope, it));
        }
    }

    fn declared(&mut self, source: &Source, unit: &Unit, host: Option<usize>) -> Scope {
        let (heading, kinds) = (&unit.heading, source.kinds);
        let guessed = host.map(|it| self.procedures[it].guessed.clone()).unwrap_or_default();
        let host = host.map(|it| self.procedures[it].scope.clone());
        let usual = |letter| match letter {
            'i'..='n' => (letter, Type::Scalar(Scalar::Integer(kinds.integer))),
            _ => (letter, Type::Scalar(Scalar::Real(kinds.real))),
        };
        let mut scope = Scope {
            name: host.iter().map(|it| format!("{}/", it.name)).collect::<String>() + &heading.name,
            kinds,
            own: Names::new(),
            implicit: host
                .as_ref()
                .map_or_else(|| ('a'..='z').map(usual).collect(), |it| it.implicit.clone()),
            host,
            is_open: heading.role == Role::Foreign,
            keeps_locals: source.habits.keeps_locals,
        };
        let is_early = |it: &&Specification| matches!(it, Specification::Plain(text) if ["use", "import", "implicit"].iter().any(|it| text.starts_with(it)));
        // Implicit rules must be known before the dummies get their types.
        let last_rule =
            unit.specifications.iter().rposition(|it| is_early(&it)).map_or(0, |at| at + 1);
        let (early, late) = unit.specifications.split_at(last_rule);
        self.specify(source, &mut scope, early);
        scope.mark(
            heading.dummies.iter().chain(&heading.result).map(String::as_str),
            Attribute::Dummy,
        );
        if let (Some(result), Some(ty)) = (&heading.result, &heading.result_type) {
            let ty = scope.type_of(ty);
            scope.change(result, |it| it.ty = ty);
        }
        self.specify(source, &mut scope, late);
        for (name, ty) in guessed {
            let own = scope.implicit_type(&name);
            let agrees = matches!((&own, ty), (Type::Scalar(own), Type::Scalar(ty)) if *own == ty);
            if !agrees && !matches!(own, Type::Unknown) {
                scope.own.entry(name).or_insert(Meaning::Unknown);
            }
        }
        scope
    }

    fn specify(&mut self, source: &Source, scope: &mut Scope, all: &[Specification]) {
        let uses: Vec<_> = all.iter().filter_map(|it| Use::of(it.plain()?)).collect();
        uses.iter()
            .for_each(|it| scope.is_open |= self.use_module(source, scope, it, &uses).is_none());
        // Only after all declarations is it known whether a group's member is the host's.
        let (groups, others): (Vec<_>, Vec<_>) =
            all.iter().partition(|it| it.plain().is_some_and(|it| it.starts_with("namelist")));
        others.into_iter().chain(groups).for_each(|it| scope.specify(it));
    }

    /// None if it brings names that cannot be listed.
    fn use_module(
        &mut self,
        source: &Source,
        scope: &mut Scope,
        own: &Use,
        all: &[Use],
    ) -> Option<()> {
        self.uses_ieee |= own.module.starts_with("ieee_");
        let names = self.module(source, own.module);
        for (local, original) in &own.items {
            let meaning = names.and_then(|it| it.get(*original)).cloned();
            scope.own.insert((*local).into(), meaning.unwrap_or(Meaning::Unknown));
        }
        if !own.is_only {
            // A name that any statement lists is brought by those alone.
            let listed = all.iter().filter(|it| it.module == own.module).flat_map(|it| &it.items);
            let listed: BTreeSet<_> = listed.map(|it| it.1).collect();
            for (name, meaning) in names?.iter().filter(|it| !listed.contains(&it.0[..])) {
                let known = scope.own.entry(name.clone()).or_insert(meaning.clone());
                // Generic names of two modules merge.
                if matches!(known, Meaning::Intrinsic) || matches!(meaning, Meaning::Unknown) {
                    *known = meaning.clone();
                }
            }
        }
        Some(())
    }

    /// The procedure that a call by this name reaches, unless `BIND` gives it another symbol.
    pub fn external(&self, name: &str) -> Option<usize> {
        self.externals.get(name).copied().filter(|&at| !self.procedures[at].heading.has_binding)
    }

    fn module(&mut self, source: &Source, name: &str) -> Option<&Names> {
        let sources = |module: &str, procedure: &str| {
            let name = format!("{module}/{procedure}");
            self.procedures.iter().position(|it| it.scope.name == name)
        };
        let load = || {
            intrinsic_module(name).or_else(|| {
                let file = (source.read)(Wanted::Module(name))?;
                module_file::names(&String::from_utf8_lossy(&file), &sources)
            })
        };
        self.modules.entry(name.into()).or_insert_with(load).as_ref()
    }

    /// A module's file tells which names are public. Its source adds the bodies of its procedures.
    fn publish(&mut self, source: &Source, name: &str, scope: &Scope) {
        let mut public = self.module(source, name).cloned();
        for (name, meaning) in public.iter_mut().flatten() {
            if let Some(own @ Meaning::Procedure(_)) = scope.own.get(name) {
                *meaning = own.clone();
            }
        }
        self.modules.insert(name.into(), public);
    }
}

/// Whether a name stands somewhere with no bracket after it, as that of a function never does.
fn stands_alone(text: &str, name: &str) -> bool {
    let goes_on = |it: char| it == '(' || it == '_' || it.is_ascii_alphanumeric();
    text.match_indices(name).any(|(at, _)| !text[at + name.len()..].starts_with(goes_on))
}

fn count(unit: &Unit) -> usize {
    1 + unit.contained.iter().map(count).sum::<usize>()
}

fn all_words(unit: &Unit) -> BTreeSet<String> {
    let specified = unit.declarations();
    let texts = specified.chain(unit.statements.iter().map(|it| &it.text[..]));
    let own = unit.body(0).map(|it| tree::mentions(&it)).unwrap_or_default();
    texts.flat_map(words).map(str::to_owned).chain(own).collect()
}

impl Scope {
    fn specify(&mut self, specification: &Specification) {
        match specification {
            Specification::Plain(text) if text.starts_with("use") => {
                self.is_open |= Use::of(text).is_none();
            }
            Specification::Plain(text) => self.declare(text),
            Specification::Type(heading, components) => self.declare_type(heading, components),
            Specification::Names(names) => {
                for name in names {
                    // A generic name may be that of a type too.
                    if !matches!(self.own.get(name), Some(Meaning::Type(_))) {
                        self.own.insert(name.clone(), Meaning::Unknown);
                    }
                }
            }
        }
    }

    /// None if the statement defines no function.
    fn define_function(&mut self, text: &str) -> Option<()> {
        let (left, right) = assignment(text)?;
        let (own, rest) = name(left)?;
        let (dummies, "") = group(rest)? else { return None };
        let ty = match self.find(own) {
            None => self.implicit_type(own),
            Some(Meaning::Variable(it)) if it.dimensions.is_empty() => it.ty.clone(),
            Some(_) => return None,
        };
        let dummies: Vec<_> = list(dummies).into_iter().map(str::to_owned).collect();
        dummies.iter().all(|it| is_name(it)).then_some(())?;
        self.own.insert(
            own.into(),
            Meaning::StatementFunction { ty, dummies, value: Expr::parse(right) },
        );
        Some(())
    }
}
