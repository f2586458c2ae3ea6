//! How records get to the instances of the next operator.

use std::sync::Arc;

use tidelink_operators::stream::{Elements, KeySelector};
use tidelink_runtime::{Error, Exchange};

use crate::window::{CountTrigger, Fixed, PurgingTrigger, WindowAssigner};
use crate::{Data, DataStream, Key, KeyedStream, WindowedStream};

impl<T: Data> DataStream<T> {
    pub(super) fn exchanged(&self, name: &'static str, exchange: Exchange<Elements>) -> Self {
        let mut stream = self.clone();
        stream.input.exchange = Some((name, exchange));
        stream
    }

    /// Sends all records of a key to the same instance. `key` must give the same for a record every time.
    pub fn key_by<K: Key>(
        &self,
        key: impl Fn(&T) -> K + Send + Sync + 'static,
    ) -> KeyedStream<K, T> {
        KeyedStream::new(self, KeySelector::new(key))
    }

    /// The records of both streams.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        let mut all = self.arrived();
        if self.can_meet("union", other) {
            all.input.outlets.extend(other.arrived().input.outlets);
        }
        all
    }

    /// This stream after its exchange.
    fn arrived(&self) -> Self {
        match self.input.exchange {
            Some(_) => self.step("exchange", |records, stamps| Ok((records, stamps))),
            None => self.clone(),
        }
    }

    /// Keeps records on their worker, as is the default.
    #[must_use]
    pub fn forward(&self) -> Self {
        let mut stream = self.clone();
        stream.input.exchange = None;
        stream
    }

    /// Deals records evenly to all instances.
    #[must_use]
    pub fn rebalance(&self) -> Self {
        self.exchanged("rebalance", Exchange::Rebalance)
    }

    /// Deals each sender's records evenly to its own share of the instances.
    #[must_use]
    pub fn rescale(&self) -> Self {
        self.exchanged("rescale", Exchange::Rescale)
    }

    /// Sends each record to an instance at random.
    #[must_use]
    pub fn shuffle(&self) -> Self {
        self.exchanged("shuffle", Exchange::Shuffle)
    }

    /// Sends every record to every instance.
    #[must_use]
    pub fn broadcast(&self) -> Self {
        self.exchanged("broadcast", Exchange::Broadcast)
    }

    /// Sends all records to the first instance.
    #[must_use]
    pub fn global(&self) -> Self {
        self.exchanged("global", Exchange::Global)
    }

    /// Sends each record to the instance that `partition` gives, from the record and the number of
    /// instances. It must give the same for a record every time, and is not asked if there is only one.
    #[must_use]
    pub fn partition_custom(
        &self,
        partition: impl Fn(&T, usize) -> usize + Send + Sync + 'static,
    ) -> Self {
        let choose = move |batch: &Elements, instances| {
            let instance = |record| match partition(record, instances) {
                chosen if chosen < instances => Ok(chosen as u32),
                chosen => Err(Error::invalid(format_args!(
                    "partition_custom: it chose instance {chosen}, and there are only {instances}"
                ))),
            };
            batch.items().iter().map(instance).collect()
        };
        self.exchanged("custom partitioner", Exchange::Custom(Arc::new(choose)))
    }

    /// Windows of the whole stream, on one instance. Their key is `()`.
    pub fn window_all<A: WindowAssigner<T>>(
        &self,
        assigner: A,
    ) -> WindowedStream<(), T, A::Kind, A::DefaultTrigger> {
        self.key_by(|_| ()).window(assigner).on_one_instance()
    }

    /// As [`KeyedStream::count_window`], of the whole stream.
    pub fn count_window_all(
        &self,
        size: u64,
    ) -> WindowedStream<(), T, Fixed, PurgingTrigger<CountTrigger>> {
        self.key_by(|_| ()).count_window(size).on_one_instance()
    }

    /// As [`KeyedStream::sliding_count_window`], of the whole stream.
    pub fn sliding_count_window_all(
        &self,
        size: usize,
        slide: u64,
    ) -> WindowedStream<(), T, Fixed, CountTrigger> {
        self.key_by(|_| ()).sliding_count_window(size, slide).on_one_instance()
    }
}
