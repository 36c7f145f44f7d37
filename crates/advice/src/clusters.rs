//! The clusters in `parac.toml`, and the pragmas that carry them into a build. See `docs/view.md`
//! for the format, which every later release must read.

use crate::File;
use crate::answers::{self, Malformed};
use parac_ir::Span;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use toml_edit::{Document, Item, Table, TableLike, Value, value};

pub const MOST_CLUSTERS: usize = 32;
const TABLE: &str = "clusters";

/// Those of one compiled file, by the keys of its tasks and data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clusters {
    pub count: usize,
    pub tasks: BTreeMap<String, Member>,
    pub data: BTreeMap<String, Member>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub cluster: usize,
    /// Written as a comment, and not read back.
    #[serde(default)]
    pub note: String,
}

/// A statement of the file.
pub struct Keyed<'a> {
    /// Survives edits to all other statements. It has no `/`.
    pub key: String,
    pub function: &'a str,
    /// Its offset, and how many of its function's come before it.
    pub start: u32,
    number: usize,
}

/// Those of the file that has this name in the text.
pub fn read(text: &str, file: &str) -> Result<Option<Clusters>, Malformed> {
    let error = |item: &Item, message: &str| Malformed {
        line: 1 + text[..item.span().map_or(0, |it| it.start)].matches('\n').count(),
        message: message.into(),
    };
    let document = Document::parse(text).ok();
    answers::read(text)?;
    let Some(all) = document.as_ref().and_then(|it| it.get(TABLE)) else { return Ok(None) };
    let no_table = |item: &Item| error(item, "write clusters under `[clusters.\"FILE\".tasks]`");
    let Some(own) = all.as_table_like().ok_or_else(|| no_table(all))?.get(file) else {
        return Ok(None);
    };
    let table = own.as_table_like().ok_or_else(|| no_table(own))?;
    if let Some((key, item)) = table.iter().find(|it| !["count", "tasks", "data"].contains(&it.0)) {
        return Err(error(item, &format!("clusters have no key `{key}`, only count, tasks, data")));
    }
    let number = |item: &Item| item.as_integer().and_then(|it| usize::try_from(it).ok());
    let count = table.get("count").and_then(number).filter(|it| (1..=MOST_CLUSTERS).contains(it));
    let count = count.ok_or_else(|| {
        let message = format!("clusters need a `count` from 1 to {MOST_CLUSTERS}");
        error(table.get("count").unwrap_or(own), &message)
    })?;
    let member = |(key, item): (&str, &Item)| match number(item).filter(|it| *it < count) {
        Some(cluster) => Ok((key.to_owned(), Member { cluster, note: String::new() })),
        None => Err(error(item, &format!("a cluster must be a number from 0 to {}", count - 1))),
    };
    let members = |key| {
        let table = table.get(key).map(|it| it.as_table_like().ok_or_else(|| no_table(it)));
        table.transpose()?.into_iter().flat_map(TableLike::iter).map(member).collect()
    };
    let (tasks, data): (Result<_, _>, Result<_, _>) = (members("tasks"), members("data"));
    Ok(Some(Clusters { count, tasks: tasks?, data: data? }))
}

/// Gives the tables and keys that stay the comments that the user wrote at them.
fn keep_comments(old: &Table, new: &mut Table) {
    if !old.is_dotted() {
        *new.decor_mut() = old.decor().clone();
    }
    for (mut key, item) in new.iter_mut() {
        match (old.get_key_value(&key), item) {
            (Some((_, Item::Table(old))), Item::Table(new)) => keep_comments(old, new),
            (Some((old_key, Item::Value(old))), Item::Value(new)) => {
                *key.leaf_decor_mut() = old_key.leaf_decor().clone();
                if new.decor().suffix().is_none() {
                    *new.decor_mut() = old.decor().clone();
                }
            }
            _ => {}
        }
    }
}

/// The text with these in the place of the file's earlier ones.
pub fn put(text: &str, file: &str, clusters: &Clusters) -> Result<String, Malformed> {
    let members = |members: &BTreeMap<String, Member>| {
        let mut table = Table::new();
        for (key, Member { cluster, note }) in members {
            let comment = format!(" # {}", note.replace(char::is_control, " "));
            table[key] = Item::Value(Value::from(*cluster as i64).decorated(" ", comment));
        }
        Item::Table(table)
    };
    let mut own = Table::new();
    own["count"] = value(clusters.count as i64);
    (own["tasks"], own["data"]) = (members(&clusters.tasks), members(&clusters.data));
    answers::read(text)?;
    let written = answers::edited(text, |document| {
        let mut all = Table::new();
        all.set_implicit(true);
        if let Some(all) = document.entry(TABLE).or_insert(Item::Table(all)).as_table_like_mut() {
            if let Some(Item::Table(old)) = all.get(file) {
                keep_comments(old, &mut own);
            }
            all.insert(file, Item::Table(own));
        }
        document.to_string()
    })?;
    read(&written, file).map(|_| written)
}

impl<'a> File<'a> {
    pub fn keyed_statements(&self) -> Vec<Keyed<'a>> {
        let (mut keyed, mut seen) = (Vec::new(), BTreeMap::<_, usize>::new());
        for (function, outline) in &self.unit.outlines {
            for (number, statement) in outline.all().enumerate().skip(1) {
                let (start, end) = (statement.span.start, statement.span.end);
                let key = format!("{function}:{}", self.fingerprint(&(start..end)));
                let alike = seen.entry(key.clone()).and_modify(|it| *it += 1).or_insert(1);
                let key = if *alike == 1 { key } else { format!("{key}:{alike}") };
                keyed.push(Keyed { key, function, start, number });
            }
        }
        keyed
    }

    /// Lines for the end of the text, with a profile's entries and trips. By them a build finds the
    /// proposal that the page shows. `counts` is asked of each loop, with its file and its function.
    pub fn count_pragmas(&self, counts: impl Fn(&str, &str, Span) -> Option<[u64; 2]>) -> String {
        let mut pragmas = String::new();
        for (function, outline) in &self.unit.outlines {
            for (number, it) in outline.all().enumerate().filter(|it| it.1.is_loop()) {
                let file = &self.unit.files[outline.span.file.0 as usize];
                if let Some([entries, trips]) = counts(file, function, it.span) {
                    pragmas +=
                        &format!("\n#pragma parac counted {function} {number} {entries} {trips}\n");
                }
            }
        }
        pragmas
    }

    /// Lines for the end of the text, and how many of the saved statements are no longer there.
    pub fn cluster_pragmas(&self, clusters: &Clusters) -> (String, usize) {
        let pragma = |Keyed { key, function, number, .. }: Keyed| {
            let cluster = clusters.tasks.get(&key)?.cluster;
            Some(format!("\n#pragma parac cluster {function} {number} {cluster}\n"))
        };
        let pragmas = Vec::from_iter(self.keyed_statements().into_iter().filter_map(pragma));
        let statements = clusters.tasks.keys().filter(|it| it.contains(':') && !it.contains('/'));
        (pragmas.concat(), statements.count() - pragmas.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clusters(cluster: usize) -> Clusters {
        let members = |key: &str, note: &str| [(key.into(), Member { cluster, note: note.into() })];
        let (tasks, data) = (members("f:12", "one\ntwo").into(), members("a\"b", "").into());
        Clusters { count: 2, tasks, data }
    }

    #[test]
    fn saving_keeps_all_else() {
        let old = "\u{feff}# mine\r\nversion = 1 # too\r\n\r\n[other]\r\nx = 1\r\n";
        let first = put(&put(old, "b.c", &clusters(0)).unwrap(), "a.c", &clusters(0)).unwrap();
        let text = put(&first, "a.c", &clusters(1)).unwrap();
        assert!(text.starts_with(old) && text.contains("\"f:12\" = 1 # one two\r\n"), "{text}");
        let cluster = |file| read(&text, file).unwrap().map(|it| it.data["a\"b"].cluster);
        assert_eq!(["a.c", "b.c", "c.c"].map(cluster), [Some(1), Some(0), None]);
    }

    #[test]
    fn saving_again_keeps_comments_among_the_clusters() {
        let commented = |cluster| {
            (put("", "a.c", &clusters(cluster)).unwrap())
                .replace("count = 2", "# Two sockets.\ncount = 2 # For now.")
                .replace(
                    "[clusters.\"a.c\".tasks]\n",
                    "# Tuned.\n[clusters.\"a.c\".tasks]\n# Hot.\n",
                )
        };
        assert_eq!(put(&commented(0), "a.c", &clusters(1)).unwrap(), commented(1));
    }

    #[test]
    fn a_wrong_number_is_refused_with_its_line() {
        let text = "version = 1\n[clusters.'a.c']\ncount = 2\ntasks.f = 2\n";
        let error = read(text, "a.c").unwrap_err().to_string();
        assert_eq!(error, "4: a cluster must be a number from 0 to 1");
        assert!(put("", "a.c", &clusters(2)).is_err());
    }
}
