//! The connector through which scripts read the generated tables and write to the store.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use tidelink_runtime::source::Source;
use tidelink_runtime::{Batch, Options, Result};
use tidelink_table::{Changes, Connector, TableShape, TableSink};

use crate::input::Row;
use crate::sink::{Change, Store};
use crate::source::Feed;

pub struct Generated {
    pub feeds: Vec<Arc<Feed>>,
    pub store: Store,
}

impl Connector for Generated {
    fn name(&self) -> &'static str {
        "generated"
    }

    fn source(
        &self,
        table: &TableShape,
        projection: &[usize],
        options: &mut Options,
    ) -> Result<Source<Changes>> {
        let columns: Vec<_> =
            projection.iter().map(|&index| (index, table.columns[index].ty.arrow())).collect();
        let feed = &self.feeds[options.required("feed")?.parse::<usize>().unwrap()];
        Ok(feed.source(move |rows| {
            let column = |(index, ty): &(usize, DataType)| {
                let values = rows.iter().map(|row| [row.k, row.v, row.w, row.s, row.ts][*index]);
                cast(&Int64Array::from_iter_values(values), ty).unwrap()
            };
            Changes::inserts(columns.iter().map(column).collect(), rows.len())
        }))
    }

    fn sink(&self, _: &TableShape, _: &mut Options) -> Result<TableSink> {
        Ok(TableSink::of_changes(self.store.sink(changes)))
    }
}

fn changes(batch: Changes) -> Vec<Change> {
    let numbers = |column: &ArrayRef| {
        assert_eq!(column.null_count(), 0);
        cast(column, &DataType::Int64).unwrap().as_primitive::<Int64Type>().values().clone()
    };
    let columns: Vec<_> = batch.columns().iter().map(numbers).collect();
    let change = |index: usize| {
        let [k, v, w, s, ts] = std::array::from_fn(|column| columns[column][index]);
        (Row { k, v, w, s, ts }, batch.kind(index).adds())
    };
    (0..batch.len()).map(change).collect()
}
