//! Complex event processing: finds a [`Pattern`] in the events of one key, as Flink's CEP library
//! does.
//!
//! A pattern compiles to an [`Automaton`], which all keys share. Each key has a [`Progress`], and a
//! [`Host`] supplies time and takes the results. Only [`Detector`] knows of a dataflow.
//!
//! A *step* is a named part of a pattern. A *run* is a partial match: a state of the automaton and
//! the events taken on the way there. An event turns each run into any number of new ones, and
//! equal runs are not merged, because Flink reports each of them.

mod automaton;
mod compile;
mod condition;
mod graph;
mod keyed;
mod matching;
mod pattern;
mod progress;
mod runs;
mod skip;
mod step;
#[cfg(test)]
mod tests;
mod trail;
mod view;

pub use automaton::{Automaton, Host};
pub use keyed::{Detector, MatchFunction};
pub use pattern::Pattern;
pub use progress::Progress;
pub use skip::AfterMatchSkip;
pub use view::{Events, Match, Taken};
