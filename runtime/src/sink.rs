//! What a connector implements to take a job's results.

use crate::Result;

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
