//! PARAC's constructs as nodes of the IR.

use parac_front::{Dialect, Masked, Preprocessor, parse_marked};
use parac_ir::{Function, Text, verify};

fn lower(text: &str) -> Function {
    let dialect = Dialect { preprocessor: Preprocessor::Gcc, flags: Vec::new() };
    let masked = Masked::new(text.as_bytes()).unwrap();
    parse_marked(&masked, &dialect).unwrap().unit.functions.remove(0)
}

#[test]
fn each_construct_is_a_node() {
    let Function { symbols, body, .. } = lower(
        "common int total, part[4];
        void f(int n) {
            parallel(n) { processor(1) { lock(total, part[n]) { total = n; } } }
            parallel_for (int i = 0; i < n; i++) part[i] = i;
        }",
    );
    assert_eq!(verify(&symbols, &body), Ok(()));
    let expected = "\
parallel i64(n):
  processor 1:
    lock &total, &part[i64(n) : 4]:
      *&total = n
init:
  i = 0
parallel_for while (i < n):
  *&part[i64(i) : 4] = i
step:
  i = (i + 1)
";
    assert_eq!(Text(&symbols, &body[..]).to_string(), expected);
}

#[test]
fn the_verifier_refuses_a_jump_out_of_a_process() {
    let function = lower("void f(void) { parallel(1) { for (;;) processor(0) { break; } } }");
    assert!(verify(&function.symbols, &function.body).is_err());
}
