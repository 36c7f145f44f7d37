//! Takes lowered PARAC through the automatic pipeline, and reports in the user's terms.

use std::collections::{BTreeMap, BTreeSet};

use parac_analysis::origins::Origins;
use parac_analysis::processes::proved_dependence;
use parac_emit::Compiler;
use parac_emit::language::{BodyRole, Lowered};
use parac_front::Dialect;
use parac_ir::markup::{ConstructKind, Markup};
use parac_ir::{Block, Diagnostic, Expr, Function, Iterations, Obstacle, Options, Stmt};
use parac_ir::{Callee, ExprKind, Span, StmtKind, Storage, Technique, Unit, Verdict, Walk};
use parac_normalize::Extractor;

use super::twins::Twins;
use crate::containment::catch_panic;
use crate::nests::{self, Found, ISL_QUOTA};
use crate::pipeline::{self, Compiled, Failure};
use crate::recursion::Recursions;
use crate::statements;
use crate::target::Reach;

/// Of the functions that the lowering and `<parac.h>` bring along.
const OWN_PREFIXES: [&str; 2] = ["__parac_", "__g_"];

pub fn rewrite(
    lowered: &Lowered,
    dialect: &Dialect,
    options: &Options,
    compiler: Compiler,
    reach: &Reach,
) -> Result<Compiled, Failure> {
    let unit = parac_front::parse(&lowered.c, dialect)?;
    let options = &pipeline::options_for(&unit, options);
    let twins = Twins::of(lowered);
    // Chunks do what their serial loop does, which shows better where the pointers lead.
    let serial = twins.all_serial(&unit);
    let origins = Origins::new(&serial, options);
    let mut threaded = BTreeMap::new();
    for function in serial.functions.iter().filter(|_| !matches!(reach, Reach::Nowhere(_))) {
        for source_loop in twins.loops_in(function) {
            let block = std::slice::from_ref(source_loop);
            let found = nests::search(&serial, &origins, function, options, block);
            if found
                .sites
                .first()
                .is_some_and(|it| twins.is_served_by(source_loop.span, &it.verdict))
            {
                threaded.insert(source_loop.span.start, (&function.name, found));
            }
        }
    }
    // What parac can thread by itself is a plain loop, and may be part of a larger region.
    let (mut all, mut superseded) =
        (Found::default(), BTreeSet::from_iter(threaded.keys().copied()));
    let is_automatic = matches!(reach, Reach::Everywhere);
    for function in serial.functions.iter().filter(|_| is_automatic) {
        let search = || nests::search(&serial, &origins, function, options, &function.body);
        superseded.extend(served_by_nests(&twins, function, &superseded, search));
    }
    let mut mixed = twins.serial_where(&unit, &|start| is_automatic && superseded.contains(&start));
    let own_origins = Origins::new(&unit, options);
    for (function, whole) in mixed.functions.iter().zip(&unit.functions) {
        let body = lowered.bodies.iter().find(|it| it.name == function.name);
        if body.is_none() && OWN_PREFIXES.iter().any(|it| function.name.starts_with(it)) {
            continue;
        }
        let twin = twins.of_chunks(function);
        if twin.is_some_and(|it| superseded.contains(&it.start)) {
            superseded.extend(twins.inside(whole));
            continue;
        }
        let origins = if twin.is_some() { &own_origins } else { &origins };
        let search = || nests::search(&mixed, origins, function, options, &function.body);
        let mut found = match (reach, body.map(|it| &it.role)) {
            (Reach::Nowhere(why), _) | (Reach::Marked(why), None) => untried(&unit, function, why),
            (Reach::Marked(_), Some(_)) => on_one_thread(search()),
            (Reach::Everywhere, _) => search(),
        };
        if let (Some(BodyRole::Chunk(_)), [chunks, ..]) =
            (body.map(|it| &it.role), &mut found.sites[..])
        {
            let mut used = techniques(&mut chunks.verdict).cloned().unwrap_or_default();
            used.insert(Technique::Threads);
            chunks.verdict = Verdict::Rewritten(used);
        }
        if !is_automatic {
            let own = threaded.extract_if(.., |_, it| *it.0 == function.name);
            own.for_each(|(_, (_, twin))| found.extend(twin));
        }
        for site in &mut found.sites {
            site.function.clone_from(body.map_or(&function.name, |it| &it.origin));
            reword(&mut site.verdict, &lowered.keywords);
        }
        all.extend(found);
    }
    if is_automatic {
        mixed.outlines.retain(|name, _| !OWN_PREFIXES.iter().any(|it| name.starts_with(it)));
        all.extend(statements::schedule(&mixed, &origins, options, &all));
    }
    let spawns = |function: &Function| lowered.spawns.iter().any(|it| it.function == function.name);
    let is_open = |it: &Function| is_automatic && !spawns(it);
    let self_contained = self_contained(&twins, &serial);
    let for_goals = twins.serial_where(&unit, &|start| self_contained.contains(&start));
    let mut recursions = Recursions::found(&lowered.c, &for_goals, options, is_open);
    recursions.displace(&unit, &mut all.regions, &mut all.sites);
    recursions.add_spawned(&unit, &lowered.never_waiting);
    all.sites.extend(recursions.sites.iter().chain(&lowered.spawns).cloned());
    all.sites.sort_by_key(|site| (unit.files.iter().position(|it| *it == site.file), site.line));
    let c = parac_emit::rewrite(&lowered.c, &unit.files, &all.regions, options, compiler);
    Ok(Compiled { c: recursions.apply(&lowered.c, Some(c), options), sites: all.sites })
}

/// Where those of a function's other twins start that get their threads from a loop around them.
fn served_by_nests(
    twins: &Twins,
    function: &Function,
    served: &BTreeSet<u32>,
    search: impl FnOnce() -> Found,
) -> Vec<u32> {
    let mut open = twins.loops_in(function);
    let is_nested = |inner: Span| {
        let holds = |it: &Stmt| it.span.start < inner.start && inner.end <= it.span.end;
        function.body.any_stmt(|it| it.is_loop() && holds(it))
    };
    open.retain(|it| !served.contains(&it.span.start) && is_nested(it.span));
    let sites = if open.is_empty() { Vec::new() } else { search().sites };
    let is_served = |span: &Span| {
        let mut own = sites.iter().filter(|it| it.line == span.line).peekable();
        own.peek().is_some() && own.all(|it| twins.is_served_by(*span, &it.verdict))
    };
    open.into_iter().map(|it| it.span).filter(is_served).map(|it| it.start).collect()
}

/// Where the twins start that name no global and call no function of the user's. Their chunks need
/// no part in the copies that a recursion's goals make of those.
fn self_contained(twins: &Twins, serial: &Unit) -> BTreeSet<u32> {
    let mut starts = BTreeSet::new();
    for function in &serial.functions {
        let reaches_out = |it: &Expr| match it.kind {
            ExprKind::Address(object) => function.symbols[object].storage == Storage::File,
            _ => matches!(it.kind, ExprKind::Call(Callee::Function(_), _)),
        };
        let own = twins.loops_in(function).into_iter().filter(|it| !it.any_expr(reaches_out));
        starts.extend(own.map(|it| it.span.start));
    }
    starts
}

/// The user should not hear of the calls that the lowering put in a loop's way.
fn reword(verdict: &mut Verdict, keywords: &BTreeMap<u32, String>) {
    let Verdict::Serial(obstacle) = verdict else { return };
    let reason = match obstacle {
        Obstacle::Unmodelled { line, .. } | Obstacle::Call { line, .. }
            if keywords.contains_key(line) =>
        {
            format!("line {line} has a `{}`", keywords[line])
        }
        Obstacle::Call { callee, .. } if callee == "__parac_poll" => {
            "it runs interrupt handlers".into()
        }
        Obstacle::Call { callee, .. } if callee.starts_with("__parac_") => {
            "it waits for other processes".into()
        }
        _ => return,
    };
    *obstacle = Obstacle::Build(reason);
}

fn untried(unit: &Unit, function: &Function, why: &str) -> Found {
    let mut sites = Vec::new();
    function.body.each_stmt(&mut |stmt| {
        let verdict = || Verdict::Serial(Obstacle::Build(why.to_owned()));
        sites.extend(stmt.is_loop().then(|| nests::site(unit, function, stmt, verdict())));
    });
    Found { regions: Vec::new(), sites }
}

fn techniques(verdict: &mut Verdict) -> Option<&mut BTreeSet<Technique>> {
    match verdict {
        Verdict::Rewritten(used) | Verdict::InOrder(_, used) => Some(used),
        Verdict::Serial(_) | Verdict::Scheduled(_) => None,
    }
}

/// Keeps the tiles and the lanes.
fn on_one_thread(mut found: Found) -> Found {
    fn visit(block: &mut Block) {
        for stmt in block {
            match &mut stmt.kind {
                StmtKind::Tasks(it) => it.threads = Expr::long(1),
                StmtKind::Wavefront(it) => it.threads = Expr::long(1),
                _ => {}
            }
            stmt.blocks_mut().into_iter().for_each(visit);
        }
    }
    found.regions.iter_mut().for_each(|region| visit(&mut region.body));
    for site in &mut found.sites {
        let Some(used) = techniques(&mut site.verdict) else { continue };
        used.retain(|it| {
            !matches!(it, Technique::Threads | Technique::Wavefront | Technique::Turns)
        });
        if used.is_empty() {
            site.verdict = Verdict::Serial(Obstacle::Build(crate::target::MANUAL.into()));
        }
    }
    found
}

/// A warning for each `parallel_for` whose iterations are proved not to be independent.
pub fn carried_dependences(unit: &Unit, markup: &Markup, options: &Options) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let is_marked = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Loop(it) if it.iterations == Iterations::Independent);
    for function in unit.functions.iter().filter(|it| it.body.any_stmt(is_marked)) {
        let extractor = Extractor::new(unit, function, options);
        let prove = |stmt: &Stmt| {
            let region = extractor.region(stmt).ok()?;
            parac_isl::with_quota(ISL_QUOTA, || proved_dependence(&region, options)).ok()?
        };
        function.body.each_stmt(&mut |stmt| {
            let constructs = markup.constructs_in(&(stmt.span.start..stmt.span.end));
            if is_marked(stmt)
                && let Some(marked) = constructs.iter().find(|it| it.kind == ConstructKind::ParallelFor)
                && marked.clauses.listed.is_empty()
                && constructs.iter().all(|it| it.kind != ConstructKind::InTurn)
                && let Ok(Some(Obstacle::Dependence { name, first, second, .. })) = catch_panic(|| prove(stmt))
            {
                let message = format!("this `parallel_for` carries a dependence: `{name}` is {first}, and {second} in a later iteration");
                let fix = "give each iteration its own elements to write, or use a plain `for`";
                warnings.push(Diagnostic::warning(&marked.keyword, message, fix));
            }
        });
    }
    warnings
}
