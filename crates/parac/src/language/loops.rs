//! Takes lowered PARAC through the automatic pipeline, and reports in the user's terms.

use std::collections::{BTreeMap, BTreeSet};

use parac_analysis::origins::Origins;
use parac_analysis::processes::proved_dependence;
use parac_emit::Compiler;
use parac_emit::language::{BodyRole, Lowered, OutlinedBody};
use parac_front::Dialect;
use parac_ir::markup::{Bytes, ConstructKind, Markup};
use parac_ir::{Block, Diagnostic, Expr, Function, Iterations, Obstacle, Options, Site, Stmt};
use parac_ir::{StmtKind, Technique, Unit, Verdict, Walk};
use parac_normalize::Extractor;

use crate::containment::catch_panic;
use crate::pipeline::{self, Compiled, Failure, Found, ISL_QUOTA};
use crate::target::Reach;

pub fn rewrite(
    lowered: &Lowered,
    dialect: &Dialect,
    options: &Options,
    compiler: Compiler,
    reach: &Reach,
) -> Result<Compiled, Failure> {
    let unit = parac_front::parse(&lowered.c, dialect)?;
    let options = &pipeline::options_for(&unit, options);
    let origins = Origins::new(&unit, options);
    let twin_of = |body: &OutlinedBody| match &body.role {
        BodyRole::Chunk(twin) => twin.as_ref().map(|it| it.statement.clone()),
        BodyRole::Process => None,
    };
    let twins: Vec<_> = lowered.bodies.iter().filter_map(twin_of).collect();
    let (mut all, mut threaded) = (Found::default(), BTreeSet::new());
    for function in &unit.functions {
        let body = lowered.bodies.iter().find(|it| it.name == function.name);
        let enclosing = body.and_then(twin_of).map(|it| it.start);
        let is_superseded = enclosing.is_some_and(|it| threaded.contains(&it));
        let mut rest = function.body.clone();
        let serial_loops = take_twins(&mut rest, &twins);
        if is_superseded {
            threaded.extend(serial_loops.iter().map(|it| it.0.start));
            continue;
        }
        let search = |block: &[Stmt]| pipeline::search(&unit, &origins, function, options, block);
        let mut found = match (reach, body.map(|it| &it.role)) {
            (Reach::Nowhere(why), _) | (Reach::Marked(why), None) => {
                untried(&unit, function, &rest, why)
            }
            (Reach::Marked(_), Some(_)) => on_one_thread(search(&rest)),
            (Reach::Everywhere, _) => search(&rest),
        };
        if let (Some(BodyRole::Chunk(_)), [chunks, ..]) =
            (body.map(|it| &it.role), &mut found.sites[..])
        {
            let mut used = techniques(&mut chunks.verdict).cloned().unwrap_or_default();
            used.insert(Technique::Threads);
            chunks.verdict = Verdict::Rewritten(used);
        }
        for (statement, serial) in
            serial_loops.iter().filter(|_| !matches!(reach, Reach::Nowhere(_)))
        {
            let mut twin = search(serial);
            if let ([region], [Site { verdict: verdict @ Verdict::Rewritten(_), .. }, ..]) =
                (&mut twin.regions[..], &twin.sites[..])
                && verdict.is_parallel()
            {
                (region.span.start, region.span.end) = (statement.start, statement.end);
                threaded.insert(statement.start);
                found.extend(twin);
            }
        }
        for site in &mut found.sites {
            site.function.clone_from(body.map_or(&function.name, |it| &it.origin));
            reword(&mut site.verdict, &lowered.keywords);
        }
        all.extend(found);
    }
    all.sites.sort_by_key(|site| (unit.files.iter().position(|it| *it == site.file), site.line));
    let c = parac_emit::rewrite(&lowered.c, &unit.files, &all.regions, options, compiler);
    Ok(Compiled { c: Some(c), sites: all.sites })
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

/// Takes the serial loop out of each twin.
fn take_twins(block: &mut Block, twins: &[Bytes]) -> Vec<(Bytes, Block)> {
    let mut taken = Vec::new();
    for stmt in block {
        let twin = twins.iter().find(|it| it.start == stmt.span.start);
        match (twin, &mut stmt.kind) {
            (Some(twin), StmtKind::If { then, .. }) => {
                taken.push((twin.clone(), std::mem::take(then)))
            }
            _ => taken.extend(stmt.blocks_mut().into_iter().flat_map(|it| take_twins(it, twins))),
        }
    }
    taken
}

fn untried(unit: &Unit, function: &Function, block: &[Stmt], why: &str) -> Found {
    let mut sites = Vec::new();
    block.each_stmt(&mut |stmt| {
        let verdict = || Verdict::Serial(Obstacle::Build(why.to_owned()));
        sites.extend(stmt.is_loop().then(|| pipeline::site(unit, function, stmt, verdict())));
    });
    Found { regions: Vec::new(), sites }
}

fn techniques(verdict: &mut Verdict) -> Option<&mut BTreeSet<Technique>> {
    match verdict {
        Verdict::Rewritten(used) | Verdict::InOrder(_, used) => Some(used),
        Verdict::Serial(_) => None,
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
        used.retain(|it| !matches!(it, Technique::Threads | Technique::Wavefront));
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
                && let Ok(Some(Obstacle::Dependence { name, first, second })) = catch_panic(|| prove(stmt))
            {
                let message = format!("this `parallel_for` carries a dependence: `{name}` is {first}, and {second} in a later iteration");
                let fix = "give each iteration its own elements to write, or use a plain `for`";
                warnings.push(Diagnostic::warning(&marked.keyword, message, fix));
            }
        });
    }
    warnings
}
