//! The epoch clock, whose frontier is the barrier that all sources follow.
//!
//! It runs on the first worker. It opens an epoch only after the one before has ended at every sink,
//! and it closes the dataflow, by dropping its capability, once the end of input has reached them all.
//! Until then a source that has finished keeps taking barriers.

use std::cell::Cell;
use std::rc::Rc;

use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::dataflow::{Scope, Stream};
use timely::progress::Timestamp;
use timely::progress::frontier::MutableAntichain;
use timely::progress::operate::FrontierInterest;

use super::{Waker, WorkerScope};
use crate::OrderKey;
use crate::time::Time;

/// A stream that never has data, and tells only of progress.
pub(super) type ProgressStream<'scope> = Stream<'scope, Time, Vec<()>>;

/// The meet of several frontiers, or `None` if all are empty.
pub(super) fn meet(frontiers: &[MutableAntichain<Time>]) -> Option<Time> {
    let meets: Vec<_> = frontiers.iter().filter_map(|f| Time::meet(f.frontier().iter())).collect();
    Time::meet(&meets)
}

/// Calls `observer`, if there is one on this worker, whenever `streams` have made progress.
pub(super) fn observe<'scope>(
    scope: Scope<'scope, Time>,
    streams: Vec<ProgressStream<'scope>>,
    mut observer: Option<impl FnMut(Time) + 'static>,
) {
    let mut builder = OperatorBuilder::new("Observe".to_owned(), scope);
    for (input, stream) in streams.into_iter().enumerate() {
        builder.new_input(stream, Pipeline);
        if observer.is_none() {
            builder.set_notify_for(input, FrontierInterest::Never);
        }
    }
    builder.build(|_| {
        move |frontiers| {
            if let Some((observer, time)) = observer.as_mut().zip(meet(frontiers)) {
                observer(time);
            }
        }
    });
}

pub(super) struct EpochClock {
    at_sinks: Rc<Cell<Time>>,
    waker: Waker,
}

impl EpochClock {
    /// Makes the clock, and the stream that carries its barriers.
    pub fn new<'scope>(
        scope: Scope<'scope, Time>,
        worker: &Rc<WorkerScope>,
    ) -> (Self, ProgressStream<'scope>) {
        let mut builder = OperatorBuilder::new("EpochClock".to_owned(), scope);
        let (_, barriers) = builder.new_output();
        let waker = worker.alarms.add(scope.activator_for(builder.operator_info().address));
        let clock = Self { at_sinks: Rc::new(Time::minimum().into()), waker: waker.clone() };
        let (worker, at_sinks) = (Rc::clone(worker), Rc::clone(&clock.at_sinks));
        builder.build(|mut capabilities| {
            let mut capability = capabilities.pop().filter(|_| worker.index == 0);
            let mut next_tick = worker.clock.now() + worker.config.epoch_interval;
            move |_| {
                let at_sinks = at_sinks.get();
                capability.take_if(|_| at_sinks.bound == OrderKey::END);
                let Some(capability) = &mut capability else { return };
                let (mut epoch, now) = (capability.epoch, worker.clock.now());
                if now >= next_tick && at_sinks.epoch == epoch {
                    epoch += 1;
                    next_tick = now + worker.config.epoch_interval;
                }
                if now < next_tick {
                    waker.wake_at(next_tick);
                }
                capability.downgrade(&Time { epoch, bound: OrderKey::END });
            }
        });
        (clock, barriers)
    }

    /// Tells the clock how far all sinks have come.
    pub fn sinks_reached(&self, time: Time) {
        if self.at_sinks.replace(time).epoch != time.epoch || time.bound == OrderKey::END {
            self.waker.wake();
        }
    }
}
