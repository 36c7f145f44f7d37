//! The recursions of `goals.parac` with Rayon's `join`, and no cutoff.

use std::hint::black_box;
use std::ops::Range;
use std::time::Instant;

const RUNS: usize = 9;

fn fibonacci(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let (a, b) = rayon::join(|| fibonacci(n - 1), || fibonacci(n - 2));
    a + b
}

type Tree = Option<Box<Node>>;

struct Node {
    left: Tree,
    right: Tree,
    value: u64,
}

fn full_tree(depth: u64) -> Tree {
    let below = || full_tree(depth - 1);
    (depth > 0).then(|| Box::new(Node { left: below(), right: below(), value: depth }))
}

fn sum(tree: &Tree) -> u64 {
    let Some(node) = tree else { return 0 };
    let (a, b) = rayon::join(|| sum(&node.left), || sum(&node.right));
    node.value + a + b
}

fn child_of(parent: u64, child: u64) -> u64 {
    let hash = parent.wrapping_add((child + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let hash = (hash ^ hash >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let hash = (hash ^ hash >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    hash ^ hash >> 31
}

/// The size of the subtrees of these children.
fn search(parent: u64, Range { start, end }: Range<u64>) -> u64 {
    if end - start == 1 {
        let node = child_of(parent, start);
        return if node & 0xffff >= 16370 { 1 } else { 1 + search(node, 0..4) };
    }
    let middle = start.midpoint(end);
    let (a, b) = rayon::join(|| search(parent, start..middle), || search(parent, middle..end));
    a + b
}

fn time(name: &str, recursion: impl Fn() -> u64) {
    let mut runs = [(); RUNS].map(|()| {
        let start = Instant::now();
        let result = recursion();
        (start.elapsed().as_nanos(), result)
    });
    runs.sort_unstable();
    let (time, result) = runs[RUNS / 2];
    println!("{name} {time}\n{name}_result {result}");
}

fn main() {
    rayon::ThreadPoolBuilder::new().stack_size(256 << 20).build_global().unwrap();
    let tree = full_tree(22);
    time("fibonacci", || fibonacci(black_box(35)));
    time("sum", || sum(black_box(&tree)));
    time("search", || search(0, 0..black_box(20000)));
}
