//! Files that describe parac to other tools: `man`, shells and `pkg-config`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use crate::installed;

pub fn completions(shell: Shell, mut cli: Command) -> Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, "parac", &mut script);
    io::stdout().write_all(&script)?;
    Ok(0)
}

/// One page, with a part for each command.
pub fn manual(cli: Command) -> Result<u8> {
    let mut cli = cli.disable_help_subcommand(true);
    cli.build();
    let (whole, out) = (Man::new(cli.clone()), &mut io::stdout().lock());
    whole.render_title(out)?;
    whole.render_name_section(out)?;
    whole.render_synopsis_section(out)?;
    whole.render_options_section(out)?;
    for command in cli.get_subcommands() {
        let mut part = Roff::new();
        part.control("SH", [&*format!("PARAC {}", command.get_name().to_uppercase())]);
        let usage = command.clone().render_usage().to_string();
        part.text([bold(usage.trim_start_matches("Usage: "))]);
        let about = command.get_long_about().or(command.get_about());
        for paragraph in about.map(ToString::to_string).unwrap_or_default().split("\n\n") {
            part.control("PP", []).text([roman(paragraph)]);
        }
        part.to_writer(out)?;
        let mut options = Vec::new();
        Man::new(command.clone()).render_options_section(&mut options)?;
        out.write_all(String::from_utf8(options)?.replace(".SH ", ".SS ").as_bytes())?;
    }
    let settings = cli.get_after_help().map(ToString::to_string).unwrap_or_default();
    let mut part = Roff::new();
    part.control("SH", ["SETTINGS"]).control("nf", []).text([roman(settings)]).control("fi", []);
    part.to_writer(out)?;
    whole.render_version_section(out)?;
    Ok(0)
}

/// A folder with `parac.pc`, which names the header and the runtime in the user's cache.
pub fn pkg_config_folder() -> Result<PathBuf> {
    let escaped = |path: &Path| {
        let text = path.to_str().context("pkg-config needs a cache folder whose path is UTF-8")?;
        let escape = |it: char| {
            (it.is_ascii() && !it.is_ascii_alphanumeric() && !"/._-".contains(it)).then_some('\\')
        };
        anyhow::Ok(String::from_iter(
            text.chars().flat_map(|it| escape(it).into_iter().chain([it])),
        ))
    };
    let runtime = installed::runtime_object()?;
    let text = format!(
        "includedir={}\nlibdir={}\n\nName: parac\nDescription: {}\nVersion: {}\n\
         Cflags: -I${{includedir}}\nLibs: -L${{libdir}} -l:{} -pthread\n",
        escaped(&installed::include_folder()?)?,
        escaped(runtime.parent().context("no folder")?)?,
        "The header and the runtime of parac, for other compilers",
        env!("CARGO_PKG_VERSION"),
        runtime.file_name().unwrap_or_default().display(),
    );
    installed::folder_with("parac.pc", text.as_bytes())
}
