//! `parac view`: the tasks and data of a program, as a page or as JSON.

mod whole;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use parac_advice::clusters::{self, Clusters, MOST_CLUSTERS};
use parac_view::layout::Model;
use parac_view::{Listing, Site, Tag, View};

use super::explain;
use crate::cleanup::write_atomically;
use crate::proposal::USUAL_COUNT;
use crate::report::{Loop, Report, Times};
use crate::session::Session;
use crate::source::{Language, Source};

#[derive(clap::Args)]
pub struct Options {
    /// Where to write the page [default: the first file's name, with .html]
    #[arg(short, value_name = "PAGE.html")]
    output: Option<PathBuf>,
    /// How many clusters to propose [default: as saved, else 4]
    #[arg(short = 'k', value_name = "CLUSTERS")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_CLUSTERS as u64))]
    count: Option<usize>,
    /// Print tasks, data, accesses and remote_cost, and write a page only with -o
    #[arg(long)]
    json: bool,
    /// Lay out by attraction alone, without repulsion or damping
    #[arg(long)]
    plain: bool,
    /// Write the clusters that the page has downloaded into parac.toml
    #[arg(long, value_name = "DOWNLOAD", conflicts_with_all = ["output", "count", "json", "plain"])]
    save: Option<PathBuf>,
}

pub fn view(typed: &[OsString], options: &Options) -> Result<u8> {
    let session = super::open_sketched(typed)?;
    if let Some(download) = &options.save {
        return save(&session, download).map(|()| 0);
    }
    let mut sources = session.sources.clone();
    sources.retain(|source| source.language != Language::Assembly);
    let reports = match explain::of_sources(&session, &sources)? {
        Ok(reports) => reports,
        Err(code) => return Ok(code),
    };
    let saved = sources.iter().filter_map(|it| session.saved.of(it)?.clusters.as_ref());
    let count = options.count.or(saved.map(|it| it.count).max()).unwrap_or(USUAL_COUNT);
    let times = explain::times_of(&session)?;
    let (graph, tags) = whole::graph(&session, &sources, (&reports, &times), count)?;
    let listing = listing(&sources, &reports, &tags, &times);
    let model = if options.plain { Model::Plain } else { Model::Settling };
    let view = View::new(&graph, tags, count, model);

    let usual = || (!options.json).then(|| sources[0].output_name("html"));
    if let Some(path) = options.output.clone().or_else(usual) {
        let mut inputs = sources.iter().flat_map(|it| it.name().canonicalize());
        let overwrites = path.canonicalize().is_ok_and(|path| inputs.any(|it| it == path));
        ensure!(!overwrites, "{}: the page would overwrite the input", path.display());
        write_atomically(&path, view.page(&listing).as_bytes())?;
        eprintln!("parac: wrote {}", path.display());
        if !parac_view::has_picture() {
            eprintln!("parac: warning: it has no picture, since parac was built without three.js");
        }
        if !options.json && path.is_file() {
            show(&path)?;
        }
    }
    if options.json {
        writeln!(io::stdout(), "{:#}", view.json())?;
    }
    Ok(0)
}

fn listing(sources: &[Source], reports: &[Report], tags: &[Tag], times: &Times) -> Listing {
    let names = Vec::from_iter(sources.iter().map(|it| it.name().to_string_lossy()));
    let text = |file: &String| {
        let bytes = Path::new(file).is_file().then(|| fs::read(file).ok())??;
        Some((file.clone(), String::from_utf8_lossy(&bytes).into_owned()))
    };
    let site = |it: &Loop| {
        let Loop { file, line, parallel, vector, reason, .. } = it.clone();
        Site { file, line, parallel, vector, reason }
    };
    Listing {
        title: match &names[..] {
            [first, others @ ..] if others.len() > 1 => {
                format!("{first} and {} more", others.len())
            }
            _ => names.join(" and "),
        },
        command: format!("parac view {} --save", shell_words::join(&names)),
        is_profiled: !times.0.is_empty(),
        files: BTreeSet::from_iter(tags.iter().map(|it| &it.file))
            .into_iter()
            .filter_map(text)
            .collect(),
        sites: reports.iter().flat_map(Report::places).map(site).collect(),
    }
}

/// The browser outlives the command.
fn show(page: &Path) -> Result<()> {
    let is_set = |name| env::var_os(name).is_some_and(|it| !it.is_empty());
    if is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") {
        let mut opener = Command::new("xdg-open");
        opener.arg(std::path::absolute(page)?);
        if let Err(error) =
            opener.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
        {
            eprintln!("parac: note: open it in a browser yourself; xdg-open: {error}");
        }
    }
    Ok(())
}

fn save(session: &Session, download: &Path) -> Result<()> {
    let name = download.display();
    let text = fs::read(download).with_context(|| name.to_string())?;
    let all: BTreeMap<String, Clusters> = serde_json::from_slice(&text)
        .with_context(|| format!("{name} is not what the page's Save button downloads"))?;
    let entries = session.sources.iter().filter_map(|it| session.saved.of(it));
    let files = Vec::from_iter(entries.map(|it| &it.answers_file));
    for (key, own) in &all {
        ensure!(
            files.iter().any(|it| it.source_path() == *key),
            "{name} has clusters for `{key}`; name the page's C files, in the folder where it was made"
        );
        clusters::put("", key, own).map_err(|it| anyhow::anyhow!("{name}: {}", it.message))?;
    }
    for (file, own) in files.iter().filter_map(|it| Some((it, all.get(&it.source_path())?))) {
        file.edit(|text| clusters::put(text, &file.key, own))?;
        eprintln!("parac: saved {} clusters of {} in {}", own.count, file.key, file.path.display());
    }
    Ok(())
}
