//! What has been saved about the sources of a command, and how it enters their text.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use parac_advice::answers::Answer;
use parac_advice::clusters::Clusters;
use parac_advice::profile::{Measurements, Recording};
use parac_advice::{Fact, File, Spot};

use super::stored::{ANSWERS, PROFILE, Stored};
use super::with_file;
use crate::report::Times;
use crate::session::Session;
use crate::source::{Author, Language, Source};

/// Read once, so that all steps of a command agree.
#[derive(Default)]
pub struct Saved {
    by_position: BTreeMap<usize, Entry>,
    told: Mutex<BTreeSet<String>>,
}

pub struct Entry {
    pub answers_file: Stored,
    pub profile_file: Stored,
    pub clusters: Option<Clusters>,
    answers: Vec<(usize, Answer)>,
    recording: Option<Recording>,
}

/// What still holds of a source as it is now.
#[derive(Default)]
pub struct Current {
    pub facts: Vec<(Spot, Fact)>,
    pub outdated: Vec<Answer>,
    pub measured: Measurements,
}

impl Saved {
    /// A malformed `parac.toml` is an error. A profile is only evidence, so a build goes on without.
    pub fn load(sources: &[Source]) -> Result<Self> {
        let mut saved = Self::default();
        let is_c = |it: &&Source| matches!(it.language, Language::C | Language::PreprocessedC);
        for source in sources
            .iter()
            .filter(is_c)
            .filter(|it| it.author == Author::User && !it.input.is_stdin())
        {
            // A file that has no path, as behind `/dev/fd`, has no folder to search.
            let [Ok(answers_file), Ok(profile_file)] =
                [ANSWERS, PROFILE].map(|name| Stored::for_source(&source.file, name))
            else {
                continue;
            };
            let profile = profile_file
                .profile()
                .inspect_err(|it| saved.tell(format!("warning: {it:#}; the profile is not used")));
            let recording = profile.ok().and_then(|mut it| it.sources.remove(&profile_file.key));
            let (answers, clusters) = (answers_file.answers()?, answers_file.clusters()?);
            let entry = Entry { answers, clusters, recording, answers_file, profile_file };
            saved.by_position.insert(source.position, entry);
        }
        Ok(saved)
    }

    /// Reads the files again, and repeats no message.
    pub fn reload(&mut self) -> Result<()> {
        for entry in self.by_position.values_mut() {
            entry.answers = entry.answers_file.answers()?;
        }
        Ok(())
    }

    pub fn of(&self, source: &Source) -> Option<&Entry> {
        self.by_position.get(&source.position)
    }

    fn tell(&self, message: String) {
        if self.told.lock().unwrap_or_else(PoisonError::into_inner).insert(message.clone()) {
            eprintln!("parac: {message}");
        }
    }

    fn cluster_pragmas(&self, entry: &Entry, file: &File) -> String {
        let Some(clusters) = &entry.clusters else { return String::new() };
        let ((pragmas, lost), Stored { path, key }) =
            (file.cluster_pragmas(clusters), &entry.answers_file);
        if lost > 0 {
            self.tell(format!(
                "note: {}: {key} has changed at {lost} of the statements with a cluster, which lose it; \
                 save again from `parac view`",
                path.display()
            ));
        }
        pragmas
    }

    /// Tells the user of all that no longer holds.
    pub fn current(&self, source: &Source, file: &File) -> Current {
        let mut current = Current::default();
        let Some(entry) = self.of(source) else { return current };
        for (line, answer) in &entry.answers {
            match file.find(answer) {
                Ok(spot) => current.facts.push((spot, answer.fact.clone())),
                Err(why) => {
                    let (path, Answer { fact, function, file, .. }) =
                        (entry.answers_file.path.display(), answer);
                    self.tell(format!(
                        "warning: {path}:{line}: `{fact}` in `{function}` of {file} is not applied: {why}; \
                         answer again with `parac advise`, or delete the answer"
                    ));
                    current.outdated.push(answer.clone());
                }
            }
        }
        current.measured =
            entry.recording.as_ref().map(|it| file.measurements(it)).unwrap_or_default();
        if !current.measured.changed.is_empty() {
            let Stored { path, key } = &entry.profile_file;
            let names = current.measured.changed.join("`, `");
            self.tell(format!(
                "note: {} is not used for what has changed since in {key}: `{names}`",
                path.display()
            ));
        }
        current
    }
}

/// Preprocessed text, with the pragmas that say what is saved about it.
pub fn annotate(session: &Session, source: &Source, text: Vec<u8>) -> Result<Vec<u8>> {
    let says =
        |it: &&Entry| !it.answers.is_empty() || it.recording.is_some() || it.clusters.is_some();
    let Some(entry) = session.saved.of(source).filter(says) else { return Ok(text) };
    with_file(session, &text, |file| {
        let Current { facts, measured, .. } = session.saved.current(source, file);
        let clusters = session.saved.cluster_pragmas(entry, file);
        let times = Times(Vec::from_iter(entry.recording.as_ref().map(|_| measured.clone())));
        let counts = file.count_pragmas(|file, function, span| times.counts(file, function, span));
        [file.with_pragmas(&facts, &measured), (clusters + &counts).into_bytes()].concat()
    })
}

/// What the profile says of a source. None if there is none.
pub fn measurements(session: &Session, source: &Source) -> Result<Option<Measurements>> {
    if session.saved.of(source).is_none_or(|it| it.recording.is_none()) {
        return Ok(None);
    }
    let text = session.preprocess_plainly(source)?;
    with_file(session, &text, |file| Some(session.saved.current(source, file).measured))
}
