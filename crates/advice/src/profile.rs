//! `parac.profile`, and what it says of a file as that is now. See `docs/advice.md` for the format,
//! which every later release must read.

use crate::File;
use crate::answers::Malformed;
use parac_ir::markup::{Call, Routine};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    version: u32,
    /// By the path from the profile's folder.
    pub sources: BTreeMap<String, Recording>,
}

/// What one run showed of one compiled file.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recording {
    /// Of the whole run.
    pub seconds: f64,
    pub(crate) functions: BTreeMap<String, Function>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Function {
    pub fingerprint: String,
    pub loops: Vec<Counts>,
    pub calls: Vec<Counts>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Counts {
    /// How many of the function's tokens come before it.
    pub token: usize,
    pub seconds: f64,
    pub entries: u64,
    pub trips: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watched: Option<Watched>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Watched {
    /// If not, the watch ended before the loop did.
    pub is_whole: bool,
    pub dependences: Vec<Dependence>,
}

/// Two iterations touched one address, and one of them wrote it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Dependence {
    pub first: Touch,
    pub second: Touch,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Touch {
    pub name: String,
    pub writes: bool,
    pub function: String,
    pub(crate) token: usize,
    #[serde(skip)]
    pub line: u32,
}

/// A recording, less the functions that have changed since.
#[derive(Clone, Default)]
pub struct Measurements {
    /// Of the whole run. All times are those of the processor, and include callees.
    pub seconds: f64,
    /// Only those that ran.
    pub loops: Vec<Measured>,
    pub calls: Vec<Measured>,
    pub changed: Vec<String>,
}

#[derive(Clone)]
pub struct Measured {
    /// In the preprocessed text.
    pub start: u32,
    pub file: String,
    pub line: u32,
    pub function: String,
    /// Empty for a loop, and for a call through a pointer.
    pub callee: String,
    pub seconds: f64,
    /// How often the loop started, or the call was made.
    pub entries: u64,
    pub trips: u64,
    pub watched: Option<Watched>,
}

impl Profile {
    pub fn read(text: &str) -> Result<Self, Malformed> {
        let malformed =
            |it: serde_json::Error| Malformed { line: it.line(), message: it.to_string() };
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str::<serde_json::Value>(text).map_err(malformed)?["version"]
            .as_u64()
        {
            Some(version) if version == u64::from(VERSION) => {
                serde_json::from_str(text).map_err(malformed)
            }
            _ => Err(Malformed {
                line: 1,
                message: format!("this parac reads only version {VERSION} of the format"),
            }),
        }
    }

    pub fn write(self) -> String {
        serde_json::to_string_pretty(&Self { version: VERSION, ..self })
            .expect("its keys are strings")
            + "\n"
    }
}

impl Measurements {
    pub fn loop_at(&self, file: &str, line: u32) -> Option<&Measured> {
        self.loops.iter().find(|it| it.line == line && it.file == file)
    }

    pub fn calls_at(&self, file: &str, line: u32) -> impl Iterator<Item = &Measured> {
        self.calls.iter().filter(move |it| it.line == line && it.file == file)
    }
}

impl File<'_> {
    pub(crate) fn token_starts(&self, routine: &Routine) -> Vec<u32> {
        let starts = self.tokens.after(routine.bytes.start).map(|it| it.1.start);
        starts.take_while(|&it| it < routine.bytes.end).collect()
    }

    /// What was measured of another text, whose loops stand on the same lines as this one's.
    pub fn recording_from(&self, measured: &Measurements) -> Recording {
        let (mut recording, mut before) = (self.recording(0, ""), BTreeMap::<_, usize>::new());
        recording.seconds = measured.seconds;
        for source in self.loops_in(&(0..u32::MAX)) {
            let keyword = self.token(source.bytes.start).start;
            let (file, line) = (self.name_at(keyword), self.line(keyword));
            let nth = before.entry((file.clone(), line)).and_modify(|it| *it += 1).or_default();
            let mut alike = measured.loops.iter().filter(|it| it.line == line && it.file == file);
            let Some(Measured { seconds, entries, trips, mut watched, .. }) =
                alike.nth(*nth).cloned()
            else {
                continue;
            };
            let (function, token) = self.spot(source.bytes.start);
            let dependences = watched.iter_mut().flat_map(|it| &mut it.dependences);
            for touch in dependences.flat_map(|it| [&mut it.first, &mut it.second]) {
                let mut all = self.tokens.after(0).map(|it| it.1.start);
                let is_there = |&at: &u32| {
                    self.line(at) == touch.line
                        && self.markup.routines.iter().any(|it| it.body.contains(&at))
                };
                (touch.function, touch.token) = self.spot(all.find(is_there).unwrap_or(keyword));
            }
            let counts = Counts { token, seconds, entries, trips, watched };
            recording.functions.entry(function).or_default().loops.push(counts);
        }
        recording
    }

    pub fn measurements(&self, recording: &Recording) -> Measurements {
        let mut all = Measurements { seconds: recording.seconds, ..Measurements::default() };
        let mut same = BTreeMap::new();
        for routine in &self.markup.routines {
            match recording.functions.get(&routine.name) {
                Some(it) if it.fingerprint == self.fingerprint(&routine.bytes) => {
                    same.insert(&routine.name, (routine, it, self.token_starts(routine)));
                }
                _ => all.changed.push(routine.name.clone()),
            }
        }
        let locate = |touch: &mut Touch| {
            let start = same.get(&touch.function).and_then(|it| it.2.get(touch.token));
            start.map(|&start| touch.line = self.line(start)).is_some()
        };
        for (routine, function, starts) in same.values() {
            let measured = |counts: &Counts, start, callee: &str| {
                let (&Counts { seconds, entries, trips, .. }, keyword) =
                    (counts, self.token(start).start);
                let watched = counts.watched.clone().and_then(|mut it| {
                    let is_current = it
                        .dependences
                        .iter_mut()
                        .flat_map(|it| [&mut it.first, &mut it.second])
                        .all(locate);
                    is_current.then_some(it)
                });
                let (file, line, function) =
                    (self.name_at(keyword), self.line(keyword), routine.name.clone());
                Measured {
                    start,
                    file,
                    line,
                    function,
                    callee: callee.into(),
                    seconds,
                    entries,
                    trips,
                    watched,
                }
            };
            let loops = self
                .loops_in(&routine.bytes)
                .map(|it| (self.token(it.bytes.start).start, it.bytes.start));
            let loops: BTreeMap<_, _> = loops.collect();
            all.loops.extend(
                function
                    .loops
                    .iter()
                    .filter_map(|it| Some(measured(it, *loops.get(starts.get(it.token)?)?, ""))),
            );
            all.calls.extend(function.calls.iter().filter_map(|it| {
                let start = *starts.get(it.token)?;
                let Call { name, .. } = self.markup.calls_in(&(start..start + 1)).first()?;
                Some(measured(it, start, name))
            }));
        }
        all
    }
}

impl Display for Touch {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(
            f,
            "`{}` was {} at line {}",
            self.name,
            if self.writes { "written" } else { "read" },
            self.line
        )
    }
}

impl Display for Dependence {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}, and in a later iteration {}, at the same address", self.first, self.second)
    }
}

impl Display for Watched {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match (self.dependences.first(), self.is_whole) {
            (Some(dependence), _) => write!(f, "a dependence occurred: {dependence}"),
            (None, true) => write!(f, "no dependence was seen in this file's memory accesses"),
            (None, false) => write!(f, "no dependence was seen in the first part of the run"),
        }
    }
}
