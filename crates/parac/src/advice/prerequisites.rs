//! Adds `parac.toml` and `parac.profile` to the rules that `-M` and its family write.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bstr::ByteSlice;

use super::stored::{ANSWERS, PROFILE, Stored};
use crate::cleanup::write_atomically;
use crate::flags::CommandLine;
use crate::source::Source;

pub struct Prerequisites {
    /// Each source with its files, spelled for `make`.
    sources: Vec<(Vec<u8>, Vec<Vec<u8>>)>,
    /// Where the back end may have written rules.
    rule_files: BTreeSet<PathBuf>,
    has_phony_targets: bool,
}

fn for_make(path: &Path) -> Vec<u8> {
    let path = path.strip_prefix(".").unwrap_or(path);
    path.as_os_str().as_bytes().replace("$", "$$").replace(" ", "\\ ").replace("#", "\\#")
}

impl Prerequisites {
    /// None if the command writes no rules, or there is nothing to add.
    pub fn of(line: &CommandLine) -> Option<Self> {
        let only_lists = line.words.iter().any(|it| it == "-M" || it == "-MM");
        (only_lists || line.has("-MD -MMD -Wp,-MD,* -Wp,-MMD,*")).then_some(())?;
        let (mut sources, mut rule_files) = (Vec::new(), BTreeSet::new());
        for source in
            line.inputs().filter(|it| !it.is_stdin()).filter_map(|it| Source::of(it, 0, None))
        {
            let stored = [ANSWERS, PROFILE]
                .into_iter()
                .flat_map(|name| Stored::for_source(&source.file, name));
            let files: Vec<_> =
                stored.filter(|it| it.path.is_file()).map(|it| for_make(&it.path)).collect();
            sources.extend((!files.is_empty()).then(|| (for_make(&source.file), files)));
            let own = source.output_name("d");
            rule_files.extend([format!("a-{}", own.display()).into(), "a.d".into(), own]);
        }
        let named = line.matching("-MF* -Wp,-MD,* -Wp,-MMD,* -Wp,-MF,*").last().map(|flag| {
            match &flag.words[..] {
                [_, path] => PathBuf::from(path),
                _ => flag.name.splitn(3, ',').nth(2).unwrap_or(&flag.name[3..]).into(),
            }
        });
        let beside_output = line
            .output
            .as_ref()
            .map(|it| if only_lists { it.clone() } else { it.with_extension("d") });
        if let Some(path) = named.or(beside_output) {
            rule_files = [path].into();
        } else if only_lists {
            rule_files.clear();
        }
        (!sources.is_empty()).then(|| Self {
            sources,
            rule_files,
            has_phony_targets: line.has("-MP -Wp,-MP"),
        })
    }

    pub fn add_to(&self, rules: &[u8]) -> Vec<u8> {
        let (mut all, mut rule, mut added) = (Vec::new(), Vec::new(), BTreeSet::new());
        for line in rules.lines_with_terminator() {
            rule.extend(line);
            if line.ends_with(b"\\\n") {
                continue;
            }
            let words = [&rule.replace("\n", " ").replace(" ./", " ")[..], b" "].concat();
            let lists = |name: &[u8]| words.contains_str([b" ", name, b" "].concat());
            let own = self.sources.iter().filter(|it| words.contains_str(": ") && lists(&it.0));
            for file in BTreeSet::from_iter(own.flat_map(|it| &it.1).filter(|it| !lists(it))) {
                rule = [rule.trim_ascii_end(), b" \\\n ", file, b"\n"].concat();
                added.insert(file);
            }
            all.append(&mut rule);
        }
        all.append(&mut rule);
        for file in added.into_iter().filter(|_| self.has_phony_targets) {
            all.extend([file, &b":\n"[..]].concat());
        }
        all
    }

    pub fn add_to_files(&self) -> Result<()> {
        for path in self.rule_files.iter().filter(|it| it.is_file()) {
            let old = fs::read(path)?;
            let new = self.add_to(&old);
            if new != old {
                write_atomically(path, &new)?;
            }
        }
        Ok(())
    }
}
