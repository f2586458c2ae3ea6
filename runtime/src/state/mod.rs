//! The state interface of all operators, typed and SQL, and its in-memory backend.
//!
//! Keys are bytes in a canonical encoding. A fixed hash maps each to a key group, and each instance
//! of an operator owns a range of groups. Access is by batch: a batch of keys gives a batch of slots,
//! and values lie in columns indexed by slot, in whatever native form the operator likes.

mod keyed;
mod keys;
mod timers;

pub use keyed::{Columns, Cursor, KeyedState, Namespace, Page, Slot};
pub use keys::{KeyBuf, KeyGroups, Keys, Packed};
pub use timers::Timers;
