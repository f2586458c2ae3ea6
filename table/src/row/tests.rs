use std::sync::Arc;

use arrow::array::*;
use arrow::compute::{SortColumn, SortOptions, lexsort_to_indices};
use arrow::datatypes::{Field, Int32Type};
use proptest::collection::vec;
use proptest::option::of;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

type Row = (
    Option<i64>,
    Option<String>,
    Option<f64>,
    Option<Vec<u8>>,
    Option<bool>,
    Option<Vec<Option<i32>>>,
);

fn rows() -> impl Strategy<Value = Vec<Row>> {
    let number = prop_oneof![-2..2i64, any::<i64>()];
    let float = prop_oneof![Just(0.0), Just(-0.0), Just(f64::INFINITY), -2.0..2.0];
    let list = vec(of(-1..2), 0..3);
    vec(
        (
            of(number),
            of("[\0aé]{0,2}b{0,14}"),
            of(float),
            of(vec(0..3u8, 0..3)),
            of(any::<bool>()),
            of(list),
        ),
        1..30,
    )
}

fn columns(rows: &[Row]) -> Vec<ArrayRef> {
    vec![
        Arc::new(rows.iter().map(|row| row.0).collect::<Int64Array>()),
        Arc::new(rows.iter().map(|row| row.1.as_deref()).collect::<StringViewArray>()),
        Arc::new(rows.iter().map(|row| row.2).collect::<Float64Array>()),
        Arc::new(rows.iter().map(|row| row.3.as_deref()).collect::<BinaryViewArray>()),
        Arc::new(rows.iter().map(|row| row.4).collect::<BooleanArray>()),
        Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(
            rows.iter().map(|row| row.5.clone()),
        )),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn decoding_gives_the_columns_back(rows in rows()) {
        let mut columns = columns(&rows);
        let fields = columns.iter().map(|column| Field::new("", column.data_type().clone(), true));
        let nested = StructArray::new(fields.collect(), columns.clone(), columns[0].nulls().cloned());
        columns.push(Arc::new(nested));
        let columns: Vec<_> = columns.iter().map(|column| column.slice(1, rows.len() - 1)).collect();
        let types: Vec<_> = columns.iter().map(|column| column.data_type().clone()).collect();
        prop_assert_eq!(decode(encode(&columns, rows.len() - 1).unwrap().iter(), &types).unwrap(), columns);
    }

    #[test]
    fn bytes_compare_as_arrow_sorts(rows in rows(), orders in vec(any::<(bool, bool)>(), 5)) {
        let columns = &columns(&rows)[..5];
        let orders: Vec<_> = orders.iter().map(|&(descending, first)| SortOptions::new(descending, first)).collect();
        let sort = |(values, order): (&ArrayRef, &SortOptions)| SortColumn { values: values.clone(), options: Some(*order) };
        let sorted = lexsort_to_indices(&columns.iter().zip(&orders).map(sort).collect::<Vec<_>>(), None).unwrap();
        let keys = encode_sorted(columns, &orders, rows.len()).unwrap();
        prop_assert!(sorted.values().iter().map(|&row| keys.get(row as usize)).is_sorted());
    }
}

#[test]
fn the_encoding_is_fixed() {
    let columns: [ArrayRef; 3] = [
        Arc::new(Int16Array::from(vec![-2])),
        Arc::new(StringViewArray::from(vec!["a"])),
        Arc::new(Float32Array::from(vec![None])),
    ];
    assert_eq!(encode(&columns, 1).unwrap().get(0), [1, 0x7f, 0xfe, 1, b'b', 0, 0]);
}
