//! The value of a scalar subquery, which must not have several rows.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::Int64Type;
use tidelink_runtime::{Error, Place, Result};
use tidelink_table::functions::{Call, Datum, Kernel, Session};

use super::{Typed, kernel};

/// Gives `value`, and fails where `count` is more than 1.
pub(crate) fn single_value(
    value: Typed,
    count: Typed,
    place: Option<Place>,
    session: &Session,
) -> Typed {
    let (params, kernel) = (vec![value.ty.clone(), count.ty], Arc::new(SingleValue));
    let call = Call { params, returns: value.ty, kernel, volatile: false };
    let single =
        kernel::apply("SINGLE_VALUE".to_owned(), call, vec![value.expr, count.expr], session);
    kernel::locate(&single.expr, || place);
    single
}

struct SingleValue;

impl Kernel for SingleValue {
    fn evaluate(&self, args: &[Datum], rows: usize) -> Result<Datum> {
        let counts = args[1].clone().into_array(rows);
        if counts.as_primitive::<Int64Type>().iter().any(|count| count > Some(1)) {
            return Err(Error::failed("a scalar subquery has more than one row")
                .with_hint("aggregate its rows, or use IN"));
        }
        Ok(args[0].clone())
    }
}
