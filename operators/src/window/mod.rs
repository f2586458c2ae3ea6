//! Windows are an assigner, a trigger and an evictor. A window includes its start and excludes its end,
//! and it closes when the watermark reaches `end - 1`.
//!
//! [`Windowing`] runs any combination of the three, record by record. Where nothing can tell the
//! difference, [`panes`] gives the same results faster. SQL uses [`AlignedWindows`] and [`Sessions`].

mod aligned;
mod assigners;
mod combinators;
mod contents;
mod evictors;
mod functions;
mod general;
mod ledger;
pub mod panes;
mod session;
mod trigger;
mod triggers;

pub use aligned::{AlignedWindows, Pane};
pub use assigners::{
    Clock, DynamicSessionWindows, EventTime, Fixed, GlobalWindows, Merging, ProcessingTime,
    SessionWindows, SlidingWindows, TumblingWindows, Window, WindowAssigner, WindowKind,
};
pub use combinators::{AllOf, AnyOf, PurgingTrigger};
pub use contents::{Buffered, Contents, Folded};
pub use evictors::{CountEvictor, DeltaEvictor, Evictor, TimeEvictor, WindowElements};
pub use functions::{AggregateFunction, Number, Reduce, WindowContext, WindowFunction};
pub use general::{Assign, Lateness, Windowing};
pub use session::{Joined, Session, Sessions};
pub use trigger::{Fits, MergingTrigger, Trigger, TriggerContext, TriggerResult};
pub use triggers::{
    ContinuousTrigger, CountTrigger, DeltaTrigger, EndOfWindowTrigger, NeverTrigger,
    PunctuationTrigger,
};
