//! The states of a compiled pattern, and where one event leads from each.
//!
//! Edges that use up no event form no cycle, so following them ends. The order of edges is part of
//! the meaning: it decides which of several matches with one first event a skip strategy keeps.

use smallvec::SmallVec;
use tidelink_runtime::Millis;
use xxhash_rust::xxh3::Xxh3;

use super::condition::{Guard, Judge};

pub(super) type StateId = u32;

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub(super) enum Role {
    #[default]
    Waiting,
    /// A run that arrives here is a match.
    Matched,
    /// A run that times out here is a match, since what it forbids has not come.
    Outlasting,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    /// Adds the event to a step.
    Take { step: u32, to: StateId },
    /// Passes over the event.
    Pass(StateId),
    /// Offers the same event to another state as well.
    Offer(StateId),
    /// The event fits this negative step. Of all that it makes of the run, only matches survive.
    Veto(u32),
}

#[derive(Clone, Debug)]
pub(super) struct Edge {
    pub guard: Guard,
    pub action: Action,
}

#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub role: Role,
    pub edges: Vec<Edge>,
    /// How long after its last event a run may still be here.
    pub patience: Option<Millis>,
}

impl State {
    pub fn offers(&self) -> impl Iterator<Item = StateId> {
        self.edges.iter().filter_map(|edge| match edge.action {
            Action::Offer(to) => Some(to),
            _ => None,
        })
    }
}

/// One way in which a run goes on after an event.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    /// The step that takes the event, if any does.
    pub step: Option<u32>,
    /// Where the run waits next, unless it ends here.
    pub to: Option<StateId>,
    /// Whether it is a match now. A loop at the end is one, and also waits.
    pub completes: bool,
}

pub(super) type Moves = SmallVec<[Move; 8]>;

#[derive(Debug)]
pub(super) struct Graph {
    pub states: Vec<State>,
    pub start: StateId,
    /// The steps' names, in the pattern's order.
    pub names: Vec<String>,
}

impl Graph {
    pub fn state(&self, id: StateId) -> &State {
        &self.states[id as usize]
    }

    /// Fills `moves` with what the event that `judge` knows makes of a run in state `from`.
    pub fn moves(&self, from: StateId, judge: &mut Judge<'_>, moves: &mut Moves) {
        moves.clear();
        let mut vetoed = false;
        let mut offered = SmallVec::<[StateId; 8]>::new();
        let mut next = Some(from);
        while let Some(state) = next {
            for edge in &self.state(state).edges {
                if !edge.guard.admits(judge) {
                    continue;
                }
                let (step, to) = match edge.action {
                    Action::Take { step, to } => (Some(step), to),
                    // A match begins with an event that it takes.
                    Action::Pass(_) if from == self.start => continue,
                    Action::Pass(to) => (None, to),
                    Action::Offer(to) => {
                        offered.push(to);
                        continue;
                    }
                    Action::Veto(_) => {
                        vetoed = true;
                        continue;
                    }
                };
                let ends = self.state(to).role == Role::Matched;
                let completes = ends || step.is_some() && self.can_end(to, judge);
                moves.push(Move { step, to: (!ends).then_some(to), completes });
            }
            next = offered.pop();
        }
        if vetoed {
            moves.retain(|it| {
                it.to = None;
                it.completes
            });
        }
    }

    /// Whether all that follows `from` may be left out. Like Flink, this asks the guards on the way
    /// about the event just taken.
    fn can_end(&self, from: StateId, judge: &mut Judge<'_>) -> bool {
        let mut offered = SmallVec::<[StateId; 8]>::new();
        let mut next = Some(from);
        while let Some(state) = next {
            for edge in &self.state(state).edges {
                if let Action::Offer(to) = edge.action
                    && edge.guard.admits(judge)
                {
                    if self.state(to).role == Role::Matched {
                        return true;
                    }
                    offered.push(to);
                }
            }
            next = offered.pop();
        }
        false
    }

    /// A hash of all that gives meaning to the numbers in a stored run. Conditions and time bounds
    /// are left out, so that they can be tuned between a savepoint and its restore.
    pub fn fingerprint(&self) -> u32 {
        let mut hash = Xxh3::new();
        for name in &self.names {
            hash.update(name.as_bytes());
            hash.update(&[0xff]);
        }
        for (from, state) in (0u32..).zip(&self.states) {
            for edge in &state.edges {
                let words = match edge.action {
                    Action::Take { step, to } => [from, 0, step, to],
                    Action::Pass(to) => [from, 1, 0, to],
                    Action::Offer(to) => [from, 2, 0, to],
                    Action::Veto(step) => [from, 3, step, 0],
                };
                hash.update(words.map(u32::to_le_bytes).as_flattened());
            }
        }
        hash.digest() as u32
    }
}
