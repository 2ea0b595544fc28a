//! Styles and axes common to all plots.

use std::ops::Range;

use itertools::Itertools;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

/// The Okabe-Ito palette, which is color-blind safe.
pub const COLORS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
];

pub const FONT: (&str, u32) = ("sans-serif", 16);

pub type DrawResult<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// Draws labeled axes that span `x_values` and `y_range`.
pub fn draw_axes<'a, 'b>(
    area: &'a DrawingArea<SVGBackend<'b>, Shift>,
    axis_labels: [&str; 2],
    x_values: impl Iterator<Item = f64>,
    y_range: Range<f64>,
) -> DrawResult<Chart<'a, 'b>> {
    let (first, last) = x_values.minmax().into_option().unwrap_or((0.0, 1.0));
    let mut chart = ChartBuilder::on(area)
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(56)
        .build_cartesian_2d(first..last, y_range)?;
    let format_integer = |value: &f64| format!("{value:.0}");
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_labels(10)
        .y_labels(7)
        .x_label_formatter(&format_integer)
        .y_label_formatter(&format_integer)
        .label_style(FONT)
        .x_desc(axis_labels[0])
        .y_desc(axis_labels[1])
        .draw()?;
    Ok(chart)
}
