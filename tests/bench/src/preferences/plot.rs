//! Draws regret against the number of answers, for each task side by side.

use std::path::Path;

use anyhow::Result;
use las_plot::chart::{COLORS, FONT, draw_axes};
use plotters::prelude::*;

pub struct RegretCurve {
    pub label: String,
    pub points: Vec<(f64, f64)>,
}

pub fn draw_plot(path: &Path, tasks: Vec<(&str, Vec<RegretCurve>)>) -> Result<()> {
    let page = SVGBackend::new(path, (450 * tasks.len() as u32, 340)).into_drawing_area();
    page.fill(&WHITE)?;
    for (area, (task, lines)) in page.split_evenly((1, tasks.len())).iter().zip(tasks) {
        let axes = [&format!("answers ({task})"), "median regret (% of the first)"];
        let answers = lines.iter().flat_map(|line| &line.points).map(|(answers, _)| *answers);
        let mut chart = draw_axes(area, axes, answers, 0.0..105.0)?;
        for (line, color) in lines.into_iter().zip(COLORS) {
            let style = color.stroke_width(2);
            chart
                .draw_series(LineSeries::new(line.points, style))?
                .label(line.label)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::MiddleRight).label_font(FONT).draw()?;
    }
    Ok(page.present()?)
}
