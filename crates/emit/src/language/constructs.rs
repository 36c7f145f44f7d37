//! The constructs where they stand, and the functions that their bodies become.

use super::environment::Environment;
use super::writer::Writer;
use super::{BodyRole, OutlinedBody, Twin};
use parac_ir::markup::{
    Class, Construct, ConstructKind, Counting, Declaration, Direction, LoopForm,
};

pub fn function_name(construct: &Construct) -> String {
    format!("__parac_{}{}", construct.kind.keyword(), construct.keyword.start)
}

pub fn prototype(construct: &Construct) -> String {
    let range = match construct.kind {
        ConstructKind::ParallelFor => {
            ", long __parac_first, long __parac_last, struct __parac_marked_loop *__parac_run, struct __parac_log *__parac_log"
        }
        _ => "",
    };
    format!("static void {}(void *__parac_context{range})", function_name(construct))
}

impl<'a> Writer<'a> {
    pub fn construct(&mut self, construct: &'a Construct) {
        match construct.kind {
            ConstructKind::Parallel => self.parallel(construct),
            ConstructKind::Processor => self.processor(construct),
            ConstructKind::Lock => self.lock(construct),
            ConstructKind::InOrder | ConstructKind::InTurn if self.in_twin => {
                self.copy(construct.bytes.clone())
            }
            ConstructKind::InTurn => self.in_turn(construct),
            ConstructKind::InOrder => self.in_order(construct, &function_name(construct)),
            ConstructKind::ParallelFor if self.in_twin => self.serial_loop(construct),
            ConstructKind::ParallelFor => self.parallel_for(construct),
        }
        self.mark(construct.bytes.end);
    }

    fn parallel(&mut self, construct: &Construct) {
        let id = construct.keyword.start;
        self.put(format!(
            "{{ struct __parac_parallel __parac_parallel{id}, *__parac_open{id} = &__parac_parallel{id}; \
             __parac_parallel_begin_3(__parac_open{id}, "
        ));
        self.moved(&construct.operands[0]);
        self.put(", ");
        self.place_arguments(id);
        self.put(";");
        self.guard(construct, id);
        self.spread(construct);
        self.joined_body(construct);
        self.put(format!("; __parac_close(&__parac_guard{id}); }}"));
    }

    fn guard(&mut self, parallel: &Construct, id: u32) {
        self.put(format!(
            " struct __parac_parallel **__parac_guard{id} __attribute__((__cleanup__(__parac_close))) = &__parac_open{};",
            parallel.keyword.start
        ));
    }

    /// A jump out of a `parallel` must wait for the processes before the common variables end.
    pub fn guarded_declaration(&mut self, declaration: &Declaration) {
        let start = declaration.bytes.start;
        self.copy(start..declaration.bytes.end + 1);
        let parallel = self.markup.innermost(ConstructKind::Parallel, start);
        if let Some(parallel) = parallel.filter(|it| it.bytes == declaration.scope) {
            self.guard(parallel, start);
        }
    }

    fn lock(&mut self, construct: &Construct) {
        let (id, count) = (construct.keyword.start, construct.operands.len());
        self.put(format!("{{ struct __parac_name __parac_names{id}[{count}];"));
        for (at, operand) in construct.operands.iter().enumerate() {
            self.put(" { __auto_type __parac_named = &(");
            self.moved(operand);
            self.put(format!(
                "); __parac_names{id}[{at}].start = __parac_named; __parac_names{id}[{at}].bytes = sizeof *__parac_named; }}"
            ));
        }
        self.put(format!(
            " struct __parac_lock __parac_lock{id} __attribute__((__cleanup__(__parac_unlock_3))); \
             __parac_lock_3(&__parac_lock{id}, __parac_names{id}, {count}, "
        ));
        self.place_arguments(id);
        self.put("; {");
        self.joined_body(construct);
        self.put("} }");
    }

    fn processor(&mut self, construct: &'a Construct) {
        self.put("{ long __parac_number = ");
        self.moved(&construct.operands[0]);
        self.put(";");
        self.fill(&Environment::of(self, construct));
        self.put(format!(
            " __parac_processor_3(__parac_number, {}, __parac_out, sizeof __parac_out, __alignof__(__parac_out), ",
            function_name(construct)
        ));
        self.place_arguments(construct.keyword.start);
        self.put("; }");
    }

    fn counting(&self, construct: &Construct) -> &'a Counting {
        match &self.markup.loop_of(construct).form {
            LoopForm::Counting(counting) => counting,
            _ => panic!("a `parallel_for` that does not count was refused"),
        }
    }

    fn serial_loop(&mut self, construct: &Construct) {
        self.moved(&(construct.bytes.start..construct.clauses.bytes.start));
        self.moved(&construct.body);
    }

    fn parallel_for(&mut self, construct: &'a Construct) {
        let id = construct.keyword.start;
        let may_wait = self.sharing.bodies[&id].may_wait;
        self.put("{ ");
        let start = self.lowered.c.len() as u32;
        if !may_wait || construct.clauses.condition.is_some() {
            self.put("if (");
            match &construct.clauses.condition {
                Some(condition) => {
                    self.put("!(");
                    self.moved(condition);
                    self.put(")");
                }
                None => self.put("0"),
            }
            self.put(") {");
            self.in_twin = true;
            self.serial_loop(construct);
            self.in_twin = false;
            self.put("} else ");
        }
        self.put("{");
        self.count_iterations(construct);
        let environment = Environment::of(self, construct);
        self.fill(&environment);
        let defers = u8::from(self.defers(construct));
        self.put(format!(
            " struct __parac_marked_loop __parac_loop = {{ {}, __parac_out, __parac_count, {defers} }}; ",
            function_name(construct)
        ));
        self.put(match self.turns(construct).count() {
            0 if may_wait => "__parac_run_each(&__parac_loop, ".to_owned(),
            0 => "__parac_run_chunks(&__parac_loop, ".to_owned(),
            blocks => {
                format!("__parac_run_turns(&__parac_loop, (long[{blocks}]){{ 0 }}, {blocks}, ")
            }
        });
        self.place_arguments(id);
        let counter = self.name(self.counting(construct).counter);
        self.put(format!("; {counter} += __parac_count * __parac_step;"));
        self.take_results(&environment);
        self.put(" }");
        if !may_wait {
            self.twins.push((id, start..self.lowered.c.len() as u32));
        }
        self.put(" }");
    }

    /// Runs the loop's `init`, and declares `__parac_step` and `__parac_count`.
    fn count_iterations(&mut self, construct: &Construct) {
        let Counting { counter, init, comparison, bound, direction, step } =
            self.counting(construct);
        let is_pointer = self.markup[*counter].class == Class::Pointer;
        let counter = self.name(*counter);
        self.moved(init);
        self.put(" __auto_type __parac_bound = 0 + (");
        self.moved(bound);
        let sign = if *direction == Direction::Up { "" } else { "-" };
        self.put(format!("); long __parac_step = {sign}(long)("));
        match step {
            Some(step) => self.moved(step),
            None => self.put("1"),
        }
        let rises =
            comparison.starts_with('<') || (*comparison == "!=" && *direction == Direction::Up);
        let (low, high, toward) = if rises {
            (&*counter, "__parac_bound", "")
        } else {
            ("__parac_bound", &*counter, "-")
        };
        // Both are converted as the comparison converts them.
        let cast = if is_pointer {
            format!("(__typeof__({counter}))")
        } else {
            format!("(unsigned long)(__typeof__({low} + {high}))")
        };
        let excluded = u8::from(!matches!(*comparison, "<=" | ">="));
        // An unsigned counter may wrap around on its way to an equal value.
        let wraps = *comparison == "!=" && !is_pointer;
        let mask =
            if wraps { format!(" & ~0UL >> 8 * (8 - sizeof {counter})") } else { String::new() };
        self.put(format!(
            "); long __parac_count = !({counter} {comparison} __parac_bound) ? 0 : \
             __parac_trips({cast}{high} - {cast}{low} - {excluded}{mask}, {toward}__parac_step, "
        ));
        self.place_arguments(construct.keyword.start);
        self.put(";");
    }

    pub fn outlined(&mut self, construct: &'a Construct) {
        let (id, environment) = (construct.keyword.start, Environment::of(self, construct));
        self.mark(id);
        self.put(format!(
            "{} {{ union __parac_slot *__parac_in = __parac_context;",
            prototype(construct)
        ));
        let scopes = self.repeat_declarations(&environment);
        let role = match construct.kind {
            ConstructKind::Processor | ConstructKind::InOrder => BodyRole::Process,
            _ => {
                self.declare_tables(construct);
                self.chunk_header(construct, &environment);
                let twin = self.twins.iter().position(|it| it.0 == id);
                let has_serial_part = self.defers(construct)
                    || self.turns(construct).next().is_some()
                    || construct.clauses.tables().next().is_some();
                BodyRole::Chunk(
                    twin.map(|at| Twin { statement: self.twins.remove(at).1, has_serial_part }),
                )
            }
        };
        self.put(" {");
        self.joined_body(construct);
        self.put(if construct.kind == ConstructKind::ParallelFor { "; } }" } else { "; }" });
        self.hand_over_tables(construct);
        self.hand_over_results(&environment);
        self.put("}".repeat(scopes));
        self.release(&environment);
        self.put(" }");
        let (name, origin) = (function_name(construct), self.markup.routine_at(id).name.clone());
        self.lowered.bodies.push(OutlinedBody { name, origin, role });
    }

    fn chunk_header(&mut self, construct: &Construct, environment: &Environment) {
        let counting = self.counting(construct);
        let literal = counting.step.as_ref().map_or(&b"1"[..], |it| self.source(it));
        let step = match (literal.iter().all(u8::is_ascii_digit), counting.direction) {
            (true, Direction::Up) => format!("{}L", String::from_utf8_lossy(literal)),
            (true, Direction::Down) => format!("-{}L", String::from_utf8_lossy(literal)),
            (false, _) => "__parac_own_step".to_owned(),
        };
        let counter = self.name(counting.counter);
        self.put(format!(
            " long __parac_own_step = {}, __parac_index; __typeof__({counter}) __parac_from = {counter};",
            environment.step()
        ));
        self.mark(construct.keyword.start);
        self.put(format!(
            "for (__parac_index = __parac_first; __parac_index < __parac_last; __parac_index++) \
             {{ {counter} = __parac_from + __parac_index * {step};"
        ));
    }
}
