//! Flink SQL for Tidelink: parser, catalog, planner and relational operators.

mod parse;
