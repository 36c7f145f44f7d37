//! Statements.

use crate::code::Code;
use crate::function::Function;
use parac_ir::{For, Loop, Stmt, StmtKind};

/// Where `Continue` goes in the innermost loop.
pub enum Continuation {
    /// Where C's own goes.
    Increment,
    /// To a label before the loop's step, which is made when it is first needed.
    Step(Option<String>),
}

impl Function<'_, '_> {
    pub fn block(&mut self, block: &[Stmt]) {
        let around = self.span;
        for stmt in block {
            self.span = if stmt.span.line == 0 { around } else { stmt.span };
            self.stmt(stmt);
        }
        self.span = around;
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Assign(var, value) => {
                let text = format!("{} = {};", self.var(*var), self.expr(value));
                self.line(text);
            }
            StmtKind::Store { address, value } => {
                let text = format!("{} = {};", self.place(address, value.ty), self.expr(value));
                self.line(text);
            }
            StmtKind::MaskedStore { address, value, mask } => {
                let function = self.vectors().masked_store(value.ty);
                let call = Code::call(&function, self.exprs([address, mask, value]));
                self.line(format!("{call};"));
            }
            StmtKind::Evaluate(call) => {
                let call = self.expr(call);
                self.line(format!("{call};"));
            }
            StmtKind::WillFill { start, end } => {
                let call = Code::call("__parac_will_fill_3", self.exprs([start, end]));
                self.line(format!("{call};"));
            }
            StmtKind::If { condition, then, otherwise } => {
                let condition = self.expr(condition);
                self.line(format!("if ({condition}) {{"));
                self.indented(then);
                if !otherwise.is_empty() {
                    self.lines.push("} else {");
                    self.indented(otherwise);
                }
                self.lines.push("}");
            }
            StmtKind::Loop(it) => self.general_loop(it),
            StmtKind::For(it) => self.counted_loop(it),
            StmtKind::Break => self.line("break;"),
            StmtKind::Continue => self.continue_loop(),
            // The guard has it by now.
            StmtKind::Assume(_) => {}
            StmtKind::Require(condition) => self.require(condition),
            StmtKind::Reserve { base, bytes } => self.reserve(*base, bytes),
            StmtKind::RequireDisjoint { count, body } => self.require_disjoint(count, body),
            StmtKind::Touch { start, end, access } => self.touch(start, end, *access),
            StmtKind::KeepErrno { record, body } => self.keep_errno(*record, body),
            StmtKind::Tasks(it) => self.tasks(it),
            StmtKind::Wavefront(it) => self.wavefront(it),
            StmtKind::Split(it) => self.split(it),
            StmtKind::Spread(it) => self.spread(it),
            StmtKind::Reach(it) => self.reach(it),
            StmtKind::ByWidth(forms) => self.by_width(forms),
            StmtKind::Parallel { .. }
            | StmtKind::Processor { .. }
            | StmtKind::Lock { .. }
            | StmtKind::Switch { .. }
            | StmtKind::Return(_)
            | StmtKind::Goto
            | StmtKind::Label
            | StmtKind::Allocate { .. }
            | StmtKind::Opaque(_) => {
                panic!(
                    "a region holds a statement that only its source can spell, on line {}",
                    self.span.line
                )
            }
        }
    }

    fn counted_loop(&mut self, it: &For) {
        let (counter, from, mut to) =
            (self.var(it.counter), self.expr(&it.from), self.expr(&it.to).to_string());
        let mut start = format!("{counter} = {from}");
        if it.to.as_int().is_none() {
            let end = self.temporary("long", "end");
            start = format!("{end} = {to}, {start}");
            to = end;
        }
        self.line(format!("for ({start}; {counter} < {to}; {counter} += {}) {{", it.step));
        self.loops.push(Continuation::Increment);
        self.indented(&it.body);
        self.loops.pop();
        self.lines.push("}");
    }

    fn general_loop(&mut self, it: &Loop) {
        self.block(&it.init);
        self.line("for (;;) {");
        self.lines.indent();
        self.loops.push(Continuation::Step(None));
        self.block(&it.head);
        if it.condition.as_int() != Some(1) {
            let is_over = self.expr(&it.condition).prefix("!");
            self.line(format!("if ({is_over}) break;"));
        }
        self.block(&it.body);
        if let Some(Continuation::Step(Some(label))) = self.loops.last() {
            self.lines.push(format!("{label}:;"));
        }
        self.block(&it.step);
        self.loops.pop();
        self.lines.outdent();
        self.lines.push("}");
    }

    fn continue_loop(&mut self) {
        let jump = match self.loops.last_mut().expect("`Continue` is in a loop of its own function")
        {
            Continuation::Increment => "continue;".to_owned(),
            Continuation::Step(label) => {
                format!("goto {};", label.get_or_insert_with(|| self.appendix.new_name("step")))
            }
        };
        self.line(jump);
    }
}
