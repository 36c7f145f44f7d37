//! Generates the bindings to the system's libisl.

use std::{env, path::PathBuf};

const HEADERS: &str = "aff ast ast_build constraint id ilp map options schedule schedule_node set space union_map union_set val";

fn main() {
    let includes: String =
        HEADERS.split(' ').map(|name| format!("#include <isl/{name}.h>\n")).collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    bindgen::builder()
        .header_contents("isl.h", &includes)
        .allowlist_function("isl_.*")
        .blocklist_function(".*(print|dump|file).*")
        .allowlist_var("ISL_ON_ERROR_CONTINUE")
        .prepend_enum_name(false)
        .layout_tests(false)
        .generate()
        .expect("parac needs isl's headers: install libisl-dev")
        .write_to_file(out.join("bindings.rs"))
        .expect("OUT_DIR is writable");
    println!("cargo::rustc-link-lib=isl");
    println!("cargo::rerun-if-changed=build.rs");
}
