//! Making rows, and reading their fields.

use arrow::array::AsArray;
use tidelink_runtime::Error;

use crate::SqlType::Row;
use crate::functions::binding::{Function, function};
use crate::kernel::with_nulls;
use crate::nested::row_array;

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function(
        "ROW",
        "any...",
        "`ROW(a, b, ...)`, with the fields `EXPR$0`, `EXPR$1` and so on.",
        |b| {
            let fields = b
                .params
                .iter()
                .enumerate()
                .map(|(index, ty)| (format!("EXPR${index}"), ty.clone()));
            let ty = Row(fields.collect());
            b.lenient(ty, |rows| {
                let fields = (0..rows.arity()).map(|arg| rows.expanded(arg));
                row_array(rows.returns(), fields.collect(), None, rows.len())
            })
        },
    ),
    function("FIELD", "row, keyword", "`row.field`.", |b| {
        let (Row(fields), name) = (b.ty(0), b.keyword(1)?) else { return Err(b.mismatch()) };
        let index = fields.iter().position(|field| field.0 == name).ok_or_else(|| {
            Error::invalid(format_args!("{} has no field `{name}`", b.params[0]))
                .suggesting(name, fields.iter().map(|field| &field.0))
        })?;
        b.strict(fields[index].1.clone(), move |rows| {
            with_nulls(rows.expanded(0).as_struct().column(index), rows.nulls().as_ref())
        })
    }),
];
