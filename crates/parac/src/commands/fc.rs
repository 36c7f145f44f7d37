//! `parac fc`: stands in for gfortran.

use std::ffi::OsString;

use anyhow::{Result, ensure};

use super::explain;
use crate::backend::{BackEnd, Compiler, words};
use crate::cleanup::{Unfinished, exit_code};
use crate::flags::{CommandLine, Goal};
use crate::fortran;
use crate::link::link;
use crate::session::Session;

pub fn fc(typed: Vec<OsString>) -> Result<u8> {
    let compiler = Compiler::for_fortran()?;
    let line = CommandLine::parse(fortran::joined(words![..&compiler.flags, ..typed]))?;
    let _until_the_end = Unfinished::new(line.outputs());
    Ok(exit_code(match line.goal {
        Goal::NoCode | Goal::Assembly => BackEnd::new(compiler)?.show(&line.words)?,
        Goal::Link => link(&Session::new(compiler, line)?)?,
        Goal::Object => {
            let session = Session::new(compiler, line)?;
            let status = session.back_end.show(&session.line.words)?;
            let sources =
                session.line.inputs().filter(|it| status.success() && fortran::is_source(it));
            let outputs = sources
                .map(|it| (it, session.line.output.clone().unwrap_or(fortran::object_name(it))));
            fortran::improve(&session, &Vec::from_iter(outputs.filter(|it| it.1.is_file())))?;
            status
        }
    }))
}

/// Explains Fortran sources by the reports in their objects.
pub fn explain(typed: &[OsString], options: &explain::Options) -> Result<u8> {
    if options.calls {
        return explain::calls_of_fortran(typed, options);
    }
    let session = super::open(typed)?;
    ensure!(
        session.sources.is_empty(),
        "explain C and Fortran files apart, or the program that they make"
    );
    match fortran::objects(&session)? {
        Ok(objects) => explain::explain(&words![..objects.values()], options),
        Err(status) => Ok(exit_code(status)),
    }
}
