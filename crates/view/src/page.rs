//! The page: one HTML file that holds its style, its scripts, three.js and the view.
//! `page/program.js` states the form of what is written here.

use crate::View;
use crate::layout::Point;
use crate::view::kind_name;
use base64::prelude::{BASE64_STANDARD, Engine};
use parac_analysis::graph::{Access, Control, TaskKind};
use serde::Serialize;
use serde_json::{Map, Value, json};

macro_rules! own_modules {
    ($($name:literal),*) => {
        [$((concat!("page/", $name), include_str!(concat!("../page/", $name)))),*]
    };
}

macro_rules! fetched {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name))
    };
}

const OWN_MODULES: &[(&str, &str)] = &own_modules![
    "builds.js",
    "clusters.js",
    "details.js",
    "dom.js",
    "edges.js",
    "labels.js",
    "main.js",
    "measures.js",
    "picture.js",
    "places.js",
    "pointer.js",
    "program.js",
    "saving.js",
    "search.js",
    "shapes.js",
    "source.js",
    "state.js",
    "tables.js",
    "toolbar.js",
    "traffic.js",
    "words.js"
];

const THREE_MODULES: &[(&str, &str)] = &[
    ("page/three.core.min.js", fetched!("three.core.min.js")),
    ("three", fetched!("three.module.min.js")),
    ("three/addons/controls/OrbitControls.js", fetched!("OrbitControls.js")),
];

/// What the page shows beside the graph.
#[derive(Serialize)]
pub struct Listing {
    pub title: String,
    /// The words for a shell that save a download, but for its path.
    pub command: String,
    pub is_profiled: bool,
    /// The name and the text of each file.
    pub files: Vec<(String, String)>,
    pub sites: Vec<Site>,
}

/// What `explain` says of a place.
#[derive(Serialize)]
pub struct Site {
    pub file: String,
    pub line: u32,
    pub parallel: bool,
    pub vector: bool,
    pub reason: String,
}

/// Whether three.js could be had when parac was built.
pub fn has_picture() -> bool {
    !THREE_MODULES[0].1.is_empty()
}

/// A module in a `data:` address has no neighbours, so it finds them by name in the import map.
fn import_map() -> Value {
    let entry = |&(name, text): &(&str, &str)| {
        let text = text.replace("\"./", "\"page/");
        let address = format!("data:text/javascript;base64,{}", BASE64_STANDARD.encode(text));
        (name.to_owned(), address.into())
    };
    json!({ "imports": Map::from_iter(OWN_MODULES.iter().chain(THREE_MODULES).map(entry)) })
}

fn rounded(point: &Point) -> [f64; 3] {
    point.0.map(|it| (it * 100.0).round() / 100.0)
}

impl View<'_> {
    pub fn page(&self, listing: &Listing) -> String {
        // JSON has a `<` only inside a string, and without one no text can end its element.
        let program = self.program(listing).to_string().replace('<', "\\u003c");
        format!(
            include_str!("../page/index.html"),
            style = include_str!("../page/style.css"),
            import_map = import_map(),
            program = program,
        )
    }

    fn program(&self, listing: &Listing) -> Value {
        let Self { graph, forest, .. } = self;
        let access = |it: &Access| {
            json!({
                "task": it.task, "datum": forest.first_datum + it.datum, "kind": kind_name(it.kind),
                "cost": it.bytes, "frequency": it.frequency, "depth": it.depth,
            })
        };
        let control =
            |it: &Control| json!({ "from": it.from, "to": it.to, "kind": it.kind.name() });
        let nodes = forest.offsets().into_iter().enumerate().map(|it| self.node(it.0, it.1));
        let frames = self.frames.iter().map(|it| Vec::from_iter(it.iter().flat_map(rounded)));
        json!({
            "listing": listing,
            "nodes": Vec::from_iter(nodes),
            "units": forest.units,
            "accesses": Vec::from_iter(graph.accesses.iter().map(access)),
            "controls": Vec::from_iter(graph.controls.iter().map(control)),
            "frames": Vec::from_iter(frames),
            "count": self.count,
            "visits": self.visits,
            "candidates": self.candidates,
            "proposal": self.candidates[0].clusters,
            "isSaved": self.is_saved(),
            "unfollowed": graph.unfollowed,
            "hasThree": has_picture(),
        })
    }

    fn node(&self, node: usize, offset: Point) -> Value {
        let ((name, place, block), task) = (self.describe(node), self.graph.tasks.get(node));
        let kind = task.map_or("datum", |it| match it.kind {
            TaskKind::Function => "function",
            TaskKind::Call => "call",
            TaskKind::Loop => "loop",
            TaskKind::Branch => "branch",
            TaskKind::Statement => "statement",
            TaskKind::Head => "head",
            TaskKind::Slice(_) => "slice",
        });
        json!({
            "name": name, "kind": kind, "block": block, "tag": self.tags[node],
            "line": place.line, "lastLine": place.last_line,
            "parent": self.forest.parents[node], "unit": self.forest.unit_of[node],
            "offset": rounded(&offset), "weight": self.forest.weights[node],
            "runs": task.map_or(0.0, |it| it.runs), "cluster": self.clusters[node],
        })
    }
}
