//! Flink's window semantics, shared by Tidelink's SQL and typed operators.
