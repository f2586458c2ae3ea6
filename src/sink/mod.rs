//! Where records go. Give any of these to [`DataStream::sink`](crate::DataStream::sink).

mod builtin;
mod custom;

use std::sync::Arc;

pub use builtin::{Collected, DiscardingSink};
pub(crate) use builtin::{Deliver, Print};
pub use custom::{Sink, SinkContext, SinkWriter};
pub use tidelink_connectors::typed::{FileSink, SocketSink};
use tidelink_operators::stream::Elements;
pub use tidelink_runtime::RunId;
use tidelink_runtime::{self as runtime, Committer, Cut, Instance, Prepared, Records, Result};

use crate::Data;
use crate::plan::{Mode, Order};

/// What [`DataStream::sink`](crate::DataStream::sink) takes: any [`Sink`], or one of Tidelink's.
pub trait IntoSink<T> {
    #[doc(hidden)]
    fn into_sink(self) -> Planned;
}

/// A sink as the plan sees it.
#[doc(hidden)]
pub struct Planned {
    pub(crate) kind: &'static str,
    pub(crate) order: Order,
    pub(crate) is_single: bool,
    pub(crate) make: Box<dyn Fn(Mode) -> Arc<dyn runtime::Sink<Elements>>>,
}

impl Planned {
    fn new(kind: &'static str, order: Order, sink: Arc<dyn runtime::Sink<Elements>>) -> Self {
        Self { kind, order, is_single: false, make: Box::new(move |_| Arc::clone(&sink)) }
    }

    fn typed<T: Data>(
        kind: &'static str,
        order: Order,
        sink: Arc<dyn runtime::Sink<Records<T>>>,
    ) -> Self {
        Self::new(kind, order, Arc::new(Erased(sink)))
    }
}

impl<T: Data> IntoSink<T> for FileSink<T> {
    fn into_sink(self) -> Planned {
        Planned::typed("file sink", Order::WhenSingle, Arc::new(self))
    }
}

impl<T: Data> IntoSink<T> for SocketSink<T> {
    fn into_sink(self) -> Planned {
        Planned { is_single: true, ..Planned::typed("socket sink", Order::Total, Arc::new(self)) }
    }
}

#[doc(hidden)]
impl<T: Data> IntoSink<T> for Arc<dyn runtime::Sink<Records<T>>> {
    fn into_sink(self) -> Planned {
        Planned::typed("sink", Order::WhenSingle, self)
    }
}

struct Erased<S>(S);

impl<T: Data> runtime::Sink<Elements> for Erased<Arc<dyn runtime::Sink<Records<T>>>> {
    fn open(
        &self,
        instance: Instance,
        run: RunId,
    ) -> Result<Box<dyn runtime::SinkWriter<Elements>>> {
        Ok(Box::new(Erased(self.0.open(instance, run)?)))
    }

    fn committer(&self) -> Option<Box<dyn Committer>> {
        self.0.committer()
    }
}

impl<T: Data> runtime::SinkWriter<Elements> for Erased<Box<dyn runtime::SinkWriter<Records<T>>>> {
    fn write(&mut self, batch: Elements) -> Result<()> {
        self.0.write(batch.into_parts().0.into())
    }

    fn flush(&mut self) -> Result<()> {
        self.0.flush()
    }

    fn prepare(&mut self, cut: Cut) -> Result<Prepared> {
        self.0.prepare(cut)
    }
}
