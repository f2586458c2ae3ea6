//! Turns an outline into a graph, from its last step to its first, so that each step is built in
//! front of the state that follows it.
//!
//! The graph has the shape that Flink's has, because users see that shape: each run is reported
//! when it times out, and groups, `greedy` and negative steps mean what their edges make them mean.
//! Where that is surprising, a comment says "as in Flink".

use std::collections::HashMap;

use tidelink_runtime::{Error, Result};

use super::condition::Guard;
use super::graph::{Action, Edge, Graph, Role, State, StateId};
use super::step::{Contiguity, Link, MAX_PARTS, Outline, Step, Times};

const MAX_STATES: usize = 10_000;
/// Bounds the recursion through optional steps that follow a `not_followed_by`.
const MAX_COPY_DEPTH: usize = 200;

pub(super) fn compile(outline: &Outline) -> Result<Graph> {
    let mut names = Vec::new();
    check(&outline.steps, outline, &mut names)?;
    if let Some(last) = outline.steps.last() {
        let unbounded = outline.within.or(last.within_previous).is_none();
        let reason = "ends the pattern with `not_followed_by`, which needs `within`";
        last.refuse_if(last.link == Link::NotFollowedBy && unbounded, reason)?;
    }
    let mut builder = Builder {
        states: Vec::new(),
        numbers: names.iter().map(String::as_str).zip(0..).collect(),
        vetoes: HashMap::new(),
        bounded: outline.within.is_some(),
    };
    let end = builder.add(State { role: Role::Matched, ..State::default() })?;
    let start = builder.sequence(&outline.steps, None, end)?;
    let graph = Graph { states: builder.states, start, names };
    check_detours(&graph)?;
    Ok(graph)
}

/// Collects the names, and refuses what no single call of the builder could tell was wrong.
fn check(steps: &[Step], outline: &Outline, names: &mut Vec<String>) -> Result<()> {
    for (index, step) in steps.iter().enumerate() {
        if let Some(name) = step.name() {
            step.refuse_if(names.iter().any(|known| known == name), "is named twice")?;
            names.push(name.to_owned());
        }
        if names.len() > MAX_PARTS {
            return Err(Error::invalid(format_args!(
                "the pattern has more than {MAX_PARTS} steps"
            )));
        }
        if let Some(bound) = step.within_previous {
            // Flink accepts these and ignores the bound.
            let inner_negative = step.link == Link::NotFollowedBy && index + 1 < steps.len();
            if step.times.is_some() || step.name().is_none() || inner_negative {
                let feature = "`within_previous` on a repeated step, on a group, or on a \
                               `not_followed_by` that is not last";
                return Err(Error::unsupported(feature).context(step));
            }
            let too_long = outline.within.is_some_and(|whole| bound > whole);
            step.refuse_if(too_long, "has a longer `within_previous` than the pattern's `within`")?;
        }
        let reason = "can match without an event, so it cannot repeat without a maximum";
        step.refuse_if(step.is_unbounded() && step.is_hollow(), reason)?;
        check(step.members(), outline, names)?;
    }
    Ok(())
}

/// Bounds the work for one run and one event. Optional groups of optional steps multiply it.
fn check_detours(graph: &Graph) -> Result<()> {
    for state in &graph.states {
        let mut offered: Vec<_> = state.offers().collect();
        let mut visits = 0;
        while let Some(next) = offered.pop() {
            visits += 1;
            if visits > MAX_STATES {
                return Err(too_many_omissions());
            }
            offered.extend(graph.state(next).offers());
        }
    }
    Ok(())
}

fn too_many_omissions() -> Error {
    Error::invalid("the pattern has too many ways to leave out optional steps")
}

/// One repetition of a group.
#[derive(Clone, Copy)]
struct Round<'a> {
    group: &'a Step,
    first: bool,
    /// The step after the group.
    following: Option<&'a Step>,
}

/// A step in its surroundings. As in Flink, it sees only the innermost group around it.
#[derive(Clone, Copy)]
struct Site<'a> {
    step: &'a Step,
    before: &'a [Step],
    following: Option<&'a Step>,
    round: Option<Round<'a>>,
}

impl<'a> Site<'a> {
    /// The round that this step opens.
    fn opens(&self) -> Option<Round<'a>> {
        self.round.filter(|_| self.before.is_empty())
    }

    /// `guard`, closed to events that end the group.
    fn in_group(&self, guard: Guard) -> Guard {
        guard.unless(self.round.and_then(|round| round.group.until.as_ref()))
    }

    fn takes(&self) -> Guard {
        self.in_group(self.step.fits()).unless(self.step.until.as_ref())
    }

    /// The events that may be passed over while waiting for the step's first, or for a later one.
    fn passes(&self, first: bool) -> Option<Guard> {
        let link = match self.opens() {
            None if first => self.step.link,
            None => Link::Takes(self.step.between_repeats),
            Some(round) if first && round.first => round.group.link,
            // As in Flink, the group's spacing overrides that of its first step's own repetitions.
            Some(round) => Link::Takes(round.group.between_repeats),
        };
        let guard = self.in_group(match link {
            Link::Takes(Contiguity::Relaxed) => self.step.fits().negated(),
            Link::Takes(Contiguity::Any) => Guard::Always,
            _ => return None,
        });
        Some(guard.unless(self.step.until.as_ref().filter(|_| !first)))
    }

    /// The `not_followed_by` steps that may still be in force when this step is reached.
    fn prohibitions(&self) -> impl Iterator<Item = &'a Step> + use<'a> {
        let prohibits = |step: &&Step| step.link == Link::NotFollowedBy;
        let lapsable = self.before.iter().rev();
        lapsable.take_while(move |step| step.optional || prohibits(step)).filter(prohibits)
    }
}

/// Where a run goes if it leaves out a repetition.
#[derive(Clone, Copy)]
struct Exit {
    to: StateId,
    /// Where it goes instead when `until` stops a greedy step, which then claims the event no more.
    when_stopped: Option<StateId>,
}

struct Builder<'a> {
    states: Vec<State>,
    numbers: HashMap<&'a str, u32>,
    /// The guard of each negative step where it was first used.
    vetoes: HashMap<u32, Guard>,
    bounded: bool,
}

impl Builder<'_> {
    fn add(&mut self, state: State) -> Result<StateId> {
        if self.states.len() == MAX_STATES {
            let message = format!("the pattern unrolls into more than {MAX_STATES} states");
            return Err(Error::invalid(message).with_hint("lower its counts"));
        }
        self.states.push(state);
        Ok(self.states.len() as StateId - 1)
    }

    /// A state in which runs wait for `step`.
    fn add_for(&mut self, step: &Step, role: Role) -> Result<StateId> {
        self.add(State { role, edges: Vec::new(), patience: step.within_previous })
    }

    fn connect(&mut self, from: StateId, guard: Guard, action: Action) {
        self.states[from as usize].edges.push(Edge { guard, action });
    }

    fn number(&self, step: &Step) -> u32 {
        self.numbers[step.name().expect("a group neither takes nor forbids events itself")]
    }

    fn sequence(&mut self, steps: &[Step], round: Option<Round>, next: StateId) -> Result<StateId> {
        steps.iter().enumerate().try_rfold(next, |next, (index, step)| {
            let following = steps.get(index + 1).or(round.and_then(|round| round.following));
            let site = Site { step, before: &steps[..index], following, round };
            match step.link {
                Link::Takes(_) => self.positive(site, next),
                Link::NotNext => self.not_next(site, next),
                Link::NotFollowedBy => self.not_followed_by(site, next),
            }
        })
    }

    fn is_end(&self, state: StateId) -> bool {
        self.states[state as usize].role == Role::Matched
    }

    fn not_next(&mut self, site: Site, next: StateId) -> Result<StateId> {
        let state = self.add_for(site.step, Role::Waiting)?;
        // At the end an offer would complete the match before the next event is seen.
        let action = if self.is_end(next) { Action::Pass(next) } else { Action::Offer(next) };
        self.connect(state, site.takes().negated(), action);
        self.forbid(state, site, [site.step]);
        Ok(state)
    }

    /// Has a state only at the end. Elsewhere the neighbouring steps carry its veto.
    fn not_followed_by(&mut self, site: Site, next: StateId) -> Result<StateId> {
        if !self.is_end(next) || !self.bounded && site.step.within_previous.is_none() {
            return Ok(next);
        }
        let state = self.add_for(site.step, Role::Outlasting)?;
        self.forbid(state, site, [site.step]);
        self.connect(state, site.takes().negated(), Action::Pass(state));
        Ok(state)
    }

    fn forbid<'s>(
        &mut self,
        state: StateId,
        site: Site,
        steps: impl IntoIterator<Item = &'s Step>,
    ) {
        for step in steps {
            let number = self.number(step);
            let here = site.in_group(step.fits());
            // The two differ by a group's `until`. As in Flink, both must hold.
            let first = self.vetoes.entry(number).or_insert_with(|| here.clone()).clone();
            let guard = if first == here { here } else { here.and(first) };
            self.connect(state, guard, Action::Veto(number));
        }
    }

    /// A `not_followed_by` after a repeated step is in force from that step's first event.
    fn forbid_following(&mut self, state: StateId, site: Site) {
        self.forbid(state, site, site.following.filter(|step| step.link == Link::NotFollowedBy));
    }

    fn positive(&mut self, site: Site, next: StateId) -> Result<StateId> {
        let Times { min, max } = site.step.times.unwrap_or(Times { min: 1, max: Some(1) });
        let mut exit = Exit { to: next, when_stopped: None };
        let mut state = next;
        match max {
            None => {
                let after = self.lift_prohibitions(site, next, 0)?;
                if site.step.greedy {
                    if site.step.until.is_some() {
                        exit.when_stopped = Some(self.duplicate(after)?);
                    }
                    self.withhold(after, site.in_group(site.step.fits()));
                }
                state = self.endless(site, Exit { to: after, ..exit })?;
                // Without a first event the prohibitions stand, so `next` is the only way on.
                exit.when_stopped = exit.when_stopped.filter(|_| after == next);
            }
            Some(max) if site.step.greedy && min < max => self.withhold(next, site.takes()),
            Some(_) => {}
        }
        for done in (1..max.unwrap_or(min)).rev() {
            state = self.repetition(site, false, state, (done >= min).then_some(exit))?;
            self.forbid_following(state, site);
        }
        state = self.repetition(site, true, state, site.step.optional.then_some(exit))?;
        self.forbid(state, site, site.prohibitions());
        Ok(state)
    }

    /// One occurrence of a step, which is optional if it has an `exit`.
    fn repetition(
        &mut self,
        site: Site,
        first: bool,
        next: StateId,
        exit: Option<Exit>,
    ) -> Result<StateId> {
        if site.step.name().is_none() {
            return self.round(site, first, next, exit);
        }
        let state = self.add_for(site.step, Role::Waiting)?;
        let to = self.lift_prohibitions(site, next, 0)?;
        let take = Action::Take { step: self.number(site.step), to };
        self.connect(state, site.takes(), take);
        if let Some(exit) = exit {
            self.offer_exit(state, site, exit);
        }
        if let Some(passes) = site.passes(first) {
            let opens_optional = site.opens().is_some_and(|it| it.first && it.group.optional);
            if exit.is_some() || opens_optional {
                let committed = self.commit(state, site, passes, take)?;
                self.forbid(committed, site, site.prohibitions());
            } else {
                self.connect(state, passes, Action::Pass(state));
            }
        }
        Ok(state)
    }

    /// The repetitions of a step beyond its minimum, if it has no maximum.
    fn endless(&mut self, site: Site, exit: Exit) -> Result<StateId> {
        let state = self.add(State::default())?;
        if site.step.name().is_none() {
            let head = self.round(site, false, state, Some(exit))?;
            self.connect(state, site.in_group(Guard::Always), Action::Offer(head));
            return Ok(head);
        }
        let take = Action::Take { step: self.number(site.step), to: state };
        self.offer_exit(state, site, exit);
        self.connect(state, site.takes(), take);
        self.forbid_following(state, site);
        if let Some(passes) = site.passes(false) {
            let committed = self.commit(state, site, passes, take)?;
            self.forbid_following(committed, site);
        }
        Ok(state)
    }

    fn round(
        &mut self,
        site: Site,
        first: bool,
        next: StateId,
        exit: Option<Exit>,
    ) -> Result<StateId> {
        let round = Round { group: site.step, first, following: site.following };
        let head = self.sequence(site.step.members(), Some(round), next)?;
        if let Some(exit) = exit {
            self.offer_exit(head, site, exit);
        }
        Ok(head)
    }

    fn offer_exit(&mut self, state: StateId, site: Site, exit: Exit) {
        let mut open = site.in_group(Guard::Always);
        if let (Some(stopped), Some(until)) = (exit.when_stopped, &site.step.until) {
            self.connect(state, open.clone().and(until.clone()), Action::Offer(stopped));
            open = open.and(until.negated());
        }
        self.connect(state, open, Action::Offer(exit.to));
    }

    /// Moves a run that passes over an event to a state without an exit. Another run has taken the
    /// exit already, and taking it at every event would multiply the matches.
    fn commit(
        &mut self,
        from: StateId,
        site: Site,
        passes: Guard,
        take: Action,
    ) -> Result<StateId> {
        let state = self.add(State::default())?;
        self.connect(state, site.takes(), take);
        self.connect(state, passes.clone(), Action::Pass(state));
        self.connect(from, passes, Action::Pass(state));
        Ok(state)
    }

    /// Keeps the events that a greedy step would take from the state after it.
    fn withhold(&mut self, state: StateId, claimed: Guard) {
        for edge in &mut self.states[state as usize].edges {
            edge.guard = edge.guard.clone().and(claimed.negated());
        }
    }

    /// A copy of `original` that loops to itself. As in Flink, it has no time bound of its own.
    fn duplicate(&mut self, original: StateId) -> Result<StateId> {
        let copy = self.add(State { patience: None, ..self.states[original as usize].clone() })?;
        for edge in &mut self.states[copy as usize].edges {
            if let Action::Take { to, .. } | Action::Pass(to) = &mut edge.action
                && *to == original
            {
                *to = copy;
            }
        }
        Ok(copy)
    }

    /// `state` as seen after the step has taken an event. If the step is optional, later states
    /// carry the vetoes before it, in case it is left out. Here they no longer apply.
    fn lift_prohibitions(&mut self, site: Site, state: StateId, depth: usize) -> Result<StateId> {
        if !site.step.optional || site.prohibitions().next().is_none() {
            return Ok(state);
        }
        if depth > MAX_COPY_DEPTH {
            return Err(too_many_omissions());
        }
        let lifted: Vec<_> = site.prohibitions().map(|it| Action::Veto(self.number(it))).collect();
        let copy = self.duplicate(state)?;
        let mut edges = std::mem::take(&mut self.states[copy as usize].edges);
        edges.retain(|edge| !lifted.contains(&edge.action));
        for edge in &mut edges {
            if let Action::Offer(to) = &mut edge.action {
                *to = self.lift_prohibitions(site, *to, depth + 1)?;
            }
        }
        self.states[copy as usize].edges = edges;
        Ok(copy)
    }
}
