//! What an event, or the passing of time, does to a key's runs.
//!
//! Every run in a heap has one hold on its last node. A run's successors take theirs before it lets
//! go, so a shared past is never freed in between.

use smallvec::SmallVec;
use tidelink_runtime::{Error, Millis, Result};

use super::automaton::{Automaton, Host};
use super::condition::Verdicts;
use super::graph::{Moves, Role};
use super::progress::Progress;
use super::runs::{Run, settle_last};
use super::trail::Trail;
use super::view::{Match, Taken};

/// Runs on their way between heaps, on the stack while they are few.
type Scratch = SmallVec<[Run; 16]>;

/// The matches of one moment are ordered among themselves before they join those held back. That
/// too decides ties as Flink does.
fn rank(matches: &mut Scratch, run: Run) {
    matches.push(run);
    settle_last(matches);
}

impl<T> Automaton<T> {
    /// Replaces each run by what `event` makes of it, and reports the matches.
    pub(super) fn consume(
        &self,
        progress: &mut Progress<T>,
        event: T,
        timestamp: Millis,
        host: &mut dyn Host<T>,
    ) -> Result<()> {
        let seed = Run::seed(self.graph.start);
        let before = match progress.runs.0.as_slice() {
            [] => Scratch::from_slice(&[seed]),
            runs => Scratch::from_slice(runs),
        };
        progress.runs.0.clear();
        let mut verdicts = Verdicts::new(&self.conditions, &event);
        let mut matches = Scratch::new();
        let mut moves = Moves::new();
        for run in &before {
            let Progress { trail, runs, .. } = progress;
            let taken = Taken { names: &self.graph.names, trail, last: run.last, timestamp };
            let mut judge = |condition| verdicts.holds(condition, &taken);
            self.graph.moves(run.state, &mut judge, &mut moves);
            if moves.is_empty() && run.is_seed() && before.len() == 1 {
                return Ok(());
            }
            for next in &moves {
                let first = if run.is_seed() { trail.upcoming() } else { run.first };
                let last = next.step.map_or(run.last, |step| trail.extend(run.last, step));
                if let Some(state) = next.to {
                    trail.hold(last);
                    runs.push(Run { state, first, last });
                }
                if next.completes {
                    trail.hold(last);
                    rank(&mut matches, Run { state: run.state, first, last });
                }
            }
            if run.is_seed() {
                runs.push(seed);
            }
            trail.release(run.last);
            self.check_limit(progress)?;
        }
        drop(verdicts);
        progress.trail.offer(event, timestamp);
        self.report(progress, &matches, timestamp, host)?;
        progress.tidy();
        self.check_limit(progress)
    }

    fn check_limit(&self, progress: &Progress<T>) -> Result<()> {
        let limit = self.max_partial_matches;
        if progress.open_matches() <= limit {
            return Ok(());
        }
        Err(Error::failed(format_args!("the pattern has more than {limit} partial matches"))
            .with_hint(
                "narrow it with `within`, `until` or stricter conditions, or raise the limit with \
                 `Pattern::max_partial_matches`",
            ))
    }

    /// The ends of the bound on the run's present state and of that on the whole pattern.
    fn bounds(&self, run: &Run, trail: &Trail<T>) -> [Option<Millis>; 2] {
        if run.is_seed() {
            return [None; 2];
        }
        let after = |event, bound| trail.timestamp(event).saturating_add(bound);
        let patience = self.graph.state(run.state).patience;
        [
            patience.and_then(|bound| Some(after(trail.path(run.last).next()?.event, bound))),
            self.within.map(|bound| after(run.first, bound)),
        ]
    }

    pub(super) fn deadline(&self, run: &Run, trail: &Trail<T>) -> Option<Millis> {
        self.bounds(run, trail).into_iter().flatten().min()
    }

    /// Ends the runs whose time is up at `now`.
    pub(super) fn expire(
        &self,
        progress: &mut Progress<T>,
        now: Millis,
        host: &mut dyn Host<T>,
    ) -> Result<()> {
        let Progress { trail, runs, .. } = progress;
        let ran_out = |run: &Run| self.bounds(run, trail).into_iter().flatten().find(|t| *t <= now);
        if !self.timed || runs.0.iter().all(|run| ran_out(run).is_none()) {
            return Ok(());
        }
        let before = Scratch::from_slice(&runs.0);
        runs.0.clear();
        let mut matches = Scratch::new();
        let mut timeouts = SmallVec::<[(Run, Millis); 8]>::new();
        for run in before {
            match ran_out(&run) {
                None => runs.push(run),
                Some(_) if self.graph.state(run.state).role == Role::Outlasting => {
                    rank(&mut matches, run);
                }
                Some(time) => timeouts.push((run, time)),
            }
        }
        self.report(progress, &matches, now, host)?;
        let trail = &mut progress.trail;
        for (run, time) in timeouts {
            let entries = &trail.entries(run.last);
            host.timed_out(Match { names: &self.graph.names, trail, entries }, time)?;
            trail.release(run.last);
        }
        progress.tidy();
        Ok(())
    }

    /// Adds `matches` to those held back, and reports all that no earlier run can rule out.
    fn report(
        &self,
        progress: &mut Progress<T>,
        matches: &[Run],
        timestamp: Millis,
        host: &mut dyn Host<T>,
    ) -> Result<()> {
        let Progress { trail, runs, held, .. } = progress;
        matches.iter().for_each(|run| held.push(*run));
        while let Some(found) = held.earliest() {
            if self.skip.is_some() && runs.earliest().is_some_and(|run| run.first < found.first) {
                break;
            }
            held.remove_earliest();
            let entries = &trail.entries(found.last);
            host.matched(Match { names: &self.graph.names, trail, entries }, timestamp)?;
            if let Some(resume) = self.skip.and_then(|skip| skip.resume_at(entries)) {
                runs.remove_before(resume, |run| trail.release(run.last));
                held.remove_before(resume, |run| trail.release(run.last));
            }
            trail.release(found.last);
        }
        Ok(())
    }
}
