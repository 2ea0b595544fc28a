//! Renders configurations as text.

use las_worker::{Configuration, Picture, Recommendation};

use crate::cli::output::{Output, escape_control_characters};

const LINE_WIDTH: usize = 78;

pub fn print_recommendations(output: &mut Output, recommendations: &[Recommendation]) {
    for (index, recommendation) in recommendations.iter().enumerate() {
        let Recommendation { configuration, utility, levels, shares } = recommendation;
        let utility = match &levels[..] {
            [] => "all configurations have equal utility".into(),
            [_] => format!("utility {utility}"),
            levels => {
                let levels = levels.iter().map(|it| format!(" {}@{}", it.utility, it.level));
                format!("utility{}", levels.collect::<String>())
            }
        };
        output.write_unescaped_text(if index > 0 { "\n" } else { "" });
        output.write_line(format_args!("Recommendation {}: {utility}", index + 1));
        print_configuration(output, configuration);
        for contribution in shares {
            output
                .write_line(format_args!("  {:>+6}  {}", contribution.utility, contribution.rule));
        }
    }
}

pub fn print_configuration(output: &mut Output, configuration: &Configuration) {
    configuration
        .picture
        .iter()
        .flat_map(render_rows)
        .for_each(|row| output.write_line(format_args!("  {row}")));
    print_wrapped(output, "", iter_items(configuration));
}

/// Prints the distinct items of each configuration in columns, followed by the shared items.
pub fn print_side_by_side(
    output: &mut Output,
    configurations: &[Configuration],
    titles: &[String],
) {
    let is_shared =
        |item: &&String| configurations.iter().all(|it| iter_items(it).any(|it| it == *item));
    let columns = configurations.iter().zip(titles).map(|(configuration, title)| {
        let distinct_items = iter_items(configuration).filter(|item| !is_shared(item));
        let lines =
            [title.clone()].into_iter().chain(configuration.picture.iter().flat_map(render_rows));
        lines
            .chain(distinct_items.map(|item| escape_control_characters(item).into_owned()))
            .collect::<Vec<_>>()
    });
    let columns: Vec<_> = columns.collect();
    let width = columns.iter().flatten().map(|line| line.chars().count()).max().unwrap_or(0);
    for row_index in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
        let cells = columns.iter().map(|lines| lines.get(row_index).map_or("", String::as_str));
        let line: String = cells.map(|cell| format!("  {cell:width$} ")).collect();
        output.write_line(line.trim_end());
    }
    print_wrapped(output, "In each:", iter_items(&configurations[0]).filter(is_shared));
}

/// Prints `label` and `items`, wrapped at `LINE_WIDTH`. Prints nothing if `items` is empty.
pub fn print_wrapped<'a>(
    output: &mut Output,
    label: &str,
    items: impl Iterator<Item = &'a String>,
) {
    let mut line = String::new();
    for (index, item) in items.enumerate() {
        if index == 0 && !label.is_empty() {
            line = format!("  {label}");
        } else if index > 0 && line.len() + item.len() + 2 > LINE_WIDTH {
            output.write_line(std::mem::take(&mut line));
        }
        line = format!("{line}  {item}");
    }
    if !line.is_empty() {
        output.write_line(line);
    }
}

fn iter_items(configuration: &Configuration) -> impl Iterator<Item = &String> {
    configuration.atoms.iter().chain(&configuration.notes)
}

/// Each cell is two characters wide, so that it is approximately square.
fn render_rows(Picture(rows): &Picture) -> impl Iterator<Item = String> {
    let format_cell =
        |symbol: &String| format!("{:<2.2}", if symbol.is_empty() { "." } else { symbol });
    rows.iter().map(move |symbols| {
        escape_control_characters(&symbols.iter().map(format_cell).collect::<String>()).into_owned()
    })
}
