//! Flink SQL for Tidelink: parser, catalog, planner and relational operators.
//!
//! A script passes through `parse`, `bind` (with `expr` and `catalog`), `plan` and `lower`, and comes
//! out as job graphs of the steps and operators in `exec`.

mod bind;
mod catalog;
mod exec;
mod expr;
mod lower;
mod parse;
mod plan;
mod script;
mod settings;

pub use script::{PlannedJob, Planner, ResultSinks, Script};
