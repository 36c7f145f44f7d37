//! Each folder's mean speed-ups over the first compiler, as bars in SVG.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::contender::{Contender, Role};
use crate::report::{Row, geometric_mean};

const SIZE: (u32, u32) = (760, 320);
const FONT: (&str, u32) = ("sans-serif", 15);
/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const PARAC_COLOURS: [RGBColor; 2] = [RGBColor(0, 114, 178), RGBColor(86, 180, 233)];
const PEER_COLOURS: [RGBColor; 4] =
    [RGBColor(170, 170, 170), RGBColor(230, 159, 0), RGBColor(0, 158, 115), BLACK];

pub fn render(contenders: &[Contender], rows: &[Row]) -> Result<String> {
    let groups: Vec<_> = rows.chunk_by(|a, b| a.program.group == b.program.group).collect();
    let bars = |contender: usize| -> Vec<(f64, f64)> {
        let places = (0..).map(f64::from).zip(&groups);
        places.filter_map(|(place, group)| Some((place, speed_up(group, contender)?))).collect()
    };
    let highest = (0..contenders.len()).flat_map(bars).map(|bar| bar.1).fold(1.0, f64::max);

    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .margin(10)
            .x_label_area_size(28)
            .y_label_area_size(56)
            .build_cartesian_2d(-0.5..groups.len() as f64 - 0.5, 0.0..highest * 1.12)?;
        let folder = |place: &f64| {
            let group = groups.get(*place as usize).filter(|_| place.fract() == 0.0);
            group.map(|it| it[0].program.group.clone()).unwrap_or_default()
        };
        chart
            .configure_mesh()
            .disable_mesh()
            .label_style(FONT)
            .x_labels(groups.len() + 1)
            .x_label_formatter(&folder)
            .y_labels(6)
            .y_label_formatter(&|value| format!("{value}x"))
            .y_desc(format!("speed-up over {}", contenders[0].name))
            .draw()?;

        let width = 0.88 / contenders.len() as f64;
        let above = TextStyle::from(FONT).pos(Pos::new(HPos::Center, VPos::Bottom));
        for (index, contender) in contenders.iter().enumerate() {
            let palette: &[_] =
                if contender.role == Role::Parac { &PARAC_COLOURS } else { &PEER_COLOURS };
            let alike = contenders[..index].iter().filter(|it| it.role == contender.role).count();
            let fill = palette[alike % palette.len()].filled();
            let left = (index as f64 - contenders.len() as f64 / 2.0) * width;
            let bar = |(place, value): (f64, f64)| {
                Rectangle::new([(place + left, 0.0), (place + left + width, value)], fill)
            };
            let label = |(place, value): (f64, f64)| {
                let top = (place + left + width / 2.0, value + highest / 100.0);
                Text::new(format!("{value:.1}"), top, above.clone())
            };
            chart
                .draw_series(bars(index).into_iter().map(bar))?
                .label(&contender.name)
                .legend(move |(x, y)| Rectangle::new([(x, y - 6), (x + 16, y + 6)], fill));
            chart.draw_series(bars(index).into_iter().map(label))?;
        }
        let corner = SeriesLabelPosition::UpperRight;
        chart.configure_series_labels().position(corner).label_font(FONT).draw()?;
        area.present()?;
    }
    Ok(svg)
}

fn speed_up(rows: &[Row], contender: usize) -> Option<f64> {
    let ratio = |row: &Row| {
        Some(row.outcomes[0].valid_seconds()? / row.outcomes[contender].valid_seconds()?)
    };
    geometric_mean(&rows.iter().filter_map(ratio).collect::<Vec<_>>())
}
