//! Making a failing nest small. A step may leave it undefined, which the trial detects.

use crate::nest::*;

/// Simplifies `nest` until every further step would make `fails` false.
pub fn shrink(mut nest: Nest, mut fails: impl FnMut(&Nest) -> bool) -> Nest {
    // Resuming at the last success avoids trying the same vain steps after each one.
    let mut resume = 0;
    loop {
        let mut steps: Vec<_> = simpler_nests(&nest).into_iter().enumerate().collect();
        let start = resume.min(steps.len());
        steps.rotate_left(start);
        match steps.into_iter().find(|(_, step)| fails(step)) {
            Some(found) => (resume, nest) = found,
            None => return nest,
        }
    }
}

fn simpler_nests(nest: &Nest) -> Vec<Nest> {
    let mut all = Vec::new();
    let mut add = |change: &dyn Fn(&mut Nest)| {
        let mut changed = nest.clone();
        change(&mut changed);
        if changed != *nest && changed.calls.iter().all(|sizes| changed.is_defined_at(*sizes)) {
            all.push(changed);
        }
    };
    for sizes in &nest.calls {
        add(&|nest| nest.calls = vec![*sizes]);
    }
    for body in simpler_blocks(&nest.body) {
        add(&|nest| nest.body = body.clone());
    }
    add(&|nest| nest.overlap = None);
    add(&|nest| nest.live_variables.clear());
    add(&|nest| nest.home = Home::Function);
    for element in [Element::Double, nest.element] {
        add(&|nest| {
            nest.element = element;
            nest.arrays.iter_mut().for_each(|array| array.element = element);
        });
    }
    add(&|nest| nest.counter_type = CounterType::Int);
    add(&|nest| nest.declaration = Declaration::InLoop);
    for layout in nest.layouts() {
        add(&|nest| nest.arrays[layout.id.0].storage = Storage::Flat);
    }
    if let [sizes] = nest.calls[..] {
        for (index, size) in sizes.into_iter().enumerate() {
            for smaller in [1, size / 2, size.saturating_sub(1)] {
                add(&|nest| nest.calls[0][index] = smaller.min(size));
            }
        }
    }
    all
}

fn simpler_blocks(block: &[Stmt]) -> Vec<Vec<Stmt>> {
    let mut all = Vec::new();
    for (index, statement) in block.iter().enumerate() {
        for replacement in replacements(statement) {
            all.push([&block[..index], &replacement, &block[index + 1..]].concat());
        }
    }
    all
}

fn replacements(statement: &Stmt) -> Vec<Vec<Stmt>> {
    let mut all = vec![Vec::new()];
    match statement {
        Stmt::For(header, body) => {
            let headers = [
                Header { step: 1, ..*header },
                Header { direction: Direction::Up, ..*header },
                Header { part: Part::All, ..*header },
            ];
            all.extend(headers.map(|header| vec![Stmt::For(header, body.clone())]));
            all.extend(simpler_blocks(body).into_iter().map(|body| vec![Stmt::For(*header, body)]));
        }
        Stmt::If(condition, then, otherwise) => {
            all.extend([then.clone(), otherwise.clone()]);
            let with = |then, otherwise| vec![Stmt::If(condition.clone(), then, otherwise)];
            all.extend(simpler_blocks(then).into_iter().map(|then| with(then, otherwise.clone())));
            all.extend(
                simpler_blocks(otherwise).into_iter().map(|other| with(then.clone(), other)),
            );
        }
        Stmt::Within(frame, body) => {
            all.push(body.clone());
            let within = |body| vec![Stmt::Within(frame.clone(), body)];
            all.extend(simpler_blocks(body).into_iter().map(within));
        }
        Stmt::Use(sink, value) => {
            all.extend(simpler_values(value).into_iter().map(|it| vec![Stmt::Use(*sink, it)]));
        }
        Stmt::Do(_) => {}
        Stmt::Assign(place, operator, value) => {
            let assign = |value| vec![Stmt::Assign(place.clone(), *operator, value)];
            all.extend(simpler_values(value).into_iter().map(assign));
        }
    }
    all
}

fn simpler_values(value: &Expr) -> Vec<Expr> {
    let (left, right) = match value {
        Expr::Binary(_, left, right)
        | Expr::Select(_, left, right)
        | Expr::Call(_, left, right) => (left, right),
        Expr::Math(_, argument) => return vec![*argument.clone()],
        _ => return Vec::new(),
    };
    let with = |left: Expr, right: Expr| match value {
        Expr::Binary(operator, ..) => Expr::Binary(*operator, left.into(), right.into()),
        Expr::Select(condition, ..) => Expr::Select(condition.clone(), left.into(), right.into()),
        Expr::Call(callee, ..) => Expr::Call(*callee, left.into(), right.into()),
        _ => unreachable!("only these have operands"),
    };
    let mut all = vec![*left.clone(), *right.clone()];
    all.extend(simpler_values(left).into_iter().map(|left| with(left, *right.clone())));
    all.extend(simpler_values(right).into_iter().map(|right| with(*left.clone(), right)));
    all
}
