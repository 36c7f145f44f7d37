//! `parac advise`: parac proposes, and the user decides or adds a fact. Each answer is saved before
//! the next question.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use parac_advice::{Fact, Subject};

use crate::advice::proposals::{self, Proposal, Survey};
use crate::advice::with_file;
use crate::backend::words;
use crate::cleanup::{exit_code, supervise};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Options {
    /// The program's standard input, when it is verified [default: none]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
}

enum Reply {
    Saved(Fact),
    Skip,
    Quit,
}

pub fn advise(typed: &[OsString], arguments: &[OsString], options: &Options) -> Result<u8> {
    let mut session = super::open_sketched(typed)?;
    let status = super::check_sources(&session)?;
    if !status.success() {
        return Ok(exit_code(status));
    }
    if let Some(reason) = session.obstacle()? {
        bail!("no answer could help: {reason}");
    }
    let sources = session.sources.iter().filter(|it| session.saved.of(it).is_some());
    let mut surveys = sources.map(|it| Survey::new(&session, it)).collect::<Result<Vec<_>>>()?;
    ensure!(
        !surveys.is_empty(),
        "the dialogue needs a C or Fortran file of yours, given by its name"
    );
    tell(&crate::fortran::profile::hints(&session)?)?;
    let (mut skipped, mut last, mut said) = (Vec::new(), None, Vec::new());
    loop {
        let key = |(at, it): &(usize, &Proposal)| (*at, it.place.spot.clone());
        let mut open = proposals::open(&surveys);
        open.retain(|it| !skipped.contains(&key(it)));
        // After a fact, the same loop is shown with its result.
        let same = open.iter().copied().find(|it| Some(key(it)) == last);
        let Some((at, proposal)) = same.or_else(|| proposals::topmost(&open)) else {
            tell("\nNo place is left to decide.\n")?;
            break;
        };
        last = Some(key(&(at, proposal)));
        tell(&proposal.show())?;
        match discuss(&session, &surveys[at], proposal)? {
            Reply::Saved(fact) => {
                said.push(fact);
                session.saved.reload()?;
                surveys[at] = Survey::new(&session, &surveys[at].source)?;
            }
            Reply::Skip => skipped.extend(last.clone()),
            Reply::Quit => break,
        }
    }
    if said.is_empty() || !agrees("Verify and time the program now?")? {
        return Ok(0);
    }
    if said.contains(&Fact::Reorder) {
        tell("A reordered sum may differ from the serial one in its last digits.\n")?;
    }
    // In a process of its own, the program cannot take the dialogue's input.
    let input =
        options.input.as_ref().map(|it| File::open(it).with_context(|| it.display().to_string()));
    let mut verify = Command::new(std::env::current_exe()?);
    verify.args(words!["verify", ..typed, "--", ..arguments]);
    verify.stdin(input.transpose()?.map_or(Stdio::null(), Stdio::from));
    Ok(exit_code(supervise(&mut verify, |mut child| child.wait())?))
}

fn discuss(session: &Session, survey: &Survey, proposal: &Proposal) -> Result<Reply> {
    let stored =
        &session.saved.of(&survey.source).context("the source has no folder")?.answers_file;
    loop {
        let reply = ask("Your answer (or skip, quit)?")?;
        let fact = match reply.as_deref() {
            None | Some("quit") => return Ok(Reply::Quit),
            Some("skip") => return Ok(Reply::Skip),
            Some(text) => Fact::parse(text),
        };
        let Some(fact) = fact else {
            tell(&format!("Answer with skip, quit, {}.\n", Fact::FORMS))?;
            continue;
        };
        if !fact.is_decision() && proposal.place.spot.subject != Subject::Loop {
            tell("A fact is about a loop. Here, answer with accept, reject, serial or skip.\n")?;
            continue;
        }
        let answer = with_file(session, &survey.text, |file| {
            file.answer(stored.key.clone(), &proposal.place, fact)
        })?;
        let Some(answer) = answer else {
            tell("This loop uses no such name.\n")?;
            continue;
        };
        let watched = proposal.measured.iter().flat_map(|it| &it.watched);
        let contradiction =
            watched.flat_map(|it| &it.dependences).find(|it| answer.fact.is_contradicted_by(it));
        if answer.fact == Fact::Accept && !proposal.is_rewritten() {
            tell(
                "parac cannot prove that this is safe. State a fact that removes what is in the way.\n",
            )?;
        } else if proposal.facts.contains(&answer.fact) {
            tell("You have said that already.\n")?;
        } else if contradiction.map_or(Ok(true), |it| {
            agrees(&format!("The profile contradicts this: {it}.\nSave it all the same?"))
        })? {
            let outdated = survey.outdated.iter().find(|it| {
                (&it.function, &it.fact) == (&answer.function, &answer.fact)
                    && it.subject.noun() == answer.subject.noun()
            });
            stored.add_answer(&answer, outdated)?;
            tell(&format!("Saved in {}.\n", stored.path.display()))?;
            return Ok(Reply::Saved(answer.fact));
        }
    }
}

fn tell(text: &str) -> io::Result<()> {
    io::stdout().write_all(text.as_bytes())?;
    io::stdout().flush()
}

/// None at the end of the input. What comes from a pipe is shown, as a terminal would show it.
fn ask(question: &str) -> io::Result<Option<String>> {
    tell(&format!("{question} "))?;
    let mut line = Vec::new();
    let is_over = io::stdin().lock().read_until(b'\n', &mut line)? == 0;
    let reply = String::from_utf8_lossy(&line).trim().to_owned();
    if is_over || !io::stdin().is_terminal() {
        tell(&format!("{reply}\n"))?;
    }
    Ok((!is_over).then_some(reply))
}

fn agrees(question: &str) -> io::Result<bool> {
    Ok(matches!(ask(&format!("{question} (yes, no)"))?.as_deref(), Some("y" | "yes")))
}
