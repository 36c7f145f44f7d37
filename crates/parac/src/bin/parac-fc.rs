//! `parac fc` as one word, for build systems that take only a program's name.

fn main() -> std::process::ExitCode {
    parac::main(["fc".into()].into_iter().chain(std::env::args_os().skip(1)))
}
