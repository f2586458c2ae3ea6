//! Shows the rows of a bare SELECT.

use std::io::IsTerminal;
use std::sync::Arc;

use tidelink_connectors::write_stdout;
use tidelink_runtime::{Batch, Instance, Result, RunId, Sink, SinkWriter};
use tidelink_table::{Changes, Column, text};
use unicode_width::UnicodeWidthStr;

use crate::args::Output;
use crate::diagnostic::printable;

/// The columns get their widths from this many rows, or from those of the first second.
const MEASURED_ROWS: usize = 1000;

pub fn sink(output: Option<Output>, columns: &[Column], updates: bool) -> Arc<dyn Sink<Changes>> {
    match output.or(std::io::stdout().is_terminal().then_some(Output::Table)) {
        Some(Output::Table) => Arc::new(Table { columns: columns.to_vec(), updates }),
        Some(Output::Csv) => tidelink_connectors::csv_results(columns, updates),
        Some(Output::Json) => tidelink_connectors::json_results(columns, updates),
        None => tidelink_connectors::print_sink(columns),
    }
}

#[derive(Clone)]
struct Table {
    columns: Vec<Column>,
    /// Whether a first column tells what each row does.
    updates: bool,
}

impl Sink<Changes> for Table {
    fn open(&self, _: Instance, _: RunId) -> Result<Box<dyn SinkWriter<Changes>>> {
        let names = self.columns.iter().map(|column| printable(&column.name));
        let header = self.updates.then(|| "op".to_owned()).into_iter().chain(names).collect();
        Ok(Box::new(TableWriter { table: self.clone(), lines: vec![header], widths: None }))
    }
}

struct TableWriter {
    table: Table,
    /// The cells that are not yet written, beginning with the header.
    lines: Vec<Vec<String>>,
    /// Known once the header is written. A longer value later on pushes its line out.
    widths: Option<Vec<usize>>,
}

impl TableWriter {
    fn write_lines(&mut self) -> Result<()> {
        let is_first = self.widths.is_none();
        let widths = self.widths.get_or_insert_with(|| {
            let width =
                |cell: usize| self.lines.iter().map(|line| line[cell].width()).max().unwrap_or(0);
            (0..self.lines[0].len()).map(width).collect()
        });
        let numeric = self.table.columns.iter().map(|column| column.ty.is_numeric());
        let numeric: Vec<bool> =
            self.table.updates.then_some(false).into_iter().chain(numeric).collect();
        let mut output = String::new();
        for (number, line) in self.lines.drain(..).enumerate() {
            let pad = |((cell, &width), &numeric): ((String, &usize), &bool)| {
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                if numeric { padding + &cell } else { cell + &padding }
            };
            let cells: Vec<_> = line.into_iter().zip(&*widths).zip(&numeric).map(pad).collect();
            output += &format!(" {}\n", cells.join(" | ").trim_end());
            if is_first && number == 0 {
                let rules: Vec<_> = widths.iter().map(|width| "-".repeat(width + 2)).collect();
                output += &format!("{}\n", rules.join("+"));
            }
        }
        write_stdout(output.as_bytes())
    }
}

impl SinkWriter<Changes> for TableWriter {
    fn write(&mut self, batch: Changes) -> Result<()> {
        let columns = batch.columns().iter().zip(&self.table.columns);
        let printers: Vec<_> =
            columns.map(|(values, column)| text::printer(values, &column.ty)).collect();
        for row in 0..batch.len() {
            let cells = printers.iter().map(|print| {
                let mut cell = String::new();
                print(row, &mut cell);
                printable(&cell)
            });
            let kind = self.table.updates.then(|| batch.kind(row).symbol().to_owned());
            self.lines.push(kind.into_iter().chain(cells).collect());
        }
        if self.widths.is_some() || self.lines.len() > MEASURED_ROWS {
            self.write_lines()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> Result<()> {
        if self.widths.is_none() && self.lines.len() > 1 { self.write_lines() } else { Ok(()) }
    }
}

impl Drop for TableWriter {
    /// Shows the header of an empty result, and the first rows of a job that was cancelled early.
    fn drop(&mut self) {
        if self.widths.is_none() {
            let _ = self.write_lines();
        }
    }
}
