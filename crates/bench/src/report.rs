//! The results as a Markdown table, with a note on each build that did not count.

use crate::contender::{Contender, Role};
use crate::measure::{Agreement, Outcome};
use crate::options::Options;
use crate::program::Program;

pub struct Row<'a> {
    pub program: &'a Program,
    /// One for each contender.
    pub outcomes: Vec<Outcome>,
}

/// Contenders are given by their positions.
enum Column {
    Time(usize),
    BestPeer,
    OverBestPeer { parac: usize },
    OverRival { parac: usize, rival: usize },
    CompileTime { parac: usize },
}

pub fn render(options: &Options, contenders: &[Contender], rows: &[Row]) -> String {
    let report = Report { contenders };
    let columns = report.columns();
    let line = |first: String, cell: &dyn Fn(&Column) -> String| -> Vec<String> {
        [first].into_iter().chain(columns.iter().map(cell)).collect()
    };
    let mut lines = vec![line("program".into(), &|column| report.heading(column))];
    for group in rows.chunk_by(|a, b| a.program.group == b.program.group) {
        for row in group {
            lines.push(line(row.program.name.clone(), &|column| report.cell(column, row)));
        }
        if group.len() < rows.len() {
            let title = format!("**{}**", group[0].program.group);
            lines.push(line(title, &|column| report.mean(column, group)));
        }
    }
    lines.push(line("**geometric mean**".into(), &|column| report.mean(column, rows)));
    format!(
        "Threads: {}. Seconds (CPU time / wall time); * marks an output that differs only by \
         fused multiply-adds.\n\n{}{}",
        options.threads,
        table(&lines),
        report.notes(rows)
    )
}

struct Report<'a> {
    contenders: &'a [Contender],
}

impl Report<'_> {
    fn positions(&self, wanted: fn(&Role) -> bool) -> impl Iterator<Item = usize> {
        (0..self.contenders.len()).filter(move |&index| wanted(&self.contenders[index].role))
    }

    fn columns(&self) -> Vec<Column> {
        let paracs = || self.positions(|role| *role == Role::Parac);
        let mut columns: Vec<_> = (0..self.contenders.len()).map(Column::Time).collect();
        columns.push(Column::BestPeer);
        columns.extend(paracs().map(|parac| Column::OverBestPeer { parac }));
        for rival in self.positions(|role| matches!(role, Role::Rival(_))) {
            columns.extend(paracs().map(|parac| Column::OverRival { parac, rival }));
        }
        columns.extend(paracs().map(|parac| Column::CompileTime { parac }));
        columns
    }

    fn heading(&self, column: &Column) -> String {
        let name = |index: usize| &self.contenders[index].name;
        let build = |index: usize| name(index).trim_start_matches("parac ");
        match *column {
            Column::Time(index) => name(index).clone(),
            Column::BestPeer => "best peer".into(),
            Column::OverBestPeer { parac } => format!("{} vs best", build(parac)),
            Column::OverRival { parac, rival } => format!("{} vs {}", build(parac), name(rival)),
            Column::CompileTime { parac } => format!("{} compile", build(parac)),
        }
    }

    fn best_peer(&self, row: &Row) -> Option<(usize, f64)> {
        self.positions(|role| *role == Role::Peer)
            .filter_map(|index| Some((index, row.outcomes[index].valid_seconds()?)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn value(&self, column: &Column, row: &Row) -> Option<f64> {
        let seconds = |index: usize| row.outcomes[index].valid_seconds();
        match *column {
            Column::Time(index) => seconds(index),
            Column::BestPeer => Some(self.best_peer(row)?.1),
            Column::OverBestPeer { parac } => Some(self.best_peer(row)?.1 / seconds(parac)?),
            Column::OverRival { parac, rival } => Some(seconds(rival)? / seconds(parac)?),
            Column::CompileTime { parac } => match &row.outcomes[parac] {
                Outcome::Timed(timing) => Some(timing.compile_seconds),
                _ => None,
            },
        }
    }

    fn cell(&self, column: &Column, row: &Row) -> String {
        let text = match *column {
            Column::Time(index) => Some(time_cell(&row.outcomes[index])),
            Column::BestPeer => {
                self.best_peer(row).map(|best| self.contenders[best.0].name.clone())
            }
            _ => self.value(column, row).map(|value| number(column, value)),
        };
        text.unwrap_or("-".into())
    }

    /// The geometric mean, and how many programs it covers if not all.
    fn mean(&self, column: &Column, rows: &[Row]) -> String {
        let values: Vec<_> = rows.iter().filter_map(|row| self.value(column, row)).collect();
        match geometric_mean(&values).map(|mean| number(column, mean)) {
            None => "-".into(),
            Some(mean) if values.len() == rows.len() => mean,
            Some(mean) => format!("{mean} [{}/{}]", values.len(), rows.len()),
        }
    }

    fn notes(&self, rows: &[Row]) -> String {
        let mut notes = String::new();
        for (index, contender) in self.contenders.iter().enumerate() {
            let mut troubles: Vec<_> = rows
                .iter()
                .filter_map(|row| Some((trouble(&row.outcomes[index])?, &*row.program.name)))
                .collect();
            troubles.sort();
            for alike in troubles.chunk_by(|a, b| a.0 == b.0) {
                let programs: Vec<_> = alike.iter().map(|(_, program)| *program).collect();
                notes +=
                    &format!("- {} on {}: {}\n", contender.name, programs.join(", "), alike[0].0);
            }
        }
        if notes.is_empty() { notes } else { format!("\nNot counted:\n\n{notes}") }
    }
}

pub fn geometric_mean(values: &[f64]) -> Option<f64> {
    let logs = values.iter().map(|value| value.ln());
    (!values.is_empty()).then(|| (logs.sum::<f64>() / values.len() as f64).exp())
}

fn trouble(outcome: &Outcome) -> Option<String> {
    match outcome {
        Outcome::Timed(timing) if timing.agreement == Agreement::Wrong => {
            Some("the output differs from the serial build's".into())
        }
        Outcome::TimedOut { limit_seconds } => Some(format!("stopped after {limit_seconds} s")),
        Outcome::Failed(reason) => Some(reason.clone()),
        Outcome::Timed(_) | Outcome::Absent => None,
    }
}

fn time_cell(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Timed(timing) => {
            let mark = match timing.agreement {
                Agreement::Same | Agreement::NotCompared => "",
                Agreement::Fused => "*",
                Agreement::Wrong => "WRONG ",
            };
            format!("{mark}{} ({:.1})", three_digits(timing.seconds), timing.cores_used)
        }
        Outcome::TimedOut { limit_seconds } => format!("over {limit_seconds}"),
        Outcome::Failed(_) => "failed".into(),
        Outcome::Absent => "-".into(),
    }
}

fn number(column: &Column, value: f64) -> String {
    match column {
        Column::Time(_) | Column::BestPeer => three_digits(value),
        Column::OverBestPeer { .. } | Column::OverRival { .. } => format!("{value:.2}x"),
        Column::CompileTime { .. } => format!("{value:.2}"),
    }
}

fn three_digits(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

/// The first column is aligned left, the others right.
fn table(lines: &[Vec<String>]) -> String {
    let widths: Vec<usize> = (0..lines[0].len())
        .map(|column| lines.iter().map(|line| line[column].chars().count()).fold(3, usize::max))
        .collect();
    let mut rule: Vec<_> = widths.iter().map(|width| "-".repeat(width - 1) + ":").collect();
    rule[0] = "-".repeat(widths[0]);
    let mut text = String::new();
    for line in [&lines[0], &rule].into_iter().chain(&lines[1..]) {
        text += &format!("| {:<1$} |", line[0], widths[0]);
        for (cell, width) in line.iter().zip(&widths).skip(1) {
            text += &format!(" {cell:>width$} |");
        }
        text.push('\n');
    }
    text
}
