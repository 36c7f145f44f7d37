//! Accesses and calls. What happens to a place is handed down the expression to its root:
//!
//! ```text
//! a[i].x = *p;     =>     write of a;  read of i;  read of p;  read behind p
//! ```

use super::Reader;
use crate::clang::{ClangType, Cursor, Kind, Shape};
use crate::keywords::listed;
use crate::syntax::Node;
use crate::tokens::Bytes;
use parac_ir::Scalar;
use parac_ir::markup::{Access, Action, Assignment, Call, CallTarget, Root, VariableId};

/// What old-style programs call without a header.
const UNDECLARED_LIBRARY: &str = "abort abs atof atoi atol calloc cos exit exp fabs fflush floor \
    fprintf free getchar log malloc memcmp memcpy memmove memset perror pow printf putchar puts \
    qsort rand realloc scanf sin sleep snprintf sprintf sqrt srand strcat strcmp strcpy strlen \
    time usleep";

/// Like the `printf` family, these only read what their extra arguments point to.
const PRINTERS: &str = "syslog err errx warn warnx error";

/// What happens to a place, or to what a pointer value points to.
pub struct Use {
    action: Action,
    /// The lvalue, and whether it is a word. None when only an address is used.
    place: Option<(Bytes, bool)>,
}

impl Use {
    pub fn of_address(action: Action) -> Self {
        Self { action, place: None }
    }
}

const INSPECT: &Use = &Use { action: Action::Inspect, place: None };
const ESCAPE: &Use = &Use { action: Action::Escape, place: None };

pub fn pointee(ty: ClangType) -> Option<ClangType> {
    match ty.shape() {
        Shape::Pointer(it)
        | Shape::FixedArray(it, _)
        | Shape::VariableArray(it)
        | Shape::IncompleteArray(it) => Some(it),
        _ => None,
    }
}

fn points_to_const(ty: ClangType) -> bool {
    // Once typedefs are resolved, an array has the qualifiers of its elements.
    pointee(ty).is_some_and(|it| it.is_const() || (is_array(ty) && ty.is_const()))
}

fn is_array(ty: ClangType) -> bool {
    pointee(ty).is_some() && !matches!(ty.shape(), Shape::Pointer(_))
}

fn is_parameter(node: &Node) -> bool {
    node.bare().named().is_some_and(|it| it.kind() == Kind::Parameter)
}

impl<'t> Reader<'_, 't> {
    pub(super) fn named_variable(&mut self, node: &Node<'t>) -> Option<VariableId> {
        let is_variable = |it: &Cursor| matches!(it.kind(), Kind::Variable | Kind::Parameter);
        node.bare().named().filter(is_variable).map(|it| self.variable(it))
    }

    pub(super) fn use_of(&self, place: &Node, action: Action) -> Use {
        let is_word = match place.ty().shape() {
            Shape::Scalar(scalar) => !scalar.is_float() && scalar != Scalar::Void,
            shape => matches!(shape, Shape::Pointer(_)),
        };
        let has_no_address = place.bare().kind == Kind::Member
            && place.bare().cursor.referenced().is_none_or(Cursor::is_bit_field);
        Use { action, place: Some((place.bytes(), is_word && !has_no_address)) }
    }

    fn record(&mut self, root: Root, node: &Node, how: &Use) {
        if how.action != Action::Inspect || matches!(root, Root::Named(_)) {
            let (place, is_word) = how.place.clone().unwrap_or((node.bytes(), false));
            let (name, action) = (node.bytes(), how.action.clone());
            let statement = self.surroundings.statement.clone();
            self.markup.accesses.push(Access { root, name, action, place, is_word, statement });
        }
    }

    pub(super) fn initialized(&mut self, declarator: &Node, variable: Option<VariableId>) {
        let name = self.name_of(declarator.cursor);
        let accesses = variable.map(|it| Access::bare(it, name, Action::Initialize));
        self.markup
            .accesses
            .extend(accesses.map(|it| Access { statement: declarator.bytes(), ..it }));
    }

    /// Only the addresses in a global's initializer matter.
    pub(super) fn initialized_global(&mut self, cursor: Cursor<'t>) {
        let Some(initializer) = cursor.initializer() else { return };
        let [start, end] = initializer.extent().map(|it| it.offset());
        let named: Vec<_> = self.tokens.after(start).take_while(|it| it.1.start < end).collect();
        for (word, name) in named {
            if let Some(&variable) = self.globals.get(word) {
                self.markup.accesses.push(Access::bare(variable, name, Action::Escape));
            }
        }
    }

    /// An expression whose value is dropped.
    pub(super) fn effect(&mut self, node: &Node<'t>) {
        match (node.kind, node.operator(self.tokens), &node.children[..]) {
            (Kind::Binary, ",", operands) => operands.iter().for_each(|it| self.effect(it)),
            (Kind::Binary, "=", _) => self.assignment(node, None),
            _ => self.value(node, INSPECT),
        }
    }

    /// `result` is the use of its value, if it has one.
    fn assignment(&mut self, node: &Node<'t>, result: Option<&Use>) {
        let target = &node.children[0];
        let gap = if target.start == node.start { target.end } else { node.start };
        let start = self.tokens.after(gap).next().map_or(gap, |it| it.1.start);
        let operator = start..start + node.operator(self.tokens).len() as u32;
        let assignment =
            Assignment { bytes: node.bytes(), operator, value_is_used: result.is_some() };
        self.place(target, &self.use_of(target, Action::Write(assignment)));
        let variable = self.named_variable(target);
        if let Some(operand) = node.children.get(1) {
            self.assigned(operand, variable);
        }
        if let Some(how) = result.filter(|_| pointee(target.ty()).is_some()) {
            self.record(Root::Behind(variable), target, how);
        }
    }

    pub(super) fn assigned(&mut self, value: &Node<'t>, variable: Option<VariableId>) {
        let is_pointer = pointee(value.ty()).is_some() && value.kind != Kind::InitializerList;
        match variable.filter(|_| is_pointer) {
            Some(variable) => self.value(value, &Use::of_address(Action::Flow(variable))),
            None => self.value(value, ESCAPE),
        }
    }

    pub(super) fn place(&mut self, node: &Node<'t>, how: &Use) {
        match (node.kind, node.operator(self.tokens), &node.children[..]) {
            (Kind::Name, ..) => {
                if let Some(variable) = self.named_variable(node) {
                    self.record(Root::Named(variable), node, how);
                }
            }
            (Kind::Parentheses, _, [inner])
            | (Kind::Unary, "__extension__" | "__real__" | "__imag__", [inner]) => {
                self.place(inner, how)
            }
            (Kind::Unary, "*", [pointer]) => self.value(pointer, how),
            (Kind::Member, _, [base]) if self.tokens.next(base.end) == "-" => self.value(base, how),
            (Kind::Member, _, base) => base.iter().for_each(|it| self.place(it, how)),
            (Kind::Subscript, _, [vector, index])
                if matches!(vector.ty().shape(), Shape::Other(_)) =>
            {
                self.place(vector, how);
                self.value(index, INSPECT);
            }
            (Kind::Subscript, _, operands) => self.address_arithmetic(operands, how),
            _ => match node.converted() {
                Some(inner) => self.place(inner, how),
                None => self.value(node, INSPECT),
            },
        }
    }

    fn address_arithmetic(&mut self, operands: &[Node<'t>], how: &Use) {
        for operand in operands {
            self.value(operand, if pointee(operand.ty()).is_some() { how } else { INSPECT });
        }
    }

    /// `how` is what happens to the target, if the value is a pointer.
    pub(super) fn value(&mut self, node: &Node<'t>, how: &Use) {
        let is_pointer = pointee(node.ty()).is_some();
        let how = if is_pointer { how } else { INSPECT };
        if let Some(inner) = node.converted() {
            return self.value(inner, how);
        }
        match (node.kind, node.operator(self.tokens), &node.children[..]) {
            (Kind::Name | Kind::Subscript | Kind::Member, ..) | (Kind::Unary, "*", _) => {
                if is_array(node.ty()) && !is_parameter(node) {
                    return self.place(node, how);
                }
                self.place(node, &self.use_of(node, Action::Read));
                let variable = self.named_variable(node);
                self.record(Root::Behind(variable), node, how);
            }
            (Kind::Parentheses, _, [inner]) | (_, "__extension__", [inner]) => {
                self.value(inner, how)
            }
            (Kind::Unary, "&", [inner]) => self.place(inner, how),
            (Kind::CompoundAssignment, ..) | (_, "=" | "++" | "--", _) => {
                self.assignment(node, Some(how))
            }
            (Kind::Binary, ",", [left, right]) => {
                self.effect(left);
                self.value(right, how);
            }
            (Kind::Binary | Kind::Unary, _, operands) => self.address_arithmetic(operands, how),
            (Kind::Conditional, _, [test, sides @ ..]) => {
                self.value(test, INSPECT);
                self.address_arithmetic(sides, how);
            }
            (Kind::Cast, _, [written @ .., operand]) => {
                self.in_type(written);
                let is_dropped = matches!(node.ty().shape(), Shape::Scalar(Scalar::Void));
                self.value(operand, if is_pointer || is_dropped { how } else { ESCAPE });
                if pointee(operand.ty()).is_none() && operand.bare().kind != Kind::Number {
                    self.record(Root::Behind(None), node, how);
                }
            }
            (Kind::Measure, _, operands) => {
                let is_extent = |it: &Node| self.tokens.next(it.end) == "]" && it.end < node.end;
                let (extents, measured): (Vec<_>, Vec<_>) =
                    operands.iter().partition(|it| is_extent(it));
                extents.into_iter().for_each(|it| self.value(it, INSPECT));
                measured.into_iter().for_each(|it| self.place(it, INSPECT));
            }
            (Kind::Call, _, [callee, arguments @ ..]) => self.call(node, callee, arguments, how),
            (Kind::StatementExpression, _, [body]) => {
                let outer = self.surroundings.clone();
                self.surroundings.scope = body.bytes();
                for inner in &body.children {
                    let is_last = body.children.last().is_some_and(|it| it.start == inner.start);
                    if is_last && inner.cursor.is_expression() {
                        self.value(inner, how);
                    } else {
                        self.statement(inner);
                    }
                }
                self.surroundings = outer;
            }
            _ if self.tokens.words(node.bytes()).take(2).eq(["&", "&"]) => {
                self.jump_to_label(node);
            }
            (_, _, operands) => {
                operands.iter().for_each(|it| self.value(it, ESCAPE));
                if !matches!(
                    node.kind,
                    Kind::String | Kind::InitializerList | Kind::CompoundLiteral
                ) {
                    self.record(Root::Behind(None), node, how);
                }
            }
        }
    }

    /// The expressions in a type: extents, which are evaluated, and operands of `typeof`.
    pub(super) fn in_type(&mut self, nodes: &[Node<'t>]) {
        for node in nodes {
            match self.tokens.next(node.end) {
                _ if !node.cursor.is_expression() => self.in_type(&node.children),
                "]" => self.value(node, INSPECT),
                _ => self.place(node, INSPECT),
            }
        }
    }

    /// With the function's name. There is no function in a call through a pointer.
    pub(super) fn target_of(&self, function: Option<Cursor>) -> (String, CallTarget) {
        let name = function.map(Cursor::name).unwrap_or_default();
        let is_library = function.is_some_and(|it| {
            it.canonical().location().is_in_system_header() || it.location().is_in_system_header()
        }) || name.starts_with("__")
            || listed(UNDECLARED_LIBRARY, &name);
        let target = match self.routines.get(&name) {
            Some(&routine) => CallTarget::Routine(routine),
            None if is_library && name.trim_start_matches('_').starts_with("parac_") => {
                CallTarget::Runtime
            }
            None if is_library => CallTarget::Library,
            // On the user's word, it does no more than a function of libm.
            None if self.tokens.pragmas.iter().any(|it| it.words == ["parac", "pure", &name]) => {
                CallTarget::Library
            }
            None => CallTarget::Unseen,
        };
        (name, target)
    }

    fn call(&mut self, node: &Node<'t>, callee: &Node<'t>, arguments: &[Node<'t>], how: &Use) {
        let (name, target) =
            self.target_of(callee.bare().named().filter(|it| it.kind() == Kind::Function));
        self.value(callee, INSPECT);
        let prints =
            target == CallTarget::Library && (name.contains("printf") || listed(PRINTERS, &name));
        for (position, argument) in arguments.iter().enumerate() {
            let is_const = points_to_const(argument.ty()) || (prints && position > 0);
            self.value(
                argument,
                &Use::of_address(Action::Pass { call: node.start, position, is_const }),
            );
        }
        // A function of the library may return a pointer into its first argument.
        if let ([first, ..], CallTarget::Library, true) =
            (arguments, target, how.action != Action::Inspect)
            && pointee(first.ty()).is_some()
            && !first.descendants().any(|it| it.kind == Kind::StatementExpression)
        {
            self.value(first, ESCAPE);
        }
        self.record(Root::Behind(None), node, how);
        self.markup.calls.push(Call { bytes: node.bytes(), name, target });
    }
}
