//! Which windows a record belongs to. A window includes its start and excludes its end, and it
//! closes when the watermark reaches `end - 1`.

mod aligned;
mod session;

pub use aligned::{AlignedWindows, Pane};
pub use session::{Joined, Session, Sessions};
