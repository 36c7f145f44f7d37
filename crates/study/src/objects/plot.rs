//! The page's plot: the virtual time of a traversal against the elements.

use anyhow::Result;
use plotters::prelude::*;

use super::runs::{
    COLD_TRAVERSAL, ELEMENTS, Machine, Network, Results, SIZES, Scheme, WARM_TRAVERSAL,
};
use crate::plot::{Area, COLOURS, Line, chart_on, draw_lines, grid};

pub fn times(results: &Results) -> Result<String> {
    let rounds = [(COLD_TRAVERSAL, "cold"), (WARM_TRAVERSAL, "warm")];
    let mut panels = Vec::new();
    for size in SIZES {
        panels
            .extend(Network::ALL.iter().flat_map(|&network| rounds.map(|it| (size, network, it))));
    }
    grid(&panels, panels.len() / SIZES.len(), |&(size, network, (step, round)), area| {
        let point = |scheme, elements: u32| {
            let step = results.of(size, Machine::Simulated(network, elements), scheme)[step];
            (elements.into(), step.seconds * 1e3)
        };
        let line = |(scheme, colour): (Scheme, _)| {
            (scheme.name(), colour, ELEMENTS.map(|it| point(scheme, it)).into())
        };
        let lines = Scheme::ALL.into_iter().zip(COLOURS).map(line).collect();
        draw(&format!("{size} parts, {} network, {round}", network.name()), lines, area)
    })
}

fn draw(caption: &str, lines: Vec<Line>, area: &Area) -> Result<()> {
    let times = lines.iter().flat_map(|it| &it.2).map(|point| point.1);
    let (lowest, highest) = (times.clone().fold(f64::MAX, f64::min), times.fold(0.0, f64::max));
    let ticks: Vec<f64> =
        ELEMENTS.into_iter().filter(|it| it.is_power_of_two()).map(f64::from).collect();
    let element_axis = (ticks[0]..ticks[ticks.len() - 1]).log_scale().with_key_points(ticks);
    // The room above the lines is for the legend.
    let time_axis = (lowest * 0.8..highest * (highest / lowest).powf(0.6)).log_scale();
    let mut chart = chart_on(area, caption).build_cartesian_2d(element_axis, time_axis)?;
    draw_lines(&mut chart, ["elements", "virtual time, ms"], "", lines)
}
