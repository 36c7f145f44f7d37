//! The tables by which the runtime takes a schedule's statements to the ranks.
//!
//! ```c
//! static struct __parac_itinerary itinerary = { …, turns, errands, task, sizeof context, … };
//! if (!__parac_itinerary_3(&itinerary, threads, &context, slots))
//!     __parac_statements_3(turns, …);
//! ```

use crate::code::list;
use crate::function::Function;
use crate::outline::Context;
use parac_ir::itinerary::{Errand, Holder, Itinerary, Need};
use parac_ir::{Expr, Type};

const HEADER: &str = include_str!("../../runtime/itinerary.h");

fn need(Need { usage, holder, path, bytes }: &Need) -> String {
    let (holder, size) = match *holder {
        Holder::Slots => (0, 0),
        Holder::Global(size) => (1, size),
        Holder::Local(size) => (2, size),
        Holder::Start => (3, 0),
        Holder::Anywhere => (4, 0),
    };
    let (from, to) = bytes.unwrap_or((0, i64::MAX));
    let numbers = list([*usage as i64, holder, size, from, to, path.len() as i64]);
    format!("{{ {numbers}, {{ {} }} }}", list(if path.is_empty() { &[0] } else { &path[..] }))
}

impl Function<'_, '_> {
    /// The head of an `if` whose body runs where the ranks decline.
    pub fn itinerary(
        &mut self,
        (it, threads): (&Itinerary, &Expr),
        [turns, task]: [&str; 2],
        context: &Context,
    ) -> String {
        self.appendix.prelude.define("__parac_itinerary".into(), |_, _| HEADER.into());
        let name = self.appendix.new_name("itinerary");
        let mut errands = Vec::new();
        for (at, Errand { processor, needs }) in it.errands.iter().enumerate() {
            let all = needs.iter().flatten().map(need);
            let own =
                self.table("struct __parac_need", &format!("{name}_needs{at}"), all.collect());
            let count = needs.as_ref().map_or(-1, |it| it.len() as i64);
            errands.push(format!("{{ {processor}, {count}, {own} }}"));
        }
        let errands = self.table("struct __parac_errand", &format!("{name}_errands"), errands);
        let (region, values, context) = (self.region, &context.values, &context.name);
        let pointers = values.iter().filter(|it| it.ty(region) == Type::PTR);
        let pointers =
            pointers.map(|it| format!("__builtin_offsetof(struct {context}, {})", it.name(region)));
        let pointers = Vec::from_iter(pointers);
        let (count, is_forced, pointer_count) =
            (it.errands.len(), u8::from(it.is_forced), pointers.len());
        let pointers = self.table("long", &format!("{name}_pointers"), pointers);
        self.declarations.push(format!(
            "static struct __parac_itinerary {name} = {{ {count}, {is_forced}, {turns}, {errands}, \
             {task}, sizeof(struct {context}), {pointer_count}, {pointers} }};"
        ));
        let threads = self.expr(threads);
        format!("if (!__parac_itinerary_3(&{name}, {threads}, &{context}, {}))", self.var(it.slots))
    }

    /// Gives back the name. C has no empty arrays, so there is one more entry.
    fn table(&mut self, ty: &str, name: &str, entries: Vec<String>) -> String {
        let entries = list(entries.into_iter().chain(["{ 0 }".into()]));
        self.declarations.push(format!("static const {ty} {name}[] = {{ {entries} }};"));
        name.into()
    }
}
