//! The `process` stage: the fixed programs that the cases name.

use serde::Deserialize;
use serde_json::json;
use tidelink::prelude::*;

use super::case::{LATE, Output, Record};

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProcessStage {
    program: Kind,
    #[serde(default)]
    delay: Millis,
    #[serde(default)]
    repeats: u64,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Inactivity,
    Coalesce,
    Chain,
    Probe,
    Dedup,
    Sorter,
}

pub fn build(records: &KeyedStream<String, Record>, stage: ProcessStage) -> DataStream<Output> {
    records.process(move |open| {
        Ok(Program {
            stage,
            deadline: open.value_state("deadline")?,
            remaining: open.value_state("remaining")?,
            buffer: open.list_state("buffer")?,
            expiry: open.map_state("expiry")?,
            waiting: open.map_state("waiting")?,
        })
    })
}

struct Program {
    stage: ProcessStage,
    deadline: ValueState<Millis>,
    remaining: ValueState<u64>,
    buffer: ListState<i64>,
    expiry: MapState<i64, Millis>,
    waiting: MapState<Millis, Vec<i64>>,
}

impl KeyedProcessFunction for Program {
    type Key = String;
    type In = Record;
    type Out = Output;

    fn process_element(
        &mut self,
        record: Record,
        context: &mut KeyedContext<'_, String>,
        out: &mut Collector<Output>,
    ) -> FnResult {
        let (ProcessStage { program, delay, repeats }, Record { ts, value, .. }) =
            (self.stage, &record);
        let (ts, value, later) = (*ts, *value, ts.wrapping_add(delay));
        if matches!(program, Kind::Inactivity | Kind::Coalesce | Kind::Chain) {
            self.buffer.add(context, value);
        }
        let timer = match program {
            Kind::Inactivity => {
                if let Some(deadline) = self.deadline.take(context) {
                    context.delete_event_time_timer(deadline);
                }
                self.deadline.update(context, later);
                later
            }
            Kind::Coalesce => (ts - ts.rem_euclid(delay)).wrapping_add(delay),
            Kind::Chain if self.remaining.value(context).is_some() => return Ok(()),
            Kind::Chain => {
                self.remaining.update(context, repeats);
                later
            }
            Kind::Probe => {
                out.collect(Output::new(
                    &record.key,
                    json!({"record": [value, context.current_watermark()]}),
                ));
                later
            }
            Kind::Dedup if self.expiry.contains(context, &value) => return Ok(()),
            Kind::Dedup => {
                out.collect(Output::new(&record.key, json!({"record": [value]})));
                self.expiry.put(context, value, later);
                later
            }
            Kind::Sorter if ts <= context.current_watermark() => {
                out.output(LATE, record);
                return Ok(());
            }
            Kind::Sorter => {
                self.waiting.get_or_default(context, ts).push(value);
                ts
            }
        };
        context.register_event_time_timer(timer);
        Ok(())
    }

    fn on_timer(
        &mut self,
        time: Millis,
        context: &mut KeyedContext<'_, String>,
        out: &mut Collector<Output>,
    ) -> FnResult {
        let values = match self.stage.program {
            Kind::Probe => vec![context.current_watermark()],
            Kind::Dedup => {
                let expired = self.expiry.iter(context).filter(|(_, expiry)| **expiry == time);
                let values: Vec<_> = expired.map(|(value, _)| *value).collect();
                values.iter().for_each(|value| _ = self.expiry.remove(context, value));
                values
            }
            Kind::Sorter => self.waiting.remove(context, &time).unwrap_or_default(),
            Kind::Inactivity | Kind::Coalesce | Kind::Chain => {
                self.deadline.clear(context);
                self.buffer.take(context)
            }
        };
        out.collect(Output::new(context.current_key(), json!({"timer": values})));
        if let Some(remaining @ 1..) = self.remaining.take(context) {
            self.remaining.update(context, remaining - 1);
            context.register_event_time_timer(time.wrapping_add(self.stage.delay));
        }
        Ok(())
    }
}
