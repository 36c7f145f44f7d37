//! Pointers, members and ranges of elements.

use super::{Speller, operand};
use parac_analysis::poly::Poly;
use parac_ir::layout::{Layout, Parts};
use parac_ir::markup::{Lifetime, Variable};
use parac_ir::{Expr, ExprKind, Origin, Scalar, Storage};

const BYTE: Layout = Layout { bytes: Some(1), parts: Parts::Scalar(Scalar::U8) };

/// Fit to stand before `[`, `.` or `->`.
fn postfix(text: String) -> String {
    if text.starts_with(['*', '&', '(']) { format!("({text})") } else { operand(text) }
}

/// Whole units, rounded outwards, if the part that varies is made of them.
fn in_units([from, to]: &[Poly; 2], unit: i64) -> Option<[Poly; 2]> {
    let divide = |bytes: &Poly, slack: i64| {
        let constant = bytes.constant_part();
        let varying = bytes - &Poly::constant(constant);
        (unit > 0 && varying.content() % unit == 0)
            .then(|| &varying.over(unit) + &Poly::constant((constant + slack).div_euclid(unit)))
    };
    Some([divide(from, 0)?, divide(to, unit - 1)?])
}

impl<'a> Speller<'a> {
    /// The arguments that name some bytes from a pointer: it, and a range of its elements.
    pub fn elements(&self, base: &Expr, bytes: &[Poly; 2]) -> Option<String> {
        let (mut text, mut layout) = self.pointer(base)?;
        while let Parts::Array(element) = &layout.parts {
            (text, layout) = (format!("{}[0]", postfix(text)), element);
        }
        let [from, to] = match layout
            .bytes
            .and_then(|unit| in_units(bytes, unit))
            .filter(|_| !matches!(layout.parts, Parts::Scalar(Scalar::Void)))
        {
            Some(range) => range,
            None => {
                text = format!("(const char *){}", operand(text));
                bytes.clone()
            }
        };
        Some(format!("{text}, {}, {}", self.sum(&from)?, self.sum(&to)?))
    }

    /// The same for a range of the rows of a table.
    pub fn rows(
        &self,
        table: &Expr,
        [first, end]: &[Poly; 2],
        bytes: &[Poly; 2],
    ) -> Option<String> {
        let (text, entry) = self.pointer(table)?;
        let Parts::Pointer(element) = &entry.parts else { return None };
        let [from, to] = in_units(bytes, element.bytes?)?;
        let all = [first, end, &from, &to]
            .map(|it| self.sum(it))
            .into_iter()
            .collect::<Option<Vec<_>>>()?;
        Some(format!("{text}, {}", all.join(", ")))
    }

    pub fn object(&self, address: &Expr) -> Option<&'a str> {
        self.variable_at(address).map(|it| it.name.as_str())
    }

    pub fn points_to_record(&self, pointer: &Expr) -> bool {
        self.pointer(pointer).is_some_and(|it| matches!(it.1.parts, Parts::Record(_)))
    }

    /// Its text, and what it points to.
    pub(super) fn pointer(&self, expr: &Expr) -> Option<(String, &'a Layout)> {
        let expr = self.resolved(expr);
        let (text, layout) = match &expr.kind {
            ExprKind::Int(0) => return Some(("0".into(), &BYTE)),
            ExprKind::Address(_) => {
                let variable = self.variable_at(expr)?;
                if !matches!(variable.layout.parts, Parts::Array(_)) {
                    return Some((format!("&{}", variable.name), &variable.layout));
                }
                (variable.name.clone(), &variable.layout)
            }
            ExprKind::Element { .. } => {
                let (base, offset) = Poly::of_address(expr);
                let offset = self.value(&offset.to_expr())?;
                return Some((
                    format!(
                        "(const char *){} + {}",
                        operand(self.pointer(base)?.0),
                        operand(offset)
                    ),
                    &BYTE,
                ));
            }
            _ => self.place(expr)?,
        };
        match &layout.parts {
            Parts::Pointer(target) | Parts::Array(target) => Some((text, target)),
            _ => None,
        }
    }

    /// The variable or the memory that an expression reads.
    pub(super) fn place(&self, expr: &Expr) -> Option<(String, &'a Layout)> {
        let symbols = &self.model.symbols;
        let address = match &expr.kind {
            ExprKind::Load(address) | ExprKind::StableLoad(address) => (**address).clone(),
            ExprKind::Var(var) => match symbols[*var].origin {
                Origin::Declared => {
                    return self
                        .visible(&symbols[*var].name)
                        .map(|it| (it.name.clone(), &it.layout));
                }
                Origin::Promoted { object, offset } => {
                    Expr::address(object).offset(Expr::long(offset))
                }
                Origin::Field { pointer, offset } => {
                    symbols.read(pointer).offset(Expr::long(offset))
                }
                _ => return None,
            },
            _ => return None,
        };
        let (base, offset) = Poly::of_address(&address);
        let (pointer, target) = self.pointer(base)?;
        let unit = target.bytes.filter(|&it| it > 0)?;
        let [index, _] = in_units(&[offset.clone(), offset.clone()], unit)?;
        let (path, layout) =
            self.path(target, offset.constant_part().rem_euclid(unit), expr.ty.scalar)?;
        let text = match (pointer.strip_prefix('&'), path.strip_prefix('.')) {
            (Some(name), _) if index.is_zero() => format!("{name}{path}"),
            (_, Some(member)) if index.is_zero() => format!("{}->{member}", postfix(pointer)),
            _ if index.degree() > 1 => {
                format!("{}[{}]{path}", postfix(pointer), self.value(&index.to_expr())?)
            }
            _ => format!("{}[{}]{path}", postfix(pointer), self.sum(&index)?),
        };
        Some((text, layout))
    }

    /// The members and subscripts that lead to a scalar at an offset.
    fn path(
        &self,
        layout: &'a Layout,
        offset: i64,
        scalar: Scalar,
    ) -> Option<(String, &'a Layout)> {
        let (step, (rest, found)) = match &layout.parts {
            Parts::Scalar(own) => {
                return (offset == 0 && *own == scalar).then(|| (String::new(), layout));
            }
            Parts::Pointer(_) => {
                return (offset == 0 && scalar == Scalar::Ptr).then(|| (String::new(), layout));
            }
            Parts::Array(element) => {
                let unit = element.bytes.filter(|&it| it > 0)?;
                (format!("[{}]", offset / unit), self.path(element, offset % unit, scalar)?)
            }
            Parts::Record(at) => {
                self.program.input.markup.records[*at].iter().find_map(|member| {
                    (member.offset..member.offset + member.layout.bytes?)
                        .contains(&offset)
                        .then_some(())?;
                    let step = if member.name.is_empty() {
                        String::new()
                    } else {
                        format!(".{}", member.name)
                    };
                    Some((step, self.path(&member.layout, offset - member.offset, scalar)?))
                })?
            }
            Parts::Unknown => return None,
        };
        Some((step + &rest, found))
    }

    /// The variable that an object is, unless it is hidden or declared later.
    fn variable_at(&self, address: &Expr) -> Option<&'a Variable> {
        let ExprKind::Address(object) = address.kind else { return None };
        let object = &self.model.symbols[object];
        self.visible(&object.name)
            .filter(|it| (object.storage == Storage::File) == (it.lifetime == Lifetime::Global))
    }

    fn visible(&self, name: &str) -> Option<&'a Variable> {
        let markup = self.program.input.markup;
        let Some(declaration) =
            markup.in_scope(self.at).rfind(|it| it.names.iter().any(|it| it == name))
        else {
            let mut globals = markup.variables.iter().filter(|it| it.lifetime == Lifetime::Global);
            return globals.find(|it| it.name == name && it.declared.start < self.at);
        };
        declaration
            .declarators
            .iter()
            .filter_map(|it| it.variable)
            .map(|it| &markup[it])
            .find(|it| it.name == name)
    }
}
