//! Tables, and the marked parts of a page that hold them.

use anyhow::{Context, Result};

pub fn table(
    header: impl IntoIterator<Item = impl Into<String>>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let header: Vec<String> = header.into_iter().map(Into::into).collect();
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = format!("{}|\n", "|---".repeat(header.len()));
    [line(header), rule].into_iter().chain(rows.into_iter().map(line)).collect()
}

/// Replaces what stands between `<!-- generated: NAME -->` and `<!-- end: NAME -->`.
pub fn replace_part(page: &str, name: &str, text: &str) -> Result<String> {
    let (start, end) = (format!("<!-- generated: {name} -->"), format!("<!-- end: {name} -->"));
    let (before, rest) = page.split_once(&start).with_context(|| format!("no `{start}`"))?;
    let (_, after) = rest.split_once(&end).with_context(|| format!("no `{end}`"))?;
    Ok(format!("{before}{start}\n\n{text}\n{end}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_marked_part_changes() {
        let page = "Before\n<!-- generated: a -->\nold\n<!-- end: a -->\nAfter\n";
        let new = replace_part(page, "a", "new\n").unwrap();
        assert_eq!(new, "Before\n<!-- generated: a -->\n\nnew\n\n<!-- end: a -->\nAfter\n");
        assert_eq!(replace_part(&new, "a", "new\n").unwrap(), new);
    }

    #[test]
    fn a_lost_mark_does_not_swallow_the_text_after_it() {
        let page = "<!-- generated: a -->\nProse\n<!-- generated: b -->\n<!-- end: b -->\n";
        assert_eq!(replace_part(page, "a", "").unwrap_err().to_string(), "no `<!-- end: a -->`");
    }
}
