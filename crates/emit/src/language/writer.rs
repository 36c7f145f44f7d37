//! Copies text, and spells each piece that the lowering replaces where it meets it.

use super::Lowered;
use super::goals::{DECLARE_GOALS, departures, owner};
use parac_ir::Lines;
use parac_ir::markup::{Access, Root};
use parac_ir::markup::{Action, Bytes, Construct, Lifetime, Markup, Routine, VariableId, encloses};
use parac_ir::sharing::{Duty, Sharing};
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// Of two that cover the same text, the one listed first goes around the other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Piece {
    /// These have an index into the markup's list of their kind.
    LoopBody(usize),
    Loop(usize),
    Construct(usize),
    Spawn(usize),
    /// These have their offset.
    Join(u32),
    Departure(u32),
    OpeningBrace(u32),
    ClosingBrace(u32),
    Atomic(usize),
    TableElement(VariableId, u32),
    Name(VariableId),
    Declaration(usize),
    Register(usize),
    FunctionName,
}

pub struct Writer<'a> {
    text: &'a [u8],
    pub lines: &'a Lines<'a>,
    pub markup: &'a Markup,
    pub sharing: &'a Sharing,
    pub lowered: Lowered,
    /// Outer ones first.
    pieces: Vec<(Bytes, Piece)>,
    /// The pieces that are being spelled, which must not be met again.
    open: Vec<Piece>,
    /// The construct whose function is being written.
    pub inside: Option<&'a Construct>,
    /// Whether a `parallel_for` is being written as the serial loop.
    pub in_twin: bool,
    /// The twins whose functions are yet to be written, by keyword.
    pub twins: Vec<(u32, Bytes)>,
}

impl<'a> Writer<'a> {
    pub fn new(text: &'a [u8], lines: &'a Lines, markup: &'a Markup, sharing: &'a Sharing) -> Self {
        let mut pieces = pieces(markup, sharing);
        pieces.extend(pieces_of_goals(text, markup, sharing));
        pieces.sort_by_key(|(bytes, piece)| (bytes.start, Reverse(bytes.end), *piece));
        let (lowered, open, twins) = Default::default();
        Self {
            text,
            lines,
            markup,
            sharing,
            lowered,
            pieces,
            open,
            inside: None,
            in_twin: false,
            twins,
        }
    }

    pub fn put(&mut self, text: impl AsRef<[u8]>) {
        self.lowered.c.extend(text.as_ref());
    }

    pub fn source(&self, bytes: &Bytes) -> &'a [u8] {
        &self.text[bytes.start as usize..bytes.end as usize]
    }

    pub fn verbatim(&mut self, bytes: Bytes) {
        self.put(self.source(&bytes));
    }

    /// Makes what follows count as the line that holds an offset.
    pub fn mark(&mut self, offset: u32) {
        let line = self.lines.at(offset);
        self.put(format!("\n# {} ", line.number));
        self.put(line.quoted_file);
        self.put("\n");
    }

    /// The file and the line, as the last two arguments of a call.
    pub fn place_arguments(&mut self, offset: u32) {
        let line = self.lines.at(offset);
        self.put(line.quoted_file);
        self.put(format!(", {})", line.number));
    }

    /// Text that may have moved, on its own lines.
    pub fn moved(&mut self, bytes: &Bytes) {
        self.mark(bytes.start);
        self.copy(bytes.clone());
    }

    pub fn copy(&mut self, bytes: Bytes) {
        let mut position = bytes.start;
        let mut next = self.pieces.partition_point(|it| it.0.start < position);
        while let Some((covered, piece)) =
            self.pieces.get(next).filter(|it| it.0.start < bytes.end).cloned()
        {
            next += 1;
            if encloses(&(position..bytes.end), &covered) && !self.open.contains(&piece) {
                self.verbatim(position..covered.start);
                self.open.push(piece);
                self.spell(piece, &covered);
                self.open.pop();
                position = covered.end;
                next = next.max(self.pieces.partition_point(|it| it.0.start < position));
            }
        }
        self.verbatim(position..bytes.end);
    }

    fn spell(&mut self, piece: Piece, bytes: &Bytes) {
        let markup = self.markup;
        match piece {
            Piece::Construct(at) => self.construct(&markup.constructs[at]),
            Piece::Spawn(at) => self.spawn(&markup.spawns[at]),
            Piece::Join(at) => self.join(at, bytes.end),
            Piece::Departure(_) => self.departure(bytes),
            Piece::OpeningBrace(_) => self.put(format!("{{ {DECLARE_GOALS}")),
            Piece::ClosingBrace(at) => {
                self.join(at, at);
                self.put("}");
            }
            Piece::Loop(at) => self.source_loop(at),
            Piece::LoopBody(at) => self.loop_body(at),
            Piece::Atomic(at) => self.atomic(&markup.accesses[at]),
            Piece::TableElement(table, _) => self.table_element(table, bytes),
            Piece::Name(variable) => self.put(self.name(variable)),
            Piece::Declaration(at) => self.guarded_declaration(&markup.declarations[at]),
            Piece::Register(at) => {
                self.put(if markup.declarations[at].has_implicit_int { "int" } else { "" })
            }
            Piece::FunctionName if self.inside.is_none() => self.verbatim(bytes.clone()),
            Piece::FunctionName => self.put(format!("\"{}\"", markup.routine_at(bytes.start).name)),
        }
    }

    /// An lvalue for a variable, in the function being written.
    pub fn name(&self, id: VariableId) -> String {
        let variable = &self.markup[id];
        let Some(construct) = self.inside else { return variable.name.clone() };
        let capture = self.sharing.bodies[&construct.keyword.start].captures.get(&id);
        // Under its own name, the copy of a global could be hidden by an `extern` in the body.
        let is_renamed = capture.is_some() && variable.lifetime == Lifetime::Global;
        let name = format!("{}{}", if is_renamed { "__own_" } else { "" }, variable.name);
        let is_pointer = match capture {
            Some(capture) => capture.is_indirect(),
            None => self.markup.is_local_before(id, construct.body.start),
        };
        if is_pointer { format!("(*{name})") } else { name }
    }

    pub fn routine(&mut self, routine: &'a Routine) {
        let constructs = self.markup.constructs_in(&routine.bytes).iter();
        let outlined: Vec<_> = constructs.filter(|it| it.kind.is_outlined()).collect();
        for construct in &outlined {
            self.put(format!(" {};", super::constructs::prototype(construct)));
        }
        self.markup.spawns_in(&routine.bytes).iter().for_each(|it| self.thunk(it));
        self.copy(routine.bytes.clone());
        for construct in &outlined {
            self.inside = Some(construct);
            self.outlined(construct);
            self.mark(routine.bytes.end);
        }
        self.inside = None;
    }
}

fn pieces(markup: &Markup, sharing: &Sharing) -> Vec<(Bytes, Piece)> {
    let mut pieces = Vec::new();
    let (mut addressed, mut atomic) = (BTreeSet::new(), BTreeSet::new());
    for (at, construct) in markup.constructs.iter().enumerate() {
        pieces.push((construct.bytes.clone(), Piece::Construct(at)));
        for table in construct.clauses.tables() {
            let is_update = |it: &&Access| {
                matches!(it.action, Action::Write(_))
                    && [Root::Named(table), Root::Behind(Some(table))].contains(&it.root)
            };
            let updates = markup.accesses_in(&construct.body).iter().filter(is_update);
            pieces.extend(
                updates.map(|it| (it.place.clone(), Piece::TableElement(table, it.place.start))),
            );
        }
        let captures =
            sharing.bodies.get(&construct.keyword.start).into_iter().flat_map(|it| &it.captures);
        addressed.extend(captures.filter(|it| it.1.is_indirect()).map(|it| *it.0));
    }
    for (at, it) in markup.loops.iter().enumerate() {
        if sharing.duties[at] != Duty::Nothing {
            pieces.push((it.body.clone(), Piece::LoopBody(at)));
        }
        if sharing.fenced.contains(&at) || (sharing.duties[at] > Duty::Poll && !it.is_goto()) {
            pieces.push((it.bytes.clone(), Piece::Loop(at)));
        }
    }
    for (at, access) in markup.accesses.iter().enumerate() {
        // One place may have two roots, as `(c ? a : b)[i]` has.
        if sharing.atomic.contains(&at) && atomic.insert((access.place.start, access.place.end)) {
            let bytes =
                if let Action::Write(it) = &access.action { &it.bytes } else { &access.place };
            pieces.push((bytes.clone(), Piece::Atomic(at)));
        }
        if let Some(variable) = access.variable().filter(|_| access.action != Action::Initialize) {
            pieces.push((access.name.clone(), Piece::Name(variable)));
        }
    }
    for (at, declaration) in markup.declarations.iter().enumerate() {
        let mut variables = declaration.declarators.iter().filter_map(|it| it.variable);
        if variables.clone().any(|it| markup[it].is_common) {
            pieces
                .push((declaration.bytes.start..declaration.bytes.end + 1, Piece::Declaration(at)));
        }
        if variables.any(|it| addressed.contains(&it) || markup[it].is_common) {
            pieces.extend(declaration.register.clone().map(|it| (it, Piece::Register(at))));
        }
    }
    pieces.extend(markup.function_names.iter().map(|it| (it.clone(), Piece::FunctionName)));
    pieces
}

fn pieces_of_goals(text: &[u8], markup: &Markup, sharing: &Sharing) -> Vec<(Bytes, Piece)> {
    let spawns = markup.spawns.iter().enumerate();
    let mut pieces: Vec<_> = spawns.map(|(at, it)| (it.bytes.clone(), Piece::Spawn(at))).collect();
    let joins =
        markup.joins.iter().filter(|it| sharing.joined.contains_key(&owner(markup, it.start)));
    pieces.extend(joins.map(|it| (it.clone(), Piece::Join(it.start))));
    pieces.extend(
        departures(text, markup, sharing).map(|it| (it.clone(), Piece::Departure(it.start))),
    );
    for (&start, scope) in &sharing.joined {
        if markup.routine_at(start).body == *scope {
            pieces.push((start..start + 1, Piece::OpeningBrace(start)));
        }
        // A construct joins after its body. The scope of a `for` ends with no brace of its own.
        if text[start as usize] == b'{' {
            pieces.push((scope.end - 1..scope.end, Piece::ClosingBrace(scope.end - 1)));
        }
    }
    pieces
}
