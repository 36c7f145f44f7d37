//! The page's tables.

use super::runs::{
    COLD_TRAVERSAL, ELEMENTS, Machine, Network, RANKS, Results, SIZES, STEPS, Scheme, Step,
};
use crate::markdown::table;

/// With three digits, or more if they come before the point.
fn figure(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).max(0.0) as usize } else { 0 };
    format!("{value:.decimals$}")
}

fn cell(step: &Step) -> String {
    format!(
        "{} ms, {:.0}, {} kB",
        figure(step.seconds * 1e3),
        step.messages,
        figure(step.bytes / 1e3)
    )
}

pub fn targets(results: &Results) -> String {
    let gain = |size, figure: fn(&Step) -> f64| {
        let of = |scheme| figure(&results.of(size, Machine::Ranks, scheme)[COLD_TRAVERSAL]);
        of(Scheme::Paper) / of(Scheme::Home)
    };
    let mut rows = Vec::new();
    let mut row = |what: &str, value: f64, unit: &str, target: &str, is_met: bool| {
        let verdict = if is_met { "met" } else { "**missed**" };
        rows.push(vec![what.into(), format!("{value:.1}{unit}"), format!("{target}: {verdict}")]);
    };
    for size in SIZES {
        let what = format!(
            "A cold traversal of {size} parts on {RANKS} ranks, against the paper's scheme"
        );
        let (fewer, faster) = (gain(size, |it| it.messages), gain(size, |it| it.seconds));
        row(&what, fewer, "x fewer messages", "10x", fewer >= 10.0);
        row("", faster, "x as fast", "2x", faster >= 2.0);
    }
    for (name, from) in [("main", "`main`"), ("method", "a method"), ("each", "`parac_each`")] {
        let time = results.costs[name];
        row(&format!("A local call from {from}, sent and run"), time, " ns", "30 ns", time <= 30.0);
    }
    let bytes = results.costs["bytes"];
    row("An object beyond its state, among 1,000,000", bytes, " bytes", "48 bytes", bytes <= 48.0);
    table(["What", "Measured", "Target"], rows)
}

pub fn on_ranks(results: &Results) -> String {
    let row = |size: u32, (step, name): (usize, &str)| {
        let cells = Scheme::ALL.map(|scheme| cell(&results.of(size, Machine::Ranks, scheme)[step]));
        [size.to_string(), name.into()].into_iter().chain(cells).collect()
    };
    let rows =
        SIZES.iter().flat_map(|&size| STEPS.into_iter().enumerate().map(move |it| row(size, it)));
    table(["Parts", "Step"].into_iter().chain(Scheme::ALL.map(Scheme::name)), rows)
}

pub fn simulated(results: &Results) -> String {
    let mut rows = Vec::new();
    for (size, network) in SIZES.into_iter().flat_map(|size| Network::ALL.map(|it| (size, it))) {
        for elements in ELEMENTS.into_iter().filter(|it| [1, 8, 64].contains(it)) {
            let machine = Machine::Simulated(network, elements);
            let cells =
                Scheme::ALL.map(|scheme| cell(&results.of(size, machine, scheme)[COLD_TRAVERSAL]));
            let names = [size.to_string(), network.name().into(), elements.to_string()];
            rows.push(names.into_iter().chain(cells).collect());
        }
    }
    table(["Parts", "Network", "Elements"].into_iter().chain(Scheme::ALL.map(Scheme::name)), rows)
}
