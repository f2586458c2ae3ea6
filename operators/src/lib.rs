//! Flink's window semantics, free of any record type, for Tidelink's SQL and typed operators.

pub mod window;
