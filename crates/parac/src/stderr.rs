//! Takes the place of the standard macros, which panic if standard error is full or closed. A
//! message that nobody can read must not change what a command does.

macro_rules! eprint {
    ($($message:tt)*) => {{
        _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!($($message)*));
    }};
}

macro_rules! eprintln {
    ($($message:tt)*) => {
        eprint!("{}\n", format_args!($($message)*))
    };
}
