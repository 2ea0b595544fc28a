//! Draws curves of accuracy and of learning time side by side, as SVG.

pub mod chart;

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use chart::{COLORS, DrawResult, FONT, draw_axes};

pub struct Curve {
    pub label: String,
    pub points: Vec<CurvePoint>,
}

pub struct CurvePoint {
    pub parameter_value: f64,
    pub accuracy: f64,
    pub seconds: f64,
    /// Whether every run proved optimality.
    pub is_proved: bool,
}

/// `axis_labels` label the parameter and the accuracy, and `method` describes how the points were
/// measured.
pub fn render_svg(axis_labels: [&str; 2], method: &str, curves: &[Curve]) -> String {
    let mut text = String::new();
    let page = SVGBackend::with_string(&mut text, (900, 390)).into_drawing_area();
    draw_page(page, axis_labels, method, curves).expect("a string can be written to");
    text
}

fn draw_page(
    page: DrawingArea<SVGBackend, Shift>,
    axis_labels: [&str; 2],
    method: &str,
    curves: &[Curve],
) -> DrawResult {
    page.fill(&WHITE)?;
    let (charts, footer) = page.split_vertically(335);
    for ((curve, color), x) in curves.iter().zip(COLORS).zip((72..).step_by(135)) {
        footer.draw(&Circle::new((x, 12), 5, color.filled()))?;
        footer.draw(&Text::new(curve.label.as_str(), (x + 12, 6), FONT))?;
    }
    let caption = format!("{method}. A hollow point has a run that was stopped before its proof.");
    footer.draw(&Text::new(caption, (67, 32), FONT))?;
    let (left, right) = charts.split_horizontally(450);
    let iter_points = || curves.iter().flat_map(|curve| &curve.points);
    let min_accuracy = iter_points().map(|point| point.accuracy).fold(50.0, f64::min);
    let max_seconds = iter_points().map(|point| point.seconds).fold(0.001, f64::max);
    let accuracy = Panel {
        axis_labels,
        range: (min_accuracy / 10.0).floor() * 10.0..101.0,
        value: |point| point.accuracy,
    };
    let time = Panel {
        axis_labels: [axis_labels[0], "learning time (ms)"],
        range: 0.0..max_seconds * 1100.0,
        value: |point| point.seconds * 1000.0,
    };
    accuracy.draw_curves(&left, curves)?;
    time.draw_curves(&right, curves)?;
    page.present()
}

struct Panel<'a> {
    axis_labels: [&'a str; 2],
    range: Range<f64>,
    value: fn(&CurvePoint) -> f64,
}

impl Panel<'_> {
    fn draw_curves(self, area: &DrawingArea<SVGBackend, Shift>, curves: &[Curve]) -> DrawResult {
        let x_values =
            curves.iter().flat_map(|curve| &curve.points).map(|point| point.parameter_value);
        let mut chart = draw_axes(area, self.axis_labels, x_values, self.range)?;
        for (curve, color) in curves.iter().zip(COLORS) {
            let to_coordinates = |point: &CurvePoint| (point.parameter_value, (self.value)(point));
            chart.draw_series(LineSeries::new(
                curve.points.iter().map(to_coordinates),
                color.stroke_width(2),
            ))?;
            chart.draw_series(curve.points.iter().flat_map(|point| {
                let center_color = if point.is_proved { color } else { WHITE };
                [(4, color), (2, center_color)]
                    .map(|(size, fill)| Circle::new(to_coordinates(point), size, fill.filled()))
            }))?;
        }
        Ok(())
    }
}
