//! `docs/rules.md` is current, and leaves out no rule.

use std::fs;
use std::path::Path;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
/// The files that hold no rule.
const FRAMEWORK: [&str; 9] =
    ["lib", "mod", "groups", "plan", "planner", "price", "reference", "survey", "views"];

#[test]
fn the_page_is_current() {
    let (page, text) = (Path::new(CRATE).join("../../docs/rules.md"), parac_rules::reference());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&page, &text).unwrap();
    }
    assert!(fs::read_to_string(page).unwrap() == text, "run this test with UPDATE_DOCS=1");
}

#[test]
fn every_rule_has_its_section() {
    let text = parac_rules::reference();
    let files =
        ["src", "src/statements"].map(|it| fs::read_dir(Path::new(CRATE).join(it)).unwrap());
    for file in files.into_iter().flatten().map(|it| it.unwrap().path()).filter(|it| it.is_file()) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        assert!(FRAMEWORK.contains(&name) || text.contains(&format!("### {name}\n")), "{name}");
    }
}
