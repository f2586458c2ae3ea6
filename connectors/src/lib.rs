//! Tidelink's connectors and formats.
