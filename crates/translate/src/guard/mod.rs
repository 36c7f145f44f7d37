//! The test before a marked loop: that it has enough work, and that the model's assumptions hold.
//!
//! ```c
//! (double)n * n >= 9000 && n >= 1 && parac_apart(parac_writes(y, 0, n), parac_reads(x, 0, n))
//! ```
//!
//! Each term may rely on those before it. Products are computed in `double`, which cannot overflow.

mod spans;

use crate::independence::Independence;
use crate::place::{Candidate, Refusal};
use crate::spelling::Speller;
use crate::{Program, Target, comment, folding, openmp, prologue};
use parac_analysis::model::{ArrayId, Level, Nest, Parameter, RangeCheck, Root, Statement};
use parac_analysis::poly::{Poly, array_of};
use parac_analysis::{Model, cost};
use parac_ir::{BinaryOp, Expr, ExprKind, Obstacle, Origin, StmtKind, Type, Walk};
use parac_isl::{Set, Term};
use parac_optimize::{Contenders, Range};
use spans::Span;
use std::collections::BTreeSet;

/// The cycles that pay for waking threads, and for testing one row of a table for overlap.
const LEAST_CYCLES: f64 = 20_000.0;
const CYCLES_PER_ROW: f64 = 500.0;
/// Doubles hold all integers up to this.
const EXACT: i128 = 1 << 52;

const NAMELESS: &str = "its run-time test needs a value that has no name before the loop";

pub struct Guard {
    terms: Vec<String>,
    /// The arguments of the test for overlap, which comes last.
    pub spans: Vec<String>,
    prefix: String,
    /// Whether more than speed depends on it.
    pub is_for_safety: bool,
    /// Whether, if it fails, not even one thread may run the loop as it is marked.
    pub needs_original: bool,
    /// At least the number of iterations, once the test has passed.
    pub trips: Option<String>,
}

impl Guard {
    pub fn is_needed(&self) -> bool {
        !self.terms.is_empty() || !self.spans.is_empty()
    }

    /// `continuation` starts each new line.
    pub fn text(&self, continuation: &str) -> Option<String> {
        let mut lines = Vec::from_iter(
            (!self.terms.is_empty()).then(|| comment::filled(&self.terms, " &&", continuation)),
        );
        if !self.spans.is_empty() {
            let call = format!("{}apart(", self.prefix);
            let aligned = format!("{continuation}{}", " ".repeat(call.len()));
            lines.push(format!("{call}{})", comment::filled(&self.spans, ",", &aligned)));
        }
        self.is_needed().then(|| lines.join(&format!(" &&{continuation}")))
    }
}

struct Builder<'a> {
    model: &'a Model,
    speller: Speller<'a>,
    /// What the terms so far say of the parameters.
    known: Set,
    terms: Vec<String>,
}

pub fn of(
    program: &Program,
    candidate: &Candidate,
    independence: &Independence,
    target: Target,
) -> Result<Guard, Refusal> {
    let (model, variables) = (&independence.model, &independence.variables);
    let inside = model.statements.iter().filter(|it| it.nest.has(candidate.normal.counter));
    let weight = |it: &Statement| cost::instances(&it.nest.levels) * cost::statement_cycles(it);
    let heaviest = inside
        .clone()
        .max_by(|a, b| weight(a).total_cmp(&weight(b)))
        .ok_or(Obstacle::TooLittleWork)?;
    let major = inside.filter(|it| weight(it) * 2.0 >= weight(heaviest));
    let busy: Set = major.map(|it| it.busiest.hide(&it.busiest.domain)).collect();

    let speller = Speller::new(program, model, candidate.bytes().start);
    let mut builder = Builder { model, speller, known: model.known.clone(), terms: Vec::new() };
    let contenders = Contenders::of(model, candidate.region);
    builder.parameters(&contenders)?;
    let assumes = !contenders.arrays.is_empty()
        || !contenders.held.is_empty()
        || !model.range_checks.is_empty()
        || model.violations.iter().any(|it| it.meets(&builder.known));
    if assumes || target == Target::OpenMp && openmp::needs_iterations(candidate, variables) {
        builder.require(&busy)?;
    }
    let spans = builder.spans(candidate, &contenders)?;
    let mut is_for_safety = !builder.terms.is_empty() && assumes || !spans.is_empty();
    let work = match program.input.options.force {
        true => None,
        false => builder.enough_work(heaviest, &busy, &spans)?,
    };
    let sizes = builder.terms.len();
    builder.assumptions()?;
    let conditions =
        [variables.conditions.clone(), folding::conditions(program, candidate, &builder.speller)?]
            .concat();
    // A branch that is assumed away may do anything with the variables that the clauses list.
    let has_cut_branch =
        candidate.region.body.any_stmt(|it| matches!(it.kind, StmtKind::Assume(_)));
    let needs_original = !conditions.is_empty() || has_cut_branch && !variables.listed.is_empty();
    builder.terms.extend(conditions);
    is_for_safety |=
        builder.terms.len() > sizes || model.parameters.iter().any(|it| it.limits.is_some());
    builder.terms.splice(sizes..sizes, work);

    let prefix = prologue::guard_prefix(program, target);
    let spans = spans.iter().map(|it| builder.span(it).map(|text| format!("{prefix}{text}")));
    let mut spans = spans.collect::<Option<Vec<_>>>().ok_or(NAMELESS)?;
    spans.sort_by_key(|it| (!it.starts_with(&format!("{prefix}writes")), it.clone()));
    spans.dedup_by(|a, b| a == b && a.starts_with(&format!("{prefix}reads")));
    let trips = builder.extent(&heaviest.nest, &heaviest.nest.levels[0], &builder.known);
    let trips = builder.speller.factor(&trips);
    Ok(Guard {
        terms: without_weaker(builder.terms),
        spans,
        prefix,
        is_for_safety,
        needs_original,
        trips,
    })
}

/// Of `n >= 1` and `n >= 900`, keeps the second, in the place of the first.
fn without_weaker(terms: Vec<String>) -> Vec<String> {
    let bound = |term: &str| {
        let (left, right) = term.split_once(" >= ")?;
        Some((left.to_owned(), right.parse::<i64>().ok()?))
    };
    let mut kept = Vec::<String>::new();
    for term in terms {
        let rival = |it: &String| bound(it).zip(bound(&term)).filter(|(old, new)| old.0 == new.0);
        match kept.iter_mut().find_map(|it| rival(it).map(|bounds| (it, bounds))) {
            Some((earlier, (old, new))) if new.1 > old.1 => *earlier = term,
            Some(_) => {}
            None => kept.push(term),
        }
    }
    kept
}

impl Builder<'_> {
    fn add(&mut self, term: Option<String>) -> Result<(), Refusal> {
        let term = term.ok_or(NAMELESS)?;
        if !self.terms.contains(&term) {
            self.terms.push(term);
        }
        Ok(())
    }

    fn require(&mut self, set: &Set) -> Result<(), Refusal> {
        let both = self.known.and(set).simplified();
        if both.is_empty() {
            return Err("no one test before it covers all its paths".into());
        } else if !self.known.implies(set) {
            self.require_true(&set.given(&self.known).to_expr())?;
        }
        if both.is_convex() {
            self.known = both;
        }
        Ok(())
    }

    fn require_true(&mut self, condition: &Expr) -> Result<(), Refusal> {
        match &condition.kind {
            ExprKind::Binary(BinaryOp::And, a, b) => {
                self.require_true(a).and_then(|()| self.require_true(b))
            }
            _ => self.add(self.speller.term(condition)),
        }
    }

    /// Makes sure that the sizes, and the pointers that the test names, can be computed.
    fn parameters(&mut self, contenders: &Contenders) -> Result<(), Refusal> {
        let model = self.model;
        let mut needed = BTreeSet::new();
        let unequal = pairs(model).filter_map(|(a, b)| model.starts(a, b)).flatten();
        contenders
            .arrays
            .iter()
            .map(|&it| base_of(model, it))
            .chain(unequal)
            .for_each(|it| needed.extend(it.vars_read()));
        for parameter in model.parameters.iter().rev() {
            if parameter.value.ty != Type::PTR || needed.contains(&parameter.var) {
                needed.extend(parameter.value.vars_read().into_iter().chain([parameter.var]));
            }
        }
        for parameter in model.parameters.iter().filter(|it| needed.contains(&it.var)) {
            if parameter.doubtful && !self.is_readable(parameter) {
                return Err("its run-time test would read memory that the loop may not".into());
            }
            parameter.when.iter().try_for_each(|when| self.require(when))?;
            let is_extent = |it: &Expr| {
                it.as_var()
                    .is_some_and(|var| matches!(model.symbols[var].origin, Origin::Extent(_)))
            };
            if let Some(limits) = parameter.limits.filter(|_| !is_extent(&parameter.value)) {
                self.add(self.speller.within_limit(&parameter.value, limits))?;
            }
        }
        Ok(())
    }

    /// Whether it lies in a variable, or in a struct of which the loop surely reads another member.
    fn is_readable(&self, parameter: &Parameter) -> bool {
        let holders = |value: &Expr| {
            let mut holders = Vec::new();
            value.each_expr(&mut |part| {
                if let ExprKind::StableLoad(address) = &part.kind {
                    let (base, offset) = Poly::of_address(address);
                    holders.push(
                        offset
                            .as_constant()
                            .map(|_| base.clone())
                            .filter(|it| it == array_of(address)),
                    );
                }
            });
            holders
        };
        let sure = self.model.parameters.iter().filter(|it| {
            !it.doubtful && it.when.as_ref().is_none_or(|when| self.known.implies(when))
        });
        let sure: Vec<_> = sure.flat_map(|it| holders(&it.value)).flatten().collect();
        let is_safe = |base: &Expr| {
            matches!(base.kind, ExprKind::Address(_))
                || sure.contains(base) && self.speller.points_to_record(base)
        };
        holders(&parameter.value).iter().all(|it| it.as_ref().is_some_and(is_safe))
    }

    fn assumptions(&mut self) -> Result<(), Refusal> {
        let model = self.model;
        for violation in &model.violations {
            self.require(&Set::all().minus(violation).simplified())?;
        }
        model.range_checks.iter().try_for_each(|it| self.range_check(it))?;
        for [one, other] in pairs(model).filter_map(|(a, b)| model.starts(a, b)) {
            self.add(self.speller.unequal(one, other))?;
        }
        Ok(())
    }

    /// Where no factor is negative, each product has its extremes where its factors do.
    fn range_check(&mut self, check: &RangeCheck) -> Result<(), Refusal> {
        let domain = check.domain.given(&self.known);
        let mut ends = [Poly::default(), Poly::default()];
        for (monomial, coefficient) in check.value.terms() {
            let mut products = [Poly::constant(coefficient), Poly::constant(coefficient)];
            for atom in monomial {
                let [least, greatest] = match check.counters.iter().find(|&&it| atom.reads(it)) {
                    Some(&counter) => polys(Range::of_counter(&domain, counter, &check.counters)),
                    None => [Poly::of(atom), Poly::of(atom)],
                };
                if monomial.len() > 1 {
                    self.at_most(&Poly::default(), &least)?;
                }
                products = [&products[0] * &least, &products[1] * &greatest];
            }
            products.rotate_left(usize::from(coefficient < 0));
            ends = [&ends[0] + &products[0], &ends[1] + &products[1]];
        }
        let (low, high) = check.scalar.range();
        let [low, high] = [low, high].map(|it| Poly::constant(it.clamp(-EXACT, EXACT) as i64));
        self.at_most(&low, &ends[0])?;
        self.at_most(&ends[1], &high)
    }

    fn at_most(&mut self, low: &Poly, high: &Poly) -> Result<(), Refusal> {
        let is_affine = |it: &Poly| {
            it.degree() <= 1
                && it.terms().all(|(monomial, _)| monomial.iter().all(|it| it.as_var().is_some()))
        };
        let slack = high - low;
        if is_affine(&slack) {
            let term = |(monomial, coefficient): (&Vec<Expr>, i64)| match monomial
                .first()
                .and_then(Expr::as_var)
            {
                Some(var) => Term::var(var).times(coefficient),
                None => Term::constant(coefficient),
            };
            let zero = Term::constant(0);
            let sum = slack.terms().map(term).fold(zero.clone(), |sum, it| sum.plus(&it));
            return self.require(&zero.at_most(&sum));
        }
        self.add(self.speller.compare(BinaryOp::Ge, &slack))
    }

    fn extent(&self, nest: &Nest, level: &Level, context: &Set) -> Poly {
        let [least, greatest] =
            polys(Range::of_counter(&nest.domain.given(context), level.counter, &nest.counters()));
        &(&greatest - &least) + &Poly::constant(1)
    }

    /// None if the work is always enough.
    fn enough_work(
        &self,
        statement: &Statement,
        busy: &Set,
        spans: &[Span],
    ) -> Result<Option<String>, Refusal> {
        let nest = &statement.busiest;
        let all = self
            .model
            .statements
            .iter()
            .map(|it| cost::instances(&it.nest.levels) * cost::statement_cycles(it));
        let mut cycles = all.sum::<f64>() / cost::instances(&nest.levels).max(1.0);
        let mut factors = Vec::new();
        for level in &nest.levels {
            let extent = self.extent(nest, level, &self.known.and(busy));
            cycles *= extent.as_constant().unwrap_or(1) as f64 / level.step as f64;
            factors.extend(extent.as_constant().is_none().then_some(extent));
        }
        let rows = spans
            .iter()
            .flat_map(|it| &it.rows)
            .fold(Poly::default(), |sum, [first, end]| &sum + &(end - first));
        let points = |total: f64| (total / cycles.max(0.01)).ceil() as i64;
        let least = &Poly::constant(points(LEAST_CYCLES)) + &rows.times(points(CYCLES_PER_ROW));
        match least.as_constant() {
            Some(..=1) => Ok(None),
            Some(_) if factors.is_empty() => Err(Obstacle::TooLittleWork.into()),
            _ => Ok(Some(self.speller.product_at_least(&factors, &least).ok_or(NAMELESS)?)),
        }
    }
}

fn polys(range: Range) -> [Poly; 2] {
    [Poly::of(&range.least), Poly::of(&range.greatest)]
}

/// The pairs of arrays of which one is written.
fn pairs(model: &Model) -> impl Iterator<Item = (ArrayId, ArrayId)> {
    let all = model
        .array_ids()
        .flat_map(|one| model.array_ids().take(one.0).map(move |other| (one, other)));
    all.filter(|&(one, other)| model.is_written(one) || model.is_written(other))
}

/// The pointer that an array starts from, or its outermost table does.
fn base_of(model: &Model, array: ArrayId) -> &Expr {
    match &model[array].root {
        Root::Base(base, _) | Root::Chosen(base) => base,
        Root::Rows(table) => base_of(model, *table),
        Root::Scratch(_) => unreachable!("scratch arrays overlap nothing"),
    }
}
