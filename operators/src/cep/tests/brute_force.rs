//! The automaton against a matcher that tries every choice of events, straight from what the
//! builder's documentation says.
//!
//! The patterns leave out what only the shape of Flink's automaton defines: `greedy`, groups of
//! varying length, and negative steps beside steps of varying length.

use proptest::prelude::*;

use super::{Found, Key, millis, seeded};
use crate::cep::step::Contiguity::{self, Any, Relaxed, Strict};
use crate::cep::{AfterMatchSkip, Pattern};

/// A position in the input, and a kind from 0 to 3.
type Event = (usize, u8);

fn has(kinds: u8, event: &Event) -> bool {
    kinds >> event.1 & 1 == 1
}

/// A step, or a group of single steps, with the negative step before it.
#[derive(Clone, Debug)]
struct Part {
    link: Contiguity,
    /// For each step, its link within the group and the set of kinds that it takes.
    members: Vec<(Contiguity, u8)>,
    min: u32,
    max: Option<u32>,
    spacing: Contiguity,
    optional: bool,
    /// Whether each of a step's events must be of a higher kind than its last.
    rising: bool,
    until: u8,
    not_next: u8,
    not_followed_by: u8,
}

impl Part {
    fn is_single(&self) -> bool {
        self.members.len() == 1 && self.max == Some(1) && !self.optional
    }
}

fn parts() -> impl Strategy<Value = Vec<Part>> {
    let contiguity = || prop::sample::select(vec![Strict, Relaxed, Any]);
    let rarely_kinds = || prop::sample::select(vec![0, 0, 0, 0, 1, 2, 4, 8u8]);
    let member = || (contiguity(), 1..16u8);
    let members = |count| prop::collection::vec(member(), count);
    let members = prop_oneof![4 => members(1), 1 => members(2)];
    let times = prop_oneof![
        Just((1, Some(1))),
        (1..3u32, prop::option::of(0..3u32)).prop_map(|(min, more)| (min, more.map(|n| min + n))),
    ];
    let flags = (prop::bool::weighted(0.25), prop::bool::weighted(0.2));
    let negatives = (rarely_kinds(), rarely_kinds(), rarely_kinds());
    let part = (contiguity(), members, times, contiguity(), flags, negatives).prop_map(
        |(link, members, (min, max), spacing, (optional, rising), (until, next, later))| {
            let max = if members.len() > 1 { Some(min) } else { max };
            let until = if max.is_none() { until } else { 0 };
            let (not_next, not_followed_by) = (next, if next == 0 { later } else { 0 });
            Part {
                link,
                members,
                min,
                max,
                spacing,
                optional,
                rising,
                until,
                not_next,
                not_followed_by,
            }
        },
    );
    prop::collection::vec(part, 1..5).prop_map(|mut parts| {
        parts[0].link = Strict;
        for at in 0..parts.len() {
            if at == 0 || !parts[at - 1].is_single() || !parts[at].is_single() {
                (parts[at].not_next, parts[at].not_followed_by) = (0, 0);
            }
        }
        parts
    })
}

fn name(part: usize, member: usize) -> String {
    format!("{part}.{member}")
}

fn add_step(
    before: Option<Pattern<Event>>,
    part: &Part,
    at: usize,
    member: usize,
) -> Pattern<Event> {
    let (link, kinds) = part.members[member];
    let (name, rising) = (name(at, member), part.rising);
    match (before, if member == 0 { part.link } else { link }) {
        (None, _) => Pattern::begin(&name),
        (Some(before), Strict) => before.next(&name),
        (Some(before), Relaxed) => before.followed_by(&name),
        (Some(before), Any) => before.followed_by_any(&name),
    }
    .where_(move |event| has(kinds, event))
    .where_iterative(move |event, taken| {
        !rising || taken.last(&name).is_none_or(|last| event.1 > last.1)
    })
}

fn add_part(before: Option<Pattern<Event>>, part: &Part, at: usize) -> Pattern<Event> {
    let Part { not_next, not_followed_by, until, .. } = *part;
    let before = before.map(|before| match (not_next, not_followed_by) {
        (0, 0) => before,
        (_, 0) => before.not_next(format!("not {at}")).where_(move |it| has(not_next, it)),
        _ => before.not_followed_by(format!("not {at}")).where_(move |it| has(not_followed_by, it)),
    });
    let mut pattern = if part.members.len() == 1 {
        add_step(before, part, at, 0)
    } else {
        let group = add_step(Some(add_step(None, part, at, 0)), part, at, 1);
        match (before, part.link) {
            (None, _) => Pattern::begin_group(group),
            (Some(before), Strict) => before.next_group(group),
            (Some(before), Relaxed) => before.followed_by_group(group),
            (Some(before), Any) => before.followed_by_any_group(group),
        }
    };
    if part.max != Some(1) {
        pattern = match part.max {
            Some(max) => pattern.times_between(part.min, max),
            None => pattern.times_or_more(part.min).until(move |event| has(until, event)),
        };
        pattern = match part.spacing {
            Strict => pattern.consecutive(),
            Relaxed => pattern,
            Any => pattern.allow_combinations(),
        };
    }
    if part.optional { pattern.optional() } else { pattern }
}

fn pattern(parts: &[Part], within: usize) -> Pattern<Event> {
    let add = |before, (at, part)| Some(add_part(before, part, at));
    parts.iter().enumerate().fold(None, add).unwrap().within(millis(within as u64))
}

struct Search<'a> {
    parts: &'a [Part],
    events: &'a [Event],
    within: usize,
    /// The part, member and event of each choice so far.
    chosen: Vec<(usize, usize, Event)>,
    found: Vec<Found<Event>>,
}

impl Search<'_> {
    /// Tries all ways to go on when part `at` has taken `count` events.
    fn go_on(&mut self, at: usize, count: usize) {
        let Some(part) = self.parts.get(at) else { return self.record() };
        let (rounds, member) = ((count / part.members.len()) as u32, count % part.members.len());
        if member == 0 && (rounds >= part.min || rounds == 0 && part.optional) {
            self.go_on(at + 1, 0);
        }
        if Some(rounds) != part.max {
            for event in self.candidates(at, count) {
                self.chosen.push((at, member, event));
                self.go_on(at, count + 1);
                self.chosen.pop();
            }
        }
    }

    fn candidates(&self, at: usize, count: usize) -> Vec<Event> {
        let part = &self.parts[at];
        let member = count % part.members.len();
        let own_last = self.chosen.iter().rfind(|it| (it.0, it.1) == (at, member));
        let fits = |event: &Event| {
            let rises = !part.rising || own_last.is_none_or(|last| event.1 > last.2.1);
            has(part.members[member].1, event) && rises
        };
        let (link, later) = match self.chosen.last() {
            None => (Any, self.events),
            Some((.., last)) => {
                let between = if member == 0 { part.spacing } else { part.members[member].0 };
                (if count == 0 { part.link } else { between }, &self.events[last.0 + 1..])
            }
        };
        if later.first().is_some_and(|event| has(part.not_next, event)) {
            return Vec::new();
        }
        let mut candidates = Vec::new();
        for event in later {
            let forbidden = has(part.not_followed_by, event);
            let stops = has(part.until, event);
            if fits(event) && !stops {
                candidates.push(*event);
            }
            let ends_wait = link == Strict || link == Relaxed && fits(event);
            if ends_wait || forbidden || stops && count > 0 {
                break;
            }
        }
        candidates
    }

    fn record(&mut self) {
        let Some(((.., first), (.., last))) = self.chosen.first().zip(self.chosen.last()) else {
            return;
        };
        // A forbidden event may be taken only as the last of the match.
        let forbidden = |(at, _, event): &(usize, usize, Event)| {
            has(self.parts[*at].not_followed_by, event) && event != last
        };
        if last.0 - first.0 >= self.within || self.chosen.iter().any(forbidden) {
            return;
        }
        let mut chosen = self.chosen.clone();
        chosen.sort_unstable();
        let steps = chosen.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
        let steps = steps.map(|it| (name(it[0].0, it[0].1), it.iter().map(|it| it.2).collect()));
        self.found.push(steps.collect());
    }
}

fn search(parts: &[Part], within: usize, events: &[Event]) -> Vec<Found<Event>> {
    let mut search = Search { parts, events, within, chosen: Vec::new(), found: Vec::new() };
    search.go_on(0, 0);
    search.found.sort();
    search.found
}

fn matches(pattern: &Pattern<Event>, events: &[Event]) -> Vec<Found<Event>> {
    let mut key = Key::new(pattern);
    key.feed(events.iter().copied()).unwrap();
    key.watermark(1000).unwrap();
    key.log.matches.into_iter().map(|(_, found)| found).collect()
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    prop::collection::vec(0..4u8, 5..11).prop_map(|kinds| kinds.into_iter().enumerate().collect())
}

fn span(found: &Found<Event>) -> (usize, usize) {
    let places = || found.iter().flat_map(|(_, events)| events).map(|event| event.0);
    (places().min().unwrap(), places().max().unwrap())
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn finds_each_match_once(parts in parts(), within in 2..14usize, events in events()) {
        let mut found = matches(&pattern(&parts, within), &events);
        found.sort();
        prop_assert_eq!(found, search(&parts, within, &events));
    }

    #[test]
    fn skipping_keeps_one_of_the_earliest_matches(
        parts in parts(),
        within in 2..14usize,
        events in events(),
        past_last: bool,
    ) {
        let all = search(&parts, within, &events);
        let skip = if past_last { AfterMatchSkip::PastLastEvent } else { AfterMatchSkip::ToNext };
        let earliest_from = |from| all.iter().map(|it| span(it).0).filter(|at| *at >= from).min();
        let mut from = 0;
        for found in matches(&pattern(&parts, within).after_match(skip), &events) {
            let (first, last) = span(&found);
            prop_assert!(all.contains(&found));
            prop_assert_eq!(Some(first), earliest_from(from));
            from = 1 + if past_last { last } else { first };
        }
        prop_assert_eq!(earliest_from(from), None);
    }
}
