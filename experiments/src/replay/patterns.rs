//! The `cep` stage.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};
use tidelink::cep::{AfterMatchSkip, Match, Pattern, Taken};
use tidelink::{DataStream, KeyedStream};

use super::case::{LATE, Output, Record, TIMED_OUT};
use crate::Result;

#[derive(Clone, Debug, Deserialize)]
pub struct PatternStage {
    pattern: Vec<Step>,
    #[serde(default)]
    skip: Skip,
    within: Option<u64>,
    #[serde(default)]
    timeouts: bool,
    #[serde(default)]
    late_output: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Skip {
    #[default]
    #[serde(rename = "no_skip")]
    Nothing,
    ToNext,
    PastLast,
    ToFirst {
        step: String,
    },
    ToLast {
        step: String,
    },
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    name: String,
    group: Option<Vec<Step>>,
    link: Link,
    #[serde(rename = "where")]
    condition: Option<Condition>,
    times: Option<(u32, Option<u32>)>,
    optional: bool,
    greedy: bool,
    consecutive: bool,
    combinations: bool,
    until: Option<Condition>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Link {
    #[default]
    Next,
    FollowedBy,
    FollowedByAny,
    NotNext,
    NotFollowedBy,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Condition {
    Range(i64, i64),
    And(Box<Condition>, Box<Condition>),
    Or(Box<Condition>, Box<Condition>),
    AboveLast(String),
    SumAtMost(String, i64),
}

impl Condition {
    fn holds(&self, event: &Record, taken: &Taken<'_, Record>) -> bool {
        match self {
            Self::Range(low, high) => (*low..=*high).contains(&event.value),
            Self::And(a, b) => a.holds(event, taken) && b.holds(event, taken),
            Self::Or(a, b) => a.holds(event, taken) || b.holds(event, taken),
            Self::AboveLast(step) => taken.last(step).is_none_or(|last| event.value > last.value),
            Self::SumAtMost(step, limit) => {
                event.value + taken.newest_first(step).map(|taken| taken.value).sum::<i64>()
                    <= *limit
            }
        }
    }
}

pub fn build(
    records: &KeyedStream<String, Record>,
    stage: &PatternStage,
) -> Result<DataStream<Output>> {
    let mut pattern = sequence(&stage.pattern)?.after_match(match stage.skip.clone() {
        Skip::Nothing => AfterMatchSkip::NoSkip,
        Skip::ToNext => AfterMatchSkip::ToNext,
        Skip::PastLast => AfterMatchSkip::PastLastEvent,
        Skip::ToFirst { step } => AfterMatchSkip::ToFirst(step),
        Skip::ToLast { step } => AfterMatchSkip::ToLast(step),
    });
    if let Some(millis) = stage.within {
        pattern = pattern.within(Duration::from_millis(millis));
    }
    let (mut matches, reports_timeouts) = (records.pattern(pattern), stage.timeouts);
    if stage.late_output {
        matches = matches.side_output_late_data(LATE);
    }
    Ok(matches.process_with_timeouts(
        |found, _, out| out.collect(output(found)),
        move |partial, _, out| {
            if reports_timeouts {
                out.output(TIMED_OUT, output(partial));
            }
        },
    ))
}

fn output(found: Match<'_, Record>) -> Output {
    let key = found.steps().flat_map(|(_, events)| events).next().map_or("", |event| &event.key);
    let steps = found
        .steps()
        .map(|(step, events)| (step.to_owned(), events.map(|event| event.value).collect()));
    Output::new(key, steps.collect::<Map<String, Value>>())
}

fn sequence(steps: &[Step]) -> Result<Pattern<Record>> {
    let mut pattern = None;
    for step in steps {
        pattern = Some(qualify(append(pattern, step)?, step));
    }
    Ok(pattern.ok_or("a pattern has no step")?)
}

fn append(before: Option<Pattern<Record>>, step: &Step) -> Result<Pattern<Record>> {
    let (name, group) = (&step.name, step.group.as_deref().map(sequence).transpose()?);
    Ok(match (before, step.link, group) {
        (None, _, None) => Pattern::begin(name),
        (None, _, Some(group)) => Pattern::begin_group(group),
        (Some(before), Link::Next, None) => before.next(name),
        (Some(before), Link::FollowedBy, None) => before.followed_by(name),
        (Some(before), Link::FollowedByAny, None) => before.followed_by_any(name),
        (Some(before), Link::NotNext, None) => before.not_next(name),
        (Some(before), Link::NotFollowedBy, None) => before.not_followed_by(name),
        (Some(before), Link::Next, Some(group)) => before.next_group(group),
        (Some(before), Link::FollowedBy, Some(group)) => before.followed_by_group(group),
        (Some(before), Link::FollowedByAny, Some(group)) => before.followed_by_any_group(group),
        (Some(_), link, Some(_)) => {
            return Err(format!("a group cannot be linked by {link:?}").into());
        }
    })
}

fn qualify(mut pattern: Pattern<Record>, step: &Step) -> Pattern<Record> {
    pattern = match step.condition.clone() {
        None => pattern,
        Some(Condition::Range(low, high)) => {
            pattern.where_(move |event| (low..=high).contains(&event.value))
        }
        Some(other) => pattern.where_iterative(move |event, taken| other.holds(event, taken)),
    };
    pattern = match step.times {
        None => pattern,
        Some((min, None)) => pattern.times_or_more(min),
        Some((min, Some(max))) => pattern.times_between(min, max),
    };
    if step.optional {
        pattern = pattern.optional();
    }
    if step.greedy {
        pattern = pattern.greedy();
    }
    if step.consecutive {
        pattern = pattern.consecutive();
    }
    if step.combinations {
        pattern = pattern.allow_combinations();
    }
    match step.until.clone() {
        None => pattern,
        Some(until) => pattern.until_iterative(move |event, taken| until.holds(event, taken)),
    }
}
