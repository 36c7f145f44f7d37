//! The reference of the rules, made of the comment that opens the file of each.

macro_rules! sources {
    ($($folder:literal $name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!($folder, $name, ".rs")))),*]
    };
}

const FOR_STATEMENTS: &[(&str, &str)] = &sources!["statements/" "independent", "statements/" "least_work", "statements/" "most_work", "statements/" "saved_cluster", "statements/" "proposed_cluster"];

const FOR_LOOPS: &[(&str, &str)] = &sources![
    "" "in_turn", "" "tiles", "" "products", "" "panels", "" "tables", "" "sweeps", "" "strips",
    "" "time_tiles", "" "neighbours", "" "halos", "" "serial_parts", "" "chunks", "" "ordered",
    "" "trials", "" "trees", "" "points", "" "lanes", "" "recurrences", "" "totals",
];

const FOR_RECURSIONS: &str = "
## For recursions

### goals

Recursive calls that keep apart run at the same time. See [goals](goals.md).
";

/// The text of `docs/rules.md`.
pub fn reference() -> String {
    let mut text = "# The rules

`parac explain` names the rules that fired at each place. (a) to (d) are those of APARAC. See
[statements](statements.md) for when they apply.

This page is made of the comments that open the files in `crates/rules/src`. After changing one, run
`UPDATE_DOCS=1 cargo test -p parac-rules`.
"
    .to_owned();
    for (title, rules) in [("statements", FOR_STATEMENTS), ("loops", FOR_LOOPS)] {
        text += &format!("\n## For {title}\n");
        for (name, source) in rules {
            text += &format!("\n### {name}\n\n");
            for line in source.lines().map_while(|it| it.strip_prefix("//!")) {
                text += line.strip_prefix(' ').unwrap_or(line);
                text.push('\n');
            }
        }
    }
    text + FOR_RECURSIONS
}
