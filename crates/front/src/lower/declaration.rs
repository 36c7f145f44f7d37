//! Parameters and local declarations, with the extents of their variable-length arrays.
//!
//! ```text
//! double (*a)[n] = p;     =>     a_extent = (i64)n;  a = p
//! ```

use super::Lowering;
use super::place::Place;
use super::value::Value;
use crate::clang::{Constant, Kind, Shape, StorageClass};
use crate::ctype::{CType, Extent, Unmodelled};
use crate::exposure::by_initializer;
use crate::syntax::Node;
use parac_ir::{Expr, ExprKind, Origin, Stmt, StmtKind, Type, Var, VarId};

/// A walk down a declared type, from its outermost level.
struct Declarator<'n, 't> {
    name: String,
    /// The expressions between the brackets, the next one last.
    sizes: Vec<&'n Node<'t>>,
    /// Each hidden variable, and the expression that sets it if that is at hand.
    extents: Vec<(VarId, Option<&'n Node<'t>>)>,
}

impl<'t> Lowering<'_, 't> {
    pub(super) fn parameters(&mut self, function: &Node<'t>) -> Vec<VarId> {
        if self.result_type.travels_in_memory() {
            self.result_address = Some(self.symbols.temporary("result", Type::PTR));
        }
        let mut parameters = Vec::from_iter(self.result_address);
        for cursor in function.cursor.parameters() {
            let node = Node::read(cursor);
            let place = self.declare(&node);
            parameters.push(place.var().unwrap_or_else(|| self.receive(&node, &place)));
        }
        parameters
    }

    /// The temporary in which a parameter that is an object arrives.
    fn receive(&mut self, node: &Node<'t>, place: &Place<'t>) -> VarId {
        let var = self.symbols.temporary("argument", place.ty.scalar().unwrap_or(Type::PTR));
        let (expr, ty) = (self.symbols.read(var), place.ty.clone());
        self.or_opaque(node, &[var], |it| {
            let value = if ty.travels_in_memory() {
                Place::at(expr, ty).read()?
            } else {
                Value { expr, ty }
            };
            it.write(place, value)
        });
        var
    }

    pub(super) fn declarations(&mut self, statement: &Node<'t>) {
        let has_cleanup = self.file.tokens.attributes(statement.bytes()).contains(&"cleanup");
        for node in &statement.children {
            match node.kind {
                Kind::Variable if has_cleanup => {
                    let what = Unmodelled("a variable with a cleanup function");
                    self.bind_local(node.cursor, CType::Unmodelled(what));
                    self.opaque(node, &[], what);
                }
                Kind::Variable => {
                    let class = node.cursor.storage_class();
                    // Its name would not be in scope before the loop, where a region is called.
                    if self.loop_depth > 0
                        && matches!(class, StorageClass::Static | StorageClass::Extern)
                    {
                        self.opaque(node, &[], Unmodelled("a static or extern declaration"));
                    }
                    if !node.cursor.has_linkage() {
                        let place = self.local(node);
                        if class == StorageClass::Static
                            && !self.file.is_thread_local(node.cursor)
                            && let Ok(ExprKind::Address(object)) = place.address().map(|it| it.kind)
                        {
                            let end = statement.statement_end(&self.file.tokens);
                            self.symbols.declaration_ends.insert(object, end);
                        }
                    }
                }
                Kind::Typedef if has_unknown_extent(&CType::of(node.cursor.ty())) => {
                    self.opaque(node, &[], Unmodelled("a typedef of a variable-length array"));
                }
                _ => {}
            }
        }
    }

    fn local(&mut self, node: &Node<'t>) -> Place<'t> {
        let place = self.declare(node);
        if let Shape::VariableArray(_) = node.ty().shape() {
            self.or_opaque(node, &[], |it| {
                it.emit(StmtKind::Allocate { array: place.address()?, bytes: place.ty.size()? });
                Ok(())
            });
        }
        let var = place.var();
        match (node.initializer(), var) {
            _ if node.cursor.storage_class() == StorageClass::Static => {
                self.progress.exposed.extend(by_initializer(&self.file.tokens, node.cursor));
            }
            (Some(value), _) => {
                self.or_opaque(value, var.as_slice(), |it| it.initialize(&place, value));
            }
            // Without this, the variable would seem to carry a value between iterations.
            (None, Some(var)) if self.loop_depth > 0 => {
                self.emit(Stmt::assign(var, Expr::zero(self.symbols[var].ty)));
            }
            (None, _) => {}
        }
        self.note_constant(node.cursor, &place.ty);
        place
    }

    /// Binds a name, and assigns the extents of its type.
    fn declare(&mut self, node: &Node<'t>) -> Place<'t> {
        let written = &node.children[..node.children.len() - node.initializer().iter().len()];
        let mut sizes: Vec<_> = written.iter().filter(|it| it.cursor.is_expression()).collect();
        if sizes.iter().any(|it| self.file.tokens.next(it.end) != "]") {
            sizes.clear();
        }
        let name = node.cursor.name();
        let mut declarator = Declarator { name: name.clone(), sizes, extents: Vec::new() };
        let declared = CType::of(node.ty());
        let ty = match node.kind {
            Kind::Parameter => {
                if let CType::Array(_, Extent::Fixed(_) | Extent::Unknown) = declared {
                    declarator.sizes.pop();
                }
                CType::of_value(node.ty())
            }
            _ => declared,
        };
        let ty = match ty {
            CType::Pointer(target) => {
                self.hold_extents(&target, &format!("(*{name})"), &mut declarator).pointer()
            }
            _ => self.hold_extents(&ty, &name, &mut declarator),
        };

        let vars: Vec<_> = declarator.extents.iter().map(|it| it.0).collect();
        if !vars.is_empty() || !self.is_inert(written) {
            self.or_opaque(node, &vars, |it| {
                if !it.is_inert(written) {
                    return Err(Unmodelled("a type whose size has a side effect"));
                }
                for (var, size) in declarator.extents {
                    let size = size.ok_or(Unmodelled("a variable-length array of a named type"))?;
                    let size = it.value_as(size, Type::I64)?;
                    it.emit(Stmt::assign(var, size));
                }
                Ok(())
            });
        }
        self.bind_local(node.cursor, ty)
    }

    /// Gives each variable extent of an array a hidden variable. `lvalue` is C for such an array.
    /// Arrays behind a further pointer get none, since `sizeof` would have to load that pointer.
    fn hold_extents<'n>(
        &mut self,
        ty: &CType<'t>,
        lvalue: &str,
        declarator: &mut Declarator<'n, 't>,
    ) -> CType<'t> {
        let CType::Array(element, mut extent) = ty.clone() else { return ty.clone() };
        let size = if let Extent::Missing = extent { None } else { declarator.sizes.pop() };
        let first = format!("{lvalue}[0]");
        if let Extent::Unknown = extent
            && let Some(size) = size.filter(|it| self.is_inert([*it]))
            && let Some(Constant::Int(count)) = size.cursor.evaluate()
        {
            // libclang calls `[3][n]` variable at both levels.
            extent = Extent::Fixed(count);
        } else if let Extent::Unknown = extent {
            let count = format!("(sizeof {first} ? sizeof {lvalue} / sizeof {first} : 0)");
            let name = format!("{}_extent", declarator.name);
            let var = Var { name, ty: Type::I64, origin: Origin::Extent(count) };
            let var = self.symbols.add_var(var);
            declarator.extents.push((var, size));
            extent = Extent::Held(var);
        }
        CType::Array(self.hold_extents(&element, &first, declarator).into(), extent)
    }
}

fn has_unknown_extent(ty: &CType) -> bool {
    match ty {
        CType::Array(_, Extent::Unknown) => true,
        CType::Pointer(inner) | CType::Array(inner, _) => has_unknown_extent(inner),
        _ => false,
    }
}
