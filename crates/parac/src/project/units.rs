//! The IR of a link's members. The front end leaves out an expression whose order of calls might
//! matter, so it reads a member again on learning that another's function is harmless.

use std::collections::BTreeSet;

use anyhow::Result;
use parac_front::{has_open_order, parse_knowing};
use parac_ir::{Function, Unit, callees};

use super::linkage::Linkage;
use super::revision::Member;
use crate::concurrently;
use crate::containment::contain;

/// Each round follows a chain of calls through one more file.
const MOST_ROUNDS: usize = 4;

pub fn of(members: &[Member], linkage: &Linkage) -> Result<Vec<Unit>> {
    let units = concurrently::map(members, |member| parse(member, linkage, &BTreeSet::new()));
    let mut units: Vec<_> = units.into_iter().collect::<Result<_>>()?;
    for _ in 0..MOST_ROUNDS {
        if !units.iter().flat_map(|it| &it.functions).any(has_open_order) {
            break;
        }
        let harmless = members.iter().zip(&units).flat_map(|(member, unit)| {
            unit.harmless.iter().filter(|it| linkage.definers.get(*it) == Some(&member.piece))
        });
        let harmless: BTreeSet<_> = harmless.collect();
        let lessons = units.iter().enumerate().filter_map(|(at, unit)| {
            let imported = unit.missing.iter().filter(|it| !unit.rebound.contains(*it));
            let known: BTreeSet<_> = imported.filter(|it| harmless.contains(it)).cloned().collect();
            gains_from(unit, &known).then_some((at, known))
        });
        let lessons: Vec<_> = lessons.collect();
        let again = concurrently::map(&lessons, |(at, known)| parse(&members[*at], linkage, known));
        for ((at, _), unit) in lessons.iter().zip(again) {
            units[*at] = unit?;
        }
    }
    Ok(units)
}

pub fn parse(member: &Member, linkage: &Linkage, harmless: &BTreeSet<String>) -> Result<Unit> {
    let mut dialect = member.session.target()?.dialect(&member.session.line);
    dialect.flags.extend((!linkage.is_library).then(|| "-fno-semantic-interposition".into()));
    dialect.flags.extend(linkage.doubts.flags());
    let mut unit = contain(|| Ok(parse_knowing(&member.record.text, &dialect, harmless)?))?;
    linkage.doubts.tell(&mut unit);
    let aliased = linkage.symbols.iter().flat_map(|it| &it.aliased);
    unit.rebound.extend(aliased.filter(|it| unit.imported.contains(*it)).cloned());
    Ok(unit)
}

/// Whether an expression may come into the IR, or a function turn out harmless itself.
fn gains_from(unit: &Unit, known: &BTreeSet<String>) -> bool {
    let news = known - &unit.harmless;
    let may_be_harmless = |function: &Function| {
        let callees = callees(&function.body[..]);
        callees.iter().any(|&it| news.contains(it))
            && callees.iter().all(|&it| news.contains(it) || unit.harmless.contains(it))
    };
    unit.functions.iter().any(may_be_harmless)
        || !news.is_disjoint(&unit.exposed) && unit.functions.iter().any(has_open_order)
}
