//! A `print` connector whose lines count only once they are committed.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use tidelink_runtime::{
    Batch, Committable, Committer, Cut, Instance, Options, Prepared, Result, RunId, Sink,
    SinkWriter,
};
use tidelink_table::{Changes, Column, Connector, TableShape, TableSink, text};

/// What outlives the runs of a script. A committable is a transaction's number and then its lines.
#[derive(Clone, Default)]
pub struct Printed {
    transactions: Arc<AtomicU64>,
    committed: Arc<Mutex<(HashSet<u64>, String)>>,
}

impl Printed {
    /// The usual connectors, with this one for `print`.
    pub fn connectors(&self) -> Vec<Arc<dyn Connector>> {
        let swap = |usual: Arc<dyn Connector>| match usual.name() {
            "print" => Arc::new(Print { usual, printed: self.clone() }),
            _ => usual,
        };
        tidelink_connectors::builtin().into_iter().map(swap).collect()
    }

    pub fn sink(&self, columns: &[Column]) -> Arc<dyn Sink<Changes>> {
        Arc::new(Writer { printed: self.clone(), columns: columns.to_vec(), lines: String::new() })
    }

    pub fn committed(&self) -> String {
        self.committed.lock().unwrap().1.clone()
    }
}

struct Print {
    usual: Arc<dyn Connector>,
    printed: Printed,
}

impl Connector for Print {
    fn name(&self) -> &'static str {
        self.usual.name()
    }

    fn sink(&self, table: &TableShape, options: &mut Options) -> Result<TableSink> {
        Ok(TableSink {
            sink: self.printed.sink(&table.columns),
            ..self.usual.sink(table, options)?
        })
    }
}

#[derive(Clone)]
struct Writer {
    printed: Printed,
    columns: Vec<Column>,
    lines: String,
}

impl Sink<Changes> for Writer {
    fn open(&self, _: Instance, _: RunId) -> Result<Box<dyn SinkWriter<Changes>>> {
        Ok(Box::new(self.clone()))
    }

    fn committer(&self) -> Option<Box<dyn Committer>> {
        Some(Box::new(self.printed.clone()))
    }
}

impl SinkWriter<Changes> for Writer {
    fn write(&mut self, batch: Changes) -> Result<()> {
        let columns = batch.columns().iter().zip(&self.columns);
        let printers: Vec<_> =
            columns.map(|(values, column)| text::printer(values, &column.ty)).collect();
        for row in 0..batch.len() {
            let mut fields = vec![String::new(); printers.len()];
            printers.iter().zip(&mut fields).for_each(|(print, field)| print(row, field));
            self.lines += &format!("{}[{}]\n", batch.kind(row).symbol(), fields.join(", "));
        }
        Ok(())
    }

    fn prepare(&mut self, _: Cut) -> Result<Prepared> {
        let number = self.printed.transactions.fetch_add(1, Ordering::Relaxed).to_le_bytes();
        let transaction = [&number, std::mem::take(&mut self.lines).as_bytes()].concat();
        Ok(Prepared { finished: vec![Committable(transaction)], ..Prepared::default() })
    }
}

impl Committer for Printed {
    fn commit(&mut self, staged: Vec<Committable>, _: Cut) -> Result<Vec<Committable>> {
        let (numbers, lines) = &mut *self.committed.lock().unwrap();
        for Committable(transaction) in &staged {
            let (number, text) = transaction.split_first_chunk().unwrap();
            if numbers.insert(u64::from_le_bytes(*number)) {
                *lines += str::from_utf8(text).unwrap();
            }
        }
        Ok(Vec::new())
    }

    fn discard_earlier(&mut self, _: RunId) -> Result<()> {
        Ok(())
    }
}
