//! A case as it is recorded, and the records that flow through it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tidelink::{Millis, OutputTag};

use super::patterns::PatternStage;
use super::programs::ProcessStage;
use super::windows::{Assigner, WindowStage};

pub const LATE: OutputTag<Record> = OutputTag::new("late");
pub const TIMED_OUT: OutputTag<Output> = OutputTag::new("timed out");

#[derive(Deserialize)]
pub struct Case {
    pub pipeline: Pipeline,
    pub input: Vec<Event>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    pub out_of_orderness: Option<u64>,
    pub stages: Vec<Stage>,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Stage {
    Window(WindowStage),
    Process(ProcessStage),
    Cep(PatternStage),
    WindowJoin {
        assigner: Assigner,
    },
    CoGroup {
        assigner: Assigner,
        #[serde(default)]
        sorted: bool,
    },
    IntervalJoin {
        lower: Millis,
        upper: Millis,
        #[serde(default)]
        lower_exclusive: bool,
        #[serde(default)]
        upper_exclusive: bool,
    },
    Union,
    Rekey {
        r#mod: i64,
    },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Event {
    Record(Record),
    Watermark { wm: Millis },
}

impl Event {
    pub fn record(self) -> Option<Record> {
        match self {
            Self::Record(record) => Some(record),
            Self::Watermark { .. } => None,
        }
    }

    pub fn time(&self) -> Millis {
        let (Self::Record(Record { ts: time, .. }) | Self::Watermark { wm: time }) = self;
        *time
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    #[default]
    Left,
    Right,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub key: String,
    pub ts: Millis,
    pub value: i64,
    #[serde(default)]
    pub side: Side,
}

impl Record {
    pub fn key(&self) -> String {
        self.key.clone()
    }
}

/// What a stage emits.
#[derive(Clone, Serialize, Deserialize)]
pub struct Output {
    pub key: String,
    pub window: Option<[Millis; 2]>,
    pub values: Value,
}

impl Output {
    pub fn new(key: &str, values: impl Into<Value>) -> Self {
        Self { key: key.to_owned(), window: None, values: values.into() }
    }
}

/// A line of the answer.
#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    pub stage: usize,
    pub tag: String,
    pub ts: Millis,
    #[serde(flatten)]
    pub output: Output,
}
