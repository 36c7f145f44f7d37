//! The elements that a share touches, as a function of its box.

use crate::{Division, portable};
use parac_analysis::band::shared_counters;
use parac_analysis::model::{Access, ArrayId, StmtId, lexicographic_cases};
use parac_ir::spread::{Cut, Share, Usage};
use parac_isl::{Dim, Set, Term};

pub struct Footprint {
    pub array: ArrayId,
    pub usage: Usage,
    pub is_certain: bool,
    /// With a `Dim::Free` for each subscript. None for all of the array.
    pub elements: Option<Set>,
}

impl Division<'_> {
    pub fn footprints(&self, share: &Share) -> Vec<Footprint> {
        let mut all: Vec<Footprint> = Vec::new();
        let mut add = |new: Footprint| {
            let key = |it: &Footprint| (it.array, it.usage, it.is_certain, it.elements.is_some());
            match all.iter_mut().find(|it| key(it) == key(&new)) {
                Some(old) => {
                    old.elements = old.elements.take().zip(new.elements).map(|(a, b)| a.or(&b));
                }
                None => all.push(new),
            }
        };
        for &id in &self.statements {
            for access in portable::accesses(self.model, id) {
                self.of_access(id, access, share).into_iter().for_each(&mut add);
            }
        }
        all
    }

    /// Whether it has rounds, and each access touches the same in all but the first and the last:
    ///
    /// ```text
    /// { (t, x, e) : first < t < last, and x touches e in some such round }  implies  x touches e in t
    /// ```
    pub fn is_steady(&self) -> bool {
        let Cut::Rounds { .. } = self.cut else { return false };
        let (model, time) = (self.model, shared_counters(self.model, &self.statements)[0]);
        let (round, other) = (Term::var(time), Term::dim(Dim::Later(time)));
        let rounds_of = |&id: &StmtId| {
            let nest = &model[id].nest;
            nest.hide(&nest.domain.and(&round.equals(&other)))
        };
        let others: Set = self.statements.iter().map(rounds_of).collect();
        let has = |order: Set| others.and(&order).exists(|dim| dim == Dim::Later(time));
        let inner = has(other.below(&round)).and(&has(round.below(&other)));
        let inner = inner.and(&model.quotients).simplified();
        self.statements.iter().all(|&id| {
            portable::accesses(model, id).iter().all(|access| {
                let touches = access.touches.and(&model[id].nest.domain).and(&inner);
                touches.exists(|dim| dim == Dim::Var(time)).and(&inner).implies(&touches)
            })
        })
    }

    fn of_access(&self, id: StmtId, access: &Access, share: &Share) -> Vec<Footprint> {
        let array = access.array;
        if self.is_private(array) {
            return Vec::new();
        }
        let size = portable::object_size(self.model, array);
        let whole = |usage| Footprint { array, usage, is_certain: true, elements: None };
        let part = |usage, touches: &Set, instances: Set| {
            let touches = touches.and(&self.model[id].nest.domain).and(&instances);
            let elements = Some(access.nest.hide(&touches).simplified());
            Footprint { array, usage, is_certain: access.certain, elements }
        };
        let mut found = vec![match (access.subscripts.is_some(), access.is_write()) {
            (false, _) if size.is_some() => whole(Usage::Read),
            (false, _) => whole(Usage::Allocation),
            (true, false) => {
                part(Usage::Read, &self.exposed(id, access, share), self.needed(id, share))
            }
            (true, true) => {
                let usage = if access.certain { Usage::Overwrite } else { Usage::Write };
                part(usage, &access.touches, self.own(id, share))
            }
        }];
        if access.is_write() && matches!(self.cut, Cut::Rounds { .. }) {
            found.push(part(Usage::Repeat, &access.touches, self.needed(id, share)));
        }
        found.extend(size.map(|_| whole(Usage::Object)));
        found
    }

    /// What a read finds from before its share:
    ///
    /// ```text
    /// { (y, e) : y reads e, and no x of the share before y surely writes e }
    /// ```
    fn exposed(&self, id: StmtId, read: &Access, share: &Share) -> Set {
        let model = self.model;
        let mut left = read.nest.later(&read.touches);
        for write in model.accesses_to(read.array).filter(|it| it.is_write() && it.certain) {
            let Some(from) = write.statement.filter(|it| self.statements.contains(it)) else {
                continue;
            };
            let (mut cases, equal) =
                lexicographic_cases(&model[from].nest.shared_with(&model[id].nest));
            cases.extend((from < id).then_some(equal));
            let writes = write.touches.and(&self.feeding(from, share));
            for before in cases {
                left = left.minus(&write.nest.hide(&writes.and(&left).and(&before))).simplified();
            }
        }
        left.rename(|dim| if let Dim::Later(var) = dim { Dim::Var(var) } else { dim })
    }
}
