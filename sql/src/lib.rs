//! Flink SQL for Tidelink: parser, catalog, planner and relational operators.

mod catalog;
mod expr;
mod parse;
