//! JSON paths, such as `lax $.orders[*].price`.

use std::cmp::Ordering;

use tidelink_runtime::{Error, Result};

use super::value::{Json, write_items};
use crate::text::number::write_integer;

/// A compiled path.
#[derive(Clone)]
pub(super) struct Path {
    /// Whether finding nothing is an empty result, and not an error.
    pub lax: bool,
    steps: Vec<Step>,
    /// Whether it ends in `.length()`.
    counts: bool,
}

#[derive(Clone)]
enum Step {
    Member(String),
    /// Negative indices count from the end.
    Indices(Vec<i64>),
    Slice(i64, i64),
    Children,
    /// The value, and all values within it.
    Descendants,
    /// The elements in which a path finds a value, which compares with a constant in one of some ways.
    Filter(Vec<Step>, Option<(&'static [Ordering], String)>),
}

const COMPARISONS: [(&str, &[Ordering]); 6] = [
    ("==", &[Ordering::Equal]),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("<", &[Ordering::Less]),
    (">", &[Ordering::Greater]),
];

impl Path {
    pub fn new(path: &str) -> Result<Self> {
        let (lax, rest) = match path.trim().split_once(' ') {
            Some((mode, rest)) if mode.eq_ignore_ascii_case("lax") => (true, rest.trim()),
            Some((mode, rest)) if mode.eq_ignore_ascii_case("strict") => (false, rest.trim()),
            _ => (false, path.trim()),
        };
        let uncounted = rest.strip_suffix(".length()");
        let rest = uncounted.unwrap_or(rest);
        let steps = match rest.strip_prefix('$') {
            Some(rest) => parse_steps(rest),
            None => parse_steps(&format!(".{rest}")),
        };
        let steps =
            steps.ok_or_else(|| Error::unsupported(format_args!("the JSON path '{path}'")))?;
        Ok(Self { lax, steps, counts: uncounted.is_some() })
    }

    /// What the path finds, unless that is nothing or `null`. One that can find several values
    /// gives an array of them, which it builds in `scratch`.
    pub fn find<'a>(&self, document: &'a str, scratch: &'a mut String) -> Option<Json<'a>> {
        let document = Json::parse(document)?;
        let definite = self.steps.iter().take_while(|step| step.is_definite()).count();
        let mut found = None;
        select(&self.steps[..definite], document, &mut |value| found = Some(value));
        let nothing = (self.lax && definite < self.steps.len()).then_some(Json("[]"));
        let Some(found) = found.filter(|value| !value.is_null()) else { return nothing };
        if definite == self.steps.len() && !self.counts {
            return Some(found);
        }
        let mut all = Vec::new();
        select(&self.steps[definite..], found, &mut |value| all.push(value));
        scratch.clear();
        match self.counts {
            true if definite < self.steps.len() => write_integer(all.len(), scratch),
            true if found.is_scalar() => return None,
            true => write_integer(found.children().count(), scratch),
            false => write_items(['[', ']'], all, scratch, |value, out| out.push_str(value.0)),
        }
        Some(Json(scratch))
    }
}

fn parse_steps(mut path: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while !path.is_empty() {
        if let Some(rest) = path.strip_prefix('[') {
            let step;
            (step, path) = parse_brackets(rest.trim_start())?;
            steps.push(step);
            continue;
        }
        path = path.strip_prefix('.')?;
        if let Some(rest) = path.strip_prefix('.') {
            steps.push(Step::Descendants);
            path = rest;
        }
        let name;
        (name, path) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        match name {
            "" if path.starts_with('[') => {}
            "*" => steps.push(Step::Children),
            _ if name.is_empty() || name.contains([' ', '(']) => return None,
            _ => steps.push(Step::Member(name.into())),
        }
    }
    // Each step is a level of recursion.
    (steps.len() <= 100).then_some(steps)
}

/// The step that follows `[`, and the path after it.
fn parse_brackets(path: &str) -> Option<(Step, &str)> {
    if let Some(quote @ ('\'' | '"')) = path.chars().next() {
        let (name, rest) = path[1..].split_once(quote)?;
        return Some((Step::Member(name.into()), rest.trim_start().strip_prefix(']')?));
    }
    if let Some(filter) = path.strip_prefix("?(") {
        let (filter, rest) = filter.split_once(")]")?;
        return Some((parse_filter(filter.trim().strip_prefix('@')?)?, rest));
    }
    let (inside, rest) = path.split_once(']')?;
    let number = |text: &str| text.trim().parse().ok();
    let bound =
        |text: &str, default| if text.trim().is_empty() { Some(default) } else { number(text) };
    let step = match inside.split_once(':') {
        _ if inside.trim() == "*" => Step::Children,
        Some((start, end)) => Step::Slice(bound(start, 0)?, bound(end, i64::MAX)?),
        None => Step::Indices(inside.split(',').map(number).collect::<Option<_>>()?),
    };
    Some((step, rest))
}

fn parse_filter(filter: &str) -> Option<Step> {
    let (path, test) = filter.split_at(filter.find(['=', '!', '<', '>']).unwrap_or(filter.len()));
    let steps = parse_steps(path.trim())?;
    if test.is_empty() {
        return Some(Step::Filter(steps, None));
    }
    let (orders, constant) = COMPARISONS
        .iter()
        .find_map(|(symbol, orders)| Some((*orders, test.strip_prefix(symbol)?)))?;
    let constant = constant.replace('\'', "\"");
    let (constant, _) = Json::split(&constant).filter(|(_, rest)| rest.is_empty())?;
    Some(Step::Filter(steps, Some((orders, constant.0.into()))))
}

impl Step {
    fn is_definite(&self) -> bool {
        matches!(self, Self::Member(_))
            || matches!(self, Self::Indices(indices) if indices.len() == 1)
    }
}

fn select<'a>(steps: &[Step], value: Json<'a>, found: &mut dyn FnMut(Json<'a>)) {
    let Some((step, later)) = steps.split_first() else { return found(value) };
    let mut next = |value| select(later, value, found);
    let index =
        |index: i64| if index < 0 { index + value.children().count() as i64 } else { index };
    match step {
        Step::Member(name) => {
            let last = value.members().filter(|member| member.0 == *name).last();
            last.into_iter().for_each(|(_, value)| next(value));
        }
        Step::Indices(indices) if value.is_array() => {
            indices
                .iter()
                .filter_map(|&at| value.children().nth(index(at) as usize))
                .for_each(next);
        }
        Step::Slice(start, end) if value.is_array() => {
            let [start, end] = [start, end].map(|&at| index(at).max(0) as usize);
            value.children().take(end).skip(start).for_each(next);
        }
        Step::Indices(_) | Step::Slice(..) => {}
        Step::Children => value.children().for_each(next),
        Step::Descendants => {
            next(value);
            value.children().for_each(|child| select(steps, child, found));
        }
        Step::Filter(path, test) => {
            let passes = |candidate: &Json| {
                let mut passes = false;
                select(path, *candidate, &mut |value| {
                    passes |= test
                        .as_ref()
                        .is_none_or(|(orders, constant)| compares(value, orders, Json(constant)));
                });
                passes
            };
            if value.is_array() {
                value.children().filter(passes).for_each(next);
            } else if passes(&value) {
                next(value);
            }
        }
    }
}

fn compares(value: Json, orders: &[Ordering], constant: Json) -> bool {
    let order = match (value.0.parse::<f64>(), constant.0.parse::<f64>()) {
        (Ok(a), Ok(b)) => a.partial_cmp(&b),
        _ if value.is_string() && constant.is_string() => Some(value.text().cmp(&constant.text())),
        _ => (value.0 == constant.0).then_some(Ordering::Equal),
    };
    // Values that have no order are only unequal.
    order.map_or(orders == [Ordering::Less, Ordering::Greater], |order| orders.contains(&order))
}
