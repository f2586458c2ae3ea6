//! The user's conditions, and the formulas over them that guard the automaton's edges.
//!
//! A formula names conditions by number, so everything that handles one is free of the event type.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::view::Taken;

type OnEvent<T> = dyn Fn(&T) -> bool + Send + Sync;
type OnRun<T> = dyn Fn(&T, &Taken<'_, T>) -> bool + Send + Sync;

pub(super) enum Condition<T> {
    Simple(Arc<OnEvent<T>>),
    Iterative(Arc<OnRun<T>>),
}

impl<T> Clone for Condition<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Simple(test) => Self::Simple(Arc::clone(test)),
            Self::Iterative(test) => Self::Iterative(Arc::clone(test)),
        }
    }
}

/// What the conditions say about one event. Each simple condition is asked at most once.
pub(super) struct Verdicts<'a, T> {
    conditions: &'a [Condition<T>],
    event: &'a T,
    known: SmallVec<[Option<bool>; 32]>,
}

impl<'a, T> Verdicts<'a, T> {
    pub fn new(conditions: &'a [Condition<T>], event: &'a T) -> Self {
        Self { conditions, event, known: smallvec![None; conditions.len()] }
    }

    pub fn holds(&mut self, condition: usize, taken: &Taken<'_, T>) -> bool {
        match &self.conditions[condition] {
            Condition::Simple(test) => {
                *self.known[condition].get_or_insert_with(|| test(self.event))
            }
            Condition::Iterative(test) => test(self.event, taken),
        }
    }
}

/// Says whether the condition of a number holds.
pub(super) type Judge<'a> = dyn FnMut(usize) -> bool + 'a;

/// A formula over conditions. It is evaluated from the left and only as far as needed, so a
/// condition may rely on those before it.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Guard {
    Always,
    Holds(usize),
    Not(Arc<Guard>),
    Both(Arc<[Guard; 2]>),
    Either(Arc<[Guard; 2]>),
}

impl Guard {
    pub fn negated(&self) -> Self {
        Self::Not(Arc::new(self.clone()))
    }

    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Always, only) | (only, Self::Always) => only,
            (left, right) => Self::Both(Arc::new([left, right])),
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self::Either(Arc::new([self, other]))
    }

    /// This guard, closed to events that meet `until`.
    pub fn unless(self, until: Option<&Self>) -> Self {
        until.map_or(Self::Always, Self::negated).and(self)
    }

    /// The same formula after `offset` conditions were put before its own.
    pub fn renumbered(&self, offset: usize) -> Self {
        let each = |pair: &[Self; 2]| Arc::new(pair.each_ref().map(|it| it.renumbered(offset)));
        match self {
            Self::Always => Self::Always,
            Self::Holds(condition) => Self::Holds(condition + offset),
            Self::Not(inner) => inner.renumbered(offset).negated(),
            Self::Both(pair) => Self::Both(each(pair)),
            Self::Either(pair) => Self::Either(each(pair)),
        }
    }

    pub fn admits(&self, judge: &mut Judge<'_>) -> bool {
        match self {
            Self::Always => true,
            Self::Holds(condition) => judge(*condition),
            Self::Not(inner) => !inner.admits(judge),
            Self::Both(pair) => pair[0].admits(judge) && pair[1].admits(judge),
            Self::Either(pair) => pair[0].admits(judge) || pair[1].admits(judge),
        }
    }
}
