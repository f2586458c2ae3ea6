//! Chains a case's stages, and reports what each emits.

use std::ops::Bound;

use serde_json::{Value, json};
use tidelink::prelude::*;
use tidelink::{Either, KeyedConnectedStreams};

use super::case::{LATE, Output, Record, Report, Side, Stage, TIMED_OUT};
use super::windows::{self, Assigner, with_assigner};
use super::{patterns, programs};
use crate::Result;

const REPORTS: OutputTag<Report> = OutputTag::new("reports");

pub fn build(mut records: DataStream<Record>, stages: &[Stage]) -> Result<DataStream<Report>> {
    let mut reports = Vec::new();
    for (stage, description) in stages.iter().enumerate() {
        let (keyed, side) =
            (records.key_by(Record::key), |side| records.filter(move |record| record.side == side));
        let sides =
            || (side(Side::Left).key_by(Record::key), side(Side::Right).key_by(Record::key));
        let outputs = match *description {
            Stage::Union => {
                let negated =
                    side(Side::Right).map(|record| Record { value: -record.value, ..record });
                records = side(Side::Left).union(&negated);
                continue;
            }
            Stage::Rekey { r#mod } => {
                let key = move |value: i64| format!("k{}", value.rem_euclid(r#mod));
                records = records.map(move |record| Record { key: key(record.value), ..record });
                continue;
            }
            Stage::Window(ref window) => windows::build(&records, window)?,
            Stage::Process(process) => programs::build(&keyed, process),
            Stage::Cep(ref pattern) => patterns::build(&keyed, pattern)?,
            Stage::WindowJoin { assigner } | Stage::CoGroup { assigner, .. } => {
                let (left, right) = sides();
                join_windows(&left.connect(&right), assigner, description)?
            }
            Stage::IntervalJoin { lower, upper, lower_exclusive, upper_exclusive } => {
                let bound = |time, excluded| {
                    if excluded { Bound::Excluded(time) } else { Bound::Included(time) }
                };
                let (left, right) = sides();
                left.interval_join(
                    &right,
                    (bound(lower, lower_exclusive), bound(upper, upper_exclusive)),
                )
                .process(|left, right, _, out| out.collect(pair(left, right)))
            }
        };
        let mut report = |outputs: &DataStream<Output>, tag| {
            let records = outputs.process(move |_| Ok(Reporter { stage, tag }));
            reports.push(records.side_output(REPORTS));
            records
        };
        if matches!(description, Stage::Window(_) | Stage::Process(_) | Stage::Cep(_)) {
            report(
                &outputs.side_output(LATE).map(|late| Output::new(&late.key, [late.value])),
                "late",
            );
        }
        if matches!(description, Stage::Cep(_)) {
            report(&outputs.side_output(TIMED_OUT), "timeout");
        }
        records = report(&outputs, "main");
    }
    Ok(reports
        .into_iter()
        .reduce(|all, next| all.union(&next))
        .ok_or("no stage reports anything")?)
}

fn pair(left: &Record, right: &Record) -> Output {
    Output::new(&left.key, [left.value, right.value])
}

fn join_windows(
    both: &KeyedConnectedStreams<String, Record, Record>,
    assigner: Assigner,
    stage: &Stage,
) -> Result<DataStream<Output>> {
    let value =
        |(Either::Left(record) | Either::Right(record)): &Either<Record, Record>| record.value;
    with_assigner!(assigner, value, |assigner| Ok(match *stage {
        Stage::CoGroup { sorted, .. } =>
            both.window(assigner).co_group(move |context, left, right, out| {
                let [left, right] =
                    [left, right].map(|side| windows::values(side.iter().copied(), sorted));
                out.collect(Output::new(context.key(), json!({"left": left, "right": right})));
            }),
        _ => both.window(assigner).join(pair),
    }))
}

/// Notes an output with its timestamp, and hands it on as a record.
struct Reporter {
    stage: usize,
    tag: &'static str,
}

fn sum(values: &Value) -> i64 {
    match values {
        Value::Array(values) => values.iter().map(sum).fold(0, i64::wrapping_add),
        Value::Object(values) => values.values().map(sum).fold(0, i64::wrapping_add),
        number => number.as_i64().unwrap_or(0),
    }
}

impl ProcessFunction for Reporter {
    type In = Output;
    type Out = Record;

    fn process_element(
        &mut self,
        output: Output,
        context: &mut ProcessContext<'_>,
        out: &mut Collector<Record>,
    ) -> FnResult {
        let ts = context.timestamp().unwrap_or(Millis::MIN);
        let next =
            Record { key: output.key.clone(), ts, value: sum(&output.values), side: Side::Left };
        out.output(REPORTS, Report { stage: self.stage, tag: self.tag.to_owned(), ts, output });
        out.collect(next);
        Ok(())
    }
}
