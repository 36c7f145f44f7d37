//! The page's plots, as SVG.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::ranged1d::ValueFormatter;
use plotters::prelude::*;

use crate::design::{Case, Dispatch, PLACED_KERNEL, Placement, Policy, RATES};
use crate::results::{Results, Sample};

const PANEL: (u32, u32) = (330, 300);
const FONT: &str = "sans-serif";

/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
pub const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 114, 178), RGBColor(230, 159, 0), RGBColor(0, 158, 115), BLACK];

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Line = (&'static str, RGBColor, Vec<(f64, f64)>);

/// One quantity of one case, against the rate.
struct Panel {
    case: Case,
    rates: &'static [u32],
    label: &'static str,
    value: fn(&Sample) -> f64,
}

const TIME: &str = "mean virtual time, µs";

pub fn times(results: &Results, placement: Placement) -> Result<String> {
    let panel = |case| Panel { case, rates: &RATES, label: TIME, value: Sample::time };
    row(results, &Case::each_program(placement).map(panel))
}

pub fn low_rates(results: &Results) -> Result<String> {
    let rates = &RATES[..RATES.partition_point(|&percent| percent <= 10)];
    let panel = |label, value| Panel { case: PLACED_KERNEL, rates, label, value };
    let panels = [
        panel(TIME, Sample::time as fn(&Sample) -> f64),
        panel("variance, µs²", Sample::variance),
        panel("worst seed's time, µs", Sample::worst_time),
    ];
    row(results, &panels)
}

fn row(results: &Results, panels: &[Panel]) -> Result<String> {
    grid(panels, panels.len(), |panel, area| panel.draw(results, area))
}

pub fn grid<T>(
    panels: &[T],
    columns: usize,
    draw: impl Fn(&T, &Area) -> Result<()>,
) -> Result<String> {
    let (mut svg, rows) = (String::new(), panels.len().div_ceil(columns));
    {
        let size = (PANEL.0 * columns as u32, PANEL.1 * rows as u32);
        let whole = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        whole.fill(&WHITE)?;
        for (panel, area) in panels.iter().zip(whole.split_evenly((rows, columns))) {
            draw(panel, &area)?;
        }
        whole.present()?;
    }
    Ok(svg)
}

impl Panel {
    fn draw(&self, results: &Results, area: &Area) -> Result<()> {
        let value = |dispatch| (self.value)(results.sample(self.case, dispatch));
        let line = |at: &dyn Fn(u32) -> Dispatch| -> Vec<(f64, f64)> {
            self.rates.iter().map(|&percent| (percent.into(), value(at(percent)))).collect()
        };
        let of = |(policy, colour): (Policy, _)| (policy.name(), colour, line(&|it| policy.at(it)));
        let mut lines: Vec<Line> = Policy::ALL.into_iter().zip(COLOURS).map(of).collect();
        lines.push(("steal", BLACK, line(&|_| Dispatch::Steal)));
        let highest = lines.iter().flat_map(|it| &it.2).map(|point| point.1).fold(0.0, f64::max);

        let rates: Vec<f64> = self.rates.iter().map(|&percent| percent.into()).collect();
        let rate_axis = (rates[0]..rates[rates.len() - 1]).log_scale().with_key_points(rates);
        // The room above the lines is for the legend.
        let value_axis = 0.0..highest * 1.55;
        let mut chart =
            chart_on(area, &self.case.to_string()).build_cartesian_2d(rate_axis, value_axis)?;
        draw_lines(&mut chart, ["dispatch rate", self.label], "%", lines)
    }
}

pub fn chart_on<'a, 'b>(
    area: &'a Area<'b>,
    caption: &str,
) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder
        .caption(caption, (FONT, 18))
        .margin(8)
        .margin_right(20)
        .x_label_area_size(38)
        .y_label_area_size(56);
    builder
}

/// With the axes, their titles and the legend.
pub fn draw_lines<'a, 'b: 'a, X, Y>(
    chart: &mut ChartContext<'a, SVGBackend<'b>, Cartesian2d<X, Y>>,
    [x_title, y_title]: [&str; 2],
    x_unit: &str,
    lines: Vec<Line>,
) -> Result<()>
where
    X: Ranged<ValueType = f64> + ValueFormatter<f64>,
    Y: Ranged<ValueType = f64> + ValueFormatter<f64>,
{
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .label_style((FONT, 14))
        .y_labels(7)
        .x_label_formatter(&|value| format!("{value:.0}{x_unit}"))
        .y_label_formatter(&|value| format!("{value:.0}"))
        .x_desc(x_title)
        .y_desc(y_title)
        .draw()?;
    for (name, colour, points) in lines {
        let stroke = colour.stroke_width(2);
        chart
            .draw_series(LineSeries::new(points, stroke))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], stroke));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .margin(4)
        .label_font((FONT, 14))
        .background_style(WHITE)
        .draw()?;
    Ok(())
}
