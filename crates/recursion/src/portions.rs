//! The elements that any call of a function keeps to, for the loops that call it.
//!
//! ```c
//! void sort(int *a, int lo, int hi);    =>    writes a[lo] up to a[hi], if 0 <= lo <= hi
//! ```

use crate::division::{Array, Division};
use crate::footprint::{Footprints, Root};
use crate::parts::{Bound, Part, Range, Setting};
use crate::{Cycle, ISL_QUOTA, Subject};
use parac_ir::{Function, Options, Portion, Unit};
use std::collections::BTreeMap;

/// For each pointer parameter, by position, where that is proved. One that is left out is only read.
/// Empty unless all that the function writes has a portion.
pub fn portions(unit: &Unit, function: &Function, options: &Options) -> BTreeMap<usize, Portion> {
    let Ok(footprints) = Footprints::of(unit, function) else { return BTreeMap::new() };
    let cycle = &Cycle { members: vec![function] };
    let subject = Subject { unit, cycle, function, options, footprints };
    let is_parameter = |root: &Root| matches!(root, Root::Parameter(_));
    let touched = || subject.footprints.touched();
    if touched().any(|(root, uses)| uses.changed().is_some() && !is_parameter(root)) {
        return BTreeMap::new();
    }
    let (wanted, mut best) = (touched().filter(|it| is_parameter(it.0)).count(), BTreeMap::new());
    // Past the quota, what has been found by then still holds.
    let _ = parac_isl::with_quota(ISL_QUOTA, || {
        for setting in Setting::lines(&subject) {
            if best.len() < wanted
                && let Some(found) = proved(&subject, &setting).filter(|it| it.len() > best.len())
            {
                best = found;
            }
        }
    });
    best
}

fn proved(subject: &Subject, setting: &Setting) -> Option<BTreeMap<usize, Portion>> {
    let footprints = &subject.footprints;
    let arrays = footprints.touched().filter(|it| !footprints.is_constant(it.0));
    let arrays = arrays.map(|(root, uses)| Array {
        root: root.clone(),
        element_bytes: setting.element_bytes(uses),
        may_be_anywhere: uses.changed().is_none(),
    });
    let (arrays, record) = (arrays.collect(), Default::default());
    let division =
        Division { subject, setting, arrays, sites: &[], scans: None, granule: None, record };
    let mut found = BTreeMap::new();
    for (array, part) in division.arrays.iter().zip(division.prove().ok()?.parts) {
        if let (Root::Parameter(at), Part::Line(Range { from, to: Bound(to, beyond) })) =
            (&array.root, part)
        {
            let access = footprints.own().uses[&array.root].access();
            let (element_bytes, base) =
                (array.element_bytes.try_into().ok()?, &setting.ranges[0].to);
            // For a multiple of a length, so many elements imply what the setting asks of the length.
            let times = (to.len() / base.0.len()) as i64;
            let fewest = Some(setting.fewest * times + beyond - base.1);
            found.insert(*at, Portion { access, element_bytes, from: from.0, to, beyond, fewest });
        }
    }
    Some(found)
}
