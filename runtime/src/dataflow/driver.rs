//! The one place where Flink's protocol meets timely's: watermarks, barriers and backpressure.
//!
//! The driver holds one capability per output. It follows the meet of the input frontier, but never
//! passes a firing that is unfinished or the operator's own hold. A source is an operator like any
//! other: its only input is the epoch clock, and its hold is its watermark.

use std::rc::Rc;

use timely::dataflow::operators::Capability;
use timely::scheduling::Activator;

use super::gate::Gate;
use super::input::Inputs;
use super::output::Outputs;
use super::{Waker, WorkerScope};
use crate::operator::Logic;
use crate::time::Time;
use crate::{Epoch, Firing, OrderKey, Result};

/// All that an operator's logic can reach.
pub(crate) struct Ports {
    pub node: usize,
    pub worker: Rc<WorkerScope>,
    pub inputs: Inputs,
    pub outputs: Outputs,
    /// Rings for `on_wake`.
    pub waker: Waker,
    /// The bound that the logic has been told of.
    pub bound: OrderKey,
}

pub(super) struct Driver {
    logic: Box<dyn Logic>,
    ports: Ports,
    gate: Option<Gate>,
    /// The capability of an output without data, for observers of this operator's progress.
    observed: Option<Capability<Time>>,
    activator: Activator,
    /// Rings when a buffer is due.
    buffer_alarm: Waker,
    epoch: Epoch,
    /// The bound for which `on_time` has finished. It trails `ports.bound` while a firing is paused.
    fired: OrderKey,
}

impl Driver {
    pub fn new(
        logic: Box<dyn Logic>,
        ports: Ports,
        ordered: bool,
        observed: Option<Capability<Time>>,
        activator: Activator,
    ) -> Self {
        ports.waker.wake();
        Self {
            logic,
            gate: ordered.then(Gate::default),
            observed,
            buffer_alarm: ports.worker.alarms.add(activator.clone()),
            activator,
            epoch: 0,
            fired: OrderKey::START,
            ports,
        }
    }

    /// Does what can be done at `frontier`, the meet of the input frontiers. Returns whether the
    /// operator has ended, which it does once the frontier is empty.
    pub fn activate(&mut self, frontier: Option<Time>) -> Result<bool> {
        if self.ports.outputs.receive_feedback() {
            self.ports.waker.wake();
        }
        self.ports.inputs.receive();
        if self.ports.inputs.is_stalled() {
            self.activator.activate();
        }
        let target = frontier.unwrap_or(Time { epoch: self.epoch + 1, bound: OrderKey::END });
        let caught_up = self.fire()? && self.catch_up(target.bound)?;
        if caught_up && self.epoch < target.epoch {
            // A frontier can skip epochs, and each of them must end.
            while self.epoch < target.epoch {
                self.logic.end_epoch()?;
                self.epoch += 1;
            }
            self.advance_outputs()?;
            if frontier.is_none() {
                return Ok(true);
            }
            // Batches of the new epoch may be waiting.
            self.activator.activate();
        }
        if !self.ports.outputs.is_full() && self.ports.waker.take_rung() {
            self.logic.on_wake(&mut self.ports)?;
        }
        self.advance_outputs()?;
        Ok(false)
    }

    /// Feeds the logic while its outputs have room, and then tells it of `bound`.
    /// Returns whether nothing below `bound` is left to do.
    fn catch_up(&mut self, bound: OrderKey) -> Result<bool> {
        while !self.ports.outputs.is_full()
            && let Some(delivery) = self.ports.inputs.next(self.epoch)?
        {
            match &mut self.gate {
                Some(gate) => gate.put_aside(delivery)?,
                None => self.logic.process(delivery.input, delivery.batch, &mut self.ports)?,
            }
        }
        if let Some(gate) = &mut self.gate {
            gate.release(bound)?;
            while !self.ports.outputs.is_full()
                && let Some((input, batch)) = gate.next()
            {
                self.logic.process(input, batch, &mut self.ports)?;
            }
            if gate.has_released() {
                return Ok(false);
            }
        }
        // Batches that found no room still hold the frontier, so `bound` is not past them.
        self.ports.bound = bound;
        self.fire()
    }

    /// Starts or resumes the firing for the current bound. Returns whether it has finished.
    fn fire(&mut self) -> Result<bool> {
        if self.fired.watermark < self.ports.bound.watermark
            && self.logic.on_time(&mut self.ports)? == Firing::Paused
        {
            return Ok(false);
        }
        self.fired = self.ports.bound;
        Ok(true)
    }

    fn advance_outputs(&mut self) -> Result<()> {
        let time = Time { epoch: self.epoch, bound: self.fired.min(self.logic.hold()) };
        if let Some(due) = self.ports.outputs.advance(time)? {
            self.buffer_alarm.wake_at(due);
        }
        if let Some(observed) = self.observed.as_mut().filter(|observed| ***observed != time) {
            observed.downgrade(&time);
        }
        Ok(())
    }
}
