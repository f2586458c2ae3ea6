//! Debezium's events: a row `before`, a row `after`, and the `op` between them.

use arrow::array::{Array, ArrayRef, AsArray};
use tidelink_runtime::{Error, Result};
use tidelink_table::{RowKind, SqlType};

use super::{Offer, Picks};
use crate::format::explain::excerpt;

pub(super) const SCHEMA_INCLUDE: &str = "debezium-json.schema-include";

/// The only member that is read from a message and not from its payload.
const SCHEMA: &str = "schema";

pub(super) fn offers() -> Vec<Offer> {
    let member = |key, ty, member| Offer { key, ty, member, entry: None };
    let of_source = |key, ty, entry| Offer { key, ty, member: "source", entry: Some(entry) };
    vec![
        member("schema", SqlType::STRING, SCHEMA),
        member("ingestion-timestamp", Offer::INSTANT, "ts_ms"),
        of_source("source.timestamp", Offer::INSTANT, "ts_ms"),
        of_source("source.database", SqlType::STRING, "db"),
        of_source("source.schema", SqlType::STRING, "schema"),
        of_source("source.table", SqlType::STRING, "table"),
        member("source.properties", Offer::map_of(SqlType::STRING), "source"),
    ]
}

pub(super) fn members(row: SqlType) -> Vec<(&'static str, SqlType)> {
    vec![("after", row.clone()), ("before", row), ("op", SqlType::STRING)]
}

/// The members of a message whose payload is an event with `members`.
pub(super) fn wrap(members: Vec<(&'static str, SqlType)>) -> Vec<(&'static str, SqlType)> {
    let (outer, inner): (Vec<_>, Vec<_>) = members.into_iter().partition(|(n, _)| *n == SCHEMA);
    let payload = inner.into_iter().map(|(name, ty)| (name.to_owned(), ty)).collect();
    [("payload", SqlType::Row(payload))].into_iter().chain(outer).collect()
}

/// The columns of the members `names`, from those of what [`wrap`] gave.
pub(super) fn unwrap(message: &[ArrayRef], names: &[&str]) -> Vec<ArrayRef> {
    let mut members = message[0].as_struct().columns().to_vec();
    if let Some(at) = names.iter().position(|name| *name == SCHEMA) {
        members.insert(at, message[1].clone());
    }
    members
}

/// Adds the rows of one event, or none if it is bad.
pub(super) fn pick(
    event: usize,
    op: Option<&str>,
    after: &ArrayRef,
    before: &ArrayRef,
    picks: &mut Picks,
) -> Result<()> {
    let (removes, adds) = match op {
        Some("c" | "r") => (None, Some(RowKind::Insert)),
        Some("u") => (Some(RowKind::UpdateBefore), Some(RowKind::UpdateAfter)),
        Some("d") => (Some(RowKind::Delete), None),
        Some(other) => {
            return Err(Error::failed(format_args!(
                "the event's `op` is {}, and not 'c', 'r', 'u' or 'd'",
                excerpt(other.as_bytes())
            )));
        }
        None => {
            return Err(Error::failed("the event has no `op`").with_hint(format_args!(
                "'{SCHEMA_INCLUDE}' must be 'true' if events are inside `payload`, and only then"
            )));
        }
    };
    if removes.is_some() && before.is_null(event) {
        return Err(Error::failed("the update or delete has no row `before`")
            .with_hint("in PostgreSQL, set the table's REPLICA IDENTITY to FULL"));
    }
    if adds.is_some() && after.is_null(event) {
        return Err(Error::failed("the insert or update has no row `after`"));
    }
    if let Some(kind) = removes {
        picks.push(event, kind, (Picks::OLD, event));
    }
    if let Some(kind) = adds {
        picks.push(event, kind, (Picks::NEW, event));
    }
    Ok(())
}

/// What is written around a row that is removed, and around one that is added.
pub(super) fn frames(omits_nulls: bool) -> [(&'static str, &'static str); 2] {
    if omits_nulls {
        [(r#"{"before":"#, r#","op":"d"}"#), (r#"{"after":"#, r#","op":"c"}"#)]
    } else {
        [
            (r#"{"before":"#, r#","after":null,"op":"d"}"#),
            (r#"{"before":null,"after":"#, r#","op":"c"}"#),
        ]
    }
}
