//! Partial matches, in a heap with the one that began earliest on top.
//!
//! Among runs with the same first event, a skip strategy keeps the one that surfaces first. Flink
//! leaves that to a textbook binary heap, and everyday patterns such as `a+ b` depend on the
//! outcome. So this is that heap, tie for tie, which `BinaryHeap` does not promise to be.

use serde::{Deserialize, Serialize};

use super::graph::StateId;
use super::trail::{EventId, NONE, NodeId};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Run {
    pub state: StateId,
    pub first: EventId,
    /// The end of its path in the trail, on which it has a hold.
    pub last: NodeId,
}

impl Run {
    /// The run that has taken nothing, and from which all others split off. It sorts last.
    pub fn seed(start: StateId) -> Self {
        Self { state: start, first: NONE, last: NONE }
    }

    pub fn is_seed(&self) -> bool {
        self.last == NONE
    }
}

/// Restores the heap after a run was put at its end.
pub(super) fn settle_last(heap: &mut [Run]) {
    let mut at = heap.len() - 1;
    while at > 0 && heap[at].first < heap[(at - 1) / 2].first {
        heap.swap(at, (at - 1) / 2);
        at = (at - 1) / 2;
    }
}

fn sink(heap: &mut [Run], mut at: usize) {
    loop {
        let children = (2 * at + 1..2 * at + 3).filter(|child| *child < heap.len());
        match children.min_by_key(|child| heap[*child].first) {
            Some(child) if heap[child].first < heap[at].first => {
                heap.swap(at, child);
                at = child;
            }
            _ => return,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Runs(pub Vec<Run>);

impl Runs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn earliest(&self) -> Option<Run> {
        self.0.first().copied()
    }

    pub fn push(&mut self, run: Run) {
        self.0.push(run);
        settle_last(&mut self.0);
    }

    pub fn remove_earliest(&mut self) {
        self.0.swap_remove(0);
        sink(&mut self.0, 0);
    }

    /// Hands the runs that began before `event` to `discard`.
    pub fn remove_before(&mut self, event: EventId, discard: impl FnMut(Run)) {
        if self.earliest().is_some_and(|run| run.first < event) {
            self.0.extract_if(.., |run| run.first < event).for_each(discard);
            (0..self.0.len() / 2).rev().for_each(|at| sink(&mut self.0, at));
        }
    }
}
