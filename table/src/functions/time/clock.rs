//! The current time, which is read once for each batch.

use tidelink_runtime::Result;

use crate::SqlType::{self, *};
use crate::calendar::Moment;
use crate::functions::Call;
use crate::functions::binding::{Binding, Function, function};

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function(
        "CURRENT_TIMESTAMP, CURRENT_ROW_TIMESTAMP, NOW, PROCTIME",
        "",
        "Now, as a `TIMESTAMP_LTZ(3)`.",
        |b| b.volatile(TimestampLtz(3), |rows| rows.finish(vec![now_millis(); rows.len()])),
    ),
    function("LOCALTIMESTAMP", "", "Now, as a `TIMESTAMP(3)`.", |b| local(b, Timestamp(3))),
    function("CURRENT_DATE", "", "Today.", |b| local(b, Date)),
    function("CURRENT_TIME, LOCALTIME", "", "The time of day.", |b| local(b, Time(0))),
];

pub(super) fn now_millis() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

fn local(b: Binding, ty: SqlType) -> Result<Call> {
    let zone = b.session.zone;
    b.volatile(ty.clone(), move |rows| {
        let now = Moment::from_millis(now_millis()).to_local(zone);
        rows.to_temporal(&ty, zone, |_| Ok(Some(now)))
    })
}
