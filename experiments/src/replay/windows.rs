//! The `window` stage. A case chooses at run time what a program chooses by type.

use serde::{Deserialize, Serialize};
use tidelink::prelude::*;
use tidelink::{Key, WindowedStream};

use super::case::{LATE, Output, Record};
use crate::Result;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WindowStage {
    assigner: Assigner,
    function: Function,
    trigger: Option<TriggerChoice>,
    evictor: Option<EvictorChoice>,
    #[serde(default)]
    lateness: u64,
    #[serde(default)]
    late_output: bool,
    #[serde(default)]
    all: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Assigner {
    Tumbling { size: u64, offset: Option<Millis> },
    Sliding { size: u64, slide: u64, offset: Option<Millis> },
    Session { gap: u64 },
    DynamicSession { r#mod: i64 },
    Global,
    Count { size: u64, slide: Option<u64> },
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Function {
    Process,
    Sorted,
    Reduce,
    Aggregate,
}

#[derive(Clone, Copy, Deserialize)]
struct TriggerChoice {
    #[serde(flatten)]
    kind: AnyTrigger,
    #[serde(default)]
    purging: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum AnyTrigger {
    #[serde(alias = "end_of_input")]
    EventTime,
    Count {
        n: u64,
    },
    Continuous {
        interval: u64,
    },
    Delta {
        threshold: f64,
    },
    Punctuation {
        marker: i64,
    },
}

#[derive(Clone, Copy, Deserialize)]
struct EvictorChoice {
    #[serde(flatten)]
    kind: AnyEvictor,
    #[serde(default)]
    after: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum AnyEvictor {
    Count { n: usize },
    Time { size: u64 },
    Delta { threshold: f64 },
}

/// Evaluates `$body` with `$name` as the assigner. `$value` gives a record's value.
macro_rules! with_assigner {
    ($assigner:expr, $value:expr, |$name:ident| $body:expr) => {
        match $assigner {
            Assigner::Tumbling { size, offset } => {
                let $name = TumblingEventTimeWindows::of(Duration::from_millis(size))
                    .with_offset(offset.unwrap_or(0));
                $body
            }
            Assigner::Sliding { size, slide, offset } => {
                let [size, slide] = [size, slide].map(Duration::from_millis);
                let $name =
                    SlidingEventTimeWindows::of(size, slide).with_offset(offset.unwrap_or(0));
                $body
            }
            Assigner::Session { gap } => {
                let $name = EventTimeSessionWindows::with_gap(Duration::from_millis(gap));
                $body
            }
            Assigner::DynamicSession { r#mod } => {
                let $name = EventTimeSessionWindows::with_dynamic_gap(move |record: &_| {
                    Duration::from_millis(1 + $value(record).rem_euclid(r#mod) as u64)
                });
                $body
            }
            Assigner::Global => {
                let $name = GlobalWindows;
                $body
            }
            Assigner::Count { .. } => Err("this stage takes no count windows".into()),
        }
    };
}

pub(super) use with_assigner;

pub fn build(records: &DataStream<Record>, stage: &WindowStage) -> Result<DataStream<Output>> {
    let (keyed, value) = (records.key_by(Record::key), |record: &Record| record.value);
    let is_session =
        matches!(stage.assigner, Assigner::Session { .. } | Assigner::DynamicSession { .. });
    if is_session
        && matches!(stage.trigger, Some(TriggerChoice { kind: AnyTrigger::Delta { .. }, .. }))
    {
        return Err("a delta trigger cannot merge".into());
    }
    match (stage.assigner, stage.all) {
        (Assigner::Count { size, slide: None }, false) => {
            Ok(stage.compute(keyed.count_window(size)))
        }
        (Assigner::Count { size, slide: None }, true) => {
            Ok(stage.compute(records.count_window_all(size)))
        }
        (Assigner::Count { size, slide: Some(slide) }, false) => {
            Ok(stage.compute(keyed.sliding_count_window(size as usize, slide)))
        }
        (Assigner::Count { size, slide: Some(slide) }, true) => {
            Ok(stage.compute(records.sliding_count_window_all(size as usize, slide)))
        }
        (other, false) => {
            with_assigner!(other, value, |assigner| Ok(stage.fire(keyed.window(assigner))))
        }
        (other, true) => {
            with_assigner!(other, value, |assigner| Ok(stage.fire(records.window_all(assigner))))
        }
    }
}

/// A key as an answer spells it.
trait Label: Key {
    fn label(&self) -> &str;
}

impl Label for String {
    fn label(&self) -> &str {
        self
    }
}

impl Label for () {
    fn label(&self) -> &str {
        "*"
    }
}

pub fn values<'a>(records: impl Iterator<Item = &'a Record>, sorted: bool) -> Vec<i64> {
    let mut values: Vec<_> = records.map(|record| record.value).collect();
    if sorted {
        values.sort_unstable();
    }
    values
}

fn emit(context: &WindowContext<'_, impl Label>, values: Vec<i64>, out: &mut Collector<Output>) {
    let window = Some(context.window()).filter(|window| *window != Window::GLOBAL);
    let window = window.map(|Window { start, end }| [start, end]);
    out.collect(Output { window, ..Output::new(context.key().label(), values) });
}

fn distance(a: &Record, b: &Record) -> f64 {
    a.value.wrapping_sub(b.value).wrapping_abs() as f64
}

impl WindowStage {
    fn fire<K: Label, Kind, R: Trigger<Record>>(
        &self,
        windows: WindowedStream<K, Record, Kind, R>,
    ) -> DataStream<Output>
    where
        Kind: Fits<Record, R> + Fits<Record, AnyTrigger> + Fits<Record, PurgingTrigger<AnyTrigger>>,
    {
        match self.trigger {
            None => self.compute(windows),
            Some(TriggerChoice { kind, purging: false }) => self.compute(windows.trigger(kind)),
            Some(TriggerChoice { kind, purging: true }) => {
                self.compute(windows.trigger(PurgingTrigger::of(kind)))
            }
        }
    }

    fn compute<K: Label, Kind: Fits<Record, R>, R: Trigger<Record>>(
        &self,
        mut windows: WindowedStream<K, Record, Kind, R>,
    ) -> DataStream<Output> {
        windows = windows.allowed_lateness(Duration::from_millis(self.lateness));
        if self.late_output {
            windows = windows.side_output_late_data(LATE);
        }
        if let Some(EvictorChoice { kind, after }) = self.evictor {
            macro_rules! evicting {
                ($evictor:expr) => {
                    windows.evictor(if after { $evictor.after_function() } else { $evictor })
                };
            }
            windows = match kind {
                AnyEvictor::Count { n } => evicting!(CountEvictor::of(n)),
                AnyEvictor::Time { size } => {
                    evicting!(TimeEvictor::of(Duration::from_millis(size)))
                }
                AnyEvictor::Delta { threshold } => evicting!(DeltaEvictor::of(threshold, distance)),
            };
        }
        let sorted = self.function == Function::Sorted;
        match self.function {
            Function::Process | Function::Sorted => {
                windows.process(move |context, records, out| {
                    emit(context, values(records.iter(), sorted), out)
                })
            }
            Function::Reduce => windows.reduce_with(
                |a, b| Record { value: a.value.wrapping_add(b.value), ..a },
                |context, sum, out| emit(context, vec![sum.value], out),
            ),
            Function::Aggregate => windows.aggregate_with(Summary, emit),
        }
    }
}

/// The count, sum, minimum and maximum.
struct Summary;

impl AggregateFunction for Summary {
    type In = Record;
    type Accumulator = [i64; 4];
    type Out = Vec<i64>;

    fn create_accumulator(&self) -> [i64; 4] {
        [0, 0, i64::MAX, i64::MIN]
    }

    fn add(&self, summary: &mut [i64; 4], Record { value, .. }: Record) {
        self.merge(summary, [1, value, value, value]);
    }

    fn get_result(&self, summary: &[i64; 4]) -> Vec<i64> {
        summary.to_vec()
    }

    fn merge(&self, a: &mut [i64; 4], b: [i64; 4]) {
        *a = [a[0] + b[0], a[1].wrapping_add(b[1]), a[2].min(b[2]), a[3].max(b[3])];
    }

    fn is_commutative(&self) -> bool {
        true
    }
}

/// The states of all the triggers, of which one is used.
#[derive(Default, Serialize, Deserialize)]
struct AnyState {
    none: (),
    count: u64,
    next: Option<Millis>,
    last: Option<(Record,)>,
}

/// Evaluates `$body` with `$trigger` as Tidelink's trigger, and `$own` as the way to its state.
macro_rules! with_trigger {
    ($any:expr, |$trigger:ident, $own:ident| $body:expr, delta => $delta:expr) => {
        match *$any {
            AnyTrigger::EventTime => with_trigger!(@ EventTimeTrigger::create(), none, $trigger, $own, $body),
            AnyTrigger::Count { n } => with_trigger!(@ CountTrigger::of(n), count, $trigger, $own, $body),
            AnyTrigger::Continuous { interval } => {
                with_trigger!(@ ContinuousEventTimeTrigger::of(Duration::from_millis(interval)), next, $trigger, $own, $body)
            }
            AnyTrigger::Punctuation { marker } => {
                with_trigger!(@ PunctuationTrigger::of(move |record: &Record| record.value == marker), none, $trigger, $own, $body)
            }
            AnyTrigger::Delta { threshold } => $delta(DeltaTrigger::of(threshold, distance)),
        }
    };
    (@ $made:expr, $field:ident, $trigger:ident, $own:ident, $body:expr) => {{
        let ($trigger, $own): (_, fn(&mut AnyState) -> &mut _) = ($made, |state| &mut state.$field);
        $body
    }};
}

impl Trigger<Record> for AnyTrigger {
    type State = AnyState;

    fn on_element(
        &self,
        record: &Record,
        state: &mut AnyState,
        context: &mut TriggerContext<'_>,
    ) -> TriggerResult {
        with_trigger!(self, |trigger, own| trigger.on_element(record, own(state), context),
            delta => |delta: DeltaTrigger<_>| delta.on_element(record, &mut state.last, context))
    }

    fn on_event_time(
        &self,
        time: Millis,
        state: &mut AnyState,
        context: &mut TriggerContext<'_>,
    ) -> TriggerResult {
        with_trigger!(self, |trigger, own| Trigger::<Record>::on_event_time(&trigger, time, own(state), context),
            delta => |_| TriggerResult::Continue)
    }
}

impl MergingTrigger<Record> for AnyTrigger {
    fn on_merge(&self, mut states: Vec<AnyState>, context: &mut TriggerContext<'_>) -> AnyState {
        let mut merged = AnyState::default();
        with_trigger!(self, |trigger, own| {
            let states = states.iter_mut().map(|state| std::mem::take(own(state))).collect();
            *own(&mut merged) = MergingTrigger::<Record>::on_merge(&trigger, states, context);
        }, delta => |_| unreachable!("the stage refuses it"));
        merged
    }
}
