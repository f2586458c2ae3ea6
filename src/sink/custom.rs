//! The traits of a user's own sink, and how the runtime drives them.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tidelink_operators::stream::{Elements, failure};
use tidelink_runtime::{
    self as runtime, Committable, Committer, Cut, Error, Instance, Prepared, Result, RunId,
};

use super::{IntoSink, Planned};
use crate::plan::Order;
use crate::{Data, FnResult};

/// A sink of your own.
///
/// One that only writes shows each record at least once. To show each exactly once, its writers stage
/// their output where nobody sees it and describe that in [`SinkWriter::prepare_commit`]. The checkpoint
/// holds the descriptions, and only when it is complete does [`Sink::commit`] get them.
pub trait Sink: Send + Sync + 'static {
    /// Takes the records of one parallel instance.
    type Writer: SinkWriter;

    /// Names the sink in the plan, and its commits in checkpoints unless it has a `uid`.
    const KIND: &str = "custom sink";

    /// Makes the writer of one instance.
    fn open(&self, context: SinkContext) -> FnResult<Self::Writer>;

    /// Whether a deterministic job must give each writer its records in order. Saying no saves their wait.
    fn needs_order(&self) -> bool {
        true
    }

    /// Publishes what the writers have staged, oldest first. It runs in the first process. After a restore
    /// it gets the last checkpoint's again, so publishing twice must do no harm.
    fn commit(&self, _staged: Vec<<Self::Writer as SinkWriter>::Committable>) -> FnResult {
        Ok(())
    }

    /// Removes what earlier attempts of the job have staged. It follows the first `commit` of `run`.
    fn abort_earlier(&self, _run: RunId) -> FnResult {
        Ok(())
    }
}

/// Which writer is being made.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SinkContext {
    /// Which of the parallel instances it is, from 0.
    pub subtask_index: usize,
    /// How many there are.
    pub parallelism: usize,
    /// Tells what this run stages from what any other does.
    pub run: RunId,
}

/// Takes the records of one instance of a [`Sink`]. Blocking slows the job down and loses nothing.
pub trait SinkWriter: 'static {
    /// Its records.
    type Item: Data;
    /// Describes staged output, or `()` if there is none.
    type Committable: Serialize + DeserializeOwned;

    /// Takes a record.
    fn write(&mut self, record: Self::Item) -> FnResult;

    /// Sends on what it has buffered. Called about once a second, at each checkpoint and at the end.
    fn flush(&mut self) -> FnResult {
        Ok(())
    }

    /// Makes all that was written durable but not visible. Called after `flush`, at each checkpoint and
    /// at the end.
    fn prepare_commit(&mut self) -> FnResult<Vec<Self::Committable>> {
        Ok(Vec::new())
    }
}

impl<S: Sink> IntoSink<<S::Writer as SinkWriter>::Item> for S {
    fn into_sink(self) -> Planned {
        let order = if self.needs_order() { Order::Kept } else { Order::Ignored };
        Planned::new(S::KIND, order, Arc::new(Custom(Arc::new(self))))
    }
}

struct Custom<S>(Arc<S>);

struct Writer<S: Sink>(S::Writer);

fn blamed<S: Sink, T>(outcome: FnResult<T>) -> Result<T> {
    outcome.map_err(|error| failure(error).context(S::KIND))
}

fn unfit(error: impl std::fmt::Display) -> Error {
    Error::invalid(format_args!("cannot keep a sink's committable: {error}"))
}

impl<S: Sink> runtime::Sink<Elements> for Custom<S> {
    fn open(
        &self,
        instance: Instance,
        run: RunId,
    ) -> Result<Box<dyn runtime::SinkWriter<Elements>>> {
        let context =
            SinkContext { subtask_index: instance.index, parallelism: instance.count, run };
        Ok(Box::new(Writer::<S>(blamed::<S, _>(self.0.open(context))?)))
    }

    fn committer(&self) -> Option<Box<dyn Committer>> {
        Some(Box::new(Self(Arc::clone(&self.0))))
    }
}

impl<S: Sink> Committer for Custom<S> {
    fn commit(&mut self, staged: Vec<Committable>, _: Cut) -> Result<Vec<Committable>> {
        let staged =
            staged.iter().map(|Committable(bytes)| rmp_serde::from_slice(bytes).map_err(unfit));
        blamed::<S, _>(self.0.commit(staged.collect::<Result<_>>()?)).map(|()| Vec::new())
    }

    fn discard_earlier(&mut self, run: RunId) -> Result<()> {
        blamed::<S, _>(self.0.abort_earlier(run))
    }
}

impl<S: Sink> runtime::SinkWriter<Elements> for Writer<S> {
    fn write(&mut self, batch: Elements) -> Result<()> {
        blamed::<S, _>(batch.into_parts().0.into_iter().try_for_each(|record| self.0.write(record)))
    }

    fn flush(&mut self) -> Result<()> {
        blamed::<S, _>(self.0.flush())
    }

    fn prepare(&mut self, _: Cut) -> Result<Prepared> {
        let staged = blamed::<S, _>(self.0.prepare_commit())?;
        let encode = |one| rmp_serde::to_vec_named(one).map(Committable).map_err(unfit);
        Ok(Prepared {
            finished: staged.iter().map(encode).collect::<Result<_>>()?,
            ..Prepared::default()
        })
    }
}
