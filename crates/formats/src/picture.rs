//! `.png`: curves in one dimension, and else a map of colours with its scale.

use std::convert::Infallible;
use std::fs::File;
use std::io::BufWriter;

use colorous::{CATEGORY10, Color, VIRIDIS};
use embedded_graphics::mono_font::{MonoTextStyle, iso_8859_7::FONT_9X15};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Line, PrimitiveStyle, Rectangle};
use embedded_graphics::text::{Alignment, Baseline, Text, TextStyleBuilder};

use crate::Result;
use crate::field::{Axis, Fields, Slice};

/// In pixels: the plot's longer side, and the room around it.
const SIDE: f64 = 512.0;
const LEFT: i32 = 110;
const TOP: i32 = 40;
const BOTTOM: i32 = 60;

pub fn write(file: File, fields: &Fields, slice: Slice) -> Result<()> {
    let canvas = if fields.mesh.axes.len() == 1 { curves(fields) } else { map(fields, slice) };
    let mut encoder =
        png::Encoder::new(BufWriter::new(file), canvas.size.width, canvas.size.height);
    encoder.set_color(png::ColorType::Rgb);
    let mut image = encoder.write_header()?;
    image.write_image_data(canvas.pixels.as_flattened())?;
    Ok(image.finish()?)
}

fn curves(fields: &Fields) -> Canvas {
    let axis = &fields.mesh.axes[0];
    let across = Scale::along(axis, 1.25 * SIDE);
    let up = Scale::of((0..fields.names.len()).flat_map(|it| fields.values(it)), 0.75 * SIDE);
    let mut canvas = Canvas::framed(&across, &up, 50, [&axis.name, ""]);
    let mut legend = Point::new(LEFT, TOP / 2);
    for (field, name) in fields.names.iter().enumerate() {
        let (ink, mut latest) = (ink(CATEGORY10[field % CATEGORY10.len()]), None);
        for (&position, value) in axis.nodes.iter().zip(fields.values(field)) {
            let point =
                Point::new(LEFT + across.pixel(position), TOP + up.pixels - 1 - up.pixel(value));
            canvas.line(latest.replace(point).unwrap_or(point), point, ink, 2);
        }
        legend = canvas.text(name, legend, Alignment::Left, ink) + Point::new(20, 0);
    }
    canvas
}

fn map(fields: &Fields, slice: Slice) -> Canvas {
    let mesh = &fields.mesh;
    let is_cut = mesh.axes.len() == 3;
    let shown = Vec::from_iter((0..mesh.axes.len()).filter(|&it| !is_cut || it != slice.axis));
    let [first, second] = [0, 1].map(|it| &mesh.axes[shown[it]]);
    let aspect =
        (Scale::along(first, 1.0).width() / Scale::along(second, 1.0).width()).clamp(0.4, 4.0);
    let (across, up) = (
        Scale::along(first, SIDE * aspect.min(1.5)),
        Scale::along(second, SIDE * aspect.min(1.5) / aspect),
    );
    let start = if is_cut { slice.node * mesh.stride(slice.axis) } else { 0 };
    let (columns, rows) = (across.nearest_nodes(first.nodes), up.nearest_nodes(second.nodes));
    let node = |column: &usize, row: &usize| {
        start + column * mesh.stride(shown[0]) + row * mesh.stride(shown[1])
    };
    // In the order of the field's own values.
    let mut nodes = columns
        .iter()
        .flat_map(|column| rows.iter().map(move |row| node(column, row)))
        .enumerate()
        .collect::<Vec<_>>();
    nodes.sort_by_key(|it| it.1);
    let (mut values, mut rest) = (vec![0.0; nodes.len()], &nodes[..]);
    for slab in mesh.slabs() {
        let (first, end) = (slab.start * mesh.stride(0), slab.end * mesh.stride(0));
        let own;
        (own, rest) = rest.split_at(rest.partition_point(|it| it.1 < end));
        let slab = if own.is_empty() { Vec::new() } else { fields.slab(0, slab) };
        own.iter().for_each(|&(pixel, node)| values[pixel] = slab[node - first]);
    }

    let colours = Scale::of(values.iter().copied(), up.pixels.into());
    let mut canvas = Canvas::framed(&across, &up, 160, [&first.name, &second.name]);
    let bottom = TOP + up.pixels - 1;
    let pixels = values.iter().zip(0..).map(|(&value, at)| {
        let colour = ink(VIRIDIS.eval_continuous(colours.share(value)));
        Pixel(Point::new(LEFT + at / up.pixels, bottom - at % up.pixels), colour)
    });
    let Ok(()) = canvas.draw_iter(pixels);
    let bar = LEFT + across.pixels + 24;
    for row in 0..up.pixels {
        let colour = ink(VIRIDIS.eval_rational(row as usize, up.pixels as usize));
        canvas.line(Point::new(bar, bottom - row), Point::new(bar + 19, bottom - row), colour, 1);
    }
    canvas.ruler(&colours, Point::new(bar + 20, bottom), Point::new(1, 0));
    let cut = mesh
        .axes
        .get(slice.axis)
        .filter(|_| is_cut)
        .map(|it| format!(" at {} = {}", it.name, it.nodes[slice.node] as f32));
    let title = fields.names[0].clone() + &cut.unwrap_or_default();
    canvas.text(
        &title,
        Point::new(LEFT + across.pixels / 2, TOP / 2),
        Alignment::Center,
        Rgb888::BLACK,
    );
    canvas
}

fn ink(Color { r, g, b }: Color) -> Rgb888 {
    Rgb888::new(r, g, b)
}

/// An interval of values, laid over some pixels.
struct Scale {
    low: f64,
    high: f64,
    pixels: i32,
}

impl Scale {
    fn along(axis: &Axis, pixels: f64) -> Self {
        Self { low: axis.nodes[0], high: axis.nodes[axis.nodes.len() - 1], pixels: pixels as i32 }
    }

    fn of(values: impl Iterator<Item = f64>, pixels: f64) -> Self {
        let (low, high) =
            values.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
        let is_flat = high - low <= (1e-9 * high.abs()).max(1e-290);
        let margin = if is_flat { (0.01 * high.abs()).max(1.0) } else { 0.0 };
        Self {
            low: (low - margin).max(-1e307),
            high: (high + margin).min(1e307),
            pixels: pixels as i32,
        }
    }

    fn width(&self) -> f64 {
        self.high - self.low
    }

    fn share(&self, value: f64) -> f64 {
        ((value - self.low) / self.width()).clamp(0.0, 1.0)
    }

    fn pixel(&self, value: f64) -> i32 {
        (self.share(value) * f64::from(self.pixels - 1)).round() as i32
    }

    fn nearest_nodes(&self, nodes: &[f64]) -> Vec<usize> {
        let nearest = |pixel: i32| {
            let position = self.low + self.width() * f64::from(pixel) / f64::from(self.pixels - 1);
            let above = nodes.partition_point(|&it| it < position).clamp(1, nodes.len() - 1);
            above - usize::from(position - nodes[above - 1] < nodes[above] - position)
        };
        (0..self.pixels).map(nearest).collect()
    }

    /// Round values, with no more digits than tell them apart.
    fn ticks(&self) -> impl Iterator<Item = (i32, String)> {
        let least = self.width() / 6.0;
        let exponent = least.log10().floor();
        let step = [1.0, 2.0, 5.0, 10.0]
            .map(|it| it * 10f64.powf(exponent))
            .into_iter()
            .find(|&it| it >= least)
            .unwrap_or(least);
        let (first, last) =
            ((self.low / step - 1e-6).ceil() as i64, (self.high / step + 1e-6).floor() as i64);
        let (finest, size) =
            ((1.01 * step).log10().floor(), self.low.abs().max(self.high.abs()).log10().floor());
        (first..=last).map(move |it| it as f64 * step).map(move |value| {
            let label = match size {
                _ if value == 0.0 => "0".into(),
                -3.0..=5.0 => format!("{value:.*}", -finest as usize),
                _ => format!("{value:.*e}", (size - finest) as usize),
            };
            (self.pixel(value), label)
        })
    }
}

struct Canvas {
    size: Size,
    pixels: Vec<[u8; 3]>,
}

impl Canvas {
    /// With two named axes, and some room to their right.
    fn framed(across: &Scale, up: &Scale, room: i32, names: [&str; 2]) -> Self {
        let size =
            Size::new((LEFT + across.pixels + room) as u32, (TOP + up.pixels + BOTTOM) as u32);
        let mut canvas = Self { size, pixels: vec![[255; 3]; (size.width * size.height) as usize] };
        let (right, bottom) = (LEFT + across.pixels, TOP + up.pixels);
        let frame =
            Rectangle::with_corners(Point::new(LEFT - 1, TOP - 1), Point::new(right, bottom));
        let Ok(()) =
            frame.into_styled(PrimitiveStyle::with_stroke(Rgb888::BLACK, 1)).draw(&mut canvas);
        canvas.ruler(across, Point::new(LEFT, bottom), Point::new(0, 1));
        canvas.ruler(up, Point::new(LEFT - 1, bottom - 1), Point::new(-1, 0));
        canvas.text(
            names[0],
            Point::new((LEFT + right) / 2, bottom + 42),
            Alignment::Center,
            Rgb888::BLACK,
        );
        canvas.text(
            names[1],
            Point::new(LEFT / 4, (TOP + bottom) / 2),
            Alignment::Center,
            Rgb888::BLACK,
        );
        canvas
    }

    /// The ticks point outward, from a line that runs right or up from the origin.
    fn ruler(&mut self, scale: &Scale, origin: Point, outward: Point) {
        let (along, alignment, gap) = match outward.x {
            0 => (Point::new(1, 0), Alignment::Center, 17),
            1 => (Point::new(0, -1), Alignment::Left, 9),
            _ => (Point::new(0, -1), Alignment::Right, 9),
        };
        for (pixel, label) in scale.ticks() {
            let foot = origin + along * pixel;
            self.line(foot, foot + outward * 5, Rgb888::BLACK, 1);
            self.text(&label, foot + outward * gap, alignment, Rgb888::BLACK);
        }
    }

    fn line(&mut self, from: Point, to: Point, ink: Rgb888, width: u32) {
        let Ok(()) =
            Line::new(from, to).into_styled(PrimitiveStyle::with_stroke(ink, width)).draw(self);
    }

    /// Gives where more text would go.
    fn text(&mut self, text: &str, at: Point, alignment: Alignment, ink: Rgb888) -> Point {
        let style = TextStyleBuilder::new().alignment(alignment).baseline(Baseline::Middle).build();
        let Ok(end) =
            Text::with_text_style(text, at, MonoTextStyle::new(&FONT_9X15, ink), style).draw(self);
        end
    }
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        self.size
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(
        &mut self,
        pixels: I,
    ) -> std::result::Result<(), Infallible> {
        let bounds = self.bounding_box();
        for Pixel(at, ink) in pixels.into_iter().filter(|it| bounds.contains(it.0)) {
            self.pixels[(at.y * self.size.width as i32 + at.x) as usize] =
                [ink.r(), ink.g(), ink.b()];
        }
        Ok(())
    }
}
