//! The `parac` command.

fn main() -> std::process::ExitCode {
    parac::main(std::env::args_os().skip(1))
}
