//! The six kinds of process function: keyed or not, with one input, two, or a broadcast one.
//!
//! Each parallel instance has a value of its own. Its fields are not checkpointed: what must outlive a
//! failure goes in the state that it made when it was opened.

use tidelink_runtime::Millis;

use super::{BroadcastContext, KeyedContext, ProcessContext};
use crate::stream::{Collector, Data, FnResult, Key};

/// Handles records one by one, with their times and with side outputs.
pub trait ProcessFunction: 'static {
    /// What it takes.
    type In: Data;
    /// What it emits.
    type Out: Data;

    /// Handles a record.
    fn process_element(
        &mut self,
        value: Self::In,
        context: &mut ProcessContext<'_>,
        out: &mut Collector<Self::Out>,
    ) -> FnResult;

    /// Called when all input has ended, to emit what the function still holds. That has no timestamp.
    fn end_input(
        &mut self,
        _context: &mut ProcessContext<'_>,
        _out: &mut Collector<Self::Out>,
    ) -> FnResult {
        Ok(())
    }

    /// Called once, when the input has ended or the run stops.
    fn close(&mut self) -> FnResult {
        Ok(())
    }
}

/// Handles the records of a keyed stream, with state and timers for each key.
pub trait KeyedProcessFunction: 'static {
    /// The stream's key.
    type Key: Key;
    /// What it takes.
    type In: Data;
    /// What it emits.
    type Out: Data;

    /// Handles a record.
    fn process_element(
        &mut self,
        value: Self::In,
        context: &mut KeyedContext<'_, Self::Key>,
        out: &mut Collector<Self::Out>,
    ) -> FnResult;

    /// Handles the timer that was registered for `time`.
    fn on_timer(
        &mut self,
        _time: Millis,
        _context: &mut KeyedContext<'_, Self::Key>,
        _out: &mut Collector<Self::Out>,
    ) -> FnResult {
        Ok(())
    }

    /// Called once, when the input has ended or the run stops.
    fn close(&mut self) -> FnResult {
        Ok(())
    }
}

/// Handles the records of two connected streams.
pub trait CoProcessFunction: 'static {
    /// What the first stream has.
    type In1: Data;
    /// What the second has.
    type In2: Data;
    /// What it emits.
    type Out: Data;

    /// Handles a record of the first stream.
    fn process_element1(
        &mut self,
        value: Self::In1,
        context: &mut ProcessContext<'_>,
        out: &mut Collector<Self::Out>,
    ) -> FnResult;

    /// Handles a record of the second.
    fn process_element2(
        &mut self,
        value: Self::In2,
        context: &mut ProcessContext<'_>,
        out: &mut Collector<Self::Out>,
    ) -> FnResult;

    /// Called when all input has ended, to emit what the function still holds. That has no timestamp.
    fn end_input(
        &mut self,
        _context: &mut ProcessContext<'_>,
        _out: &mut Collector<Self::Out>,
    ) -> FnResult {
        Ok(())
    }

    /// Called once, when the inputs have ended or the run stops.
    fn close(&mut self) -> FnResult {
        Ok(())
    }
}

/// Handles the records of two keyed streams, which share each key's state and timers.
pub trait KeyedCoProcessFunction: 'static {
    /// The key of both streams.
    type Key: Key;
    /// What the first stream has.
    type In1: Data;
    /// What the second has.
    type In2: Data;
    /// What it emits.
    type Out: Data;

    /// Handles a record of the first stream.
    fn process_element1(
        &mut self,
        value: Self::In1,
        context: &mut KeyedContext<'_, Self::Key>,
        out: &mut Collector<Self::Out>,
    ) -> FnResult;

    /// Handles a record of the second.
    fn process_element2(
        &mut self,
        value: Self::In2,
        context: &mut KeyedContext<'_, Self::Key>,
        out: &mut Collector<Self::Out>,
    ) -> FnResult;

    /// Handles the timer that was registered for `time`.
    fn on_timer(
        &mut self,
        _time: Millis,
        _context: &mut KeyedContext<'_, Self::Key>,
        _out: &mut Collector<Self::Out>,
    ) -> FnResult {
        Ok(())
    }

    /// Called once, when the inputs have ended or the run stops.
    fn close(&mut self) -> FnResult {
        Ok(())
    }
}

/// Handles a stream in the light of another, of which every instance gets every record.
pub trait BroadcastProcessFunction: 'static {
    /// What the ordinary stream has.
    type In: Data;
    /// What the broadcast stream has.
    type Broadcast: Data;
    /// What it emits.
    type Out: Data;

    /// Handles an ordinary record.
    fn process_element(
        &mut self,
        value: Self::In,
        context: &mut ProcessContext<'_>,
        out: &mut Collector<Self::Out>,
    ) -> FnResult;

    /// Handles a broadcast record.
    fn process_broadcast_element(
        &mut self,
        value: Self::Broadcast,
        context: &mut BroadcastContext<'_>,
        out: &mut Collector<Self::Out>,
    ) -> FnResult;

    /// Called when all input has ended, to emit what the function still holds. That has no timestamp.
    fn end_input(
        &mut self,
        _context: &mut ProcessContext<'_>,
        _out: &mut Collector<Self::Out>,
    ) -> FnResult {
        Ok(())
    }

    /// Called once, when the inputs have ended or the run stops.
    fn close(&mut self) -> FnResult {
        Ok(())
    }
}

/// Handles a keyed stream in the light of another, of which every instance gets every record.
pub trait KeyedBroadcastProcessFunction: 'static {
    /// The keyed stream's key.
    type Key: Key;
    /// What the keyed stream has.
    type In: Data;
    /// What the broadcast stream has.
    type Broadcast: Data;
    /// What it emits.
    type Out: Data;

    /// Handles a keyed record.
    fn process_element(
        &mut self,
        value: Self::In,
        context: &mut KeyedContext<'_, Self::Key>,
        out: &mut Collector<Self::Out>,
    ) -> FnResult;

    /// Handles a broadcast record.
    fn process_broadcast_element(
        &mut self,
        value: Self::Broadcast,
        context: &mut BroadcastContext<'_>,
        out: &mut Collector<Self::Out>,
    ) -> FnResult;

    /// Handles the timer that was registered for `time`.
    fn on_timer(
        &mut self,
        _time: Millis,
        _context: &mut KeyedContext<'_, Self::Key>,
        _out: &mut Collector<Self::Out>,
    ) -> FnResult {
        Ok(())
    }

    /// Called once, when the inputs have ended or the run stops.
    fn close(&mut self) -> FnResult {
        Ok(())
    }
}
