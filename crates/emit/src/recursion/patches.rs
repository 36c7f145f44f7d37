//! Puts checkpoints and selections into functions, before their forms are copied.
//!
//! Their spans are those of the source, and the text may by now hold regions or charges. So a loop
//! is found by counting its keyword, which no charge has, and a statement by its bytes.

use super::inline::{Inline, Sums};
use super::sampled::Clauses;
use super::text::Definition;
use super::trial::enclosure;
use parac_ir::goals::{Check, Checkpoint, Fence, Recursion, Selection};
use parac_ir::markup::Bytes;
use std::collections::BTreeMap;

/// The same function in the source and in the text.
type Twins<'a> = [&'a Definition<'a>; 2];

pub fn apply(
    text: &[u8],
    definitions: [&[Definition]; 2],
    plans: &[Recursion],
    selections: &[Selection],
) -> Vec<u8> {
    let twins = |name: &str| {
        let [source, own] = definitions.map(|all| all.iter().find(|it| it.name() == name));
        Some([source?, own?])
    };
    // Plans that share a callee ask the same of it.
    let mut edits = BTreeMap::new();
    for (plan, fence) in plans.iter().filter_map(|it| Some((it, it.fence.as_ref()?))) {
        for it in &fence.checkpoints {
            let edit =
                twins(&it.function).and_then(|both| checkpoint(both, it, &test(plan, fence, it)));
            let (at, new) = edit.expect("a loop of the source is in the text");
            edits.insert((at, at), new.into_bytes());
        }
    }
    for it in selections {
        let Some(both @ [_, own]) = twins(&it.function) else { continue };
        if let Some(bytes) = statement(both, it.around.start..it.around.end)
            && !follows_pragma(own, bytes.start)
            && let Some(clauses) = Clauses::of(own, &bytes)
        {
            let moved = |offset: u32| bytes.start + (offset - it.around.start);
            let (place, test) = (moved(it.span.start)..moved(it.span.end), clauses.test.start);
            let checkpoint = edits.remove(&(test, test)).unwrap_or_default();
            edits.insert((bytes.start, bytes.end), clauses.twice(own, it, &place, &checkpoint));
        }
    }
    let (mut out, mut copied) = (Vec::new(), 0);
    for ((start, end), new) in edits {
        out.extend(&text[copied..start as usize]);
        out.extend(new);
        copied = end as usize;
    }
    [&out, &text[copied..]].concat()
}

fn test(plan: &Recursion, fence: &Fence, it: &Checkpoint) -> String {
    let test = match &it.check {
        Check::Nothing => "__parac_go_on(__parac_fence)".to_owned(),
        Check::Within(address) => {
            format!(
                "__parac_go_on_within(__parac_fence, {})",
                Inline(&it.symbols, Sums::Exact).value(address)
            )
        }
        Check::Renewal => {
            format!("(void)(__parac_fence = {})", enclosure(plan, fence, "__parac_fence.escape"))
        }
    };
    format!("__parac_is_fenced ? {test} : (void)0")
}

fn checkpoint([source, own]: Twins, it: &Checkpoint, test: &str) -> Option<(u32, String)> {
    let position = source.outline.tokens.partition_point(|token| token.start < it.span.start);
    let (keyword, tokens) = (source.word(position), &own.outline.tokens);
    let earlier = (0..position).filter(|&at| source.word(at) == keyword).count();
    let at = (0..tokens.len()).filter(|&at| own.word(at) == keyword).nth(earlier)?;
    let mut depth = 0;
    let before_test = match keyword {
        "do" => return Some((tokens[at].end, format!(" if ({test}, 0); else "))),
        "while" => at + 1,
        _ => (at..tokens.len()).find(|&at| {
            depth += i32::from(own.word(at) == "(") - i32::from(own.word(at) == ")");
            depth == 1 && own.word(at) == ";"
        })?,
    };
    let missing = if own.word(before_test + 1) == ";" { "1" } else { "" };
    Some((tokens[before_test].end, format!("{test}, {missing}")))
}

/// One such as `GCC unroll` needs its loop next.
fn follows_pragma(definition: &Definition, start: u32) -> bool {
    let tokens = &definition.outline.tokens;
    let previous = &tokens[tokens.partition_point(|it| it.start < start) - 1];
    String::from_utf8_lossy(definition.source(&(previous.end..start))).contains("pragma")
}

/// None if a function has the statement's bytes twice, or the text no longer has them.
fn statement(both: Twins, bytes: Bytes) -> Option<Bytes> {
    let wanted = both[0].source(&bytes);
    let [source, own] = both.map(|it| {
        let mut starts = it.outline.tokens.iter().map(|token| token.start);
        let mut next = || starts.find(|&at| it.text[at as usize..].starts_with(wanted));
        next().filter(|_| next().is_none())
    });
    source.and(own).map(|start| start..start + wanted.len() as u32)
}
