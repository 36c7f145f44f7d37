//! Loops over a box of nodes. Node `n` of an axis has the subscript `n + halo`.

use std::ops::RangeInclusive;

use super::text::C;
use crate::boundary::Boundary;
use crate::mesh::{Face, Side};
use crate::program::Program;

pub const LETTERS: [&str; 3] = ["x", "y", "z"];
pub const COUNTERS: [&str; 3] = ["i", "j", "k"];

/// The nodes whose sum makes one part of the total, in one dimension.
const BLOCK: i64 = 1024;

/// The default has no loops, and computes a single `double`.
#[derive(Clone, Default)]
pub struct Nest {
    pub ranges: Vec<RangeInclusive<i64>>,
    halo: i64,
    pub body: Vec<String>,
}

impl Nest {
    pub fn whole(program: &Program) -> Self {
        let ranges = program.mesh.axes.iter().map(|it| 0..=it.last_distinct()).collect();
        Self { ranges, halo: program.reach, body: Vec::new() }
    }

    pub fn face(program: &Program, face: Face) -> Self {
        let (mut nest, end) = (Self::whole(program), program.mesh.axes[face.axis].end(face.side));
        nest.ranges[face.axis] = end..=end;
        nest
    }

    /// All but the faces whose values are given.
    pub fn free(program: &Program, boundary: &Boundary) -> Self {
        let mut nest = Self::whole(program);
        for (axis, range) in nest.ranges.iter_mut().enumerate() {
            let [low, high] = Face::both(axis).map(|it| i64::from(boundary.holds(it)));
            *range = range.start() + low..=range.end() - high;
        }
        nest
    }

    pub fn is_uniform(&self) -> bool {
        self.ranges.is_empty()
    }

    pub fn is_thick(&self) -> bool {
        self.ranges.iter().all(|it| it.start() < it.end())
    }

    /// Its outermost node toward a face.
    pub fn edge(&self, face: Face) -> i64 {
        let range = &self.ranges[face.axis];
        *if face.side == Side::Low { range.start() } else { range.end() }
    }

    fn subscript(&self, axis: usize, offset: i64) -> String {
        let (range, counter) = (&self.ranges[axis], COUNTERS[axis]);
        match offset {
            _ if range.start() == range.end() => {
                format!("[{}]", range.start() + offset + self.halo)
            }
            0 => format!("[{counter}]"),
            1.. => format!("[{counter} + {offset}]"),
            _ => format!("[{counter} - {}]", -offset),
        }
    }

    /// Of a table that has an entry for each node of an axis.
    pub fn entry(&self, table: &str, axis: usize, offset: i64) -> C {
        C::atom(format!("{}_{table}{}", LETTERS[axis], self.subscript(axis, offset)))
    }

    /// 1 if the node at this offset outward is on the face, and else 0.
    pub fn is_on(&self, face: Face, offset: i64) -> C {
        let table = if face.side == Side::Low { "is_first" } else { "is_last" };
        self.entry(table, face.axis, offset * face.side.outward())
    }

    pub fn here(&self, array: &str) -> C {
        self.beside(array, 0, 0)
    }

    pub fn beside(&self, array: &str, axis: usize, offset: i64) -> C {
        let subscript = |it| self.subscript(it, if it == axis { offset } else { 0 });
        C::atom(array.to_owned() + &(0..self.ranges.len()).map(subscript).collect::<String>())
    }

    pub fn store(&mut self, array: &str, value: C) {
        self.body.push(format!("{} = {value};", self.here(array)));
    }

    fn heads(&self, first_axis: usize) -> Vec<String> {
        let head = |(range, counter): (&RangeInclusive<i64>, &str)| {
            let (first, last) = (range.start() + self.halo, range.end() + self.halo);
            (first < last).then(|| {
                format!("for (long {counter} = {first}; {counter} <= {last}; {counter}++)")
            })
        };
        self.ranges.iter().zip(COUNTERS).skip(first_axis).filter_map(head).collect()
    }

    fn inside(&self, heads: Vec<String>) -> String {
        let braces = |it: &str| (self.body.len() > 1 && !heads.is_empty()).then(|| it.to_owned());
        let body = braces("{").into_iter().chain(self.body.clone()).chain(braces("}"));
        Vec::from_iter(heads.iter().cloned().chain(body)).join("\n")
    }

    pub fn loops(&self) -> String {
        self.inside(self.heads(0))
    }

    /// Leaves a term's sum over the whole mesh in `parts`. No part waits for another, and the mesh
    /// alone decides what is in each.
    pub fn summing(mut self, term: C) -> String {
        self.body.push(format!("part += {term};"));
        let (first, end) = (self.halo, self.ranges[0].end() + 1 + self.halo);
        let (outer, inner, part) = match self.ranges.len() {
            1 => (
                format!(
                    "for (long block = 0; block < PARTS; block++) {{
                    const long start = {first} + {BLOCK} * block;
                    const long end = start + {BLOCK} < {end} ? start + {BLOCK} : {end};"
                ),
                vec!["for (long i = start; i < end; i++)".into()],
                "block",
            ),
            _ => (self.heads(0).remove(0) + " {", self.heads(1), "i - HALO"),
        };
        format!("{outer}\ndouble part = 0;\n{}\nparts[{part}] = part;\n}}", self.inside(inner))
    }

    pub fn parts(&self) -> i64 {
        self.ranges[0].end() / if self.ranges.len() == 1 { BLOCK } else { 1 } + 1
    }
}
