//! The `print` connector, which writes one line for each change.

use std::io;
use std::sync::Arc;

use tidelink_runtime::{Batch, Instance, Options, Result, RunId, Sink, SinkWriter};
use tidelink_table::{Changes, Column, Connector, SqlType, TableShape, TableSink, text};

use crate::stdout::{write_stdout, write_whole};

/// The sink of a `print` table with these columns and no options.
pub fn print_sink(columns: &[Column]) -> Arc<dyn Sink<Changes>> {
    Arc::new(PrintSink::plain(columns))
}

pub(crate) struct Print;

impl Connector for Print {
    fn name(&self) -> &'static str {
        "print"
    }

    fn sink(&self, table: &TableShape, options: &mut Options) -> Result<TableSink> {
        let sink = PrintSink {
            identifier: options.text("print-identifier").unwrap_or_default(),
            standard_error: options.flag("standard-error")?.unwrap_or(false),
            ..PrintSink::plain(&table.columns)
        };
        Ok(TableSink::of_changes(Arc::new(sink)))
    }
}

#[derive(Clone)]
struct PrintSink {
    types: Vec<SqlType>,
    identifier: String,
    standard_error: bool,
}

impl PrintSink {
    fn plain(columns: &[Column]) -> Self {
        let types = columns.iter().map(|column| column.ty.clone()).collect();
        Self { types, identifier: String::new(), standard_error: false }
    }
}

impl Sink<Changes> for PrintSink {
    fn open(&self, instance: Instance, _: RunId) -> Result<Box<dyn SinkWriter<Changes>>> {
        let prefix = prefix(&self.identifier, instance);
        Ok(Box::new(PrintWriter { sink: self.clone(), prefix, lines: String::new() }))
    }
}

fn prefix(identifier: &str, instance: Instance) -> String {
    let number = instance.index + 1;
    match (identifier, instance.count) {
        ("", 1) => String::new(),
        ("", _) => format!("{number}> "),
        (_, 1) => format!("{identifier}> "),
        _ => format!("{identifier}:{number}> "),
    }
}

struct PrintWriter {
    sink: PrintSink,
    prefix: String,
    lines: String,
}

impl SinkWriter<Changes> for PrintWriter {
    fn write(&mut self, batch: Changes) -> Result<()> {
        self.lines.clear();
        append_lines(&batch, &self.sink.types, &self.prefix, &mut self.lines);
        if self.sink.standard_error {
            write_whole(io::stderr().lock(), "standard error", self.lines.as_bytes())
        } else {
            write_stdout(self.lines.as_bytes())
        }
    }
}

/// Appends a line such as `+I[1, a]` for each row.
pub(crate) fn append_lines(batch: &Changes, types: &[SqlType], prefix: &str, out: &mut String) {
    let columns = batch.columns().iter().zip(types);
    let printers: Vec<_> = columns.map(|(column, ty)| text::printer(column, ty)).collect();
    for row in 0..batch.len() {
        out.push_str(prefix);
        out.push_str(batch.kind(row).symbol());
        out.push('[');
        for (index, print) in printers.iter().enumerate() {
            if index > 0 {
                out.push_str(", ");
            }
            print(row, out);
        }
        out.push_str("]\n");
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::Int32Array;
    use tidelink_table::RowKind;

    use super::*;

    #[test]
    fn numbers_instances_only_if_there_are_several() {
        let second = Instance { index: 1, count: 2 };
        let only = Instance { index: 0, count: 1 };
        assert_eq!(prefix("", only), "");
        assert_eq!(prefix("", second), "2> ");
        assert_eq!(prefix("out", only), "out> ");
        assert_eq!(prefix("out", second), "out:2> ");
    }

    #[test]
    fn prints_the_kind_of_each_change() {
        let column = Arc::new(Int32Array::from(vec![Some(1), None]));
        let kinds = vec![RowKind::UpdateBefore, RowKind::UpdateAfter];
        let batch = Changes::of_kinds(vec![column.clone(), column], kinds);
        let mut lines = String::new();
        append_lines(&batch, &[SqlType::Int, SqlType::Int], "2> ", &mut lines);
        assert_eq!(lines, "2> -U[1, 1]\n2> +U[null, null]\n");
    }
}
