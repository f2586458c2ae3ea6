//! What a window keeps of its records: an accumulator, or all of them.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tidelink_runtime::Millis;

use super::{AggregateFunction, Evictor, WindowContext, WindowElements, WindowFunction};
use crate::stream::{Collector, Data, NO_TIMESTAMP};

/// How the windows of keys `K` hold records `T`, and what they make of them.
pub trait Contents<K, T>: Send + Sync + 'static {
    /// Names the state, so that one form is never restored as another.
    const NAME: &str;
    /// What one window holds, unless it is empty.
    type Held: Serialize + DeserializeOwned + 'static;
    /// What a firing emits.
    type Out: Data;

    /// Adds a record.
    fn add(&self, held: &mut Option<Self::Held>, record: T, timestamp: Millis);

    /// Adds what a later window held.
    fn merge(&self, held: &mut Self::Held, other: Self::Held);

    /// Runs the function, if the window holds anything.
    fn fire(
        &self,
        held: &mut Option<Self::Held>,
        context: &WindowContext<'_, K>,
        out: &mut Collector<Self::Out>,
    );
}

/// An accumulator.
pub struct Folded<K, A: AggregateFunction, O> {
    /// Makes it.
    pub aggregate: A,
    /// Takes its result.
    pub function: WindowFunction<K, A::Out, O>,
}

impl<K: 'static, A: AggregateFunction, O: Data> Contents<K, A::In> for Folded<K, A, O> {
    const NAME: &str = "window accumulators";
    /// The tuple keeps an accumulator that is `None` apart from no accumulator.
    type Held = (A::Accumulator,);
    type Out = O;

    fn add(&self, held: &mut Option<Self::Held>, record: A::In, _: Millis) {
        let (accumulator,) = held.get_or_insert_with(|| (self.aggregate.create_accumulator(),));
        self.aggregate.add(accumulator, record);
    }

    fn merge(&self, (accumulator,): &mut Self::Held, (other,): Self::Held) {
        self.aggregate.merge(accumulator, other);
    }

    fn fire(
        &self,
        held: &mut Option<Self::Held>,
        context: &WindowContext<'_, K>,
        out: &mut Collector<O>,
    ) {
        if let Some((accumulator,)) = held {
            (self.function)(context, self.aggregate.get_result(accumulator), out);
        }
    }
}

type OfRecords<K, T, O> = dyn Fn(&WindowContext<'_, K>, &[T], &mut Collector<O>) + Send + Sync;

/// The records themselves.
pub struct Buffered<K, T, O> {
    /// Removes some at each firing.
    pub evictor: Option<Arc<dyn Evictor<T>>>,
    /// Takes them.
    pub function: Box<OfRecords<K, T, O>>,
}

impl<K: 'static, T: Data, O: Data> Contents<K, T> for Buffered<K, T, O> {
    const NAME: &str = "window records";
    type Held = WindowElements<T>;
    type Out = O;

    fn add(&self, held: &mut Option<Self::Held>, record: T, timestamp: Millis) {
        let none = || WindowElements { records: Vec::new(), timestamps: Vec::new() };
        let WindowElements { records, timestamps } = held.get_or_insert_with(none);
        if self.evictor.is_some() {
            // The job that was restored may have had no evictor.
            timestamps.resize(records.len(), NO_TIMESTAMP);
            timestamps.push(timestamp);
        }
        records.push(record);
    }

    fn merge(&self, held: &mut Self::Held, other: Self::Held) {
        if self.evictor.is_some() {
            held.timestamps.resize(held.records.len(), NO_TIMESTAMP);
            held.timestamps.extend(other.timestamps);
        }
        held.records.extend(other.records);
    }

    fn fire(
        &self,
        held: &mut Option<Self::Held>,
        context: &WindowContext<'_, K>,
        out: &mut Collector<O>,
    ) {
        let Some(elements) = held else { return };
        self.evictor.iter().for_each(|evictor| evictor.evict_before(elements, context.window));
        (self.function)(context, &elements.records, out);
        self.evictor.iter().for_each(|evictor| evictor.evict_after(elements, context.window));
        held.take_if(|elements| elements.records.is_empty());
    }
}
