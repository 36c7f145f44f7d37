//! The text of an OpenMP pragma.

use super::Refusal;
use crate::File;
use bstr::ByteSlice;
use parac_front::{Tokens, is_identifier};
use parac_ir::clauses::Gather;
use parac_ir::markup::Bytes;

/// The words that may follow another in the name of a directive.
const COMBINED: [&str; 8] =
    ["parallel", "for", "simd", "loop", "teams", "distribute", "sections", "taskloop"];

/// These do not bear on what a loop computes.
const TUNING: [&str; 10] = [
    "schedule",
    "nowait",
    "shared",
    "proc_bind",
    "simdlen",
    "safelen",
    "aligned",
    "order",
    "nontemporal",
    "bind",
];

pub struct Directive<'a> {
    pub offset: u32,
    /// Never empty: `["parallel", "for"]`.
    pub name: Vec<&'a str>,
    pub clauses: Vec<Clause<'a>>,
}

pub struct Clause<'a> {
    pub name: &'a str,
    /// What its parentheses hold.
    text: &'a str,
}

impl<'a> Directive<'a> {
    pub fn all_in(file: &'a File, bytes: Bytes) -> Vec<Self> {
        let pragmas = file.tokens.pragmas_in(bytes).iter();
        let own = pragmas.filter(|it| it.words.first() == Some(&"omp"));
        own.filter_map(|it| {
            Self::parse(it.offset, file.text[it.offset as usize + 1..].lines().next()?)
        })
        .collect()
    }

    fn parse(offset: u32, line: &'a [u8]) -> Option<Self> {
        let tokens = Tokens::new(line);
        let (mut clauses, mut at) = (Vec::new(), tokens.after(0).nth(1)?.1.end);
        while let Some((name, bytes)) = tokens.after(at).find(|it| it.0 != ",") {
            let open = tokens.after(bytes.end).next().filter(|it| it.0 == "(");
            at = open.as_ref().map_or(bytes.end, |it| tokens.group_end(it.1.start));
            clauses.push(Clause {
                name,
                text: open.map_or("", |it| tokens.trimmed(it.1.end..at - 1)),
            });
        }
        let length =
            1 + clauses.get(1..)?.iter().take_while(|it| COMBINED.contains(&it.name)).count();
        let name = clauses.drain(..length).map(|it| it.name).collect();
        Some(Self { offset, name, clauses })
    }

    pub fn shares_a_loop(&self) -> bool {
        self.name.iter().any(|it| matches!(*it, "for" | "loop" | "taskloop" | "distribute"))
    }

    /// Empty for one that stands alone.
    pub fn governed(&self, file: &File) -> Bytes {
        match self.name[0] {
            "barrier" | "flush" | "taskwait" | "taskyield" | "threadprivate" | "declare" => 0..0,
            _ => file.statement(self.offset),
        }
    }

    pub fn spelled(&self) -> String {
        format!("`omp {}`", self.name.join(" "))
    }
}

impl Clause<'_> {
    fn unknown(&self) -> Refusal {
        format!("parac does not take the clause `{}({})`", self.name, self.text)
    }

    /// The variables of a list, each perhaps with a section such as `[:n]`.
    fn names(&self, list: &str) -> Result<Vec<String>, Refusal> {
        let name = |item: &str| {
            let name = item.split('[').next().unwrap_or_default().trim();
            let is_name = is_identifier(name) && Tokens::new(name.as_bytes()).next(0) == name;
            is_name.then(|| name.to_owned()).ok_or_else(|| self.unknown())
        };
        list.split(',').map(name).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Private,
    First,
    Last,
    Reduction(Gather),
}

/// What the directives around a loop say of it.
#[derive(Default)]
pub struct Clauses {
    pub listed: Vec<(String, Listing)>,
    pub conditions: Vec<String>,
    /// How many loops inside it `collapse` takes along.
    pub collapsed: usize,
}

impl Clauses {
    pub fn add(&mut self, directive: &Directive) -> Result<(), Refusal> {
        if !directive.name.iter().all(|it| matches!(*it, "parallel" | "for" | "simd" | "loop")) {
            return Err(format!("parac does not take {}", directive.spelled()));
        }
        for clause in &directive.clauses {
            let (listing, list) = match (clause.name, clause.text) {
                ("private", list) => (Listing::Private, list),
                ("firstprivate", list) => (Listing::First, list),
                ("lastprivate", list) => (Listing::Last, list),
                ("reduction", text) => {
                    let (symbol, list) = text.split_once(':').ok_or_else(|| clause.unknown())?;
                    let symbol = symbol.trim().replace('-', "+");
                    let gather = Gather::ALL.into_iter().find(|it| it.symbol() == symbol);
                    (Listing::Reduction(gather.ok_or_else(|| clause.unknown())?), list)
                }
                _ => {
                    self.add_setting(clause)?;
                    continue;
                }
            };
            self.listed.extend(clause.names(list)?.into_iter().map(|name| (name, listing)));
        }
        Ok(())
    }

    fn add_setting(&mut self, clause: &Clause) -> Result<(), Refusal> {
        match (clause.name, clause.text) {
            ("collapse", depth) => {
                self.collapsed = depth.parse::<usize>().map_err(|_| clause.unknown())?.max(1) - 1;
            }
            ("if", test) if !test.contains(':') => self.conditions.push(test.to_owned()),
            ("num_threads", count) if count != "1" => {}
            ("default", "shared" | "none") | ("ordered", "") => {}
            (name, _) if TUNING.contains(&name) => {}
            _ => return Err(clause.unknown()),
        }
        Ok(())
    }
}
