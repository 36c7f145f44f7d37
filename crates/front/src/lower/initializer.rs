//! Initializers, as one store for each scalar.
//!
//! ```text
//! struct { int a, b; } s = { .b = n };     =>     store(s, 0);  store(s + 4, n)
//! ```

use super::place::Place;
use super::{Lowering, UNUSUAL, transfer};
use crate::clang::{Constant, Kind, Shape};
use crate::ctype::{CType, Extent, Field, Lowered, Unmodelled};
use crate::syntax::Node;
use parac_ir::{Expr, Stmt};

const INTRICATE: Unmodelled = Unmodelled("an intricate initializer");
/// Matching a list takes time for each element of the aggregate, and a statement for each entry.
const MOST_MATCHED_BYTES: i64 = 1 << 16;
const MOST_ENTRIES: usize = 64;

/// A member or an element of the object, at any depth.
#[derive(Clone)]
struct Part<'t> {
    offset: i64,
    ty: CType<'t>,
}

/// A part and the expression that gives its value.
struct Entry<'n, 't> {
    part: Part<'t>,
    value: &'n Node<'t>,
}

impl<'t> Lowering<'_, 't> {
    pub(super) fn initialize(&mut self, place: &Place<'t>, node: &Node<'t>) -> Lowered<()> {
        let is_aggregate = matches!(place.ty, CType::Array(..) | CType::Record(_));
        match (node.kind, &node.children[..]) {
            (Kind::InitializerList, _) if is_aggregate => self.initialize_aggregate(place, node),
            (Kind::InitializerList, [only]) => self.initialize(place, only),
            _ => self.value(node).and_then(|value| self.write(place, value)),
        }
    }

    /// Both compilers evaluate the entries in the order of their addresses.
    fn initialize_aggregate(&mut self, place: &Place<'t>, list: &Node<'t>) -> Lowered<()> {
        let base = place.address()?;
        let whole = Part { offset: 0, ty: place.ty.clone() };
        let leaves = match place.ty.leaves() {
            Ok(leaves) => leaves,
            Err(what) => return self.initialize_sparsely(&base, &whole, list).map_err(|_| what),
        };
        let mut entries = Vec::new();
        self.match_list(&whole, list, &mut entries)?;
        entries.sort_by_key(|entry| entry.part.offset);
        let mut entries = entries.into_iter().peekable();
        let mut filled = 0;
        for leaf in leaves {
            let address = base.clone().offset(Expr::long(leaf.offset));
            if leaf.offset < filled {
                continue;
            } else if let Some(entry) = entries.next_if(|it| it.part.offset == leaf.offset) {
                filled = leaf.offset + entry.part.ty.constant_size().ok_or(UNUSUAL)?;
                self.initialize(&Place::at(address, entry.part.ty), entry.value)?;
            } else {
                self.emit(Stmt::store(address, Expr::zero(leaf.ty)));
            }
        }
        // What is left overrides an earlier entry.
        entries.next().map_or(Ok(()), |_| Err(INTRICATE))
    }

    /// Clears a large aggregate and stores its few entries, or stores the one that fills a union.
    fn initialize_sparsely(
        &mut self,
        base: &Expr,
        whole: &Part<'t>,
        list: &Node<'t>,
    ) -> Lowered<()> {
        let clearing = transfer::clearing(base.clone(), &whole.ty);
        let mut entries = Vec::new();
        if clearing.is_none() || !is_zero(list) {
            let is_small = whole.ty.constant_size().is_some_and(|it| it <= MOST_MATCHED_BYTES);
            (is_small && list.children.len() <= MOST_ENTRIES).then_some(()).ok_or(INTRICATE)?;
            self.match_list(whole, list, &mut entries)?;
        }
        let is_filled = matches!(&entries[..], [only] if only.part.ty.constant_size() == whole.ty.constant_size());
        let end = |it: &Entry| Some(it.part.offset + it.part.ty.constant_size()?);
        let ascends =
            entries.windows(2).all(|it| end(&it[0]).is_some_and(|end| end <= it[1].part.offset));
        ascends.then_some(()).ok_or(INTRICATE)?;
        if !is_filled {
            self.emit(clearing.ok_or(INTRICATE)?);
        }
        entries.into_iter().try_for_each(|Entry { part, value }| {
            self.initialize(
                &Place::at(base.clone().offset(Expr::long(part.offset)), part.ty),
                value,
            )
        })
    }

    /// Finds the part that each item between a pair of braces initializes.
    fn match_list<'n>(
        &self,
        whole: &Part<'t>,
        list: &'n Node<'t>,
        entries: &mut Vec<Entry<'n, 't>>,
    ) -> Lowered<()> {
        // The parts still to be filled, the next one last.
        let mut pending = parts_backwards(whole)?;
        for item in &list.children {
            let mut value = item;
            if matches!(self.file.tokens.next(item.start), "[" | ".") && is_designation(item) {
                let (last, designators) = item.children.split_last().ok_or(INTRICATE)?;
                if self.file.tokens.words(item.start..last.start).collect::<String>().contains("..")
                {
                    return Err(INTRICATE);
                }
                value = last;
                pending = vec![whole.clone()];
                designators.iter().try_for_each(|it| designate(it, &mut pending))?;
            }
            let mut part = pending.pop().ok_or(INTRICATE)?;
            while !fits(&part.ty, value) {
                pending.extend(parts_backwards(&part)?);
                part = pending.pop().ok_or(INTRICATE)?;
            }
            // In `char s[] = {"ab"}`, the string is the whole array.
            if value.bare().kind == Kind::String && matches!(part.ty, CType::Scalar(_)) {
                return Err(INTRICATE);
            }
            entries.push(Entry { part, value });
        }
        Ok(())
    }
}

/// Whether it is `{0}`, `{{0.0}}`, `{}` or the like.
fn is_zero(node: &Node) -> bool {
    match node.bare().kind {
        Kind::InitializerList => node.children.iter().all(is_zero),
        Kind::Number => {
            matches!(node.bare().cursor.evaluate(), Some(Constant::Int(0) | Constant::Float(0.0)))
        }
        _ => false,
    }
}

fn is_designation(item: &Node) -> bool {
    item.kind == Kind::OtherExpression && item.children.len() > 1
}

/// Whether a value initializes a whole part, rather than its first scalar.
fn fits<'t>(ty: &CType<'t>, value: &Node<'t>) -> bool {
    match ty {
        _ if value.kind == Kind::InitializerList => true,
        CType::Record(record) => {
            matches!(value.ty().shape(), Shape::Record) && record.is_same_record(value.ty())
        }
        CType::Array(..) => value.bare().kind == Kind::String,
        _ => true,
    }
}

fn parts_backwards<'t>(whole: &Part<'t>) -> Lowered<Vec<Part<'t>>> {
    let part = |offset, ty| Part { offset: whole.offset + offset, ty };
    let parts: Vec<_> = match &whole.ty {
        CType::Record(record) => {
            Field::all(*record).into_iter().rev().map(|it| part(it.offset, it.ty)).collect()
        }
        CType::Array(element, Extent::Fixed(count)) => {
            let stride = element.constant_size().ok_or(INTRICATE)?;
            (0..*count).rev().map(|i| part(i * stride, (**element).clone())).collect()
        }
        _ => Vec::new(),
    };
    if parts.iter().any(|it| it.ty.constant_size() == Some(0)) || parts.is_empty() {
        return Err(INTRICATE);
    }
    Ok(parts)
}

/// Replaces the next pending part by its own parts, from the designated one on.
fn designate<'t>(designator: &Node<'t>, pending: &mut Vec<Part<'t>>) -> Lowered<()> {
    let whole = pending.pop().ok_or(INTRICATE)?;
    let index = match (&whole.ty, designator.kind) {
        (CType::Record(record), Kind::FieldName) => {
            let named = designator.cursor.referenced();
            Field::all(*record).iter().position(|it| Some(it.declaration) == named)
        }
        (CType::Array(..), _) => match designator.cursor.evaluate() {
            Some(Constant::Int(index)) => usize::try_from(index).ok(),
            _ => None,
        },
        _ => None,
    };
    let mut parts = parts_backwards(&whole)?;
    let index = index.filter(|&it| it < parts.len()).ok_or(INTRICATE)?;
    parts.truncate(parts.len() - index);
    pending.extend(parts);
    Ok(())
}
