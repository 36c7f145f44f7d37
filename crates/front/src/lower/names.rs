//! What each declared name stands for: a variable or an object.

use super::Lowering;
use super::place::{Home, Place};
use super::tables::steps_of;
use crate::clang::{Cursor, Kind, StorageClass};
use crate::ctype::{CType, Extent, Field, Lowered, Unmodelled};
use crate::syntax::Node;
use crate::tokens::Tokens;
use parac_ir::{Expr, ExprKind, Object, ObjectId, Origin, Storage, Var, VarId};
use std::collections::{HashMap, HashSet};

pub struct Names<'t> {
    /// A declaration is known by the offset of its name.
    places: HashMap<u32, Place<'t>>,
    constants: HashMap<u32, Expr>,
    address_taken: HashSet<u32>,
    file_objects: HashMap<String, ObjectId>,
}

fn key(declaration: Cursor) -> u32 {
    declaration.location().offset()
}

impl<'t> Names<'t> {
    pub fn new(function: &Node<'t>, tokens: &Tokens<'t>) -> Self {
        let mut address_taken = HashSet::new();
        for node in function.descendants() {
            let exposed = match (node.kind, &node.children[..]) {
                (Kind::Asm, _) => node,
                (Kind::Unary, [operand]) if node.operator(tokens) == "&" => operand.bare(),
                _ => continue,
            };
            let is_in_memory = matches!(exposed.kind, Kind::Member | Kind::Subscript)
                || exposed.operator(tokens) == "*";
            if !is_in_memory {
                address_taken.extend(exposed.descendants().filter_map(Node::named).map(key));
            }
        }
        let (places, constants, file_objects) = Default::default();
        Self { places, constants, address_taken, file_objects }
    }

    pub fn var(&self, declaration: Cursor) -> Option<VarId> {
        self.places.get(&key(declaration))?.var()
    }

    pub fn constant(&self, declaration: Cursor) -> Option<Expr> {
        self.constants.get(&key(declaration)).cloned()
    }
}

impl<'t> Lowering<'_, 't> {
    /// Gives a parameter or a variable without linkage its place.
    pub(super) fn bind_local(&mut self, declaration: Cursor<'t>, mut ty: CType<'t>) -> Place<'t> {
        let (name, declared_at) = (declaration.name(), key(declaration));
        let class = declaration.storage_class();
        let is_plain = class != StorageClass::Static
            && !self.names.address_taken.contains(&declared_at)
            && !declaration.children().iter().any(|it| it.kind() == Kind::AsmLabel);
        let home = match ty.scalar() {
            Ok(ty) if is_plain => {
                Home::Var(self.symbols.add_var(Var { name, ty, origin: Origin::Declared }))
            }
            _ => {
                let storage = match class {
                    StorageClass::Static => Storage::Static,
                    _ => Storage::Automatic { declared_at },
                };
                if class == StorageClass::Register {
                    ty = CType::unmodelled("a register variable that has no address");
                }
                let object =
                    Object { name, storage, size: object_size(&ty), steps: steps_of(declaration) };
                let object = self.symbols.add_object(object);
                if is_plain && let CType::Complex(_) = ty {
                    self.symbols.complex_values.insert(object);
                }
                Home::Memory(Expr::address(object))
            }
        };
        let place = Place { home, ty };
        self.names.places.insert(declared_at, place.clone());
        place
    }

    pub(super) fn named_place(&mut self, declaration: Cursor<'t>) -> Lowered<Place<'t>> {
        if let Some(place) = self.names.places.get(&key(declaration)) {
            return Ok(place.clone());
        }
        let name = declaration.name();
        if !declaration.has_linkage() || !self.file.declares(&name) {
            return Err(Unmodelled("an external variable that is declared only inside functions"));
        } else if self.file.may_be_rebound(declaration) {
            return Err(Unmodelled("a variable that is weak or has another name"));
        }
        let ty = CType::of(declaration.ty());
        let object = *self.names.file_objects.entry(name.clone()).or_insert_with(|| {
            let is_extern = declaration.storage_class() == StorageClass::Extern;
            let size = object_size(&ty).filter(|_| !(is_extern && ends_in_one_element(&ty)));
            self.symbols.add_object(Object {
                name,
                storage: Storage::File,
                size,
                steps: steps_of(declaration),
            })
        });
        let place = Place::at(Expr::address(object), ty);
        self.names.places.insert(key(declaration), place.clone());
        self.note_constant(declaration, &place.ty);
        Ok(place)
    }

    /// A string literal, or the array that holds the function's name.
    pub(super) fn string(&mut self, node: &Node<'t>) -> Lowered<Place<'t>> {
        let ty = CType::of(node.ty());
        let object = match self.file.tokens.next(node.start) {
            // Compilers differ on what these hold.
            name @ ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                Object::new(name.to_owned(), Storage::Static, None)
            }
            _ => {
                // libclang escapes every byte that is not printable, but no trigraph.
                let name = node.cursor.name().replace('?', "\\?");
                if !name.starts_with('"') {
                    return Err(Unmodelled("a wide or Unicode string"));
                }
                Object::new(name, Storage::Literal, ty.constant_size())
            }
        };
        let known = self.names.file_objects.entry(object.name.clone());
        let object = *known.or_insert_with(|| self.symbols.add_object(object));
        Ok(Place::at(Expr::address(object), ty))
    }

    /// Remembers the value of a `const` number whose initializer comes to a literal.
    pub(super) fn note_constant(&mut self, declaration: Cursor<'t>, ty: &CType<'t>) {
        if declaration.ty().is_const()
            && let CType::Scalar(_) = ty
            && let Some(initializer) = declaration.initializer().map(Node::read)
            && self.is_inert([&initializer])
            && let (statements, Ok(value)) =
                self.apart(|it| it.value_as(&initializer, ty.scalar()?))
            && statements.is_empty()
            && matches!(value.kind, ExprKind::Int(_) | ExprKind::Float(_))
        {
            self.names.constants.insert(key(declaration), value);
        }
    }
}

/// Old programs declare another file's array of any length as `a[1]`.
fn ends_in_one_element(ty: &CType) -> bool {
    match ty {
        CType::Array(_, extent) => matches!(extent, Extent::Fixed(1)),
        CType::Record(it) => Field::all(*it).pop().is_some_and(|it| ends_in_one_element(&it.ty)),
        _ => false,
    }
}

/// An initializer may make a struct that ends in a flexible array larger than its type.
fn object_size(ty: &CType) -> Option<i64> {
    if let CType::Record(record) = ty
        && let Some(Field { ty: CType::Array(_, Extent::Missing), .. }) = Field::all(*record).pop()
    {
        return None;
    }
    ty.constant_size()
}
