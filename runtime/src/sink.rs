//! What a connector implements to take a job's results.

use crate::{Batch, Context, Operator, Records, Result};

/// One of the parallel instances of an operator.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Instance {
    /// Its number, from 0.
    pub index: usize,
    /// How many there are.
    pub count: usize,
}

/// Where a stream's records go.
pub trait Sink<B>: Send + Sync {
    /// Makes the writer of one instance.
    fn open(&self, instance: Instance) -> Result<Box<dyn SinkWriter<B>>>;
}

/// Takes the records of one sink instance. Blocking in a call slows the job down and loses nothing.
pub trait SinkWriter<B> {
    /// Takes a batch.
    fn write(&mut self, batch: B) -> Result<()>;

    /// Called at the end of each epoch, and so also after the last batch.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Runs a [`SinkWriter`] as an operator.
pub(crate) struct SinkOperator<B>(pub Box<dyn SinkWriter<B>>);

impl<B: Batch> Operator for SinkOperator<B> {
    type In = B;
    type Out = Records<()>;

    fn process(&mut self, _: usize, batch: B, _: &mut Context<'_, Self::Out>) -> Result<()> {
        self.0.write(batch)
    }

    fn end_epoch(&mut self) -> Result<()> {
        self.0.flush()
    }
}
