//! What an installation has besides the programs.

use crate::{Project, assert_has};

#[test]
fn the_manual_has_every_command_and_option() {
    let project = Project::with(&[]);
    let page = project.shell("parac manual | MANWIDTH=200 man --warnings -l -");
    assert_eq!(page.stderr, "");
    let help = project.succeeds("parac --help");
    let commands = help.split("\n\n").find_map(|it| it.strip_prefix("Commands:\n")).unwrap();
    let names = commands.lines().filter(|it| !it.starts_with("   "));
    for name in names.filter_map(|it| it.split_whitespace().next()).filter(|&it| it != "help") {
        assert_has(&page.stdout, &format!("\nPARAC {}\n", name.to_uppercase()));
    }
    for part in ["--simulate", "-fparac-check", "PARAC_THREADS"] {
        assert_has(&page.stdout, part);
    }
}

#[test]
fn shells_complete_commands_and_options() {
    let project = Project::with(&[]);
    let script = r#". <(parac completions bash)
        offer() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _parac parac "${@: -1}" "${@: -2:1}"; echo $COMPREPLY; }
        offer parac expl; offer parac run --sim; offer parac translate --to op"#;
    assert_eq!(project.succeeds(script), "explain\n--simulate\nopenmp\n");
    assert_has(&project.succeeds("parac completions zsh"), "#compdef parac");
    assert_has(&project.succeeds("parac completions fish"), "complete -c parac");
}

#[test]
fn pkg_config_lets_another_compiler_use_the_runtime() {
    let program = "#include <parac.h>\nint main(void) { return parac_count() != 3; }";
    Project::with(&[("a.c", program)]).succeeds(
        r#"export XDG_CACHE_HOME="$PWD/my #1 cache"
           eval "gcc a.c $(PKG_CONFIG_PATH=$(parac path pkgconfig) pkg-config --cflags --libs parac)"
           PARAC_THREADS=3 ./a.out"#,
    );
}
