//! Prints the IR of preprocessed C:
//!
//! ```text
//! gcc -E file.c | cargo run -p parac-front --example print_ir -- gcc [FLAGS]
//! ```

use parac_front::{Dialect, Preprocessor};
use parac_ir::Text;
use std::error::Error;
use std::io::Read;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let preprocessor = match arguments.next().as_deref() {
        Some("gcc") => Preprocessor::Gcc,
        Some("clang") => Preprocessor::Clang,
        _ => return Err("usage: print_ir gcc|clang [FLAGS] < PREPROCESSED".into()),
    };
    let dialect = Dialect { preprocessor, flags: arguments.collect() };
    let mut text = Vec::new();
    std::io::stdin().read_to_end(&mut text)?;
    let print = move || -> Result<(), String> {
        let unit = parac_front::parse(&text, &dialect).map_err(|it| it.to_string())?;
        for function in &unit.functions {
            let reason = function.untouchable.as_ref().map(|it| format!(" (untouchable: {it})"));
            println!("== {}{}", function.name, reason.unwrap_or_default());
            println!("{}", Text(&function.symbols, &function.body[..]));
            parac_ir::verify(&function.symbols, &function.body).map_err(|it| it.to_string())?;
        }
        Ok(())
    };
    let worker = std::thread::Builder::new().stack_size(256 << 20).spawn(print)?;
    Ok(worker.join().map_err(|_| "the front end panicked")??)
}
